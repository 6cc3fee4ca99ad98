"""Users' data stays unless it is asked for, and leftovers are not taken from a cluster that runs."""

import hashlib
import json
import shlex

import pytest
from words import AREA, NAME, PLAIN_RUN, by_id, statuses

CLAIM = {"kubernetes.io/created-for/pvc/namespace": "shop", "kubernetes.io/created-for/pvc/name": "postgres-0"}
SWEEP = ("sweep", *AREA, "--match", "*", "--older-than", "1h")
SAVED = ("run", "--plan", "plan.json")


@pytest.fixture
def volume(cloud):
    """A claim's, on a node."""

    def sized(action, answer):
        status, body = answer()
        return status, body.replace("</volumeId>", "</volumeId><size>20</size>")

    cloud.spoil = sized
    return cloud.add("vol", NAME, instance=cloud.add("i", NAME), **CLAIM)


def commands(text):
    """The two that were printed, by their flag."""
    lines = [shlex.split(line) for line in text.splitlines() if line.strip().startswith("khost ")]
    return {flag: words[1:] for words in lines for flag in ("--delete-data", "--keep-data") if flag in words}


@pytest.mark.parametrize("command", [PLAIN_RUN, SWEEP])
def test_data_stays_and_is_named_and_either_printed_command_ends_the_matter(khost, cloud, volume, command):
    assert volume in khost(*command).stdout and cloud.writes() == []
    shown = khost(*command, "--yes", status=1).stdout
    assert list(cloud.things) == [volume] and "Verified" not in shown
    assert any(volume in line and "20 GiB, claim shop/postgres-0" in line for line in shown.splitlines())

    assert volume in khost(*commands(shown)["--keep-data"]).stdout and list(cloud.things) == [volume]
    khost(*commands(shown)["--delete-data"])
    assert cloud.things == {}


def test_json_names_the_data_and_leaves_the_commands_to_standard_error(khost, volume):
    expected = [{"kind": "volume", "id": volume, "name": volume, "bytes": 20 << 30, "served": "claim shop/postgres-0"}]
    result = khost(*PLAIN_RUN, "--yes", "-o", "json", status=1)
    assert (result.json()["outcome"], result.json()["keptData"]) == ("incomplete", expected)
    assert statuses(result)[volume] == "kept" and len(commands(result.stderr)) == 2
    assert khost(*SWEEP, "--yes", "--keep-data", "-o", "json").json()["clusters"][0]["keptData"] == expected


def test_the_commands_are_complete(khost, cloud, volume):
    protected = cloud.add("vol", NAME, backup="yes")
    (khost.home / "my rules.toml").write_text("version = 1\n")
    (khost.home / "keys").write_text("[other]\naws_access_key_id = testing\naws_secret_access_key = testing-secret\n")
    khost.env["AWS_SHARED_CREDENTIALS_FILE"] = str(khost.home / "keys")
    flags = ("--profile", "other", "--account", cloud.account, "--protect", "tag:backup", "--skip-kind", "sqs")
    env = {"KOPS_CLUSTER_NAME": NAME, "AWS_REGION": "eu-west-1", "KHOST_CONFIG": "my rules.toml"}
    words = commands(khost("run", "--plugin", "aws", *flags, "--yes", env=env, status=1).stdout)["--delete-data"]
    assert {*flags, "my rules.toml"} <= set(words)
    khost(*words)
    assert list(cloud.things) == [protected]


def test_the_choice_is_saved_with_a_plan_and_can_only_be_narrowed(khost, cloud, volume):
    khost(*PLAIN_RUN, "--out", "plan.json")
    assert "Users' data to keep" in khost(*SAVED).stdout
    assert "saved without --delete-data" in khost(*SAVED, "--yes", "--delete-data", status=2).stderr
    assert len(commands(khost(*SAVED, "--yes", status=1).stdout)) == 2
    khost(*SAVED, "--yes", "--keep-data")
    khost(*PLAIN_RUN, "--delete-data", "--out", "plan.json")
    khost(*SAVED, "--yes", "--keep-data")
    assert list(cloud.things) == [volume]
    khost(*SAVED, "--yes")
    assert cloud.things == {}


def test_a_plan_from_before_the_flag_opens_whole_and_deletes_no_data(khost, cloud, volume):
    plan = khost(*PLAIN_RUN, "--delete-data", "-o", "json").json()
    del plan["deleteData"], plan["digest"]
    plan["digest"] = hashlib.sha256(json.dumps(plan, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
    (khost.home / "plan.json").write_text(json.dumps(plan))
    shown = khost(*SAVED, "-o", "json")
    assert shown.json() == plan and "That data stays" in shown.stderr
    khost(*SAVED, "--yes", status=1)
    assert list(cloud.things) == [volume]


def test_naming_a_volume_with_also_is_no_word_on_its_data(khost, cloud):
    volume = cloud.add("vol", NAME, **CLAIM)
    assert by_id(khost(*PLAIN_RUN, "--also", f"volume/{volume}", "-o", "json"))[volume]["action"] == "keep"
    khost(*PLAIN_RUN, "--delete-data", "--keep-data", status=2)


def test_leftovers_keep_data_and_that_fails_no_run(khost, cloud):
    volume = cloud.add("vol", NAME, CSIVolumeName="pvc-1", **CLAIM)
    shown = khost(*PLAIN_RUN, "--leftovers", "--yes").stdout
    assert volume in shown and list(cloud.things) == [volume]
    assert "--leftovers" in commands(shown)["--delete-data"]
    khost(*commands(shown)["--delete-data"])
    assert cloud.things == {}


def test_leftovers_of_a_cluster_that_runs_need_live(khost, cloud):
    node = cloud.add("i", NAME)
    cloud.add("vol", NAME, CSIVolumeName="pvc-1", **CLAIM)
    assert khost(*PLAIN_RUN, "-o", "json").json()["state"] == "running"
    assert khost("clusters", *AREA, "-o", "json").json()["clusters"][0]["state"] == "running"
    command = (*PLAIN_RUN, "--leftovers", "--delete-data", "--yes")
    assert "add --live" in khost(*command, status=1).stderr and cloud.writes() == []
    assert "--live is for --leftovers" in khost(*PLAIN_RUN, "--live", "--yes", status=2).stderr
    khost(*command, "--live")
    assert list(cloud.things) == [node]
