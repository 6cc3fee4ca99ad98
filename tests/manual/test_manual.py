"""Runs the manual's examples. `UPDATE_MANUAL=1` writes today's output into the walk-throughs."""

import os
import re
import shlex
import subprocess
import sys

import pytest
from locations import BINARY, ROOT
from moto_cloud import REGION, aws, moto_server  # noqa: F401

sys.path.insert(0, str(ROOT / "demo"))
from practice import CLUSTER, SCENES, Shop, filters_as_aws  # noqa: E402

PAGES = ["README.md", "docs/teardown.md", "docs/janitor.md", "docs/kops.md", "docs/why.md"]
WALKTHROUGHS = ROOT / "docs/walkthroughs.md"
ID = re.compile(r"\b(?:i|sg|vol|eni|subnet|vpc)-[0-9a-f]{17}\b")
# What else differs from run to run: moments, durations, ages, digests and the ends of ARNs.
PASSING = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d|\b\d+\.\d s\b|\b(\d+m )?\d+[sm]\b|\b[0-9a-f]{16,64}\b")


@pytest.fixture(autouse=True)
def mended_moto():
    with filters_as_aws():
        yield


def shell(khost, command, stdin=""):
    env = khost.env | {"PATH": f"{BINARY.parent}:{khost.env['PATH']}", "COLUMNS": "100", "AWS_REGION": REGION}
    words = ["bash", "-c", command]
    return subprocess.run(words, env=env, cwd=khost.home, input=stdin, text=True, capture_output=True, timeout=600)


def lasting(text):
    return PASSING.sub("", text).split()


@pytest.mark.parametrize("scene", SCENES)
def test_a_walkthrough_shows_real_output(khost, aws, scene):  # noqa: F811
    shop = Shop(aws, scene)
    page = WALKTHROUGHS.read_text()
    [section] = [part for part in page.split("\n## ") if f"practice.py {scene}\n" in part]
    steps = re.findall(r"```console\n\$ (.+)\n((?:(?!```).*\n)*)```", section)
    assert steps
    updated, todays_ids = section, {}
    for error in re.findall(r"```text\n(.*?)```", section, re.DOTALL):
        todays_ids[ID.findall(error)[0]] = shop.subnet
        updated = updated.replace(error, shop.terraforms_error())
    for command, shown in steps:
        # A reader would copy an id from the output of the step before.
        typed = ID.sub(lambda found: todays_ids[found[0]], command)
        printed = shell(khost, typed).stdout
        assert printed, typed
        todays_ids.update(zip(ID.findall(shown), ID.findall(printed), strict=False))
        updated = updated.replace(f"$ {command}\n{shown}```", f"$ {typed}\n{printed}```")
    if os.environ.get("UPDATE_MANUAL"):
        WALKTHROUGHS.write_text(page.replace(section, updated))
    else:
        assert lasting(updated) == lasting(section)


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    return [line for block in blocks for line in block.replace("\\\n", "").splitlines() if line.startswith("khost ")]


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_of_a_page_work(khost, aws, page):  # noqa: F811
    assert commands(page)
    fresh = False
    for command in commands(page):
        words = shlex.split(command, comments=True)
        if not {"aws", "--plan"} & set(words) or "--all-regions" in words:
            # Other clouds and other regions have tests of their own. Here their flags must exist.
            khost(*words[1:], "--help")
            continue
        if not fresh:
            aws.reset()
            shop = Shop(aws, "first")
        done = shell(khost, re.sub(r"subnet-0abc\w*", shop.subnet, command), stdin=f"{CLUSTER}\n")
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        fresh = not {"--yes", "--confirm"} & set(words)


def test_each_example_of_a_rule_matches_something(khost, aws):  # noqa: F811
    """A rule on the command line that matches nothing is an error."""
    Shop(aws, "first")
    table = (ROOT / "docs/teardown.md").read_text().split("| Rule | Matches |")[1].split("\n\n")[0]
    rules = [rule for line in table.splitlines()[2:] for rule in re.findall(r"`(.+?)`", line.split("|")[1])]
    volume = aws.client("ec2").describe_volumes(Filters=[{"Name": "tag-key", "Values": ["backup"]}])["Volumes"][0]
    assert len(rules) >= 5
    for cluster, own in [("dev.example.com", True), (CLUSTER, False)]:
        flags = [f"--protect={it.replace('vol-0abc', volume['VolumeId'])}" for it in rules if ("etcd" in it) == own]
        khost("run", "--plugin", "aws", "--region", REGION, "--cluster", cluster, *flags)
