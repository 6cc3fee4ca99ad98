"""A cloud that misbehaves, and a process that is stopped or killed."""

import collections
import hashlib
import json
import random
import signal
import threading

import pytest
from instant_aws import error
from words import NAME, RUN, by_id, statuses

YES = (*RUN, "--yes", "-o", "json")


def populate(cloud):
    """Returns what must be left."""
    for _ in range(6):
        cloud.add("vol", NAME, instance=cloud.add("i", NAME))
    return {cloud.add("vol", "other.example.com"), cloud.add("i", "other.example.com")}


def hold(cloud, action):
    """Leaves every call of one action unanswered. The event is set by the first."""
    reached = threading.Event()
    cloud.spoil = lambda asked, answer: (reached.set() or "hang") if asked == action else answer()
    return reached


FAULTS = {
    "throttle": lambda answer: error(503, "RequestLimitExceeded"),
    "5xx before": lambda answer: error(503, "Unavailable"),
    "5xx after": lambda answer: answer() and error(500, "InternalError"),
    "cut before": lambda answer: "cut",
    "cut after": lambda answer: answer() and "cut",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_passing_faults_are_outlasted(khost, cloud, fault):
    others, dice, spoiled = populate(cloud), random.Random(1), collections.Counter()

    def spoil(action, answer):
        if spoiled[action] < 1 or (spoiled[action] < 3 and dice.random() < 0.3):
            spoiled[action] += 1
            return FAULTS[fault](answer)
        return answer()

    cloud.spoil = spoil
    assert set(statuses(khost(*YES)).values()) == {"deleted"}
    assert set(cloud.things) == others


def test_an_empty_page_is_not_the_end(khost, cloud):
    volume, page = cloud.add("vol", NAME), cloud._page

    def with_empty_first_page(action, form):
        if action == "DescribeVolumes" and "NextToken" not in form:
            return "<volumeSet/><nextToken>more</nextToken>"
        return page(action, {name: value for name, value in form.items() if name != "NextToken"})

    cloud._page = with_empty_first_page
    assert list(by_id(khost(*RUN, "-o", "json"))) == [volume]


def test_a_silent_server_is_asked_again_and_never_read_as_none(khost, cloud):
    (khost.home / "khost.toml").write_text("[limits]\nrequest-seconds = 1\n")
    populate(cloud)
    hold(cloud, "DescribeVolumes")
    assert "did not answer in time" in khost(*YES, status=1).stderr
    assert cloud.calls.count("DescribeVolumes") > 3 and cloud.writes() == []


def test_a_deletion_that_did_not_happen_is_not_called_done(khost, cloud):
    volume, lies = cloud.add("vol", NAME), iter([(200, "<DeleteVolumeResponse/>")] * 2)
    cloud.spoil = lambda action, answer: (action == "DeleteVolume" and next(lies, None)) or answer()
    khost(*YES)
    assert volume not in cloud.things and cloud.writes() == ["DeleteVolume"] * 3


def test_newcomers_are_deleted_too_within_the_limit(khost, cloud):
    def spawn(action, answer):
        if action == "DeleteVolume" and len(cloud.writes()) % 3:
            cloud.add("vol", NAME)
        return answer()

    cloud.add("vol", NAME)
    cloud.spoil = spawn
    assert len(statuses(khost(*YES))) == 3 and cloud.things == {}
    cloud.add("vol", NAME)
    assert "--max-deletes 2" in khost(*YES, "--max-deletes", 2, status=1).stderr
    assert len(cloud.things) == 1


def test_a_denial_ends_only_its_branch(khost, cloud):
    instance = cloud.add("i", NAME)
    held, free = cloud.add("vol", NAME, instance=instance), cloud.add("vol", NAME)
    cloud.spoil = lambda action, answer: error(403, "UnauthorizedOperation") if "Terminate" in action else answer()
    result = by_id(khost(*YES, status=1))
    assert "ec2:TerminateInstances" in result[instance]["reason"]
    assert result[held]["reason"] == f"held by instance/{instance}, which could not be deleted"
    assert result[free]["status"] == "deleted" and cloud.calls.count("TerminateInstances") == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_new_deletions_and_reports_what_is_left(khost, cloud, number):
    others, reached = populate(cloud), hold(cloud, "TerminateInstances")
    with khost.start(*RUN, "--yes") as child:
        assert reached.wait(300)
        child.send_signal(number)
        report, _ = child.communicate()
    assert child.returncode == 1 and "Stopped: interrupted" in report and "with 12 left" in report
    assert cloud.writes() == ["TerminateInstances"]
    [journal] = khost.home.glob(".local/state/khost/*")
    # Pinned whole, since a later release must look for it under the same name.
    place = "aws", cloud.account, "aws", "eu-west-1", NAME
    assert journal.name == f"{'-'.join(place)}-{hashlib.sha256(chr(0).join(place).encode()).hexdigest()[:16]}.jsonl"

    cloud.spoil = lambda action, answer: answer()
    khost(*YES)
    assert set(cloud.things) == others and not journal.exists()


@pytest.mark.parametrize("action", ["GetCallerIdentity", "DescribeVolumes", "DeleteVolume"])
def test_the_timeout_bounds_every_phase(khost, cloud, action):
    populate(cloud)
    khost(*RUN)  # Compiles the plugin, if this is the first test.
    hold(cloud, action)
    result = khost(*RUN, "--yes", "--timeout", "3s", "--audit", "audit.jsonl", status=1)
    assert "the --timeout of 3s ran out" in result.stdout + result.stderr
    lines = map(json.loads, (khost.home / "audit.jsonl").read_text().splitlines())
    abandoned = {line["operation"] for line in lines if line["reason"] == "khost stopped waiting for the answer"}
    # The audit log is of plugins' requests, and khost itself asks for the account.
    assert action in abandoned or action == "GetCallerIdentity"


@pytest.mark.parametrize("journal_is", ["torn", "lost"])
def test_the_same_command_finishes_after_a_kill(khost, cloud, journal_is):
    others, reached = populate(cloud), hold(cloud, "DeleteVolume")
    with khost.start(*YES) as child:
        assert reached.wait(300)
        child.kill()
    [journal] = khost.home.glob(".local/state/khost/*")
    journal.write_bytes(journal.read_bytes()[:-20]) if journal_is == "torn" else journal.unlink()
    cloud.spoil = lambda action, answer: answer()
    khost(*YES)
    assert set(cloud.things) == others


def test_a_journal_does_not_delete_what_lost_its_tag(khost, cloud):
    volume = cloud.add("vol", NAME)
    cloud.spoil = lambda action, answer: error(403, "UnauthorizedOperation") if action == "DeleteVolume" else answer()
    khost(*YES, status=1)
    cloud.spoil, cloud.things[volume]["tags"] = lambda action, answer: answer(), {}
    khost(*YES)
    assert volume in cloud.things


def test_two_runs_at_once_do_no_harm(khost, cloud):
    others = populate(cloud)
    with khost.start(*YES) as one, khost.start(*YES) as other:
        said = one.communicate(), other.communicate()
    assert (one.returncode, other.returncode) == (0, 0), said
    assert set(cloud.things) == others


def test_a_home_that_cannot_be_written_to_costs_only_the_journal(khost, cloud):
    others = populate(cloud)
    (khost.home / "file").touch()
    assert "cannot write the journal" in khost(*YES, env={"XDG_STATE_HOME": str(khost.home / "file")}).stderr
    assert set(cloud.things) == others
