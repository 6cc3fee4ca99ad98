"""The scheduled jobs and the release workflow, judged by the usual checkers and by running their commands."""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import kubernetes_validate
import pytest
import yaml
from locations import BINARY, ROOT
from moto.ec2.models import ec2_backends
from moto_cloud import REGION, aws, moto_server  # noqa: F401

sys.path.append(str(ROOT / "tests/janitor"))
from books import let_pass  # noqa: E402

JANITOR = ROOT / "examples/janitor"
TOOLS = ROOT / "target/tools/bin"
ACCOUNTS = "111111111111", "222222222222", "333333333333"
OWNER = "<!channel> & *ana*"


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["content-length"])))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.server.messages += [message] * (status == 200)
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.end_headers()


@pytest.fixture
def slack(khost):
    server = HTTPServer(("127.0.0.1", 0), Webhook)
    server.messages, server.statuses = [], []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    khost.env["SLACK_WEBHOOK_URL"] = f"http://127.0.0.1:{server.server_port}/hook"
    yield server
    server.shutdown()


@pytest.fixture
def backups(khost, aws):  # noqa: F811
    """Each account has a cluster e2e-1 of two old volumes. Gives the ids of those that the rules protect."""
    khost.env["AWS_REGION"], protected = REGION, []
    for account in ACCOUNTS:
        for more in ({}, {"backup": "daily"}):
            volume = ec2_backends[account][REGION].create_volume(20, f"{REGION}a")
            volume.create_time = "2020-01-01T00:00:00Z"
            volume.add_tags({"kubernetes.io/cluster/e2e-1": "owned", "owner": OWNER} | more)
        protected.append(volume.id)
    return protected


def volumes(accounts=ACCOUNTS):
    return [volume for account in accounts for volume in ec2_backends[account][REGION].volumes]


def shell(khost, script, status=0, **variables):
    path = os.pathsep.join([str(BINARY.parent), str(JANITOR), os.path.dirname(sys.executable), khost.env["PATH"]])
    env = khost.env | {"PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"} | variables
    done = subprocess.run(["sh", "-ec", script], env=env, cwd=khost.home, text=True, capture_output=True, timeout=600)
    assert done.returncode == status, done.stdout + done.stderr


def workflow(khost, name):
    """Its jobs, its variables, and the steps that run khost, in a checkout."""
    parsed = yaml.safe_load((JANITOR / name).read_text())
    for file in (parsed["env"]["KHOST_CONFIG"], "slack.py"):
        shutil.copy(JANITOR / file, khost.home)
    scripts = [step.get("run", "") for job in parsed["jobs"].values() for step in job["steps"]]
    return parsed["jobs"], parsed["env"], [script for script in scripts if script.startswith("khost ")]


def assert_each_account_was_told_once(slack):
    texts = [[block["text"] for block in message["blocks"]] for message in slack.messages]
    assert sorted(account for account in ACCOUNTS for it in texts if account in it[0]["text"]) == list(ACCOUNTS)
    assert {text["type"] for it in texts for text in it} == {"plain_text"}
    assert texts[0][1]["text"] == "Owner: &lt;!channel&gt; &amp; *ana*"
    assert texts[0][-1]["text"].startswith("aws ec2 create-tags")


def test_the_workflows_pass_actionlint():
    if not (TOOLS / "actionlint").exists():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("actionlint is missing; run tests/converge/install-tools")
    files = [JANITOR / "sweep.yaml", JANITOR / "reviewed-plan.yaml", *(ROOT / ".github/workflows").iterdir()]
    done = subprocess.run([TOOLS / "actionlint", *files], text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_reviewed_plan_obeys_the_standing_rules(khost, aws, backups):  # noqa: F811
    _, variables, scripts = workflow(khost, "reviewed-plan.yaml")
    role = f"arn:aws:iam::{variables['ACCOUNT']}:role/khost-janitor"
    keys = aws.client("sts").assume_role(RoleArn=role, RoleSessionName="job")["Credentials"]
    khost.env |= {"AWS_ACCESS_KEY_ID": keys["AccessKeyId"], "AWS_SECRET_ACCESS_KEY": keys["SecretAccessKey"]}
    for script in scripts:
        shell(khost, script, **variables, CLUSTER="e2e-1", REGION=REGION, DATA="--delete-data")
    assert volumes(ACCOUNTS[:1]) == backups[:1]


def test_the_matrix_warns_and_then_deletes_by_the_ledgers_that_it_keeps(khost, backups, slack):
    jobs, variables, [script] = workflow(khost, "sweep.yaml")
    steps = {step.get("uses", "").split("@")[0]: step for step in jobs["sweep"]["steps"]}
    restore, save = steps["actions/cache/restore"], steps["actions/cache/save"]
    assert save["if"] == "always()" and save["with"].items() <= restore["with"].items()
    assert save["with"]["key"].startswith(restore["with"]["restore-keys"])
    ledger, cache = khost.home / save["with"]["path"], {}
    for left in (6, 3):
        for shard in jobs["sweep"]["strategy"]["matrix"]["include"]:
            if shard["shard"] in cache:
                ledger.write_text(cache[shard["shard"]])
                let_pass(khost, ledger.name, days=3)
            shell(khost, script, **variables, ACCOUNTS=shard["accounts"])
            cache[shard["shard"]] = ledger.read_text()
            ledger.unlink()
        assert len(volumes()) == left
    assert volumes() == backups
    assert_each_account_was_told_once(slack)


def test_the_indexed_job_is_valid_and_warns_and_then_deletes(khost, backups, slack):
    documents = {it["kind"]: it for it in yaml.safe_load_all((JANITOR / "cronjob.yaml").read_text())}
    for document in documents.values():
        kubernetes_validate.validate(document, "1.35", strict=True)
    job = documents["CronJob"]["spec"]["jobTemplate"]["spec"]
    [container] = job["template"]["spec"]["containers"]
    [script] = container["args"]
    for mount in container["volumeMounts"]:
        (khost.home / mount["name"]).mkdir()
        script = script.replace(mount["mountPath"], mount["name"])
    for name, text in documents["ConfigMap"]["data"].items():
        (khost.home / "config" / name).write_text(text)

    # Slack asks the first notice to wait, and then loses one.
    slack.statuses = [429, 200, 500]
    shell(khost, script, status=1, JOB_COMPLETION_INDEX="0")
    for left in (6, 3):
        for index in range(job["completions"]):
            shell(khost, script, JOB_COMPLETION_INDEX=str(index))
            let_pass(khost, f"state/ledger-{index}.jsonl", days=3)
        assert len(volumes()) == left
    assert volumes() == backups
    assert_each_account_was_told_once(slack)
