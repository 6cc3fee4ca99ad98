"""The pages whose examples are on AWS."""

import json
import re

import opentofu
import pytest
import yaml
from locations import ROOT
from manual_accounts import CLUSTER, CONTROLLERS, DATA, add_test_clusters, stage, volume_id  # noqa: F401
from manual_pages import PAGES
from manual_reader import follows, reader  # noqa: F401
from moto.ec2.responses.vpcs import VPCs
from moto_cloud import REGION, aws, moto_server  # noqa: F401

# isort: split
import kube_server
import moto_gaps

# ruff: noqa: F811
TEARDOWN, TERRAFORM = "docs/teardown.md", "docs/terraform.md"
WHOLE_PLAN = "7 to delete, 2 to keep"


def write_state(path, subnet=None, volume=None):
    managed = [("aws_subnet", subnet), ("aws_ebs_volume", volume)]
    common = {"mode": "managed", "name": "main", "provider": 'provider["registry.opentofu.org/hashicorp/aws"]'}
    resources = [common | {"type": type_, "instances": [{"attributes": {"id": id_}}]} for type_, id_ in managed if id_]
    path.write_text(json.dumps({"version": 4, "terraform_version": "1.6.0", "serial": 1, "resources": resources}))


@follows("README.md", "khost")
def test_the_readmes_three_jobs(reader, stage):
    stage("leftovers")
    assert "the Service shop/web" in reader.run().stdout
    assert reader.run().gone == CONTROLLERS

    shop = stage("first")
    assert WHOLE_PLAN in reader.run().stdout
    assert reader.run(answer="shop").gone == CLUSTER | CONTROLLERS | DATA

    add_test_clusters(shop)
    assert re.findall(r"^(\S+) .*eu-west-1", reader.run().stdout, re.MULTILINE) == ["dev.example.com", "e2e-1", "e2e-2"]
    assert reader.run().gone == {"volume e2e-1"}


@follows(TEARDOWN, "Deleting a cluster")
def test_a_preview_then_the_cluster_then_its_data(reader, stage):
    stage("first")
    assert WHOLE_PLAN in reader.run().stdout
    assert reader.run(answer="shop").gone == CLUSTER | CONTROLLERS
    assert reader.run().gone == DATA


@follows(TEARDOWN, "Review, then delete exactly that")
def test_a_saved_plan(reader, stage):
    stage("first")
    steps = [reader.run() for _ in range(3)]
    digest = json.loads((reader.khost.home / "plan.json").read_text())["digest"]
    assert all(digest in step.stdout for step in steps)
    assert steps[-1].gone == CLUSTER | CONTROLLERS | DATA


def test_each_example_of_a_rule_matches_something(khost, aws, stage):
    """A rule on the command line that matches nothing is an error."""
    stage("first")
    table = (ROOT / TEARDOWN).read_text().split("| Rule | Matches |")[1].split("\n\n")[0]
    rules = [rule for line in table.splitlines()[2:] for rule in re.findall(r"`(.+?)`", line.split("|")[1])]
    assert len(rules) >= 5
    volume = volume_id(aws, "pvc-postgres-0")
    write_state(khost.home / "network.tfstate", volume=volume)
    for cluster, has_etcd in [("dev.example.com", True), ("shop", False)]:
        flags = [f"--protect={rule.replace('vol-0abc', volume)}" for rule in rules if ("etcd" in rule) == has_etcd]
        khost("run", "--plugin", "aws", "--region", REGION, "--cluster", cluster, *flags)


@follows(TERRAFORM, "Unblocking a destroy", "Before a destroy")
def test_leftovers_of_a_cluster_that_is_gone_and_of_one_that_runs(reader, stage):
    stage("leftovers")
    assert "--leftovers --yes" in reader.run().stdout
    assert "2 to delete" in reader.run().stdout
    assert reader.run().gone == CONTROLLERS

    stage("first")
    assert reader.run(answer="shop").gone == CONTROLLERS | {"instance shop-default"}


@follows(TERRAFORM, "Keeping what Terraform manages")
def test_terraforms_state(reader, khost, aws, stage, tmp_path):
    opentofu.runner(khost.env, tmp_path, tmp_path)("version")
    shop = stage("first")
    shop.ec2.create_tags(Resources=[shop.subnet], Tags=[{"Key": "kubernetes.io/cluster/shop", "Value": "owned"}])
    write_state(khost.home / "terraform.tfstate", subnet=shop.subnet)
    reader.type(f"terraform() {{ '{opentofu.TOFU}' \"$@\"; }}")
    reader.run()
    assert "managed by Terraform as aws_subnet.main" in reader.run().stdout


@pytest.fixture
def kube(tmp_path_factory):
    with kube_server.running(tmp_path_factory.mktemp("kube")) as server:
        yield server


@follows("docs/kubeconfig.md", "Asking the cluster")
def test_asking_the_cluster(reader, khost, aws, stage, kube):
    [machine] = stage("first").ec2.describe_instances()["Reservations"][0]["Instances"]
    kube.node(f"aws:///{REGION}a/{machine['InstanceId']}")
    kube.volume("postgres-0", volume_id(aws, "pvc-postgres-0"), policy="Retain")
    config = kube.config()
    config["contexts"][0]["name"] = "shop"
    (khost.home / ".kube").mkdir()
    (khost.home / ".kube/config").write_text(yaml.safe_dump(config))
    assert "Retain" in reader.run().stdout
    assert json.loads((khost.home / "plan.json").read_text())["witnessed"]


@follows("docs/aws.md", "AWS")
def test_aws(reader, stage):
    stage("first")
    assert WHOLE_PLAN in reader.run().stdout


@follows("docs/kops.md", "Dumping a cluster")
def test_a_dump(reader, aws, stage):
    stage("first")
    [resource] = json.loads(reader.run().stdout)["resources"]
    assert (resource["type"], resource["id"]) == ("volume", volume_id(aws, "a.etcd-main.dev.example.com"))


@follows("docs/configuration.md", "The log")
def test_a_log_of_retries_alone(reader, stage, monkeypatch):
    stage("first")
    answer, faults = VPCs.describe_vpcs, [RuntimeError("a server error")]

    def fail_once(request):
        if faults:
            raise faults.pop()
        return answer(request)

    monkeypatch.setattr(VPCs, "describe_vpcs", fail_once)
    [logged] = [line for line in reader.run().stderr.splitlines() if "khost::" in line]
    assert "retrying" in logged and "DescribeVpcs" in logged


@follows("docs/converge.md", "Making resources: khost apply")
def test_apply(reader, khost, aws, stage, monkeypatch):
    moto_gaps.fill(monkeypatch, aws)
    shop, dns = stage("leftovers"), aws.client("route53")
    zone = dns.create_hosted_zone(Name="example.com", CallerReference="1")["HostedZone"]["Id"].split("/")[-1]
    [spec] = PAGES["docs/converge.md"].written_in("yaml")
    spec = spec.replace("vpc-0abc", shop.vpc).replace("subnet-0abc", shop.subnet).replace("Z0ABC", zone)
    (khost.home / "spec.yaml").write_text(spec)

    assert "api.demo.example.com" in reader.run().stdout
    for written, resource in [("tf/khost.tf", "aws_route53_record"), ("cf/khost.template.json", "AWS::Route53::")]:
        reader.run()
        assert resource in (khost.home / written).read_text()
    reader.type(reader.waiting[-1].text, status=1)
    [balancer] = reader.run().made
    assert balancer.startswith("balancer api-demo")
    records = dns.list_resource_record_sets(HostedZoneId=zone)["ResourceRecordSets"]
    assert [it["Name"] for it in records if "AliasTarget" in it] == ["api.demo.example.com."]
    reader.run()
