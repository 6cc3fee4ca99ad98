"""Where a protection meets a region, a successor or something that is taken along."""

import boto3
import pytest
from moto.route53.models import Route53Backend
from moto_cloud import REGION, aws, moto_server  # noqa: F401
from scene import (
    NAME,
    OWNED,
    Maker,
    add_record,
    by_id,
    delete,
    denied,
    hosted_zone,
    inventory,
    pairs,
    plan,
    scope,
    without_journal,
)
from test_aws_regions import NOT_ENABLED, OTHER, last_used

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
    khost("sweep", *area, "--match", NAME, "--older-than", "0s", "--protect", "tag:case", "--delete-data", "--yes")

    profile = aws.client("iam").get_instance_profile(InstanceProfileName=ROLE)["InstanceProfile"]
    assert [role["RoleName"] for role in profile["Roles"]] == [ROLE]
    assert volume not in [it["VolumeId"] for it in aws.client("ec2").describe_volumes()["Volumes"]]


@pytest.mark.parametrize("kind", ["iam-role", "iam-role,iam-instance-profile"])
def test_skipping_an_iam_kind_does_not_excuse_the_wrong_region(aws, khost, kind):
    Maker(aws, OWNED).role(ROLE, profile=True)
    last_used(nodes=NOT_ENABLED)
    before = inventory(aws)
    khost("run", "--plugin", "aws", "--cluster", NAME, "--region", OTHER, "--skip-kind", kind, "--yes", status=2)
    assert inventory(aws) == before


def test_a_finished_plan_leaves_the_records_of_a_cluster_that_was_made_again(aws, khost):
    zone = hosted_zone(aws, "example.com")

    def make_cluster():
        Maker(aws, OWNED).volume("etcd", {"k8s.io/etcd/main": "a/a"})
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


@pytest.mark.parametrize("attribute", ["DisableApiTermination", "DisableApiStop"])
def test_a_preview_shows_an_instances_protection(aws, khost, attribute):
    make = Maker(aws, OWNED)
    instance = make.instance("node", make.subnet("a", make.vpc(NAME), 0))
    make.ec2.modify_instance_attribute(InstanceId=instance, **{attribute: {"Value": True}})
    assert f"instance/{instance} is protected" in khost("run", *scope()).stdout


def test_a_supplied_role_stays_in_every_run(aws, khost):
    make, administrators = Maker(aws, OWNED), Maker(aws)
    administrators.role(ROLE, profile=True)
    before = inventory(aws)
    make.role(f"masters.{NAME}")
    vpc = make.vpc(NAME)
    holder = administrators.security_group("scanner", vpc)

    delete(khost, status=1)
    make.ec2.delete_security_group(GroupId=holder)
    delete(khost, env=without_journal(khost))
    delete(khost, env={"XDG_STATE_HOME": str(khost.home / "a-third-machine")})

    assert inventory(aws) == before


@pytest.mark.parametrize("saved", [True, False], ids=["plan", "journal"])
def test_a_record_that_was_pointed_elsewhere_stays_and_fails_no_run(aws, khost, monkeypatch, saved):
    zone, make, name = hosted_zone(aws, "example.com"), Maker(aws, OWNED), f"shop.{NAME}"
    make.network_balancer("web", Maker(aws).network("campus"))
    [balancer] = aws.client("elbv2").describe_load_balancers()["LoadBalancers"]
    add_record(aws, zone, name, "CNAME", balancer["DNSName"])
    add_record(aws, zone, f"cname-{name}", "TXT", f'"heritage=external-dns,external-dns/owner={NAME}"')
    if saved:
        plan(khost, "--out", "plan.json")
    else:
        with monkeypatch.context() as patch:
            patch.setattr(Route53Backend, "change_resource_record_sets", denied)
            delete(khost, status=1)
    moved = {
        "Name": name,
        "Type": "CNAME",
        "TTL": 60,
        "ResourceRecords": [{"Value": f"new-1.elb.{REGION}.amazonaws.com"}],
    }
    changes = {"Changes": [{"Action": "UPSERT", "ResourceRecordSet": moved}]}
    aws.client("route53").change_resource_record_sets(HostedZoneId=zone, ChangeBatch=changes)

    khost("run", "--plan", "plan.json", "--yes") if saved else delete(khost)

    assert f"{zone} {name}. CNAME" in inventory(aws)
    assert aws.client("elbv2").describe_load_balancers()["LoadBalancers"] == []


def test_taking_the_tag_off_a_file_system_saves_its_access_points(aws, khost):
    efs = aws.client("efs")
    system = efs.create_file_system(CreationToken="a", Tags=pairs(OWNED))["FileSystemId"]
    efs.create_access_point(ClientToken="a", FileSystemId=system)
    assert len({one["id"] for one in plan(khost, "--out", "plan.json").values()}) == 2
    efs.untag_resource(ResourceId=system, TagKeys=list(OWNED))

    khost.start("run", "--plan", "plan.json", "--yes").communicate()

    assert len(efs.describe_access_points()["AccessPoints"]) == 1
