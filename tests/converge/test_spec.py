"""Bad input, the published schema and the examples. No cloud is reachable in any of them."""

import json
from pathlib import Path

import jsonschema
import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = ROOT / "docs/spec.schema.json"
EXAMPLES = sorted((ROOT / "examples").glob("*.yaml")) + sorted((ROOT / "examples").glob("*.json"))
BALANCER = "kind: network-load-balancer, name: a, subnetMappings: [{subnet: subnet-1}]"
MACHINE = "kind: launch-configuration, name: a, image: ami-1, instanceType: t3.medium"
GROUP = "kind: target-group, name: a, vpc: vpc-1"
RECORD = "kind: dns-record, name: a.example.com, zone: Z1"
TO_ARN = "targetGroup: 'arn:x'"

SHAPES = {
    "kind: elastic-ips, name: a": "did you mean `elastic-ip`?",
    f"{MACHINE}, rootVolumSize: 1": "did you mean `rootVolumeSize`?",
    f"{MACHINE}, blockDeviceMappings: [{{deviceName: a, sise: 1}}]": "did you mean `size`?",
    f"{MACHINE}, keep: '5'": "no quotes",
    f"{MACHINE}, keep: 0": "at least 1",
    f"{MACHINE}, userData: {{file: missing.sh}}": "cannot read missing.sh",
    f"{GROUP}, port: https": "must be a whole number",
    f"{GROUP}, port: 65536": "at most 65535",
    f"{GROUP}, port: 1, protocol: tcp": "did you mean `TCP`?",
    f"{BALANCER}, listeners: [{{port: 1, targetGroup: {{ref: target-group/x}}}}]": "has no `target-group/x`",
    f"{BALANCER}, listeners: [{{port: 1, targetGroup: {{ref: network-load-balancer/a}}}}]": "cannot refer to",
    "kind: elastic-ip, name: a, lifecycle: ExistsAndValidates": "did you mean `exists-and-validates`?",
    f"{RECORD}, type: A, alias: {{ref: network-load-balancer/a, dnsName: x}}": "no other field beside `ref`",
    "kind: elastic-ip, name: b}\n  - {kind: elastic-ip, name: b": "already on line",
}
RULES = {
    "kind: elastic-ip, name: a, shared: true": "a shared address needs",
    "kind: elastic-ip, name: a, publicIp: 1.2.3": "not an IPv4 address",
    "kind: elastic-ip, name: a, tags: {KubernetesCluster: other}": "says whose the resource is",
    "kind: elastic-ip, name: a, tags: {'aws:x': y}": "reserved for AWS",
    "kind: target-group, name: a, vpc: 'vpc-1 ', port: 1": "is not an id like vpc-0abc",
    f"{GROUP}, port: 1, healthCheck: {{path: /}}": "HTTP or HTTPS",
    f"{BALANCER}, loadBalancerName: a.b": "up to 32 letters",
    f"{BALANCER}, accessLog: {{enabled: true}}": "needs a `bucket`",
    f"{BALANCER}, listeners: [{{port: 1, {TO_ARN}}}, {{port: 1, {TO_ARN}}}]": "has port 1 twice",
    f"{BALANCER}, listeners: [{{port: 1, {TO_ARN}, protocol: TLS}}]": "needs a `certificate`",
    f"{BALANCER}, listeners: [{{port: 1, targetGroup: api}}]": "is not an ARN",
    BALANCER.replace("subnet-1", "subnet-1, privateIpv4Address: 10.0.0.1"): "needs `scheme: internal`",
    MACHINE.replace("ami-1", "ubuntu"): "OWNER/NAME",
    f"{RECORD}, type: A": "either `alias` or `values`",
    f"{RECORD}, type: A, values: [1.2.3]": "no value for a record of type A",
    f"{RECORD}, type: TXT, alias: {{dnsName: x, hostedZoneId: Z2}}": "A or AAAA",
    f"{RECORD}, type: CNAME, values: [x.org, y.org]": "one value",
    f"{MACHINE}, spotPrice: '0,05'": "number of dollars",
    f"{MACHINE}, rootVolumeType: io1": "need their IOPS",
    f"{MACHINE}, userData: {'x' * 16385}": "16384 bytes",
}


@pytest.mark.parametrize("cases", [SHAPES, RULES], ids=["shapes", "rules"])
def test_every_mistake_is_reported_at_once_with_its_line(khost, cases):
    text, expected = "version: 1\ncluster: demo\nresources:\n", []
    for number, (fields, words) in enumerate(cases.items()):
        text += f"  - {{{fields.replace('name: a', f'name: a{number}')}}}\n"
        expected.append((f"spec.yaml:{text.count(chr(10))}: ", words))
    (khost.home / "spec.yaml").write_text(text)
    lines = khost("apply", "-f", "spec.yaml", "--region", "eu-west-1", "--yes", status=2).stderr.splitlines()
    assert [case for case in expected if not any(case[0] in line and case[1] in line for line in lines)] == [], lines


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["-f", "missing.yaml"], "cannot read"),
        (["-f", "/dev/zero"], "1 MiB at most"),
        (["-f", EXAMPLES[0], "--target", "terraform"], "--out"),
        (["-f", EXAMPLES[0], "--out", "here"], "--target"),
        (["-f", EXAMPLES[0], "--replace", "target-group/api-tpc"], "did you mean `target-group/api-tcp`?"),
        (["-f", EXAMPLES[0], "--plugin", "gce"], "converges nothing"),
    ],
)
def test_bad_usage(khost, args, words):
    assert words in khost("apply", "--region", "eu-west-1", *args, status=2).stderr


def test_the_published_schema_is_current(khost):
    assert khost("apply", "--schema").stdout == SCHEMA.read_text(), "run: khost apply --schema > docs/spec.schema.json"


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_example_passes_the_schema_and_applies(site, example):
    schema = json.loads(SCHEMA.read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    text = example.read_text()
    jsonschema.validate(yaml.safe_load(text), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(text.replace("name", "nmae")), schema)

    ids = {"vpc-0abc": site.vpc, "subnet-0abc": site.subnets[0], "subnet-0def": site.subnets[1]}
    ids |= {"sg-0abc": site.groups[0], "ami-0abc": site.image, "node-setup.sh": str(ROOT / "examples/node-setup.sh")}
    ids["Z0ABC"] = site.zone
    for placeholder, real in ids.items():
        text = text.replace(placeholder, real)
    spec = yaml.safe_load(text)["resources"]
    site.apply(spec)
    site.assert_matches(spec)
