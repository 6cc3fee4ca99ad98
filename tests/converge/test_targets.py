"""Terraform and CloudFormation output, judged by the real tools."""

import base64
import itertools
import json
import subprocess
import sys
from pathlib import Path

import opentofu
import pytest
from converge_site import ROUTES, ref, tag_map
from moto_cloud import REGION

NAMES = ["1st", "a:b", "a.b", "a-b", "A-B", "../ü"]
TEXT = '${var.x} %{ if y }"quoted"\\ $${z} %%{w} $$${v} ${'
# Every short run of the characters that mean something to HCL, as the values of some tags.
RUNS = " ".join("".join(run) for length in range(1, 5) for run in itertools.product('$%{"\\\n', repeat=length))
RUN_TAGS = {str(start): f"<{RUNS[start : start + 250]}>" for start in range(0, len(RUNS), 240)}


def awkward(site):
    """Names that clean up to the same text, and text that looks like a template."""
    addresses = [
        {"kind": "elastic-ip", "name": name, "tags": {TEXT: TEXT, "for": "null", "x\u0301 = 日本": "{"}}
        for name in NAMES
    ]
    machines = [site.machine(kind, name="9:x", userData=TEXT) for kind in ["launch-configuration", "launch-template"]]
    mappings = [{"subnet": site.subnets[0], "allocationId": ref("elastic-ip/a:b")}]
    return [
        *addresses,
        *machines,
        site.record("text", type="TXT", values=[TEXT, "x" * 300]),
        site.target_group("1:a"),
        site.target_group("1.a"),
        site.balancer(name="0:api", subnetMappings=mappings),
    ]


def assert_made(site, spec):
    site.assert_matches(spec)
    assert site.routes() == ROUTES
    assert len(site.records()) == 3
    tags = [tag_map(it["Tags"]) for it in site.addresses()]
    assert sorted(it["Name"] for it in tags if it.get(TEXT) == TEXT) == sorted(NAMES)
    assert base64.b64encode(TEXT.encode()).decode() in [it.get("UserData") for it in site.configurations()]


def written(site, spec, target, folder="out"):
    site.preview(spec, "--target", target, "--out", folder)
    folder = site.khost.home / folder
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def tofu(site, tmp_path):
    return opentofu.runner(site.khost.env, tmp_path, tmp_path / "out")


def test_tofu_makes_what_a_direct_apply_would(site, tofu):
    spec = [*site.everything(), *awkward(site), {"kind": "elastic-ip", "name": "nat", "tagOnSubnet": site.subnets[1]}]
    spec.append({"kind": "elastic-ip", "name": "runs", "tags": RUN_TAGS})
    written(site, spec, "terraform")
    tofu("fmt", "-check", "-diff")
    tofu("init")
    assert "Warning" not in tofu("validate")
    tofu("apply", "-auto-approve", "-parallelism=30")
    assert_made(site, spec)
    outputs = {output["value"] for output in json.loads(tofu("output", "-json")).values()}
    assert {it["DNSName"] for it in site.balancers()} <= outputs


def create_stack(site, template):
    stacks = site.aws.client("cloudformation")
    stacks.create_stack(StackName="demo", TemplateBody=template.decode())
    [stack] = stacks.describe_stacks()["Stacks"]
    assert stack["StackStatus"] == "CREATE_COMPLETE"
    return {output["OutputValue"] for output in stack["Outputs"]}


def test_a_stack_makes_what_a_direct_apply_would(site):
    spec = [*site.everything(), *awkward(site)]
    [(name, template)] = written(site, spec, "cloudformation").items()
    lint = [Path(sys.executable).with_name("cfn-lint"), "--regions", REGION, "--format", "json", "--", f"out/{name}"]
    findings = json.loads(subprocess.run(lint, cwd=site.khost.home, env=site.khost.env, capture_output=True).stdout)
    # The one warning is that launch configurations are no longer developed.
    assert {it["Rule"]["Id"] for it in findings} <= {"W3697"}, findings
    outputs = create_stack(site, template)
    assert_made(site, spec)
    assert {it["DNSName"] for it in site.balancers()} <= outputs


def test_awkward_names_and_text_apply_directly_too(site):
    spec = [*site.everything(), *awkward(site)]
    site.apply(spec)
    assert_made(site, spec)


@pytest.mark.parametrize("target", ["terraform", "cloudformation"])
def test_the_output_depends_on_neither_the_order_nor_what_exists(site, target):
    spec = site.everything()
    first = written(site, spec, target, "first")
    assert site.proxy.writes() == []
    site.apply(spec)
    for field in ["listeners", "subnetMappings", "securityGroups"]:
        spec[0][field] = spec[0][field][::-1]
    assert written(site, spec[::-1], target, "second") == first


def test_what_a_target_cannot_do_is_said(site):
    spec = [site.balancer(classicLoadBalancer="old")]
    [note] = site.preview(spec, "--target", "terraform", "--out", "noted")["notes"]
    assert "classicLoadBalancer" in note
    cases = [
        ("terraform", {"id": "eipalloc-0abc"}, "shared: true"),
        ("cloudformation", {"tags": {"a": "{{resolve:ssm:secret}}"}}, "would not keep"),
    ]
    for target, fields, words in cases:
        command = site.command([{"kind": "elastic-ip", "name": "a"} | fields], "--target", target, "--out", "out")
        assert words in site.khost(*command, status=2).stderr
    assert not (site.khost.home / "out").exists()
