"""`khost sweep --ledger`."""

import json
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from books import AREA, GRACE, LEDGER, let_pass, lines, notices, sweep, warn
from instant_aws import error
from locations import BINARY

DELETE = "--delete-data", "--yes"


def test_a_remnant_with_no_age_is_as_old_as_its_first_sight(khost, cloud):
    volume = cloud.add("vol", "shop", None, owner="ana")
    assert "first seen only" in sweep(khost, "--delete-data")["shop"]["why"]
    assert not (khost.home / "ledger.jsonl").exists()
    sweep(khost, *DELETE)
    let_pass(khost, hours=5)
    assert "first seen only 5h" in sweep(khost, *DELETE)["shop"]["why"]
    let_pass(khost, hours=1)
    assert sweep(khost, "--delete-data")["shop"]["action"] == "delete" and cloud.writes() == []
    assert sweep(khost, *DELETE)["shop"]["outcome"] == "done" and cloud.things == {}
    assert [line["event"] for line in lines(khost)] == ["first-seen", "deleting", "deleted"]
    place = {"version": 1, "account": cloud.account, "region": "eu-west-1", "cluster": "shop", "owner": "ana"}
    assert lines(khost)[-1].items() >= (place | {"kind": "volume", "id": volume}).items()


@pytest.mark.parametrize("leftover", ["none", "undated", "dated"])
def test_a_cluster_that_was_made_again_between_two_sweeps_starts_anew(khost, cloud, leftover):
    first = cloud.add("i", "shop", None)
    if leftover != "none":
        cloud.add("vol", "shop", *[None] * (leftover == "undated"))
    warn(khost)
    let_pass(khost, days=30)
    del cloud.things[first]
    cloud.add("i", "shop", None)
    assert "first seen only" in sweep(khost, *DELETE)["shop"]["why"] and cloud.writes() == []
    assert len({line["incarnation"] for line in lines(khost, "first-seen")}) == 2


@pytest.mark.parametrize("by_khost", [True, False])
def test_one_that_looks_just_the_same_starts_anew_once_it_was_seen_to_go(khost, cloud, by_khost):
    cloud.add("vol", "shop", None)
    same = dict(cloud.things)
    sweep(khost, *DELETE)
    let_pass(khost, days=1)
    if not by_khost:
        cloud.things.clear()
    sweep(khost, *DELETE)
    assert lines(khost)[-1]["event"] == ("deleted" if by_khost else "absent")
    cloud.things |= same
    assert sweep(khost, *DELETE)["shop"]["action"] == "keep" and cloud.things == same


def test_so_does_one_that_was_seen_to_go_but_for_a_volume(khost, cloud):
    machine, _ = cloud.add("i", "shop", None), cloud.add("vol", "shop")
    same = dict(cloud.things)
    warn(khost)
    del cloud.things[machine]
    warn(khost)
    let_pass(khost, days=4)
    cloud.things |= same
    assert warn(khost)["shop"]["action"] == "keep"
    assert [line["event"] for line in lines(khost)] == ["first-seen", "notice", "shrank", "first-seen"]


def test_a_sweep_for_other_names_or_regions_forgets_nothing(khost, cloud):
    cloud.add("vol", "shop", None)
    sweep(khost, *DELETE)
    sweep(khost, *DELETE, "--exclude", "shop")
    cloud.things.clear()
    sweep(khost, *DELETE, area=("--plugin", "aws", "--region", "us-east-1"))
    assert [line["event"] for line in lines(khost)] == ["first-seen"]


def test_a_kill_hides_nothing_that_was_done(khost, cloud):
    machine = cloud.add("i", "shop")
    volume = cloud.add("vol", "shop", instance=machine)

    def kill_at_the_volume(action, answer):
        if action == "DeleteVolume":
            child.kill()
        return answer()

    cloud.spoil = kill_at_the_volume
    child = khost.start("sweep", *AREA, *LEDGER, *DELETE)
    child.communicate()
    assert child.returncode == -signal.SIGKILL
    assert [line["id"] for line in lines(khost, "deleted")] == [machine]
    assert [it["id"] for line in lines(khost, "deleting") for it in line["resources"]] == [machine, volume]


def test_a_deletion_that_was_refused_is_not_called_one(khost, cloud):
    cloud.add("vol", "shop")
    cloud.spoil = lambda action, answer: error(403, "UnauthorizedOperation") if action == "DeleteVolume" else answer()
    sweep(khost, *DELETE, status=1)
    assert lines(khost, "deleted") == []


def test_nothing_is_deleted_that_cannot_be_written_down(khost, cloud):
    cloud.add("vol", "shop", None)
    sweep(khost, *DELETE)
    let_pass(khost, days=1)
    room = (khost.home / "ledger.jsonl").stat().st_size + 20

    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    options = {"env": khost.env, "cwd": khost.home, "capture_output": True, "text": True}
    full = subprocess.run([BINARY, "sweep", *AREA, *LEDGER, *DELETE], preexec_fn=fill_the_disk, **options)
    assert full.returncode == 1 and "cannot write the ledger" in full.stderr and cloud.writes() == []

    sweep(khost, *DELETE)
    _, torn, *rest = (khost.home / "ledger.jsonl").read_text().splitlines()
    assert len(torn) == 20 and [json.loads(line)["event"] for line in rest] == ["deleting", "deleted"]


def test_a_ledger_of_version_1_still_counts(khost, cloud):
    shutil.copy(Path(__file__).with_name("ledger-v1.jsonl"), khost.home / "ledger.jsonl")
    cloud.add("vol", "shop", owner="ana")
    row = warn(khost)["shop"]
    assert (row["notified"][:4], row["outcome"], notices(khost)) == ("2025", "done", [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 2}\n', "Upgrade khost"),
        ("name,owner\n", "line 1: this is no line of a ledger"),
        (Path(__file__).with_name("ledger-v1.jsonl").read_text().replace('"2025-', '"2999-'), "in the future"),
    ],
    ids=["later", "foreign", "future"],
)
def test_a_wrong_file_is_refused_before_anything_changes(khost, cloud, text, cause):
    cloud.add("vol", "shop")
    (khost.home / "ledger.jsonl").write_text(text)
    assert cause in khost("sweep", *AREA, *LEDGER, *GRACE, *DELETE, status=2).stderr
    assert cloud.calls == [] and (khost.home / "ledger.jsonl").read_text() == text


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (GRACE, "--grace needs --ledger"),
        (("--ledger", "l", "--grace", "1d"), "--grace needs --notify-command"),
        (("--ledger", "l", "--notify-command", "true"), "--notify-command needs --grace"),
        (("--ledger", "l", "--grace", "1d", "--notify-command", " "), "--notify-command is empty"),
        (("--ledger", "l", "--report", "./l"), "name the same file"),
        (("--ledger", "."), "not a plain file"),
        (("--ledger", "missing/l"), "cannot use the ledger"),
    ],
)
def test_senseless_flags_are_refused(khost, cloud, flags, cause):
    assert cause in khost("sweep", *AREA, "--match", "*", "--older-than", "6h", "--yes", *flags, status=2).stderr
    assert cloud.calls == [] and not (khost.home / "l").exists()
