"""Whole clusters go, and the account is as it was before they were made."""

import json

import pytest
from moto_cloud import aws, moto_server  # noqa: F401
from scene import (
    NAME,
    OWNED,
    POLICY,
    SHARED,
    Cluster,
    Maker,
    add_record,
    delete,
    hosted_zone,
    inventory,
    pairs,
    plan,
    shorten,
)

# ruff: noqa: F811


def test_todays_cluster_goes_with_what_kubernetes_made(aws, khost):
    zone, iam = hosted_zone(aws, "example.com"), aws.client("iam")
    policy = iam.create_policy(PolicyName="audit", PolicyDocument=POLICY)["Policy"]["Arn"]
    before = inventory(aws)
    cluster, kubernetes = Cluster(aws, NAME, zone), Maker(aws, OWNED)
    ec2, network = kubernetes.ec2, cluster.network
    iam.attach_role_policy(RoleName=f"nodes.{NAME}", PolicyArn=policy)
    group = kubernetes.security_group("k8s-elb", network.vpc)
    kubernetes.allow(group, cluster.groups["nodes"], egress=True)
    for number in range(21):
        kubernetes.classic_balancer(f"a{number}", network.public, group)
    kubernetes.volume("pvc-1")
    kubernetes.interface(network.private)
    kubernetes.queue("jobs")
    ec2.stop_instances(InstanceIds=[kubernetes.instance("stopped", network.private)])
    options = ec2.create_dhcp_options(DhcpConfigurations=[{"Key": "domain-name", "Values": ["internal"]}])
    kubernetes.tag(options["DhcpOptions"]["DhcpOptionsId"])
    add_record(aws, zone, f"aaaa-api.{NAME}", "TXT", '"heritage=external-dns"')
    add_record(aws, zone, f"bastion.{NAME}", SetIdentifier="blue", Weight=10)

    result = delete(khost)

    assert inventory(aws) == before
    assert {resource["status"] for resource in result.values()} == {"deleted"}
    assert iam.get_policy(PolicyArn=policy)["Policy"]["AttachmentCount"] == 0


def test_a_preview_gives_reasons_and_only_reads(aws, khost):
    Cluster(aws, NAME, hosted_zone(aws, "example.com"))
    before = inventory(aws)

    resources = plan(khost, "--audit", "audit.jsonl").values()

    assert inventory(aws) == before
    assert [one for one in resources if not one["why"] or one["action"] != "delete"] == []
    assert {resource["kind"] for resource in resources} == {
        *("autoscaling-config", "autoscaling-group", "elastic-ip", "eventbridge-rule", "iam-instance-profile"),
        *("iam-role", "instance", "internet-gateway", "keypair", "load-balancer", "nat-gateway", "oidc-provider"),
        *("route-table", "route53-record", "security-group", "security-group-rule", "sqs", "subnet", "target-group"),
        *("volume", "vpc"),
    }
    operations = [json.loads(line)["operation"] for line in (khost.home / "audit.jsonl").read_text().splitlines()]
    assert operations and all(name.split(":")[-1].startswith(("Describe", "List", "Get", "GET")) for name in operations)


@pytest.mark.parametrize("old", [False, True], ids=["today", "2020"])
def test_clusters_with_similar_names_stay(aws, khost, old):
    zone, others = hosted_zone(aws, "example.com"), Maker(aws)
    Cluster(aws, f"a.{NAME}", zone, old)
    Cluster(aws, f"{NAME}-2", old=old)
    others.key_pair(f"kubernetes.{NAME}-break-glass")
    others.role(f"auditors.{NAME}")
    others.queue("dev-example-com-orders")
    others.event_rule(f"{NAME}-billing")
    add_record(aws, zone, f"grafana.{NAME}")
    add_record(aws, zone, f"api.{NAME}", "MX", "10 mail.example.com.")
    before = inventory(aws)
    Cluster(aws, NAME, zone, old)

    delete(khost)

    assert inventory(aws) == before


def test_shortened_names_are_told_apart_by_their_hash(aws, khost):
    name = "nthsqsresources.longclustername.example.com"
    untagged = Maker(aws)
    untagged.event_rule(shorten(f"{name}.au", 40) + "-ASGLifecycle")
    ours = "nthsqsresources.longclustername.e-fkbaoh-ASGLifecycle"
    untagged.event_rule(ours)
    volume = Maker(aws, {"KubernetesCluster": name}).volume("etcd")

    result = delete(khost, name=name)

    # A name alone makes it doubtful, and the neighbour's is not even that.
    assert {one["id"]: one["action"] for one in result.values()} == {ours: "keep", volume: "delete"}


def test_a_name_too_long_for_any_limit(aws, khost):
    stem = "pull-request-integration-tests-with-termination-handler.continuous-delivery.example"
    Cluster(aws, f"{stem}.org")
    before = inventory(aws)
    Cluster(aws, f"{stem}.com")

    delete(khost, name=f"{stem}.com")

    assert inventory(aws) == before


def test_a_gossip_cluster_has_no_records(aws, khost):
    add_record(aws, hosted_zone(aws, "k8s.local"), "api.dev.k8s.local")
    before = inventory(aws)
    Cluster(aws, "dev.k8s.local")

    delete(khost, name="dev.k8s.local")

    assert inventory(aws) == before


def test_what_is_borrowed_stays_and_loses_only_its_rule(aws, khost):
    landlord, lent = Maker(aws), Maker(aws, SHARED)
    network = landlord.network("corporate")
    lent.tag(network.private)
    lent.tag(network.public, more={"KubernetesCluster": NAME})
    database = lent.security_group("database", network.vpc)
    lent.allow(database, landlord.security_group("reports", network.vpc))
    disputed = Maker(aws, OWNED | {"KubernetesCluster": "prod.example.com"}).volume("disputed")
    before = inventory(aws)
    cluster = Cluster(aws, NAME, network=network)
    rule = lent.allow(database, cluster.groups["nodes"])
    cluster.make.route_table("extra", network.vpc, NatGatewayId=network.nat)

    result = delete(khost)

    assert inventory(aws) == before
    assert result[rule]["status"] == "deleted"
    assert {result[kept]["action"] for kept in (network.public, network.nat, database, disputed)} == {"keep"}
    assert "prod.example.com" in " ".join(result[disputed]["why"])


def test_an_untagged_address_on_a_tagged_gateway_is_borrowed(aws, khost):
    make = Maker(aws, OWNED)
    address = Maker(aws).address()
    before = inventory(aws)
    subnet = make.subnet("utility", make.vpc(NAME), 0)
    make.tag(make.ec2.create_nat_gateway(SubnetId=subnet, AllocationId=address)["NatGateway"]["NatGatewayId"])

    assert delete(khost)[address]["action"] == "keep"
    assert inventory(aws) == before


def test_untagged_things_are_still_found_after_an_interrupted_run(aws, khost):
    before = inventory(aws)
    make = Maker(aws, {"KubernetesCluster": NAME})
    network = make.network(NAME, Maker(aws))
    make.ec2.delete_nat_gateway(NatGatewayId=network.nat)
    make.ec2.detach_internet_gateway(InternetGatewayId=network.gateway, VpcId=network.vpc)

    delete(khost)

    assert inventory(aws) == before


def test_the_stack_of_the_clusters_name_goes_if_it_is_marked(aws, khost):
    def create(name, tags):
        queue = {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": f"{name}-jobs"}}
        template = json.dumps({"Resources": {"Jobs": queue}})
        aws.client("cloudformation").create_stack(StackName=name, TemplateBody=template, Tags=pairs(tags))

    create("staging-2", {})
    create("lent", {"KubernetesCluster": "prod"})
    create("namesake", {})
    before = inventory(aws)
    create("staging", {"KubernetesCluster": "staging"})

    for name in ("staging", "lent", "namesake"):
        delete(khost, name=name)

    assert inventory(aws) == before


def test_untagged_launch_settings_need_the_name_and_a_security_group(aws, khost):
    ec2, scaling, others = aws.client("ec2"), aws.client("autoscaling"), Maker(aws)
    vpc, machine = others.vpc("borrowed"), {"ImageId": "ami-12345678", "InstanceType": "t3.medium"}

    def template(name, group):
        ec2.create_launch_template(LaunchTemplateName=name, LaunchTemplateData={"SecurityGroupIds": [group]})

    template(f"batch.{NAME}", others.security_group("batch", vpc))
    for name in (f"nodes.a.{NAME}-20201102141500", f"nodes.{NAME}-2-20201102141500", f"nodes.{NAME}-copy"):
        scaling.create_launch_configuration(LaunchConfigurationName=name, **machine)
    scaling.create_launch_configuration(LaunchConfigurationName=f"a.masters.{NAME}-20201102141500", **machine)
    before = inventory(aws)
    group = Maker(aws, OWNED).security_group("nodes", vpc)
    template(f"nodes.{NAME}-20201102141500", group)
    for name in ("renamed", f"b.masters.{NAME}-20201102141500"):
        scaling.create_launch_configuration(LaunchConfigurationName=name, SecurityGroups=[group], **machine)

    delete(khost)

    assert inventory(aws) == before | {"renamed"}
