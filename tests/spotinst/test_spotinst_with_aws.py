"""One run over two providers."""

import json

from fake_spot import REGION, owned, spot  # noqa: F401
from moto_cloud import aws, moto_server  # noqa: F401

# ruff: noqa: F811
NAME = "dev.example.com"


def build(ec2, name):
    """Returns the ids of a VPC, a subnet and two instances."""

    def tagged(kind):
        tags = [{"Key": key, "Value": value} for key, value in owned(name).items()]
        return {"TagSpecifications": [{"ResourceType": kind, "Tags": tags}]}

    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16", **tagged("vpc"))["Vpc"]["VpcId"]
    subnet = ec2.create_subnet(VpcId=vpc, CidrBlock="10.0.0.0/24", **tagged("subnet"))["Subnet"]["SubnetId"]
    # Unlike AWS, moto lets an instance's interface outlive it unless told otherwise.
    network = {"NetworkInterfaces": [{"DeviceIndex": 0, "SubnetId": subnet, "DeleteOnTermination": True}]}
    started = ec2.run_instances(ImageId="ami-12345678", MinCount=2, MaxCount=2, **network, **tagged("instance"))
    return {vpc, subnet, *(instance["InstanceId"] for instance in started["Instances"])}


def alive(ec2):
    instances = [it for group in ec2.describe_instances()["Reservations"] for it in group["Instances"]]
    return {
        *(it["InstanceId"] for it in instances if it["State"]["Name"] == "running"),
        *(it["SubnetId"] for it in ec2.describe_subnets()["Subnets"]),
        *(it["VpcId"] for it in ec2.describe_vpcs()["Vpcs"]),
    }


def test_a_kept_instance_keeps_the_groups_that_may_run_it(khost, aws, spot):
    ec2 = aws.client("ec2")
    kept = min(id_ for id_ in build(ec2, NAME) if id_.startswith("i-"))
    ec2.create_tags(Resources=[kept], Tags=[{"Key": "khost-keep", "Value": "true"}])
    spot.cluster(NAME)
    khost("run", "--plugin", "aws", "--plugin", "spotinst", "--cluster", NAME, "--region", REGION, "--yes")
    assert kept in alive(ec2)
    assert spot.deletes == []


def test_groups_go_before_the_instances_that_they_would_replace(khost, aws, spot):
    ec2 = aws.client("ec2")
    build(ec2, f"b.{NAME}")
    spot.cluster(f"b.{NAME}")
    others = alive(ec2), dict(spot.records)
    ours = build(ec2, NAME)
    group, ocean, *specs = spot.cluster(NAME)
    alive_at_delete = {}
    spot.before_delete = lambda id_: alive_at_delete.setdefault(id_, alive(ec2))

    plugins = "--plugin", "aws", "--plugin", "spotinst"
    khost("run", *plugins, "--cluster", NAME, "--region", REGION, "--yes", "--audit", "audit.jsonl")

    assert (alive(ec2), spot.records) == others
    assert sorted(spot.deletes) == sorted([group, ocean, *specs])
    assert all(spot.deletes.index(spec) < spot.deletes.index(ocean) for spec in specs)
    assert ours <= alive_at_delete[group] & alive_at_delete[ocean]
    audit = [json.loads(line) for line in (khost.home / "audit.jsonl").read_text().splitlines()]
    assert {(line["plugin"], line["verdict"]) for line in audit} == {("aws", "allowed"), ("spotinst", "allowed")}
