"""The scheduled jobs and the release workflow, judged by the usual checkers and by khost itself."""

import os
import shlex
import subprocess

import kubernetes_validate
import pytest
import yaml
from instant_aws import InstantAws
from locations import ROOT

JANITOR = ROOT / "examples/janitor"
TOOLS = ROOT / "target/tools/bin"
ACCOUNT = "111111111111"


@pytest.fixture
def cloud(khost):
    fake = InstantAws()
    fake.account = ACCOUNT
    regions = "<regionInfo><item><regionName>eu-west-1</regionName></item></regionInfo>"
    listed = (200, f"<DescribeRegionsResponse>{regions}</DescribeRegionsResponse>")
    fake.spoil = lambda action, answer: listed if action == "DescribeRegions" else answer()
    fake.add("vol", "e2e-1")
    fake.saved = fake.add("vol", "e2e-1", backup="daily")
    khost.env |= {"AWS_ENDPOINT_URL": fake.url, "AWS_REGION": "eu-west-1"}
    yield fake
    fake.stop()


def test_the_workflows_pass_actionlint():
    if not (TOOLS / "actionlint").exists():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("actionlint is missing; run tests/converge/install-tools")
    files = [JANITOR / "sweep.yaml", JANITOR / "reviewed-plan.yaml", *(ROOT / ".github/workflows").iterdir()]
    done = subprocess.run([TOOLS / "actionlint", *files], text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", ["sweep.yaml", "reviewed-plan.yaml"])
def test_a_workflow_obeys_the_standing_rules(khost, cloud, name):
    workflow = yaml.safe_load((JANITOR / name).read_text())
    steps = [step for job in workflow["jobs"].values() for step in job["steps"]]
    (khost.home / workflow["env"]["KHOST_CONFIG"]).write_text((JANITOR / "khost.toml").read_text())
    values = {"$ACCOUNT": ACCOUNT, "$CLUSTER": "e2e-1", "$REGION": "eu-west-1", "$DATA": "--delete-data"}
    for command in [step["run"] for step in steps if step.get("run", "").startswith("khost ")]:
        words = shlex.split(command.split(">>")[0])[1:]
        khost(*(values.get(word, word) for word in words), env=workflow["env"])
    assert list(cloud.things) == [cloud.saved]


def test_the_cronjob_is_valid_and_obeys_the_standing_rules(khost, cloud):
    documents = {it["kind"]: it for it in yaml.safe_load_all((JANITOR / "cronjob.yaml").read_text())}
    for document in documents.values():
        kubernetes_validate.validate(document, "1.35", strict=True)
    [container] = documents["CronJob"]["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    [mount] = [it["mountPath"] for it in container["volumeMounts"] if it["name"] == "config"]
    (khost.home / "config").mkdir()
    for name, text in documents["ConfigMap"]["data"].items():
        (khost.home / "config" / name).write_text(text)
    khost(*(argument.replace(mount, "config") for argument in container["args"]))
    assert list(cloud.things) == [cloud.saved]
