"""The Spotinst plugin on its own."""

import json

import pytest
from fake_spot import ACCOUNT, GROUPS, OCEANS, REGION, SPECS, TOKEN, Refusal, owned, spot  # noqa: F401

# ruff: noqa: F811
NAME = "dev.example.com"
SCOPE = "--plugin", "spotinst", "--cluster", NAME, "--region", REGION
NO_VARIABLES = {"SPOTINST_TOKEN": None, "SPOTINST_ACCOUNT": None}
INI = f"[default]\ntoken = {TOKEN}\naccount = {ACCOUNT}\n"
JSON = json.dumps({"token": TOKEN, "account": ACCOUNT}, indent=2)


def test_a_cluster_goes_and_its_namesakes_stay(khost, spot):
    spot.cluster(f"b.{NAME}")
    spot.cluster(f"masters.{NAME}")
    spot.cluster(NAME, region="us-east-1")
    spot.add(GROUPS, f"nodes.b.{NAME}")
    spot.add(GROUPS, f"nodes.my-{NAME}")
    spot.add(GROUPS, f"Spotinst::Ocean::nodes.{NAME}", owned(NAME))
    spot.add(GROUPS, f"lent.{NAME}", owned(NAME) | {f"kubernetes.io/cluster/{NAME}": "shared"})
    spot.add(GROUPS, f"theirs.{NAME}", owned("other.example.com"))
    others = dict(spot.records)
    ours = spot.cluster(NAME)
    ours.append(spot.add(GROUPS, f"untagged.{NAME}"))
    ours.append(spot.add(GROUPS, "renamed", owned(NAME)))
    ours.append(
        spot.add(GROUPS, f"old.masters.{NAME}", region=None, compute={"availabilityZones": [{"name": f"{REGION}a"}]})
    )
    khost("run", *SCOPE, "--yes")
    assert spot.records == others
    assert sorted(spot.deletes) == sorted(ours)


def test_a_preview_says_why_and_writes_nothing(khost, spot):
    group, ocean, *specs = spot.cluster(NAME)
    theirs = spot.add(GROUPS, f"theirs.{NAME}", owned("other.example.com"))
    plan = {it["id"]: it for it in khost("run", *SCOPE, "-o", "json").json()["resources"]}
    assert {id_: (it["kind"], it["action"]) for id_, it in plan.items()} == {
        **dict.fromkeys([group, ocean], ("instancegroup", "delete")),
        **dict.fromkeys(specs, ("launchspec", "delete")),
        theirs: ("instancegroup", "keep"),
    }
    assert "other.example.com" in " ".join(plan[theirs]["why"])
    assert spot.deletes == []


def test_a_wrong_region_changes_nothing_and_the_error_names_the_right_one(khost, spot):
    spot.cluster(NAME, region="us-east-1")
    assert f"is in us-east-1, not {REGION}" in khost("run", *SCOPE, "--yes", status=2).stderr
    assert spot.deletes == []


@pytest.mark.parametrize(("cluster", "is_there"), [("prod", True), ("prod", False), ("example.com", False)])
def test_a_common_name_alone_is_doubtful(khost, spot, cluster, is_there):
    billing = spot.add(GROUPS, f"billing.{cluster}")
    if is_there:
        spot.cluster(cluster)
    assert billing in khost("run", "--plugin", "spotinst", "--cluster", cluster, "--region", REGION, "--yes").stdout
    assert spot.records.keys() == {billing}


def test_a_kept_ocean_keeps_its_launch_specs(khost, spot):
    ocean = spot.add(OCEANS, f"nodes.{NAME}", owned(NAME) | {"khost-keep": "true"})
    spec = spot.add(SPECS, "spec", oceanId=ocean)
    khost("run", *SCOPE, "--yes")
    assert spot.records.keys() == {ocean, spec}


def test_another_clusters_launch_spec_keeps_the_ocean(khost, spot):
    ocean = spot.cluster(NAME)[1]
    theirs = spot.add(SPECS, "theirs", owned("other.example.com"), oceanId=ocean)
    khost("run", *SCOPE, "--yes", status=1)
    assert spot.records.keys() == {ocean, theirs}


@pytest.mark.parametrize("code", [None, "AN_UNKNOWN_CODE"])
def test_a_delete_that_lost_its_reply_is_repeated_and_counts_as_done(khost, spot, code):
    def lose_reply(_):
        raise Refusal(500, "GENERAL_ERROR")

    ours = spot.cluster(NAME)
    spot.after_delete = lose_reply
    spot.not_found = dict.fromkeys(spot.not_found, code) if code else spot.not_found
    khost("run", *SCOPE, "--yes")
    assert sorted(spot.deletes) == sorted(ours * 2)


def test_a_refused_delete_is_a_failure(khost, spot):
    def refuse(id_):
        if id_ == group:
            raise Refusal(400, "CANT_DELETE_GROUP")

    group = spot.cluster(NAME)[0]
    spot.before_delete = refuse
    result = khost("run", *SCOPE, "--yes", "-o", "json", status=1).json()
    [remains] = [it for it in result["resources"] if it["status"] == "remains"]
    assert "CANT_DELETE_GROUP" in remains["reason"]
    assert spot.records.keys() == {group}


@pytest.mark.parametrize("text", [INI, JSON], ids=["ini", "json"])
@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")], ids=["plain", "bom-crlf"])
def test_credentials_come_from_the_file(khost, spot, text, start, newline):
    spot.cluster(NAME)
    (khost.home / ".spotinst").mkdir()
    (khost.home / ".spotinst/credentials").write_bytes((start + text.replace("\n", newline)).encode())
    khost("run", *SCOPE, "--yes", env=NO_VARIABLES)
    assert spot.records == {}


def test_a_profile_is_filled_from_the_default(khost, spot):
    spot.cluster(NAME)
    (khost.home / "spot.ini").write_text(f"{INI.replace(ACCOUNT, 'act-ffffffff')}\n[ci]\naccount = {ACCOUNT}\n")
    chosen = {"SPOTINST_CREDENTIALS_FILE": str(khost.home / "spot.ini"), "SPOTINST_CREDENTIALS_PROFILE": "ci"}
    khost("run", *SCOPE, "--yes", env=NO_VARIABLES | chosen)
    assert spot.records == {}


@pytest.mark.parametrize("env", [NO_VARIABLES, {"SPOTINST_TOKEN": None}], ids=["nothing", "account-only"])
def test_a_missing_token_is_named_before_any_request(khost, spot, env):
    assert "SPOTINST_TOKEN" in khost("run", *SCOPE, "--yes", env=env, status=2).stderr
    assert spot.requests == 0


@pytest.mark.parametrize("env", [{"SPOTINST_TOKEN": "wrong-token"}, {"SPOTINST_ACCOUNT": "act-ffffffff"}])
def test_wrong_credentials_fail_and_stay_unprinted(khost, spot, env):
    spot.cluster(NAME)
    result = khost("run", *SCOPE, env=env, status=1)
    assert "check the token" in result.stderr
    assert (khost.env | env)["SPOTINST_TOKEN"] not in result.stdout + result.stderr


def test_dump_gives_raw_records_and_a_plan_does_not(khost, spot):
    spot.cluster("other.example.com")
    ours = spot.cluster(NAME, userData="a secret script")
    dump = khost("dump", *SCOPE, "-o", "json").json()
    assert {it["id"]: it["raw"] for it in dump["resources"]} == {id_: spot.records[id_][1] for id_ in ours}
    khost("run", *SCOPE, "--out", "plan.json")
    assert "a secret script" not in (khost.home / "plan.json").read_text()


def test_clusters_are_those_that_tags_name_in_the_region(khost, spot):
    spot.cluster(NAME)
    spot.add(OCEANS, "nodes.b.example.com", owned("b.example.com"))
    spot.cluster("far.example.com", region="us-east-1")
    spot.add(GROUPS, "web.shop.example.com")
    listed = khost("clusters", "--plugin", "spotinst", "--region", REGION, "-o", "json").json()["clusters"]
    assert sorted(it["name"] for it in listed) == ["b.example.com", NAME]


@pytest.mark.parametrize(
    "created", ["2024-03-01T12:00:00.000Z", "2024-03-01T12:00:00.000+0000", "2024-03-01T13:00:00+01:00"]
)
def test_a_sweep_reads_the_age(khost, spot, created):
    spot.add(GROUPS, "nodes.e2e-old", owned("e2e-old"), createdAt=created)
    unknown = spot.add(GROUPS, "nodes.e2e-unknown", owned("e2e-unknown"), createdAt=None)
    sweep = "sweep", "--plugin", "spotinst", "--region", REGION, "--match", "e2e-*", "--older-than", "6h", "--yes"
    assert "e2e-unknown: its age is unknown" in khost(*sweep, status=1).stdout
    assert spot.records.keys() == {unknown}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        '{"response": {}}',
        '{"response": {"items": [{"id": "sig-1", "na',
        '{"response": {"items": [], "count": 2}}',
        '{"response": {"items": [null]}}',
        '{"response": {"items": [], "errors": [{"code": "GENERAL_ERROR"}]}}',
    ],
)
def test_a_damaged_list_is_no_list(khost, spot, text):
    spot.cluster(NAME)
    spot.canned = text
    assert "Verified" not in khost("run", *SCOPE, "--yes", status=1).stdout
