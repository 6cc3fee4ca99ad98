"""A result says only what is known, and a run can always be ended."""

import fcntl
import os
import resource
import subprocess
import threading

import pytest
from instant_aws import error
from locations import BINARY
from words import AREA, NAME, RUN, by_id, limited

SWEEP = ("sweep", *AREA, "--match", "*", "--delete-data", "--yes")


def test_a_run_that_found_nothing_says_so(khost, cloud):
    shown = khost(*RUN, "--yes").stdout
    assert "Found nothing" in shown and "Verified" not in shown and "is left" not in shown


def test_what_lost_its_tag_between_two_runs_is_doubtful_and_a_long_list_is_folded(khost, cloud):
    untagged, _ = [cloud.add("vol", NAME) for _ in range(30)], cloud.add("vol", NAME)
    cloud.spoil = lambda action, answer: error(403, "UnauthorizedOperation") if action == "DeleteVolume" else answer()
    khost(*RUN, "--yes", status=1)
    cloud.spoil = lambda action, answer: answer()
    for volume in untagged:
        cloud.things[volume]["tags"] = {}
    assert {by_id(khost(*RUN, "-o", "json"))[volume]["claim"] for volume in untagged[:1]} == {"doubtful"}
    shown = khost(*RUN, "--yes").stdout
    assert list(cloud.things) == untagged and "and 25 more of the kind volume" in shown
    assert "perhaps the cluster's: 30 resources" in shown and "Verified" not in shown and "is left" not in shown


def test_a_skipped_kind_that_could_not_be_listed_is_unchecked(khost, cloud):
    cloud.add("vol", NAME)
    denial = 400, '{"__type": "AccessDeniedException", "message": "no"}'
    cloud.spoil = lambda action, answer: denial if action.endswith("ListQueues") else answer()
    assert "sqs" in khost(*RUN, "--yes", "--skip-kind", "sqs", "-o", "json").json()["unchecked"]


def test_keep_until_protects_in_a_run_and_the_preview_says_so(khost, cloud):
    kept, _ = (cloud.add("vol", NAME, **{"keep-until": day}) for day in ["2999-01-01", "2001-01-01"])
    assert "protected by the tag keep-until=2999-01-01" in khost(*RUN).stdout
    khost(*RUN, "--yes")
    assert list(cloud.things) == [kept]


def test_a_cluster_of_unknown_age_fails_a_sweep_unless_no_age_is_asked_for(khost, cloud):
    cloud.add("vol", NAME, None)
    assert "--older-than 0s" in khost(*SWEEP, "--older-than", "1h", status=1).stdout and cloud.writes() == []
    khost(*SWEEP, "--older-than", "0s")
    assert cloud.things == {}


def test_an_also_that_matches_nothing_gets_a_warning(khost, cloud):
    cloud.add("vol", NAME)
    assert (
        "warning: --also instance/i-0typo matches nothing" in khost(*RUN, "--yes", "--also", "instance/i-0typo").stderr
    )


def test_a_refusal_is_named_while_it_is_waited_out_and_when_time_runs_out(khost, cloud):
    volume = cloud.add("vol", NAME)
    khost(*RUN)  # Compiles the plugin, if this is the first test.
    cloud.spoil = lambda action, answer: error(400, "VolumeInUse", "busy") if action == "DeleteVolume" else answer()
    with khost.start(*RUN, "--yes") as child:
        assert any(f"waiting for volume/{volume} for" in line and "busy" in line for line in child.stderr)
        child.terminate()
        assert f"volume/{volume}: still in use" in child.communicate()[0]


def test_one_resource_is_called_deleted_once(khost, cloud):
    volume, lies = cloud.add("vol", NAME), iter([(200, "<DeleteVolumeResponse/>")] * 2)
    cloud.spoil = lambda action, answer: (action == "DeleteVolume" and next(lies, None)) or answer()
    assert khost(*RUN, "--yes").stderr.count(f"deleted volume/{volume}") == 1


def test_a_key_that_is_revoked_midway_is_named_once(khost, cloud):
    for _ in range(5):
        cloud.add("vol", NAME)
    cloud.spoil = lambda action, answer: error(400, "ExpiredToken") if cloud.writes() else answer()
    result = khost(*RUN, "--yes", status=1)
    said = result.stdout + result.stderr
    assert said.count("ExpiredToken") == 1 and "--skip-kind" not in said


@pytest.mark.parametrize("ending", ["timeout", "signals"])
def test_a_run_ends_though_nobody_reads_its_standard_error(khost, cloud, ending):
    cloud.add("vol", NAME)
    khost(*RUN)
    listed = threading.Event()
    cloud.spoil = lambda action, answer: listed.set() or answer()
    reader, writer = os.pipe()
    os.write(writer, b"x" * fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ))
    words = [BINARY, *RUN, "--yes", "--timeout", "2s" if ending == "timeout" else "1h"]
    with subprocess.Popen(words, env=khost.env, cwd=khost.home, stdout=writer, stderr=writer) as child:
        try:
            for _ in range(300):
                if ending == "signals" and listed.wait(300):
                    child.terminate()
                try:
                    child.wait(timeout=1)
                    break
                except subprocess.TimeoutExpired:
                    pass
        finally:
            child.kill()
    os.close(reader), os.close(writer)
    assert child.returncode == 1


@pytest.mark.parametrize(
    "before, after", [("[", "0]"), ('{"version":1,"x":[', "0]}"), ('{"version":1,"resources":[{"x":[', "0]}]}")]
)
def test_a_large_file_that_is_no_plan_is_refused_in_little_memory(khost, before, after):
    (khost.home / "big.json").write_text(before + "0," * (16 << 20) + after)
    result = limited(khost, resource.RLIMIT_AS, 400 << 20, "run", "--plan", "big.json")
    assert result.returncode == 2 and "is damaged" in result.stderr, result.stderr
