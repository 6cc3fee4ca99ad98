"""What is kept stays kept, also where the cloud changes during a run, and what khost says is true."""

import json
import resource
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
from instant_aws import error
from words import AREA, NAME, RUN, by_id, limited, statuses

YES = (*RUN, "--yes", "-o", "json")
SWEEP = ("sweep", *AREA, "--match", "*.example.com", "--older-than", "6h", "--delete-data", "--yes", "-o", "json")
OWNER = f"kubernetes.io/cluster/{NAME}"
RELEASED = Path(__file__).with_name("released")


def on(cloud, action, change):
    """Changes the cloud once, when this call arrives."""
    pending = [change]

    def spoil(asked, answer):
        if asked == action and pending:
            pending.pop()()
        return answer()

    cloud.spoil = spoil


def deny(cloud, action):
    cloud.spoil = lambda asked, answer: error(403, "UnauthorizedOperation") if asked == action else answer()


@pytest.mark.parametrize(
    "tags, saved, status",
    [({OWNER: "shared"}, False, 0), ({OWNER: "shared"}, True, 1), ({OWNER: "owned", "khost-keep": ""}, False, 0)],
)
def test_a_volume_that_is_retagged_while_it_waits_stays(khost, cloud, tags, saved, status):
    volume = cloud.add("vol", NAME, instance=cloud.add("i", NAME))
    if saved:
        khost(*RUN, "--out", "plan.json")
    on(cloud, "TerminateInstances", lambda: cloud.things[volume].update(tags=tags))
    khost(*(("run", "--plan", "plan.json", "--yes") if saved else YES), status=status)
    assert set(cloud.things) == {volume}


def test_what_one_listing_kept_stays_though_its_tag_is_taken_off(khost, cloud):
    kept, _ = cloud.add("vol", NAME, **{"khost-keep": "audit"}), cloud.add("vol", NAME)
    on(cloud, "DeleteVolume", lambda: cloud.things[kept]["tags"].pop("khost-keep"))
    assert statuses(khost(*YES))[kept] == "kept" and set(cloud.things) == {kept}


@pytest.mark.parametrize("is_young", [True, False])
def test_a_sweep_leaves_a_cluster_that_takes_the_name_meanwhile(khost, cloud, is_young):
    cloud.add("vol", NAME)
    signs = {"created": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"} if is_young else {"keep-until": "2999-01-01"}
    successor = []
    on(cloud, "DeleteVolume", lambda: successor.append(cloud.add("vol", NAME, **signs)))
    [row] = khost(*SWEEP, status=1).json()["clusters"]
    assert list(cloud.things) == successor and "in use again" in row["remaining"][0]


def test_a_typo_in_a_sweep_is_noticed_though_another_cluster_cannot_be_listed(khost, cloud):
    cloud.add("vol", "a.example.com", backup="yes"), cloud.add("vol", "b.example.com")
    # A machine in doubt makes that cluster's listing incomplete.
    cloud.add("i", None, **{"kubernetes.io/cluster/b.example.com": "yes"})
    rows = khost(*(word for word in SWEEP if word != "--yes"), status=1).json()["clusters"]
    assert [bool(row["problems"]) for row in rows] == [False, True]
    assert "matches nothing" in khost(*SWEEP, "--protect", "tag:bakcup", status=2).stderr
    assert cloud.writes() == []


def test_a_stuck_cluster_with_nothing_dated_left_fails_the_next_sweep_too(khost, cloud):
    volume = cloud.add("vol", NAME, None, instance=cloud.add("i", NAME))
    deny(cloud, "DeleteVolume")
    for _ in range(2):
        assert khost(*SWEEP, status=1).json()["clusters"][0]["remaining"][0].startswith(f"volume/{volume}: denied")


def test_so_does_one_that_a_stranger_holds_with_no_journal_to_tell(khost, cloud):
    stranger = cloud.add("i", None)
    cloud.add("vol", NAME, None, instance=stranger)
    [row] = khost(*SWEEP, status=1).json()["clusters"]
    assert row["action"] == "keep" and stranger in row["remaining"][0] and cloud.writes() == []


def test_a_finished_plan_does_not_claim_to_delete_again(khost, cloud):
    cloud.add("vol", NAME), cloud.add("vol", NAME)
    khost(*RUN, "--out", "plan.json")
    assert "Deleted 2 resources" in khost("run", "--plan", "plan.json", "--yes").stdout
    again = khost("run", "--plan", "plan.json", "--yes").stdout
    assert "Deleted 2" not in again and "already gone" in again


def test_a_saved_plan_is_previewed_under_the_rules_that_are_given(khost, cloud):
    kept, other = cloud.add("vol", NAME, backup="yes"), cloud.add("vol", NAME)
    khost(*RUN, "--out", "plan.json")
    shown = by_id(khost("run", "--plan", "plan.json", "--protect", "tag:backup", "-o", "json"))
    assert (shown[kept]["action"], shown[other]["action"]) == ("keep", "delete")
    assert "matches nothing" in khost("run", "--plan", "plan.json", "--protect", "tag:bakcup", status=2).stderr
    assert "--max-deletes 1" in khost("run", "--plan", "plan.json", "--max-deletes", 1, status=1).stderr
    assert "saved without --leftovers" in khost("run", "--plan", "plan.json", "--leftovers", status=2).stderr


def test_clusters_and_sweep_go_on_without_a_denied_kind_that_is_skipped(khost, cloud):
    cloud.add("vol", NAME)
    denial = 400, '{"__type": "AccessDeniedException", "message": "no"}'
    cloud.spoil = lambda action, answer: denial if action.endswith("ListQueues") else answer()
    assert "--skip-kind sqs" in khost("clusters", *AREA, status=1).stderr
    assert NAME in khost("clusters", *AREA, "--skip-kind", "sqs").stdout
    khost(*SWEEP, "--skip-kind", "sqs")
    assert cloud.things == {}


def test_a_standing_rule_need_not_match(khost, cloud):
    cloud.add("vol", NAME)
    (khost.home / "khost.toml").write_text('protect = ["tag:backup"]')
    khost(*YES)
    assert cloud.things == {}


def test_only_a_kind_with_a_permit_for_it_can_be_unprotected(khost, cloud):
    assert "It can for cloud-formation" in khost(*YES, "--unprotect", "instance", status=2).stderr
    assert cloud.calls == []


def test_keys_that_expire_during_a_listing_get_no_advice_to_skip_a_kind(khost, cloud):
    cloud.spoil = lambda action, answer: answer() if action == "GetCallerIdentity" else error(400, "ExpiredToken")
    with khost.start(*YES) as child:
        _, said = child.communicate()
    assert child.returncode != 0 and "ExpiredToken" in said and "--skip-kind" not in said


def test_a_full_disk_leaves_the_old_plan_whole(khost, cloud):
    cloud.add("vol", NAME)
    khost(*RUN, "--out", "plan.json")
    before = (khost.home / "plan.json").read_text()
    cloud.add("vol", NAME)
    result = limited(khost, resource.RLIMIT_FSIZE, len(before), *RUN, "--out", "plan.json")
    assert result.returncode == 2 and "cannot write plan.json" in result.stderr, result.stderr
    assert (khost.home / "plan.json").read_text() == before and not list(khost.home.glob(".tmp*"))


def test_a_large_sweep_keeps_its_journals_with_few_descriptors_and_shares_its_listings(khost, cloud):
    for number in range(100):
        cloud.add("vol", f"c{number}.example.com")
    deny(cloud, "DeleteVolume")
    result = limited(khost, resource.RLIMIT_NOFILE, 256, *SWEEP)
    assert result.returncode == 1 and "journal" not in result.stderr, result.stderr
    assert len(list(khost.home.glob(".local/state/khost/*"))) == 100
    assert cloud.calls.count("DescribeLaunchConfigurations") < 20


def test_a_plan_of_the_first_release_opens_whole(khost):
    path = RELEASED / "plan.json"
    assert khost("run", "--plan", path, "-o", "json").json() == json.loads(path.read_text())
    assert "protected by tag:backup" in khost("run", "--plan", path).stdout


def test_a_journal_of_the_first_release_lets_a_sweep_finish(khost, cloud):
    """That run deleted the instance and was denied the volume, which has no date."""
    del cloud.things[cloud.add("i", NAME)]
    cloud.add("vol", NAME, None)
    assert khost(*SWEEP, status=1).json()["clusters"][0]["action"] == "keep"
    [journal] = RELEASED.glob("*.jsonl")
    state = khost.home / ".local/state/khost"
    state.mkdir(parents=True)
    shutil.copyfile(journal, state / journal.name)
    khost(*SWEEP)
    assert cloud.things == {} and not list(state.iterdir())
