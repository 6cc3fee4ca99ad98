"""The benchmarks: `just bench [NAME...]`. Needs GNU time. docs/performance.md explains each figure."""

import contextlib
import json
import logging
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import opentofu
from account import inventory, simulated
from conftest import Khost
from crowded_aws import CrowdedAws
from google_clusters import google_clusters
from instant_aws import InstantAws
from lifelike_aws import LifelikeAws
from locations import BINARY
from organisation import many_accounts

NAME = "bench.example.com"
RUN = ("run", "--plugin", "aws", "--cluster", NAME, "--region", "eu-west-1")
DELETE = ("--delete-data", "--yes")


@contextlib.contextmanager
def instant(khost, sort=InstantAws):
    cloud = sort()
    khost.env["AWS_ENDPOINT_URL"] = cloud.url
    yield cloud
    cloud.stop()


def measure(khost, *command):
    """Seconds, CPU seconds, and the peak resident megabytes of the largest process."""
    figures, began = khost.home / "time", time.perf_counter()
    timed = ["time", "--output", figures, "--format", "%U %S %M", *command]
    done = subprocess.run(timed, env=khost.env, cwd=khost.home, capture_output=True, text=True)
    seconds = time.perf_counter() - began
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    user, system, kibibytes = map(float, figures.read_text().split())
    return seconds, user + system, kibibytes * 1024 / 1e6


def to_first_request(khost, cloud, env=None):
    cloud.first_request, began = None, time.perf_counter()
    khost(*RUN, env=env)
    return cloud.first_request - began


def at_life_speed(khost, **size):
    with instant(khost, LifelikeAws) as cloud:
        cloud.private_cluster(NAME, **size)
        made, machines = cloud.size(), len(cloud.sorts["i"])
        waits, reads = cloud.own_waits(), cloud.protection_reads()
        seconds, _, megabytes = measure(khost, BINARY, *RUN, *DELETE)
        assert cloud.size() == 0
    print(
        f"{machines} machines, {made} resources, at life speed: {seconds:.1f} s, {megabytes:.0f} MB, "
        f"{len(cloud.calls)} calls, {cloud.refusals} too early; "
        f"the cloud's own waits are {waits:.0f} s, and its limit on reading protections adds {reads:.1f} s"
    )


def typical(khost):
    at_life_speed(khost, groups=1, group_size=6, claims=4, services=1)


def large(khost):
    at_life_speed(khost, groups=10, group_size=20, claims=100, services=10)


def start(khost):
    with instant(khost) as cloud:
        cold = to_first_request(khost, cloud, {"XDG_CACHE_HOME": str(khost.home / "empty")})
        warm = sorted(to_first_request(khost, cloud) * 1000 for _ in range(20))
    print(f"start to first request: {statistics.median(warm):.0f} ms (worst of 20: {warm[-1]:.0f}); cold {cold:.2f} s")


def instance(khost):
    with instant(khost) as cloud:
        cloud.add("vol", NAME)
        khost(*RUN, *DELETE, "--record", "one.jsonl")
    print(khost("plugin", "check", "aws", "--replay", "one.jsonl", "--time").stdout.splitlines()[-1])


def scale(khost):
    # The last size has ten times the nodes that Kubernetes allows, which is past the default limits.
    (khost.home / "khost.toml").write_text("[limits]\nrequests = 200000\nmemory-mib = 2048\nresult-mib = 512\n")
    khost.env["KHOST_CONFIG"] = "khost.toml"
    for count in (1_000, 10_000, 100_000):
        with instant(khost) as cloud:
            for _ in range(count // 2):
                cloud.add("vol", NAME, instance=cloud.add("i", NAME))
            seconds, cpu, megabytes = measure(khost, BINARY, *RUN, *DELETE)
            assert not cloud.things
        print(f"{count} resources: {seconds:.1f} s, {cpu:.1f} CPU s, {megabytes:.0f} MB, {len(cloud.calls)} calls")


def unrelated(khost):
    for count in (0, 10_000, 100_000):
        with instant(khost) as cloud:
            cloud.unrelated = count
            cloud.add("vol", NAME)
            seconds, _, megabytes = measure(khost, BINARY, *RUN)
        print(f"preview beside {count} unrelated resources of 2 kB: {seconds:.1f} s, {megabytes:.0f} MB")


def clusters(khost):
    for count in (10, 100, 300):
        with instant(khost, CrowdedAws) as cloud:
            for number in range(count):
                cloud.cluster(f"c{number}.example.com")
            _, cpu, megabytes = measure(khost, BINARY, "clusters", "--plugin", "aws", "--region", "eu-west-1")
        print(f"list {count} clusters on AWS: {cpu:.1f} CPU s, {megabytes:.0f} MB, {len(cloud.calls)} calls")


def google(khost):
    google_clusters(khost, measure)


def accounts(khost):
    many_accounts(khost, measure)


def busy(khost):
    with instant(khost, CrowdedAws) as cloud:
        cloud.crowd()
        others = cloud.size()
        cloud.cluster(NAME)
        cloud.at_life_speed()
        seconds, _, megabytes = measure(khost, BINARY, *RUN, *DELETE)
        assert cloud.size() == others
    print(f"one cluster, busy, at life speed: {seconds:.0f} s, {megabytes:.0f} MB, {len(cloud.calls)} calls")


def sweep(khost):
    with instant(khost, CrowdedAws) as cloud:
        cloud.crowd()
        others = cloud.size()
        for number in range(10):
            cloud.cluster(f"c{number}.example.com")
        words = "sweep", "--plugin", "aws", "--region", "eu-west-1", "--match", "*", "--older-than", "1h", *DELETE
        _, cpu, megabytes = measure(khost, BINARY, *words)
        assert cloud.size() == others
    print(f"sweep 10 clusters, busy: {cpu:.1f} CPU s, {megabytes:.0f} MB, {len(cloud.calls)} calls")


def state(khost):
    with instant(khost) as cloud:
        volume = cloud.add("vol", NAME)
        for megabytes in (0, 10, 100):
            with (khost.home / "state").open("w") as file:
                file.write('{"version": 4, "resources": [')
                resource = {"mode": "managed", "type": "aws_ebs_volume", "name": "data"}
                for number in range(megabytes * 500):
                    name = f"vol-f{number:016x}"
                    attributes = {"id": name, "arn": f"arn:aws:ec2:eu-west-1:123456789012:volume/{name}"}
                    attributes |= {f"attribute_{at}": "x" * 26 for at in range(39)}
                    file.write(json.dumps(resource | {"instances": [{"attributes": attributes}]}) + ",")
                file.write(json.dumps(resource | {"instances": [{"attributes": {"id": volume}}]}) + "]}")
            _, cpu, peak = measure(khost, BINARY, *RUN, "--protect", "terraform:state", *DELETE)
            assert volume in cloud.things
            size = (khost.home / "state").stat().st_size / 1e6
            print(f"a Terraform state of {size:.0f} MB: {cpu:.1f} CPU s, {peak:.0f} MB")


class Counter(logging.Handler):
    calls = 0

    def emit(self, record):
        self.calls += 1


def tofu(khost):
    if not opentofu.is_installed():
        return print("tofu: skipped, since OpenTofu is not installed")
    shutil.copy(Path(__file__).with_name("cluster.tf"), khost.home)
    program, counter = opentofu.TOFU, Counter()
    with simulated() as account:
        khost.env |= opentofu.offline(khost.home) | {"AWS_ENDPOINT_URL": account.url}
        # The server logs one line for each request.
        log = logging.getLogger("werkzeug")
        log.handlers, log.propagate = [counter], False
        log.setLevel(logging.INFO)
        measure(khost, program, "init")
        empty = inventory(account)
        for name, command in [
            ("tofu destroy", (program, "destroy", "-auto-approve")),
            ("khost", (BINARY, *RUN, *DELETE)),
        ]:
            measure(khost, program, "apply", "-auto-approve")
            made, counter.calls = len(inventory(account) - empty), 0
            seconds, _, megabytes = measure(khost, *command)
            calls, left = counter.calls, len(inventory(account) - empty)
            print(f"{name}, {made} resources: {seconds:.1f} s, {calls} calls, {megabytes:.0f} MB, {left} left")


BENCHMARKS = {
    function.__name__: function
    for function in (
        typical,
        large,
        start,
        instance,
        scale,
        unrelated,
        clusters,
        google,
        accounts,
        busy,
        sweep,
        state,
        tofu,
    )
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
        sys.exit(f"there is no benchmark {min(unknown)}; choose from {', '.join(BENCHMARKS)}")
    for name in sys.argv[1:] or BENCHMARKS:
        with tempfile.TemporaryDirectory() as home:
            khost = Khost(Path(home))
            khost("plugin", "inspect", "aws")  # Fills the cache.
            BENCHMARKS[name](khost)
