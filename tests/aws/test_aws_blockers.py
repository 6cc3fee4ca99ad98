"""What cannot or must not go stays, and is named."""

from moto.ec2.models.elastic_block_store import VolumeAttachment
from moto_cloud import REGION, aws, moto_server  # noqa: F401
from scene import (
    NAME,
    OWNED,
    SHARED,
    Cluster,
    Maker,
    add_record,
    delete,
    inventory,
    pairs,
    plan,
    scope,
    without_journal,
)

# ruff: noqa: F811


def test_foreign_holders_are_named_and_go_only_when_asked_for(aws, khost):
    before = inventory(aws)
    network, others = Cluster(aws, NAME).network, Maker(aws, {"team": "data"})
    endpoint = others.ec2.create_vpc_endpoint(
        VpcId=network.vpc, ServiceName="com.amazonaws.eu-west-1.s3", VpcEndpointType="Gateway"
    )
    holders = {
        others.instance("analytics", network.private): "instance",
        others.interface(network.private): "network-interface",
        others.security_group("scanner", network.vpc): "security-group",
        endpoint["VpcEndpoint"]["VpcEndpointId"]: "vpc-endpoint",
        others.ec2.create_network_acl(VpcId=network.vpc)["NetworkAcl"]["NetworkAclId"]: "network-acl",
    }

    result = delete(khost, status=1)

    # The machine keeps its way out.
    routing = [{"Name": "association.subnet-id", "Values": [network.private, network.public]}]
    tables = [table["RouteTableId"] for table in others.ec2.describe_route_tables(Filters=routing)["RouteTables"]]
    assert inventory(aws) - before == {*holders, *tables, *vars(network).values()}
    assert {result[holder]["action"] for holder in holders} == {"keep"}
    assert any(holder in result[network.private]["reason"] for holder in holders)

    delete(khost, *(f"--also={kind}/{holder}" for holder, kind in holders.items()))

    assert inventory(aws) == before


def test_a_protected_instance_does_not_save_the_rest_of_its_batch(aws, khost):
    make = Maker(aws, OWNED)
    subnet = Maker(aws).subnet("borrowed", Maker(aws).vpc("borrowed"), 0)
    protected = make.instance("forensics", subnet)
    make.ec2.modify_instance_attribute(InstanceId=protected, DisableApiTermination={"Value": True})
    before = inventory(aws)
    for number in range(3):
        make.instance(f"scratch-{number}", subnet)

    result = delete(khost, status=1)

    assert inventory(aws) == before
    assert "disableApiTermination" in result[protected]["reason"]
    setting = make.ec2.describe_instance_attribute(InstanceId=protected, Attribute="disableApiTermination")
    assert setting["DisableApiTermination"]["Value"]


def test_termination_protection_saves_a_member_from_its_scaling_group(aws, khost):
    before, scaling, ec2 = inventory(aws), aws.client("autoscaling"), aws.client("ec2")
    Cluster(aws, NAME)
    [group] = scaling.describe_auto_scaling_groups(AutoScalingGroupNames=[f"masters.{NAME}"])["AutoScalingGroups"]
    master = group["Instances"][0]["InstanceId"]
    ec2.modify_instance_attribute(InstanceId=master, DisableApiTermination={"Value": True})

    result = delete(khost, status=1)

    assert master in inventory(aws)
    assert f"{master}, which is protected" in result[f"autoscaling-group/masters.{NAME}"]["reason"]
    assert result[f"autoscaling-group/nodes.{NAME}"]["status"] == "deleted"

    ec2.modify_instance_attribute(InstanceId=master, DisableApiTermination={"Value": False})
    delete(khost)

    assert inventory(aws) == before


def test_protecting_an_instance_keeps_its_scaling_group(aws, khost):
    cluster = Cluster(aws, NAME)
    [group] = aws.client("autoscaling").describe_auto_scaling_groups(AutoScalingGroupNames=[f"masters.{NAME}"])[
        "AutoScalingGroups"
    ]
    master = group["Instances"][0]["InstanceId"]

    resources = plan(khost, "--protect", f"id:{master}")

    for kept in (master, f"autoscaling-group/masters.{NAME}", *vars(cluster.network).values()):
        assert resources[kept]["action"] == "keep", kept
    assert resources[f"autoscaling-group/nodes.{NAME}"]["action"] == "delete"


def test_a_machine_with_the_keep_tag_keeps_its_way_out(aws, khost):
    make = Maker(aws, OWNED)
    network = make.network(NAME)
    make.tag(make.instance("forensics", network.private), more={"khost-keep": "true"})
    before = inventory(aws)
    make.instance("node", network.private)

    delete(khost)

    assert inventory(aws) == before


def test_a_private_zone_stays_with_its_records_while_a_strangers_vpc_uses_it(aws, khost):
    dns, own, theirs = aws.client("route53"), Maker(aws, OWNED).vpc(NAME), Maker(aws).vpc("office")
    private = {"HostedZoneConfig": {"PrivateZone": True}, "VPC": {"VPCRegion": REGION, "VPCId": own}}
    zone = dns.create_hosted_zone(Name="corp.internal", CallerReference="1", **private)["HostedZone"]["Id"]
    dns.change_tags_for_resource(ResourceType="hostedzone", ResourceId=zone.split("/")[-1], AddTags=pairs(OWNED))
    dns.associate_vpc_with_hosted_zone(HostedZoneId=zone, VPC={"VPCRegion": REGION, "VPCId": theirs})
    add_record(aws, zone, "db.corp.internal")
    before = inventory(aws)

    assert theirs in delete(khost, status=1)[zone.split("/")[-1]]["reason"]
    delete(khost, status=1, env=without_journal(khost))

    assert inventory(aws) == before - {own}


def test_two_vpcs_of_one_name_need_a_choice(aws, khost):
    make, parts = Maker(aws, OWNED), []
    for _ in range(2):
        vpc = make.vpc(NAME)
        subnet = make.subnet("a", vpc, 0)
        parts.append((vpc, subnet, make.instance("node", subnet)))
    make.volume("whose")
    (first, *_), (second, *_) = parts
    before = inventory(aws)

    for more in ((), ("--skip-kind", "vpc")):
        error = khost("run", *scope(), "--yes", *more, status=1).stderr
        assert first in error and second in error and "--set vpc=" in error
    assert inventory(aws) == before

    delete(khost, "--set", f"vpc={first}")

    assert before - inventory(aws) == set(parts[0])


def test_protecting_a_group_keeps_the_rules_that_name_it(aws, khost):
    make = Maker(aws, OWNED)
    vpc = Maker(aws).vpc("borrowed")
    kept, other, database = (
        make.security_group("a", vpc),
        make.security_group("b", vpc),
        Maker(aws).security_group("db", vpc),
    )
    rules = [make.allow(database, group) for group in (kept, other)]

    resources = plan(khost, "--protect", f"id:{kept}")

    assert [resources[rule]["action"] for rule in rules] == ["keep", "delete"]


def test_a_shared_volume_saves_the_instance_that_would_take_it_along(aws, khost, monkeypatch):
    # moto does as the flag says, but leaves it out when it describes a volume.
    monkeypatch.setattr(VolumeAttachment, "delete_on_termination", True, raising=False)
    subnet = Maker(aws).subnet("borrowed", Maker(aws).vpc("borrowed"), 0)
    disk = {"DeviceName": "/dev/sda1", "Ebs": {"VolumeSize": 8, "DeleteOnTermination": True}}
    instance = Maker(aws, OWNED).instance("node", subnet, BlockDeviceMappings=[disk])
    [volume] = [volume["VolumeId"] for volume in aws.client("ec2").describe_volumes()["Volumes"]]
    Maker(aws, SHARED).tag(volume)
    before = inventory(aws)

    assert volume in delete(khost, status=1)[instance]["reason"]
    assert inventory(aws) == before


def test_a_shared_instance_saves_the_scaling_group_that_would_end_it(aws, khost):
    Cluster(aws, NAME)
    groups = aws.client("autoscaling").describe_auto_scaling_groups(AutoScalingGroupNames=[f"masters.{NAME}"])
    master = Maker(aws, SHARED).tag(groups["AutoScalingGroups"][0]["Instances"][0]["InstanceId"])

    khost("run", *scope(), "--yes", status=1)

    assert master in inventory(aws)


def test_a_mistyped_vpc_is_refused(aws, khost):
    Maker(aws, OWNED).vpc(NAME)
    before = inventory(aws)

    assert "vpc-0123" in khost("run", *scope(), "--yes", "--set", "vpc=vpc-0123", status=2).stderr
    assert inventory(aws) == before


def test_a_limit_of_just_the_plans_size_lets_it_run(aws, khost):
    before = inventory(aws)
    Cluster(aws, NAME)
    resources = khost("run", *scope(), "-o", "json").json()["resources"]
    size = sum(resource["action"] == "delete" for resource in resources)

    khost("run", *scope(), "--yes", "--max-deletes", size - 1, status=1)
    delete(khost, "--max-deletes", size)

    assert inventory(aws) == before
