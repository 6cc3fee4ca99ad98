"""Installing khost, and writing, granting and sharing a plugin."""

import hashlib
import os
import shutil
import socket
import sys
import tarfile
from pathlib import Path

import pytest
from locations import BINARY, ROOT
from manual_reader import follows, reader  # noqa: F401
from plugins.conftest import built
from plugins.registry import Registry

# ruff: noqa: F811
PLUGINS = "docs/plugins.md"
SHARED = ROOT / "target/components"
# The real cargo, with this repository's lock file, profile and target folder, so that no dependency is built again.
CARGO = f"""cargo() {{
    cp '{ROOT}/Cargo.lock' . && mkdir -p target/wasm32-wasip2 &&
    ln -s '{SHARED}/wasm32-wasip2/plugin' target/wasm32-wasip2/release &&
    HOME='{Path.home()}' command cargo "${{@/--release/--profile=plugin}}" --offline --target-dir '{SHARED}' \\
        --config "profile.plugin.inherits='release'" --config "profile.plugin.panic='abort'"
}}"""


@pytest.fixture
def registry(tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("registry")) as registry:
        yield registry


def move_to_a_free_port(project):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    for file in (project / "fake_api.py", project / "khost.toml"):
        file.write_text(file.read_text().replace("8731", str(port)))
    return port


@follows(PLUGINS, "From nothing to a working plugin", "Testing with no cloud", "Handing it out")
def test_a_plugin_from_nothing_to_a_registry(reader, khost, registry):
    khost.env |= {name: value for name, value in os.environ.items() if name.startswith(("CARGO", "RUST"))}
    reader.real = {"registry.example.com": registry.host}
    reader.type(CARGO)
    reader.run()
    port = move_to_a_free_port(khost.home / "acme")
    while not reader.waiting[0].text.startswith("khost run"):
        reader.run()
    # The page starts the fake in the background, and nobody types as fast as this reader.
    reader.type(f"until : </dev/tcp/127.0.0.1/{port}; do sleep 0.1; done")
    for _ in ("recorded", "replayed"):
        assert "Deleted 2 resources" in reader.run().stdout
    assert "a repeated delete" in reader.run().stdout

    digest = reader.run().stdout.strip().rpartition("@")[2]
    reader.run()
    assert digest in (khost.home / "acme/khost.lock").read_text()
    assert "w-3" in reader.run().stdout


@follows("docs/security.md", "Granting a plugin")
def test_a_grant_pins_the_file(reader, khost):
    plugin = Path(shutil.copy(built("widgets"), khost.home / "acme.wasm"))
    assert "DELETE /widgets/{id}" in reader.run().stdout
    reader.run()
    assert hashlib.sha256(plugin.read_bytes()).hexdigest() in (khost.home / "khost.lock").read_text()


@follows(PLUGINS, "Python")
def test_python(reader, khost):
    for folder in ("wit", "plugins/examples/python"):
        shutil.copytree(ROOT / folder, khost.home / folder)
    khost.env["PATH"] += f":{Path(sys.executable).parent}"
    reader.run()
    assert list((khost.home / "bindings").rglob("lister*"))
    reader.run()
    # tests/plugins runs such a build. Compiling this one too would take a minute.
    assert b"khost:plugin/deleter@0.2.0" in (khost.home / "widgets-py.wasm").read_bytes()


@follows("docs/install.md", "A release archive")
def test_an_archive_unpacks_into_the_home_folder(reader, khost):
    with tarfile.open(khost.home / "khost-1-linux.tar.gz", "w:gz", compresslevel=0, dereference=True) as archive:
        archive.add(BINARY, "khost-1-linux/bin/khost")
    reader.run()
    assert reader.type("~/.local/bin/khost --version").stdout == khost("--version").stdout
