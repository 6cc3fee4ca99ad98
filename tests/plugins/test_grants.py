"""Inspecting, granting and configuring a stranger's plugin, and what is written down about it."""

import hashlib
import json
import re
import tomllib
from urllib.parse import quote

import pytest

from .conftest import TOKEN
from .fake import GOOGLE_TOKEN
from .rogue import ITEMS, send

DEMO = ["--cluster", "demo"]


def test_a_file_runs_only_while_its_hash_is_granted(khost, fake, widgets):
    run = ["run", "--plugin", widgets, *DEMO, "--yes"]
    assert "is not granted" in khost(*run, status=2).stderr
    khost("plugin", "grant", widgets, "--yes")
    original = widgets.read_bytes()
    [grant] = tomllib.loads((khost.home / "khost.lock").read_text())["plugin"]
    assert grant["sha256"] == hashlib.sha256(original).hexdigest()

    empty_custom_section = b"\0\2\1x"
    widgets.write_bytes(original + empty_custom_section)
    assert "has changed" in khost(*run, status=2).stderr
    assert fake.connections == 0

    widgets.write_bytes(original)
    khost(*run)
    assert list(fake.widgets) == ["w-9"]


@pytest.mark.parametrize("command", [["dump", *DEMO], ["clusters"], ["sweep", "--match", "d*", "--older-than", "1h"]])
def test_every_command_that_reaches_a_cloud_needs_the_grant(khost, fake, widgets, command):
    assert "is not granted" in khost(*command, "--plugin", widgets, status=2).stderr
    assert fake.connections == 0


def test_a_saved_plan_does_not_stand_in_for_the_grant(khost, fake, widgets):
    khost("plugin", "grant", widgets, "--yes")
    khost("run", "--plugin", widgets, *DEMO, "--out", "plan.json")
    (khost.home / "khost.lock").unlink()
    fake.seen.clear()
    assert "is not granted" in khost("run", "--plan", "plan.json", "--yes", status=2).stderr
    assert fake.seen == []


def test_nothing_is_granted_without_consent(khost, widgets):
    assert "--yes" in khost("plugin", "grant", widgets, status=2).stderr
    assert not (khost.home / "khost.lock").exists()


def test_the_lock_file_can_be_named(khost, fake, widgets):
    khost("plugin", "grant", widgets, "--yes", "--lock", "ci.lock")
    khost("run", "--plugin", widgets, *DEMO, status=2)
    khost("run", "--plugin", widgets, *DEMO, "--lock", "ci.lock")


def test_an_exported_built_in_needs_no_grant(khost, fake):
    khost("plugin", "export", "spotinst", "--out", "copy.wasm")
    fake.canned = dict.fromkeys(["/aws/ec2/group", "/ocean/aws/k8s/cluster"], (200, {}, {"response": {"items": []}}))
    spotinst = {"SPOTINST_ENDPOINT_URL": fake.url, "SPOTINST_TOKEN": "fake-token", "SPOTINST_ACCOUNT": "act-fake"}
    khost("run", "--plugin", "copy.wasm", *DEMO, "--region", "eu-west-1", env=spotinst)
    assert fake.seen
    assert not (khost.home / "khost.lock").exists()


def test_inspect_shows_all_that_a_grant_would_allow(khost, rogue, fake):
    shown = khost("plugin", "inspect", rogue.write("aws")).stdout
    for words in ("rogue", "aws", "widget", "DescribeInstances", "TerminateInstances", "InstanceId.*", "DryRun"):
        assert words in shown
    assert fake.connections == 0


def test_policy_keeps_previewing_apart_from_deleting(khost, rogue):
    file = rogue.write("aws")

    def actions(*flags):
        policy = khost("plugin", "policy", file, *flags).json()
        return {action for statement in policy["Statement"] for action in statement["Action"]}

    reads = {"ec2:DescribeInstances", "elasticloadbalancing:DescribeLoadBalancers"}
    assert actions("--for", "preview") == reads
    assert actions("--for", "delete") == reads | {"ec2:TerminateInstances", "events:DeleteRule", "some.permission"}


def test_a_providers_token_goes_to_its_endpoint(khost, fake, widgets):
    khost("plugin", "grant", widgets, "--yes")
    run = ["run", "--plugin", widgets, *DEMO]
    assert "WIDGETS_TOKEN" in khost(*run, env={"WIDGETS_TOKEN": None}, status=2).stderr
    (khost.home / "khost.toml").rename(khost.home / "other.toml")
    assert "[providers.widgets]" in khost(*run, env={"KHOST_CONFIG": None}, status=2).stderr
    assert fake.connections == 0
    khost(*run, "--config", "other.toml")
    assert [seen.headers["authorization"] for seen in fake.seen] == [f"Bearer {TOKEN}"]


def test_the_audit_log_has_a_line_for_each_request(rogue, fake):
    rogue.while_deleting(send("widgets", "DELETE /widgets/w-9"), send("widgets", "DELETE /widgets/w-1"))
    refused, allowed = rogue.audit()
    common = {"plugin": "rogue", "operation": "DELETE /widgets/{id}"}
    assert refused.items() >= (common | {"verdict": "refused", "status": None}).items()
    assert "w-9" in refused["reason"]
    assert allowed.items() >= (common | {"verdict": "allowed", "status": 200, "items": ["widget/w-1"]}).items()


@pytest.mark.parametrize(
    ("provider", "secret", "step"),
    [
        ("widgets", TOKEN, send("widgets", "GET /widgets")),
        ("aws", "fake-aws-session-token", send("ec2", "POST /", "Action=DescribeInstances")),
        ("google", GOOGLE_TOKEN, send("compute", "GET /compute/v1/projects/ours/zones/us-east1-b/disks")),
    ],
    ids=["widgets", "aws", "google"],
)
def test_no_secret_is_written_even_if_the_server_echoes_it(khost, rogue, fake, provider, secret, step):
    khost.env["AWS_SESSION_TOKEN"] = "fake-aws-session-token"
    fake.canned[step["send"]["path"]] = (400, {"set-cookie": secret, "etag": secret}, f"you sent {secret}")
    files = ["--out", "plan.json", "--record", "run.rec"]
    result = rogue.run(*files, provider=provider, items=ITEMS, discover=[step])
    assert secret in json.dumps(fake.seen[0].headers)
    written = [(khost.home / name).read_text() for name in ("plan.json", "run.rec", "audit.jsonl", "khost.lock")]
    assert "you sent" in written[0] and "you sent" in written[1]
    for text in (*written, result.stdout, result.stderr):
        assert secret not in text
        assert khost.env["AWS_SECRET_ACCESS_KEY"] not in text


@pytest.mark.parametrize(
    "spell",
    [
        lambda token: token.replace("/", "\\/"),
        lambda token: "".join(f"\\u{ord(letter):04x}" for letter in token),
        lambda token: quote(token, safe=""),
        lambda token: quote(quote(token, safe="")),
        lambda token: token.replace("/", "&#x2F;"),
    ],
    ids=["json", "json codes", "url", "url in a url", "xml"],
)
def test_a_token_that_is_echoed_in_escapes_reaches_no_plugin(khost, rogue, fake, spell):
    khost.env["WIDGETS_TOKEN"] = token = "fake/widgets+token=="
    fake.canned["/widgets"] = (400, {"link": f"<{spell(token)}>"}, f"you sent {spell(token)}, which is wrong")
    learned = rogue.while_listing(send("widgets", "GET /widgets"))
    assert "<[redacted]>" in learned and "you sent [redacted], which is wrong" in learned


def test_inspect_tells_subjects_from_parents_and_shows_what_needs_a_flag(khost):
    deletes, lifts = khost("plugin", "inspect", "aws").stdout.split("Only under `--unprotect KIND`")
    assert "UpdateTerminationProtection" in lifts and "UpdateTerminationProtection" not in deletes
    assert re.search(r"ec2 DeleteVolume\n +subject VolumeId is the item's id\n", deletes)
    assert re.search(r"ec2 RevokeSecurityGroupIngress\n +subject .*\n +parent +GroupId ", deletes)


def test_inspect_shows_the_types_that_a_plugin_may_render(khost):
    rendered = khost("plugin", "inspect", "aws-converge").stdout.split("Terraform or CloudFormation files:")[1]
    assert {"aws_launch_template", "AWS::EC2::LaunchTemplate"} <= set(rendered.split())


def test_a_policy_lifts_protection_only_on_request(khost):
    def actions(purpose, *flags):
        [statement] = khost("plugin", "policy", "aws", "--for", purpose, *flags).json()["Statement"]
        return set(statement["Action"])

    lift = "--unprotect", "cloud-formation"
    assert actions("delete", *lift) - actions("delete") == {"cloudformation:UpdateTerminationProtection"}
    assert actions("preview", *lift) == actions("preview")
    assert "cloud-formation" in khost("plugin", "policy", "aws", "--unprotect", "volume", status=2).stderr


@pytest.mark.parametrize("asked", [["aws", "--unprotect", "cloud-formation"], ["aws-converge"]])
def test_each_built_in_policy_fits_in_a_managed_policy(khost, asked):
    result = khost("plugin", "policy", *asked)
    assert all(len(json.dumps(policy, separators=",:")) <= 6144 for policy in result.json().values())
    assert "IAM takes" not in result.stderr


def test_a_policy_that_is_too_large_for_iam_says_so(khost, rogue):
    permissions = [f"eks:Describe{'Thing' * 20}{number}" for number in range(56)]
    file = rogue.write("aws", reads=[{"service": "eks", "name": "GET /clusters", "permissions": permissions}])
    assert "IAM takes 6144" in khost("plugin", "policy", file, "--for", "preview").stderr
