"""Handing a plugin out through an OCI registry."""

import base64
import hashlib
import json
import os
import tomllib

import pytest

from .conftest import built
from .registry import PASSWORD, USER, Fussy, Registry
from .rogue import Rogue

DEMO = ["--cluster", "demo"]


def digest_of(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


@pytest.fixture
def registry(tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("registry")) as registry:
        yield registry


@pytest.fixture
def private(tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("registry"), private=True) as registry:
        yield registry


@pytest.fixture
def cache(khost):
    """An empty cache, in place of the one that tests share."""
    khost.env["XDG_CACHE_HOME"] = str(khost.home / "cache")
    return khost.home / "cache/khost"


def grants(khost):
    return tomllib.loads((khost.home / "khost.lock").read_text())["plugin"]


def docker_config(khost, config):
    (khost.home / ".docker").mkdir(exist_ok=True)
    (khost.home / ".docker/config.json").write_text(json.dumps(config))


def test_a_push_has_the_layout_for_wasm(khost, registry, widgets):
    printed = khost("plugin", "push", widgets, registry.address("team/widgets:1")).stdout
    raw = registry.call("team/widgets/manifests/1")
    assert printed == registry.address(f"team/widgets@{digest_of(raw)}\n")

    manifest = json.loads(raw)
    [layer] = manifest["layers"]
    assert (layer["mediaType"], layer["digest"]) == ("application/wasm", digest_of(widgets.read_bytes()))
    assert layer["annotations"]["org.opencontainers.image.title"] == "widgets.wasm"
    assert manifest["config"]["mediaType"] == "application/vnd.wasm.config.v0+json"
    config = json.loads(registry.call(f"team/widgets/blobs/{manifest['config']['digest']}"))
    assert (config["architecture"], config["os"], config["layerDigests"]) == ("wasm", "wasip2", [layer["digest"]])
    assert "khost:plugin/cloud@0.2.0" in config["component"]["imports"]
    assert "khost:plugin/lister@0.2.0" in config["component"]["exports"]


def test_a_plugin_is_pushed_granted_and_run_with_the_registry_gone(khost, fake, registry, widgets, elsewhere):
    address, through_a_proxy = registry.address("widgets:1"), {"HTTP_PROXY": elsewhere.url}
    pinned = khost("plugin", "push", widgets, address, env=through_a_proxy).stdout.strip()
    widgets.unlink()
    assert "is not granted" in khost("run", "--plugin", address, *DEMO, status=2).stderr
    shown = khost("plugin", "grant", address, "--yes", env=through_a_proxy).stdout
    [grant] = grants(khost)
    assert pinned.endswith(f"@{grant['digest']}") and grant["digest"] in shown
    assert (fake.connections, elsewhere.connections) == (0, 0)

    registry.stop()
    assert "w-1" in khost("run", "--plugin", pinned, *DEMO).stdout
    assert khost("plugin", "inspect", address, "-o", "json").json()["digest"] == grant["digest"]
    khost("run", "--plugin", address, *DEMO, "--out", "plan.json")
    khost("run", "--plan", "plan.json", "--yes", "--record", "demo.rec")
    assert list(fake.widgets) == ["w-9"]
    assert "no answer" in khost("plugin", "grant", address, "--yes", status=1).stderr
    assert grants(khost) == [grant]


def test_a_lock_file_cannot_put_other_code_behind_an_address(khost, fake, registry, widgets, cache):
    trusted, stranger = registry.address("widgets:1"), registry.address("stranger:1")
    other = khost.home / Rogue(khost, built("rogue").read_bytes()).write(script={})
    khost("plugin", "push", widgets, trusted)
    khost("plugin", "push", other, stranger)
    khost("plugin", "inspect", stranger)
    khost("plugin", "grant", trusted, "--yes")
    khost("run", "--plugin", trusted, *DEMO)

    lock, swapped = khost.home / "khost.lock", hashlib.sha256(other.read_bytes()).hexdigest()
    lock.write_text(lock.read_text().replace(grants(khost)[0]["sha256"], swapped))
    assert "is not the code that the lock file names" in khost("run", "--plugin", trusted, *DEMO, status=1).stderr


def test_a_moved_tag_runs_nothing_new_until_it_is_granted_again(khost, fake, registry, widgets, cache):
    address = registry.address("widgets:1")
    other = khost.home / Rogue(khost, built("rogue").read_bytes()).write(script={})

    def running():
        khost("run", "--plugin", address, *DEMO, "--audit", "audit.jsonl")
        return json.loads((khost.home / "audit.jsonl").read_text().splitlines()[-1])["plugin"]

    khost("plugin", "push", widgets, address)
    khost("plugin", "grant", address, "--yes")
    newer = khost("plugin", "push", other, address).stdout.strip()
    assert "is not granted" in khost("run", "--plugin", newer, *DEMO, status=2).stderr

    # A spoiled copy and a missing one are both pulled again, by the digest.
    [copy] = cache.glob("*.wasm")
    copy.write_bytes(other.read_bytes())
    assert running() == "widgets"
    copy.unlink()
    assert running() == "widgets"
    assert copy.read_bytes() == widgets.read_bytes()

    khost("plugin", "grant", address, "--yes")
    assert running() == "rogue"
    assert [grant["name"] for grant in grants(khost)] == ["rogue"]


def test_credentials_come_from_dockers_helper_or_its_file(khost, private, widgets):
    address = private.address("widgets:1")
    helper = khost.home / "docker-credential-test"
    helper.write_text(
        f'#!/bin/sh\n[ "$1 $(cat)" = "get {private.host}" ] || exit 1\n'
        f"""echo '{{"Username": "{USER}", "Secret": "'$SECRET'"}}'\nexit $STATUS\n"""
    )
    helper.chmod(0o700)
    khost.env |= {"PATH": f"{khost.home}:{os.environ['PATH']}", "SECRET": PASSWORD, "STATUS": "0"}

    def refusal(**env):
        stderr = khost("plugin", "push", widgets, address, env=env, status=2).stderr
        assert f"docker login {private.host}" in stderr and PASSWORD not in stderr
        return stderr

    assert "wants credentials" in refusal()
    docker_config(khost, {"credHelpers": {private.host: "test"}})
    assert "refused your credentials" in refusal(SECRET="wrong")
    assert "docker-credential-test gave none" in refusal(STATUS="1")
    khost("plugin", "push", widgets, address)
    assert "docker login" in khost("plugin", "grant", address, "--yes", env={"SECRET": "wrong"}, status=2).stderr
    khost("plugin", "grant", address, "--yes")

    docker_config(khost, {"auths": {private.host: {"auth": base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()}}})
    khost("plugin", "grant", address, "--yes")
    assert PASSWORD not in (khost.home / "khost.lock").read_text()


def test_what_is_not_a_whole_plugin_is_not_granted(khost, registry, widgets):
    khost("plugin", "push", widgets, registry.address("widgets:1"))
    manifest = json.loads(registry.call("widgets/manifests/1"))
    [layer] = manifest["layers"]

    def refusal(tag, status=2, **changes):
        if changes:
            changed = manifest | {"layers": [layer | changes]}
            registry.call(f"widgets/manifests/{tag}", "PUT", json.dumps(changed).encode())
        return khost("plugin", "grant", registry.address(f"widgets:{tag}"), "--yes", status=status).stderr

    assert "manifest unknown" in refusal("absent")
    assert "application/wasm" in refusal("image", mediaType="application/vnd.oci.image.layer.v1.tar+gzip")
    assert "limit of 256 MiB" in refusal("huge", size=1 << 40)
    assert "not a WebAssembly component" in refusal("json", **manifest["config"] | {"mediaType": "application/wasm"})
    [blob] = registry.storage.rglob(f"blobs/sha256/*/{layer['digest'].removeprefix('sha256:')}/data")
    blob.write_bytes(blob.read_bytes()[:-1] + b"?")
    assert "digest" in refusal("1", status=1)
    assert not (khost.home / "khost.lock").exists()


@pytest.fixture
def fussy():
    server = Fussy()
    yield server
    server.stop()


@pytest.mark.parametrize("takes", ["no chunks", "no large request"])
def test_a_large_plugin_is_pushed_in_the_way_that_the_registry_takes(khost, fussy, widgets, takes):
    # A custom section of 8 MiB.
    widgets.write_bytes(widgets.read_bytes() + b"\0\x80\x80\x80\x04\x01x".ljust(5 + (8 << 20), b"x"))

    def is_refused(seen):
        return seen.method == "PATCH" if takes == "no chunks" else len(seen.body) > 4 << 20

    fussy.refuse = lambda seen: is_refused(seen) and (413, {}, "no")
    khost("plugin", "push", widgets, f"oci://{fussy.address}/widgets:1")
    taken = sum(len(seen.body) for seen in fussy.seen if not is_refused(seen))
    assert taken > widgets.stat().st_size and fussy.lines()[-1] == "PUT /v2/widgets/manifests/1"


@pytest.mark.parametrize(("answers", "status"), [([503, 503], 0), ([401, 401], 2)])
def test_a_token_services_outage_is_not_blamed_on_the_credentials(khost, fussy, widgets, answers, status):
    challenge = (401, {"WWW-Authenticate": f'Bearer realm="{fussy.url}/token",service="test"'}, {})
    left = [(answer, {}, "no") for answer in answers]
    fussy.refuse = lambda seen: challenge if seen.path == "/v2/" else "/token" in seen.path and left and left.pop()
    said = khost("plugin", "push", widgets, f"oci://{fussy.address}/widgets:1", status=status).stderr
    assert ("docker login" in said) == bool(status) and not left


def test_a_busy_registry_is_asked_again(khost, fussy):
    errors = [(404, "MANIFEST_UNKNOWN"), (429, "TOOMANYREQUESTS")]
    left = [(status, {}, {"errors": [{"code": code, "message": code}]}) for status, code in errors]
    fussy.refuse = lambda seen: "/manifests/" in seen.path and left.pop()
    assert "MANIFEST_UNKNOWN" in khost("plugin", "inspect", f"oci://{fussy.address}/widgets:1", status=2).stderr


def test_a_bad_push_sends_nothing(khost, elsewhere, widgets):
    (khost.home / "notes.wasm").write_text("hello")
    there = f"oci://{elsewhere.address}"
    for file, address, cause in [
        ("notes.wasm", f"{there}/widgets:1", "not a WebAssembly component"),
        (widgets, f"{there}/Widgets:1", "lower case"),
        (widgets, f"{there}/widgets@{digest_of(b'')}", "REPOSITORY:TAG"),
        (widgets, f"{elsewhere.address}/widgets:1", "oci://HOST"),
    ]:
        assert cause in khost("plugin", "push", file, address, status=2).stderr
    assert elsewhere.connections == 0
