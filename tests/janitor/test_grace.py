"""`khost sweep --grace --notify-command`."""

import sys
from datetime import UTC, datetime, timedelta

import pytest
from books import AREA, GRACE, LEDGER, let_pass, lines, notices, sweep, warn
from instant_aws import error
from locations import ROOT

sys.path.append(str(ROOT / "tests/organisation"))
from members import ROLE, moto_server, organisation  # noqa: E402, F401

# ruff: noqa: F811
WARN = "sweep", *AREA, *LEDGER, "--delete-data", "--yes", "--grace", "3d", "--notify-command"


def test_a_cluster_goes_once_its_notice_is_old_enough(khost, cloud):
    volume = cloud.add("vol", "shop", owner="ana")
    cloud.add("vol", "kept", **{"keep-until": "2999-01-01"})
    assert "--yes would tell its owner" in sweep(khost, *GRACE, "--delete-data")["shop"]["why"]
    assert list(khost.home.glob("*.jsonl")) == []

    row = warn(khost, "--report", "sweep.html")["shop"]
    [notice] = notices(khost)
    assert notice.items() >= {"version": 1, "account": cloud.account, "region": "eu-west-1", "owner": "ana"}.items()
    assert [(it["kind"], it["id"], it["data"]) for it in notice["resources"]] == [("volume", volume, True)]
    promised, due = (datetime.fromisoformat(it["deleteAfter"]) for it in (notice, row))
    assert timedelta(days=2, hours=23) < promised - datetime.now(UTC) <= timedelta(days=3) and promised <= due
    table = khost("sweep", *AREA, *LEDGER[:-2], "--grace", "3d", "--delete-data").stdout
    assert row["deleteAfter"] in table and row["deleteAfter"] in (khost.home / "sweep.html").read_text()

    let_pass(khost, days=2, hours=23)
    assert warn(khost)["shop"]["action"] == "keep"
    let_pass(khost, hours=1)
    before = lines(khost)
    assert sweep(khost, *GRACE, "--delete-data")["shop"]["action"] == "delete"
    assert lines(khost) == before and cloud.writes() == []
    assert warn(khost)["shop"]["outcome"] == "done" and len(notices(khost)) == 1


def test_a_notice_that_failed_is_none_and_fails_the_sweep(khost, cloud):
    cloud.add("vol", "a"), cloud.add("vol", "b")
    result = khost(*WARN, """echo chatter; grep -q '"cluster":"b"'""", status=1)
    assert [row["problems"] for row in result.json()["clusters"]] == [
        ["no notice was given: --notify-command failed (exit status: 1)"],
        [],
    ]
    assert "chatter" in result.stderr
    let_pass(khost, days=4)
    assert [row["action"] for row in warn(khost).values()] == ["keep", "delete"]
    assert [notice["cluster"] for notice in notices(khost)] == ["a"]


def test_what_a_cloud_says_reaches_the_command_only_on_standard_input(khost, cloud):
    owner = "$(touch made) '\"; ana"
    cloud.add("vol", "wombat", owner=owner)
    khost(*WARN, 'cat > notices.jsonl; { env; echo "$0 $*"; } > seen')
    seen = (khost.home / "seen").read_text()
    assert notices(khost)[0]["owner"] == owner and not (khost.home / "made").exists()
    assert not any(word in seen for word in ("wombat", "touch", cloud.account))


def test_two_sweeps_at_once_give_each_notice_once(khost, cloud):
    for name in "abc":
        cloud.add("vol", name)
    children = [khost.start(*WARN, "sleep 0.5; cat >> notices.jsonl") for _ in range(2)]
    for child in children:
        _, stderr = child.communicate()
        assert child.returncode == 0, stderr
    assert sorted(notice["cluster"] for notice in notices(khost)) == list("abc")
    assert len(lines(khost, "first-seen")) == len(lines(khost, "notice")) == 3


@pytest.mark.parametrize("change", ["owner", "keep-until", "keep-until taken off", "made again", "account", "region"])
def test_a_notice_does_not_count_after_a_change(khost, cloud, change):
    volume, area = cloud.add("vol", "shop", owner="ana"), AREA
    tags = cloud.things[volume]["tags"]
    warn(khost)
    let_pass(khost, days=30)
    match change:
        case "owner":
            tags["owner"] = "bo"
        case "keep-until":
            tags["keep-until"] = f"{datetime.now(UTC) - timedelta(days=9):%Y-%m-%d}"
        case "keep-until taken off":
            tags["keep-until"] = "2999-01-01"
            warn(khost)
            del tags["keep-until"]
        case "made again":
            cloud.things[volume]["created"] = "2021-01-01T00:00:00Z"
        case "account":
            cloud.account = "210987654321"
        case "region":
            area = "--plugin", "aws", "--region", "us-east-1"
    assert warn(khost, area=area)["shop"]["action"] == "keep" and len(notices(khost)) == 2
    let_pass(khost, days=3)
    assert warn(khost, area=area)["shop"]["outcome"] == "done"


def test_more_never_goes_than_was_announced(khost, cloud):
    machine, volume = cloud.add("i", "shop"), cloud.add("vol", "shop")
    sweep(khost, *GRACE, "--keep-data", "--yes")
    let_pass(khost, days=4)
    assert warn(khost)["shop"]["action"] == "keep"
    assert [{it["id"] for it in notice["resources"]} for notice in notices(khost)] == [{machine}, {machine, volume}]
    # The first notice still stands for what it named. With only data left, there is nothing to announce.
    for _ in range(2):
        sweep(khost, *GRACE, "--keep-data", "--yes")
    assert list(cloud.things) == [volume] and len(notices(khost)) == 2


def test_a_half_deleted_cluster_needs_no_second_notice(khost, cloud):
    _, volume = cloud.add("i", "shop", owner="ana"), cloud.add("vol", "shop")
    warn(khost)
    let_pass(khost, days=4)
    cloud.spoil = lambda action, answer: error(403, "UnauthorizedOperation") if action == "DeleteVolume" else answer()
    warn(khost, status=1)
    assert list(cloud.things) == [volume]
    cloud.spoil = lambda action, answer: answer()
    warn(khost)
    assert cloud.things == {} and len(notices(khost)) == 1


def test_no_grace_tells_and_deletes_in_one_sweep(khost, cloud):
    cloud.add("vol", "shop")
    now = "--grace", "0s", "--delete-data", "--yes", "--notify-command"
    sweep(khost, *now, "false", status=1)
    assert cloud.writes() == []
    sweep(khost, *now, "true")
    assert [line["event"] for line in lines(khost)] == ["first-seen", "notice", "deleting", "deleted"]


def test_a_plan_is_saved_only_of_what_is_due(khost, cloud):
    cloud.add("vol", "due")
    warn(khost)
    let_pass(khost, days=4)
    cloud.add("vol", "untold")
    sweep(khost, *GRACE, "--delete-data", "--out", "plans")
    assert [it.name for it in (khost.home / "plans").iterdir()] == ["due.eu-west-1.json"]


def test_in_an_organisation_each_account_has_its_own_notice_and_the_limit_counts_what_is_due(khost, organisation):
    def add_cluster(name):
        account = organisation.add(name)
        tags = [{"ResourceType": "vpc", "Tags": [{"Key": "kubernetes.io/cluster/shop", "Value": "owned"}]}]
        organisation.client(account, "ec2").create_vpc(CidrBlock="10.0.0.0/16", TagSpecifications=tags)
        return account

    everywhere = "--org", "--role", ROLE, "--older-than", "0s", "--max-deletes", "1"
    early = add_cluster("early")
    warn(khost, *everywhere)
    let_pass(khost, days=4)
    late = add_cluster("late")
    warn(khost, *everywhere)
    assert [notice["account"] for notice in notices(khost)] == [early, late]
    assert [line["account"] for line in lines(khost, "deleted")] == [early]
