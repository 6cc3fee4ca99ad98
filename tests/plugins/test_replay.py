"""Testing a plugin with no cloud."""

import sys

import pytest
from instant_aws import InstantAws

from .rogue import ITEMS, send

NO_CREDENTIAL = {"WIDGETS_TOKEN": None}


def record(khost, fake, plugin):
    """Records a teardown, and then takes the server and its configuration away."""
    khost("plugin", "grant", plugin, "--yes")
    report = khost("run", "--plugin", plugin, "--cluster", "demo", "--yes", "-o", "json", "--record", "demo.rec").json()
    assert list(fake.widgets) == ["w-9"]
    fake.stop()
    (khost.home / "khost.toml").unlink()
    del khost.env["KHOST_CONFIG"]
    return report


def test_a_recording_replays_with_no_server(khost, fake, widgets):
    fake.page_size = 1
    live = record(khost, fake, widgets)
    run = ["run", "--plugin", widgets, "--cluster", "demo", "--yes", "-o", "json", "--replay", "demo.rec"]
    replayed = khost(*run, env=NO_CREDENTIAL).json()
    for report in (live, replayed):
        rows = [(each["id"], each["name"], each["status"]) for each in report["resources"]]
        assert rows == [("w-1", "name of w-1", "deleted"), ("w-2", "name of w-2", "deleted")]


def test_check_passes_the_template_without_a_grant(khost, fake, widgets):
    record(khost, fake, widgets)
    (khost.home / "khost.lock").unlink()
    khost("plugin", "check", widgets, "--replay", "demo.rec", env=NO_CREDENTIAL)


@pytest.mark.parametrize(
    ("script", "because"),
    [
        ({"flaw": "no-evidence"}, "has no evidence"),
        ({"flaw": "too-few-answers"}, "gave 1 answers for 2"),
        ({"flaw": "fails-when-already-gone"}, "404"),
        ({"discover": [send("widgets", "GET /users")]}, "GET /users"),
    ],
)
def test_check_fails_a_plugin_that_breaks_the_contract(khost, fake, rogue, script, because):
    record(khost, fake, rogue.write())
    khost("plugin", "check", "rogue.wasm", "--replay", "demo.rec")
    result = khost("plugin", "check", rogue.write(script=script), "--replay", "demo.rec", status=1)
    assert because in result.stdout + result.stderr


def test_a_file_that_is_no_recording_is_bad_input(khost, widgets):
    (khost.home / "notes.txt").write_text("hello\n")
    assert "not a recording" in khost("plugin", "check", widgets, "--replay", "notes.txt", status=2).stderr


def test_a_link_replays_beside_a_configuration_that_was_only_found(khost, fake, rogue):
    script = {"items": ITEMS, "discover": [send("widgets", f"GET {fake.url}/widgets?page=2")]}
    rogue.run("--record", "demo.rec", **script)
    fake.stop()
    del khost.env["KHOST_CONFIG"]
    assert "w-9" in rogue.run("--replay", "demo.rec", "-o", "json", **script).stdout


@pytest.mark.parametrize("was_there", [False, True])
def test_only_its_owner_can_read_a_recording(khost, rogue, was_there):
    recording = khost.home / "demo.rec"
    if was_there:
        recording.write_text("older\n" * 1000)
        recording.chmod(0o644)
    rogue.run("--record", recording)
    assert recording.stat().st_mode & 0o777 == 0o600 and "older" not in recording.read_text()


@pytest.mark.parametrize("path", ["absent/demo.rec", *["/dev/full"] * (sys.platform == "linux")])
def test_a_recording_that_cannot_be_written_is_named(rogue, fake, path):
    assert f"cannot write the recording {path}" in rogue.run("--record", path, status=2).stderr


@pytest.mark.parametrize("choice", ["--keep-data", "--delete-data"])
def test_check_does_with_users_data_what_the_recorded_run_did(khost, choice):
    cloud = InstantAws()
    khost.env["AWS_ENDPOINT_URL"] = cloud.url
    cloud.add("i", "demo")
    cloud.add("vol", "demo", **{f"kubernetes.io/created-for/pvc/{key}": "shop" for key in ("namespace", "name")})
    khost("run", "--plugin", "aws", "--region", "eu-west-1", "--cluster", "demo", "--yes", choice, "--record", "a.rec")
    cloud.stop()
    said = khost("plugin", "check", "aws", "--replay", "a.rec").stderr
    assert "TerminateInstances is untested" in said
    assert ("DeleteVolume is untested" in said) == (choice == "--delete-data")
