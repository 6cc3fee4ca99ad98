"""Testing a plugin with no cloud."""

import pytest

from .rogue import send

NO_CREDENTIAL = {"WIDGETS_TOKEN": None}


def record(khost, fake, plugin):
    """Records a teardown, and then takes the server and its configuration away."""
    khost("plugin", "grant", plugin, "--yes")
    report = khost("run", "--plugin", plugin, "--cluster", "demo", "--yes", "-o", "json", "--record", "demo.rec").json()
    assert list(fake.widgets) == ["w-9"]
    fake.stop()
    (khost.home / "khost.toml").unlink()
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
