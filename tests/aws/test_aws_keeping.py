"""Where a protection meets a region, a successor or something that is taken along."""

import boto3
import pytest
from moto_cloud import REGION, aws, moto_server  # noqa: F401
from scene import NAME, OWNED, Cluster, Maker, add_record, by_id, delete, hosted_zone, inventory, pairs, plan, scope
from test_aws_regions import OTHER, last_used

# ruff: noqa: F811
ROLE = f"nodes.{NAME}"


def test_a_sweep_keeps_the_role_that_a_protected_instance_of_another_region_runs_with(aws, khost):
    make = Maker(aws, OWNED)
    make.role(ROLE, profile=True)
    volume = make.volume("etcd")
    there = boto3.Session("testing", "testing-secret", region_name=OTHER).client("ec2", endpoint_url=aws.url)
    tags = [{"ResourceType": "instance", "Tags": pairs(OWNED | {"case": "42"})}]
    there.run_instances(
        ImageId="ami-12345678", MinCount=1, MaxCount=1, IamInstanceProfile={"Name": ROLE}, TagSpecifications=tags
    )

    area = "--plugin", "aws", "--region", REGION, "--region", OTHER
    khost("sweep", *area, "--match", NAME, "--older-than", "0s", "--protect", "tag:case", "--yes")

    profile = aws.client("iam").get_instance_profile(InstanceProfileName=ROLE)["InstanceProfile"]
    assert [role["RoleName"] for role in profile["Roles"]] == [ROLE]
    assert volume not in [it["VolumeId"] for it in aws.client("ec2").describe_volumes()["Volumes"]]


@pytest.mark.parametrize("kind", ["iam-role", "iam-role,iam-instance-profile"])
def test_skipping_an_iam_kind_does_not_excuse_the_wrong_region(aws, khost, kind):
    Maker(aws, OWNED).role(ROLE, profile=True)
    last_used(nodes=REGION)
    before = inventory(aws)
    khost("run", "--plugin", "aws", "--cluster", NAME, "--region", OTHER, "--skip-kind", kind, "--yes", status=2)
    assert inventory(aws) == before


def test_a_finished_plan_leaves_the_records_of_a_cluster_that_was_made_again(aws, khost):
    zone = hosted_zone(aws, "example.com")

    def make_cluster():
        Maker(aws, OWNED).volume("etcd")
        add_record(aws, zone, f"kops-controller.internal.{NAME}", value="203.0.113.123")

    make_cluster()
    assert "route53-record" in {resource["kind"] for resource in plan(khost, "--out", "plan.json").values()}
    khost("run", "--plan", "plan.json", "--yes")
    make_cluster()
    before = inventory(aws)

    result = by_id(khost("run", "--plan", "plan.json", "--yes", "-o", "json", status=1))

    assert inventory(aws) == before
    assert [it["status"] for key, it in result.items() if key.startswith("route53-record/")] == ["skipped"]


def test_a_rule_sees_a_volume_that_would_go_with_its_instance(aws, khost):
    make, ec2 = Maker(aws, OWNED), aws.client("ec2")
    subnet = ec2.create_subnet(VpcId=Maker(aws).vpc("lent"), CidrBlock="172.20.0.0/24")["Subnet"]["SubnetId"]
    instance = make.instance("node", subnet)
    [root] = ec2.describe_volumes(Filters=[{"Name": "attachment.instance-id", "Values": [instance]}])["Volumes"]
    ec2.create_tags(Resources=[root["VolumeId"]], Tags=pairs({"backup": "yes"}))

    result = delete(khost, "--protect", "tag:backup")

    assert (result[instance]["status"], result[root["VolumeId"]]["status"]) == ("kept", "kept")


def test_a_preview_shows_termination_protection(aws, khost):
    cluster = Cluster(aws, NAME)
    instance = next(it["id"] for it in plan(khost).values() if it["kind"] == "instance")
    cluster.make.ec2.modify_instance_attribute(InstanceId=instance, DisableApiTermination={"Value": True})
    assert f"instance/{instance} is protected" in khost("run", *scope()).stdout
