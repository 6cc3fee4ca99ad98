"""IAM and DNS are global, and must not go with a run in a region where the cluster is not."""

from datetime import UTC, datetime

import pytest
from moto.iam.models import iam_backends
from moto_cloud import ACCOUNT, REGION, Aws, aws, moto_server  # noqa: F401
from scene import NAME, OWNED, Cluster, Maker, delete, hosted_zone, inventory, pairs, scope, without_journal

# ruff: noqa: F811
OTHER = "eu-west-2"
GLOBAL = "us-east-1"
NOT_ENABLED = "us-west-2"


def last_used(**regions):
    """By the first label of each role's name."""
    for role in iam_backends[ACCOUNT]["aws"].roles.values():
        if region := regions.get(role.name.split(".")[0]):
            role.last_used, role.last_used_region = datetime.now(UTC), region


def start_machine(aws, region, tags, **more):
    tagging = [{"ResourceType": "instance", "Tags": pairs(tags)}]
    ec2 = Aws(aws.url, region).client("ec2")
    started = ec2.run_instances(ImageId="ami-12345678", MinCount=1, MaxCount=1, TagSpecifications=tagging, **more)
    return started["Instances"][0]["InstanceId"]


@pytest.mark.parametrize("typed", [OTHER, GLOBAL])
def test_the_wrong_region_is_refused_and_the_right_one_named(aws, khost, typed):
    Cluster(aws, NAME, hosted_zone(aws, "example.com"))
    before = inventory(aws)

    said = khost("run", "--plugin", "aws", "--cluster", NAME, "--region", typed, "--yes", status=2).stderr

    assert f"give --region {REGION}" in said
    assert inventory(aws) == before


def test_a_machine_of_the_clusters_in_the_region_outweighs_its_roles(aws, khost):
    subnet = Maker(aws).subnet("borrowed", Maker(aws).vpc("borrowed"), 0)
    before, make = inventory(aws), Maker(aws, OWNED)
    make.role(f"nodes.{NAME}"), make.instance("node", subnet)
    last_used(nodes=OTHER)
    delete(khost)
    assert inventory(aws) == before


def test_a_stray_volume_goes_and_the_roles_of_a_region_that_cannot_be_read_stay(aws, khost):
    make = Maker(aws, OWNED)
    make.role(f"nodes.{NAME}")
    last_used(nodes=NOT_ENABLED)
    before = inventory(aws)
    make.volume("etcd")
    delete(khost)
    assert inventory(aws) == before

    again = khost("run", *scope(), "--yes")
    assert f"give --region {NOT_ENABLED}" in again.stdout + again.stderr
    khost("run", *scope(), "--yes", env=without_journal(khost), status=2)
    assert inventory(aws) == before


@pytest.mark.parametrize("regions", [{}, {"nodes": GLOBAL}, {"nodes": REGION}, {"nodes": REGION, "masters": OTHER}])
def test_roles_that_are_all_that_is_left_go(aws, khost, regions):
    before, make = inventory(aws), Maker(aws, OWNED)
    make.role(f"nodes.{NAME}"), make.role(f"masters.{NAME}")
    last_used(**regions)
    delete(khost)
    assert inventory(aws) == before


def test_a_sweep_of_another_region_changes_nothing_and_fails(aws, khost):
    Cluster(aws, NAME)
    before = inventory(aws)

    result = khost(
        "sweep", "--plugin", "aws", "--region", OTHER, "--match", "*", "--older-than", "0s", "--yes", status=1
    )

    assert f"give --region {REGION}" in result.stdout + result.stderr
    assert inventory(aws) == before


def test_a_namesake_in_another_region_keeps_the_roles(aws, khost):
    subnet, make = Maker(aws).subnet("borrowed", Maker(aws).vpc("borrowed"), 0), Maker(aws, OWNED)
    make.role(f"nodes.{NAME}")
    start_machine(aws, OTHER, OWNED)
    before = inventory(aws)
    make.instance("node", subnet)

    delete(khost)

    assert inventory(aws) == before


def test_so_does_one_that_is_paused_where_its_roles_were_last_used(aws, khost):
    Cluster(aws, NAME)
    for role in ("masters", "nodes"):
        empty = {"MinSize": 0, "MaxSize": 0, "DesiredCapacity": 0}
        aws.client("autoscaling").update_auto_scaling_group(AutoScalingGroupName=f"{role}.{NAME}", **empty)
    last_used(nodes=REGION)

    assert "autoscaling-group" in khost("run", "--plugin", "aws", "--cluster", NAME, "--region", OTHER, status=2).stderr


def test_a_control_plane_in_another_region_fails_a_run_that_finds_nothing(aws, khost):
    role = f"arn:aws:iam::{ACCOUNT}:role/eks"
    Aws(aws.url, OTHER).client("eks").create_cluster(name="shop", roleArn=role, resourcesVpcConfig={})

    assert f"give --region {OTHER}" in khost("run", *scope("shop"), status=2).stderr


def test_a_strangers_machine_in_another_region_holds_its_profile(aws, khost):
    Maker(aws, OWNED).role("workers", profile=True)
    machine = start_machine(aws, OTHER, {"team": "data"}, IamInstanceProfile={"Name": "workers"})
    before = inventory(aws)

    assert machine in delete(khost, status=1)["iam-instance-profile/workers"]["reason"]
    assert inventory(aws) == before
