"""`khost plugin new`, and the examples."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from moto_cloud import REGION, aws, moto_server  # noqa: F401

from .conftest import ROOT, built

PYTHON_EXAMPLE = ROOT / "plugins/examples/python"


def statuses(result):
    return {each["id"]: each["status"] for each in result.json()["resources"]}


def test_a_new_project_holds_the_whole_sdk_and_interface(khost):
    khost("plugin", "new", "my-widgets")
    files = [path for folder in ("wit", "sdk") for path in (ROOT / folder).rglob("*") if path.is_file()]
    sources = [path.relative_to(ROOT) for path in files if "tests" not in path.relative_to(ROOT).parts]
    assert sources
    for source in sources:
        copy = khost.home / "my-widgets/khost" / source
        assert copy.exists(), f"add {source} to host/src/command/plugin_new.rs"
        assert copy.read_bytes() == (ROOT / source).read_bytes()


def build(project):
    """With this repository's lock file, profile and target folder, no dependency is fetched or compiled again."""
    assert ROOT not in project.parents
    folder = built("widgets").parent
    shutil.copy(ROOT / "Cargo.lock", project)
    settings = [f"--config=profile.plugin.{setting}" for setting in ("inherits='release'", "panic='abort'")]
    target = ["--target=wasm32-wasip2", "--target-dir", folder.parents[1]]
    subprocess.run(["cargo", "build", "--offline", "--profile=plugin", *settings, *target], cwd=project, check=True)
    return folder / f"{project.name.replace('-', '_')}.wasm"


def test_a_new_project_builds_and_deletes_outside_the_repository(khost):
    khost("plugin", "new", "my-widgets")
    project = khost.home = khost.home / "my-widgets"
    plugin = build(project)
    readme = (project / "README.md").read_text()
    assert plugin.name in readme

    with subprocess.Popen([sys.executable, "fake_api.py", "0"], cwd=project, stdout=subprocess.PIPE, text=True) as api:
        try:
            config = project / "khost.toml"
            config.write_text(config.read_text().replace("http://127.0.0.1:8731", api.stdout.readline().strip()))
            khost.env |= dict(re.findall(r"(\w+)=(\S+)", re.search(r"^export .*", readme, re.MULTILINE)[0]))
            khost("plugin", "grant", plugin, "--yes")
            result = khost(
                "run", "--plugin", plugin, "--cluster", "demo", "--yes", "-o", "json", "--record", "demo.rec"
            )
            left = khost("clusters", "--plugin", plugin).stdout
        finally:
            api.kill()
    assert statuses(result) == {"w-1": "deleted", "w-2": "deleted"}
    assert "other" in left and "demo" not in left
    khost("plugin", "check", plugin, "--replay", "demo.rec")


class SlowApi:
    """What the manual's example speaks to: one record a page, and deletions that end at the second look."""

    def __init__(self):
        self.records, self.looks, self.too_early = {}, {}, []

    def add(self, path, cluster, **fields):
        self.records[path] = {"id": path.split("/")[2], "labels": {"cluster": cluster}, **fields}

    def answer(self, seen):
        path, _, cursor = seen.path.partition("?cursor=")
        if path.count("/") == 1:
            listed, at = [it for key, it in self.records.items() if key.startswith(path)], int(cursor or 0)
            return 200, {}, {"items": listed[at : at + 1], "meta": {"next": at + 1 if listed[at + 1 :] else None}}
        subject = path.replace("/jobs/", "/servers/")
        if seen.method == "DELETE":
            if not path.startswith("/servers/") and "/servers/s1" in self.records:
                self.too_early.append(path)
            self.looks[path] = 0
            return 202, {}, {"job": path.split("/")[2]}
        if subject in self.looks:
            self.looks[subject] += 1
            if self.looks[subject] == 2:
                del self.records[subject]
        if subject != path:
            return 200, {}, {"status": "running" if subject in self.records else "done"}
        return (200, {}, self.records[path]) if path in self.records else (404, {}, {"error": {"code": "not_found"}})


def test_the_manuals_plugin_of_three_kinds_is_short_and_works(khost, fake):
    source = re.search(r"```rust\n(use khost_kit.*?)```", (ROOT / "docs/plugins.md").read_text(), re.DOTALL)[1]
    assert len(source.splitlines()) < 100
    khost("plugin", "new", "example")
    (khost.home / "example/src/lib.rs").write_text(source)
    plugin = build(khost.home / "example")
    api = SlowApi()
    fake.answer = api.answer
    api.add("/servers/s0", "other", networks=["n2"])
    api.add("/servers/s1", "demo", networks=["n1"])
    api.add("/disks/d1", "demo", server="s1", bytes=1)
    api.add("/networks/n1", "demo")
    api.add("/networks/n2", "demo")

    khost("plugin", "grant", plugin, "--yes")
    run = "run", "--plugin", plugin, "--cluster", "demo", "--yes"
    khost(*run, status=1)
    assert list(api.records) == ["/servers/s0", "/disks/d1", "/networks/n2"]
    khost(*run, "--delete-data", status=1)
    assert (list(api.records), api.too_early) == (["/servers/s0", "/networks/n2"], [])


@pytest.mark.parametrize("name", ["", "W", "1st", "a b", "a--b", "a-", "../up", "a/b", 'a"b', "hetzner", "x" * 65])
def test_a_bad_name_makes_nothing(khost, name):
    khost.home = khost.home / "inner"
    khost.home.mkdir()
    assert "name" in khost("plugin", "new", name, status=2).stderr.lower()
    assert list(khost.home.parent.rglob("*")) == [khost.home]


def test_an_existing_folder_is_left_alone(khost):
    (khost.home / "mine").mkdir()
    assert "already exists" in khost("plugin", "new", "mine", status=2).stderr
    assert list((khost.home / "mine").iterdir()) == []


def componentize(*args):
    tool = Path(sys.executable).with_name("componentize-py")
    command = [tool, "--wit-path", ROOT / "wit/0.2.0", "--world", "teardown", *args]
    subprocess.run(command, check=True, capture_output=True)


def test_the_python_example_type_checks_against_the_interface(tmp_path):
    componentize("bindings", tmp_path / "bindings")
    mypy = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", PYTHON_EXAMPLE / "widgets.py"]
    env = os.environ | {"MYPYPATH": str(tmp_path / "bindings")}
    result = subprocess.run(mypy, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def python_example():
    """No two builds are equal, so one is kept for as long as its inputs last, and khost compiles it once."""
    sources = [PYTHON_EXAMPLE / "widgets.py", *sorted((ROOT / "wit/0.2.0").iterdir())]
    inputs = b"".join(path.read_bytes() for path in sources) + version("componentize-py").encode()
    plugin = ROOT / f"target/test-cache/widgets-py-{hashlib.sha256(inputs).hexdigest()[:16]}.wasm"
    if not plugin.exists():
        plugin.parent.mkdir(parents=True, exist_ok=True)
        partial = plugin.with_suffix(".partial")
        componentize("componentize", "--python-path", PYTHON_EXAMPLE, "widgets", "--output", partial)
        partial.rename(plugin)
    return plugin


@pytest.mark.parametrize("example", [lambda: built("widgets"), python_example], ids=["template", "python"])
def test_tags_and_ages_count_and_pages_cannot_circle(khost, fake, example):
    plugin = example()
    khost("plugin", "grant", plugin, "--yes")
    fake.widgets["w-1"] |= {"tags": {"team": "ops"}}
    fake.widgets["w-9"] |= {"created": 1}
    khost("sweep", "--plugin", plugin, "--match", "other", "--older-than", "1h", "--yes")
    run = ["run", "--plugin", plugin, "--cluster", "demo", "--yes"]
    khost(*run, "--protect", "tag:team=ops")
    assert list(fake.widgets) == ["w-1"]

    fake.canned["/widgets"] = (200, {}, {"widgets": [], "next": "again"})
    fake.seen.clear()
    khost(*run, status=1)
    assert fake.lines().count("GET /widgets?page=again") == 1


@pytest.mark.parametrize("example", [lambda: built("widgets"), python_example], ids=["template", "python"])
@pytest.mark.parametrize("status", [202, 404])
def test_a_202_or_a_proxys_404_is_not_gone(khost, fake, example, status):
    plugin = example()
    khost("plugin", "grant", plugin, "--yes")
    fake.canned["/widgets/w-1"] = lambda seen: (status if seen.method == "DELETE" else 404, {}, "No such page")
    result = khost("run", "--plugin", plugin, "--cluster", "demo", "--yes", "--timeout", "5s", "-o", "json", status=1)
    assert statuses(result) == {"w-1": "remains", "w-2": "deleted"}


def test_the_python_example_lists_and_deletes(khost, fake):
    plugin = python_example()
    khost("plugin", "grant", plugin, "--yes")
    run = ["run", "--plugin", plugin, "--cluster", "demo", "--yes", "-o", "json"]
    fake.canned["/widgets"] = (403, {}, {})
    denied = khost(*run, status=1)
    assert "GET /widgets answered with status 403" in denied.stdout + denied.stderr

    fake.canned, fake.page_size = {}, 1
    assert statuses(khost(*run)) == {"w-1": "deleted", "w-2": "deleted"}
    assert list(fake.widgets) == ["w-9"]


def test_the_flow_logs_example_takes_over_the_built_in_kind(khost, aws):  # noqa: F811
    ec2 = aws.client("ec2")
    aws.client("s3").create_bucket(Bucket="logs", CreateBucketConfiguration={"LocationConstraint": REGION})

    def vpc_with_log(cluster):
        tags = [{"Key": f"kubernetes.io/cluster/{cluster}", "Value": "owned"}, {"Key": "Name", "Value": cluster}]
        specification = [{"ResourceType": "vpc", "Tags": tags}]
        vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16", TagSpecifications=specification)["Vpc"]["VpcId"]
        where = {"LogDestinationType": "s3", "LogDestination": "arn:aws:s3:::logs"}
        return vpc, ec2.create_flow_logs(ResourceType="VPC", ResourceIds=[vpc], TrafficType="ALL", **where)[
            "FlowLogIds"
        ][0]

    (vpc, log), (_, neighbours_log) = vpc_with_log("demo.example.com"), vpc_with_log("other.example.com")
    plugin = built("flow-logs")
    khost("plugin", "grant", plugin, "--yes")
    scope = ["--cluster", "demo.example.com", "--region", REGION]
    logs = ["--audit", "audit.jsonl", "--record", "demo.rec"]
    result = khost("run", "--plugin", "aws", "--plugin", plugin, *scope, "--yes", "-o", "json", *logs)
    assert statuses(result).items() >= {(vpc, "deleted"), (log, "deleted")}
    assert [each["FlowLogId"] for each in ec2.describe_flow_logs()["FlowLogs"]] == [neighbours_log]
    audit = (khost.home / "audit.jsonl").read_text()
    assert audit.index('"DeleteFlowLogs"') < audit.index('"DeleteVpc"')
    assert [json.loads(line)["plugin"] for line in audit.splitlines() if '"DeleteFlowLogs"' in line] == ["flow-logs"]
    assert "takes the kind flow-log over from the built-in plugin aws" in result.stdout
    khost("plugin", "check", plugin, "--with", "aws", "--replay", "demo.rec")

    # The example does not know the second mark, but the built-in plugin does, and what that would keep stays.
    marks = {"kubernetes.io/cluster/other.example.com": "owned", "eks:cluster-name": "a-third"}
    ec2.create_tags(Resources=[neighbours_log], Tags=[{"Key": key, "Value": value} for key, value in marks.items()])
    scope[1] = "other.example.com"
    plan = khost("run", "--plugin", "aws", "--plugin", plugin, *scope, "-o", "json").json()
    assert [each["action"] for each in plan["resources"] if each["id"] == neighbours_log] == ["keep"]


@pytest.mark.parametrize(("settings", "status"), [([], 0), (["--set", "careless=yes"], 1)])
def test_check_repeats_a_delete_against_googles_not_found(khost, fake, settings, status):
    plugin, network = built("careless"), "/compute/v1/projects/ours/global/networks/demo"
    answer = fake.answer

    def forget_once_deleted(seen):
        reply = answer(seen)
        if seen.method == "DELETE":
            fake.canned[network] = (404, {}, {"error": {"code": 404, "errors": [{"reason": "notFound"}]}})
        return reply

    fake.answer = forget_once_deleted
    khost("plugin", "grant", plugin, "--yes")
    scope = ["--cluster", "demo", "--project", "ours", "--region", "us-east1", *settings]
    khost("run", "--plugin", plugin, *scope, "--yes", "--record", "demo.rec")
    checked = khost("plugin", "check", plugin, "--replay", "demo.rec", status=status).stdout
    assert ("FAIL a repeated delete" in checked) == bool(status)
