"""Plugins on a machine with little address space, or a damaged cache."""

import shlex

import pytest

from .rogue import ITEMS

RUN = ["run", "--cluster", "demo", "--plugin"]


@pytest.fixture
def within_8_gib(khost):
    launcher = khost.home / "limited"
    launcher.write_text(f'#!/bin/sh\nulimit -v {8 << 20} || exit 9\nexec {shlex.quote(str(khost.binary))} "$@"\n')
    launcher.chmod(0o700)
    khost.binary = launcher


def test_a_sweep_of_100_clusters_runs_within_8_gib(khost, fake, widgets, within_8_gib):
    fake.page_size = 1000
    for number in range(100):
        fake.widgets[f"n-{number}"] = {"id": f"n-{number}", "name": "old", "cluster": f"ci-{number}", "created": 1}
    khost("plugin", "grant", widgets, "--yes")
    khost("sweep", "--plugin", widgets, "--match", "ci-*", "--older-than", "1h", "--yes")
    assert list(fake.widgets) == ["w-1", "w-2", "w-9"]


def test_a_limit_with_room_for_a_few_unchecked_memories_runs_the_tight_ones_code(khost, widgets, within_8_gib):
    khost.env["XDG_CACHE_HOME"] = str(khost.home / "cache")
    assert "Compiling" in khost("plugin", "inspect", widgets).stderr
    khost.binary.write_text(khost.binary.read_text().replace(str(8 << 20), str(100 << 20)))
    assert "Compiling" not in khost("plugin", "inspect", widgets).stderr


def test_the_memory_limit_is_the_same_within_8_gib(rogue, within_8_gib):
    result = rogue.run(status=1, items=ITEMS, discover=["allocate"])
    assert "memory limit of 256 MiB" in result.stdout + result.stderr


def test_several_plugins_run_within_8_gib_on_a_machine_with_many_cores(khost, fake, widgets, within_8_gib):
    khost("plugin", "grant", widgets, "--yes")
    for plural in ("servers", "volumes", "load_balancers", "networks", "firewalls", "ssh_keys"):
        fake.canned[f"/{plural}"] = (200, {}, {plural: [], "meta": {"pagination": {"next_page": None}}})
    for path in ("/aws/ec2/group", "/ocean/aws/k8s/cluster"):
        fake.canned[path] = (200, {}, {"response": {"items": []}})
    khost.env |= {"HCLOUD_ENDPOINT": fake.url, "HCLOUD_TOKEN": "fake-token"}
    khost.env |= {"SPOTINST_ENDPOINT_URL": fake.url, "SPOTINST_TOKEN": "fake-token", "SPOTINST_ACCOUNT": "act-fake"}
    # As on 192 cores, where glibc would reserve 64 MiB for each thread.
    khost.env |= {"TOKIO_WORKER_THREADS": "192", "MALLOC_ARENA_MAX": "1536"}
    khost(*RUN, widgets, "--plugin", "hetzner", "--plugin", "spotinst", "--region", "eu-west-1", "--yes")
    assert list(fake.widgets) == ["w-9"]


def test_a_spoiled_file_in_the_cache_is_compiled_again(khost, fake, widgets):
    khost.env["XDG_CACHE_HOME"] = str(khost.home / "cache")
    khost("plugin", "grant", widgets, "--yes")
    [file] = (khost.home / "cache/khost").iterdir()
    whole = file.read_bytes()
    # The headers stay sound, so wasmtime alone would run it.
    start, end = 4096, len(whole) // 2
    file.write_bytes(whole[:start] + b"\xcc" * (end - start) + whole[end:])

    mended = khost(*RUN, widgets)
    assert "is damaged" in mended.stderr and "w-1" in mended.stdout
    assert "Compiling" not in khost(*RUN, widgets).stderr
