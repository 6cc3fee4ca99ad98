"""Plugins and files that were made for earlier releases."""

import hashlib
import re

from .conftest import ROOT

DEMO = ("--cluster", "demo")


def write_lock(khost, file):
    """As the first release wrote it."""
    sha256 = hashlib.sha256((khost.home / file).read_bytes()).hexdigest()
    (khost.home / "khost.lock").write_text(
        "# Written by `khost plugin grant`. Commit it.\nversion = 1\n\n[[plugin]]\n"
        f'name = "rogue"\nversion = "0.1.0"\nfile = "{file}"\nsha256 = "{sha256}"\n'
    )


def test_a_plugin_for_interface_0_1_is_refused_with_its_upgrade_step(khost, rogue, fake):
    rogue.wasm = re.sub(rb"(khost:plugin/[a-z]+@)0\.2\.0", rb"\g<1>0.1.0", rogue.wasm)
    file = rogue.write()
    write_lock(khost, file)
    for command in (["plugin", "inspect", file], ["plugin", "grant", file, "--yes"], ["run", "--plugin", file, *DEMO]):
        said = khost(*command, status=2).stderr
        assert "interface 0.1.0" in said and "Rebuild it for 0.2.0" in said
    assert fake.connections == 0


def test_a_plugin_with_no_optional_interface_runs_from_an_old_lock_file(khost, rogue, fake):
    assert b"khost:outline/outliner@" in rogue.wasm
    rogue.wasm = rogue.wasm.replace(b"khost:outline/outliner@", b"khost:unknown/anything@")
    file = rogue.write()
    write_lock(khost, file)
    khost("run", "--plugin", file, *DEMO, *rogue.script(), "--yes")
    assert list(fake.widgets) == ["w-9"]


def test_a_recording_of_the_first_release_replays(khost, rogue, fake):
    plugin, recording = rogue.write(name="released"), ROOT / "tests/plugins/released.rec"
    plan = khost("run", "--plugin", plugin, *DEMO, *rogue.script(), "-o", "json", "--replay", recording).json()
    assert [each["id"] for each in plan["resources"]] == ["w-1", "w-2"]
    assert fake.connections == 0
