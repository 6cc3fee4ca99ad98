"""Saved plans, and the rules that keep things."""

import json
from pathlib import Path

import pytest
from words import NAME, RUN, by_id, statuses

SAVED = ("run", "--plan", "plan.json", "--yes", "-o", "json")
OWNER = f"kubernetes.io/cluster/{NAME}"


def test_a_saved_plan_deletes_what_it_lists(khost, cloud):
    volume = cloud.add("vol", NAME, instance=cloud.add("i", NAME))
    shown = khost(*RUN, "--out", "plan.json", "-o", "json").json()
    assert shown == json.loads((khost.home / "plan.json").read_text()) and cloud.writes() == []
    assert (shown["version"], shown["account"], shown["region"]) == (1, cloud.account, "eu-west-1")
    cloud.calls.clear()
    assert volume in khost("run", "--plan", "plan.json").stdout and cloud.calls == []
    assert khost(*SAVED).json()["outcome"] == "done" and cloud.things == {}
    assert set(statuses(khost(*SAVED)).values()) == {"deleted"}


def test_a_saved_plan_never_grows_and_skips_what_changed_hands(khost, cloud):
    same, lent, untagged, moved = (cloud.add("vol", NAME) for _ in range(4))
    khost(*RUN, "--out", "plan.json")
    newcomer = cloud.add("vol", NAME)
    cloud.things[lent]["tags"] = {OWNER: "shared"}
    cloud.things[untagged]["tags"] = {}
    cloud.things[moved]["tags"] = {"kubernetes.io/cluster/other": "owned"}
    result = khost(*SAVED, status=1)
    assert statuses(result) == {same: "deleted"} | dict.fromkeys([lent, untagged, moved, newcomer], "skipped")
    assert "new since" in by_id(result)[newcomer]["reason"] and "became shared" in by_id(result)[lent]["reason"]
    assert set(cloud.things) == {lent, untagged, moved, newcomer}


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda text: text[: len(text) // 2], "is damaged"),
        (lambda text: "", "is damaged"),
        (lambda text: "[" * 100_000, "is damaged"),
        (lambda text: text.replace("vol-00000000000000001", "vol-00000000000000002"), "changed after it was saved"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "Upgrade khost"),
    ],
)
def test_a_damaged_plan_is_refused(khost, cloud, damage, message):
    cloud.add("vol", NAME)
    khost(*RUN, "--out", "plan.json")
    plan = khost.home / "plan.json"
    plan.write_text(damage(plan.read_text()))
    assert message in khost(*SAVED, status=2).stderr and cloud.writes() == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_plan_saved_again_by_other_tools_still_runs(khost, cloud, encoding):
    cloud.add("vol", NAME, Name="größe")
    text = json.dumps(khost(*RUN, "-o", "json").json(), indent=1, sort_keys=True)
    (khost.home / "plan.json").write_text(text, encoding=encoding, newline="\r\n")
    khost(*SAVED)
    assert cloud.things == {}


def test_a_plan_is_bound_to_its_account_region_cluster_and_plugin(khost, cloud):
    cloud.add("vol", NAME)
    khost(*RUN, "--out", "plan.json")
    assert "for region eu-west-1, not us-east-1" in khost(*SAVED, "--region", "us-east-1", status=2).stderr
    assert "for the cluster" in khost(*SAVED, "--cluster", "other", status=2).stderr
    more = ("--plugin", "aws", "--plugin", "spotinst")
    spot = {"SPOTINST_TOKEN": "fake", "SPOTINST_ACCOUNT": "act-1"}
    assert "other plugins" in khost(*SAVED, *more, env=spot, status=2).stderr
    cloud.account = "999999999999"
    assert "for account 123456789012, not 999999999999" in khost(*SAVED, status=2).stderr
    assert cloud.writes() == []


def test_a_plan_of_version_1_opens_whole(khost):
    path = Path(__file__).with_name("plan-v1.json")
    assert khost("run", "--plan", path, "-o", "json").json() == json.loads(path.read_text())


@pytest.mark.parametrize(
    "rule", ["kind:instance", "id:{id}", "instance/{id}", "name:foren*", "tag:Case=4?", "tag:case"]
)
def test_protection_keeps_an_item_and_what_it_holds(khost, cloud, rule):
    instance = cloud.add("i", NAME, Name="forensics", case="42")
    held, free, rule = cloud.add("vol", NAME, instance=instance), cloud.add("vol", NAME), rule.format(id=instance)
    result = khost(*RUN, "--yes", "--protect", rule, "-o", "json")
    assert statuses(result) == {instance: "kept", held: "kept", free: "deleted"}
    assert by_id(result)[instance]["why"][0] == f"protected by {rule}"
    assert by_id(result)[held]["why"][0] == f"is needed by instance/{instance}, which is kept"
    assert set(cloud.things) == {instance, held}


def test_rules_come_from_the_configuration_and_travel_with_a_plan(khost, cloud):
    kept, _ = cloud.add("vol", NAME, backup="yes"), cloud.add("vol", NAME)
    config = khost.home / "khost.toml"
    config.write_text('\nprotect = ["tag:backup"]\n', encoding="utf-8-sig", newline="\r\n")
    khost(*RUN, "--out", "plan.json")
    config.unlink()
    khost(*SAVED)
    assert set(cloud.things) == {kept}


def test_a_rule_that_matches_nothing_is_an_error(khost, cloud):
    cloud.add("vol", NAME, backup="yes")
    assert "`tag:bakcup` matches nothing" in khost(*RUN, "--yes", "--protect", "tag:bakcup", status=2).stderr
    (khost.home / "khost.toml").write_text('protcet = ["tag:backup"]')
    assert "unknown field `protcet`" in khost(*RUN, "--yes", status=2).stderr
    assert cloud.writes() == []


def test_max_deletes_refuses_the_whole_plan(khost, cloud):
    cloud.add("vol", NAME), cloud.add("vol", NAME)
    assert "2 deletions are more than --max-deletes 1" in khost(*RUN, "--yes", "--max-deletes", 1, status=1).stderr
    assert cloud.writes() == []
    khost(*RUN, "--yes", "--max-deletes", 2)
    assert cloud.things == {}


def test_also_takes_only_a_named_blocker_that_nobody_owns(khost, cloud):
    stranger, bystander, neighbour = cloud.add("i", None), cloud.add("i", None), cloud.add("i", "other")
    volume, lent = cloud.add("vol", NAME, instance=stranger), cloud.add("vol", NAME, instance=neighbour)
    assert f"volume/{volume} is held by instance/{stranger}, which is not the cluster's" in khost(*RUN).stdout
    assert "not among the blockers" in khost(*RUN, "--yes", "--also", f"instance/{bystander}", status=2).stderr
    assert "another cluster's" in khost(*RUN, "--yes", "--also", f"instance/{neighbour}", status=2).stderr
    khost(*RUN, "--also", f"instance/{stranger}", "--out", "plan.json")
    assert cloud.writes() == []
    khost(*SAVED, status=1)
    assert set(cloud.things) == {bystander, neighbour, lent}


def test_a_command_with_also_can_be_run_again(khost, cloud):
    stranger = cloud.add("i", None)
    cloud.add("vol", NAME, instance=stranger)
    for _ in range(2):
        khost(*RUN, "--yes", "--also", f"instance/{stranger}")
        assert cloud.things == {}
