"""What was made for the first release still works."""

import hashlib
import json
import re

import pytest

from .conftest import ROOT, built

RELEASED = {
    "wit/0.1.0/cloud.wit": "4258d422c5b4cb8dd45bf4363e4c0959",
    "wit/0.1.0/converger.wit": "f79686cb8ff75a49b06de7fef8104bda",
    "wit/0.1.0/deleter.wit": "bc2188f2b5c1b103d36f40d3b597dc56",
    "wit/0.1.0/lister.wit": "9df12a78656e9a32dba2587163c877a7",
    "wit/0.1.0/manifest.wit": "a165efdd85bf4980b267633bcc1351b8",
    "wit/0.1.0/types.wit": "1aecbaccf3009844441db24c90d5e80b",
    "wit/0.1.0/worlds.wit": "9fe9b5acec6891f4b36f484564b7fa0f",
    "tests/guests/released/src/lib.rs": "07e00b99cd14b085b0512c3e9be0d634",
}


def test_the_released_files_are_never_edited():
    files = [*(ROOT / "wit/0.1.0").iterdir(), ROOT / "tests/guests/released/src/lib.rs"]
    hashes = {str(path.relative_to(ROOT)): hashlib.sha256(path.read_bytes()).hexdigest()[:32] for path in files}
    assert hashes == RELEASED


@pytest.mark.parametrize("package", ["frozen", "released"])
def test_a_plugin_for_version_0_1_runs_from_the_first_releases_lock_file(khost, fake, package):
    plugin = built(package)
    wasm = plugin.read_bytes()
    assert b"khost:plugin/lister@0.1.0" in wasm and b"khost:plugin/lister@0.2.0" not in wasm
    (khost.home / "khost.lock").write_text(
        "# Written by `khost plugin grant`. Commit it.\nversion = 1\n\n[[plugin]]\n"
        f'name = "{package}"\nversion = "0.1.0"\nfile = "{plugin.name}"\n'
        f'sha256 = "{hashlib.sha256(wasm).hexdigest()}"\n'
    )
    scope = ["--plugin", plugin, "--cluster", "demo"]

    assert {each["id"] for each in khost("dump", *scope).json()["resources"]} == {"w-1", "w-2"}
    khost("run", *scope, "--yes", "--record", "demo.rec")
    assert list(fake.widgets) == ["w-9"]
    left = khost("clusters", "--plugin", plugin).stdout
    assert "other" in left and "demo" not in left
    khost("plugin", "check", plugin, "--replay", "demo.rec")


def test_a_recording_of_the_first_release_replays(khost):
    plugin, recording = built("released"), ROOT / "tests/plugins/released.rec"
    report = khost("run", "--plugin", plugin, "--cluster", "demo", "--yes", "-o", "json", "--replay", recording).json()
    assert [(each["id"], each["status"]) for each in report["resources"]] == [("w-1", "deleted"), ("w-2", "deleted")]
    khost("plugin", "check", plugin, "--replay", recording)


def test_the_first_releases_journal_of_a_plugin_file_is_read_and_removed(khost, fake):
    fake.widgets["w-5"] = {"id": "w-5", "name": "found through a widget that is gone", "cluster": None}
    item = {
        "kind": "widget",
        "id": "w-5",
        "name": "w-5",
        "claim": "owned",
        "selector": [{"name": "id", "value": "w-5"}],
    }
    item |= {"evidence": [{"via": {"kind": "widget", "id": "w-4"}}], "state": "null"}
    item |= dict.fromkeys(["incarnation", "created", "batch"])
    item |= dict.fromkeys(["tags", "blocks", "blockedBy", "recreates"], ())
    place = "released:file", f"{fake.url}/", "demo"
    name, digest = re.sub("[:/]", "-", "-".join(place)), hashlib.sha256("\0".join(place).encode()).hexdigest()[:16]
    journal = khost.home / f".local/state/khost/{name}-{digest}.jsonl"
    journal.parent.mkdir(parents=True)
    journal.write_text(f'{{"version":1}}\n{json.dumps({"planned": item})}\n')

    khost("plugin", "grant", built("released"), "--yes")
    khost("run", "--plugin", built("released"), "--cluster", "demo", "--yes")

    assert list(fake.widgets) == ["w-9"] and not journal.exists()
