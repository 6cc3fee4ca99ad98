"""Launch configurations and launch templates."""

import base64
import re
from datetime import datetime

import pytest
from aws_proxy import lose_reply, refusal
from converge_site import CLUSTER, OWNED, changes, tag_list, tag_map
from moto.ec2.models import ec2_backends
from moto_cloud import ACCOUNT, REGION

KINDS = ["launch-configuration", "launch-template"]
IMDSV2 = {"HttpTokens": "required", "HttpPutResponseHopLimit": 2}
DISKS = {
    "/dev/sda1": {"VolumeSize": 64, "VolumeType": "io1", "Iops": 200, "Encrypted": True, "DeleteOnTermination": False},
    "/dev/sdc": "ephemeral0",
    "/dev/sdd": "ephemeral1",
    "/dev/sdf": {"VolumeSize": 20, "VolumeType": "gp3", "Iops": 3000, "Encrypted": True, "DeleteOnTermination": True},
}


def disks(settings):
    return {it["DeviceName"]: it.get("VirtualName") or it["Ebs"] for it in settings["BlockDeviceMappings"]}


def names(site):
    return [it["LaunchConfigurationName"] for it in site.configurations()]


def make(site, *names):
    for name in names:
        site.autoscaling.create_launch_configuration(
            LaunchConfigurationName=name, ImageId=site.image, InstanceType="t2.micro"
        )


def default_version(site):
    [template] = site.templates()
    found = site.ec2.describe_launch_template_versions(
        LaunchTemplateId=template["LaunchTemplateId"], Versions=["$Default"]
    )
    return found["LaunchTemplateVersions"][0]


def test_every_setting_reaches_the_configuration(site):
    script = b"\x1f\x8b\x00\xff\r\n"
    (site.khost.home / "boot.gz").write_bytes(script)
    site.apply([site.machine(**site.every_setting() | {"userData": {"file": "boot.gz"}})])
    [made] = site.configurations()
    assert re.fullmatch(rf"nodes\.{CLUSTER}-20\d{{12}}", made["LaunchConfigurationName"])
    expected = {
        "ImageId": site.image,
        "InstanceType": "c3.large",
        "KeyName": "admin",
        "SecurityGroups": sorted(site.groups),
        "IamInstanceProfile": "nodes",
        "AssociatePublicIpAddress": True,
        "InstanceMonitoring": {"Enabled": True},
        "SpotPrice": "0.05",
        "PlacementTenancy": "dedicated",
        "EbsOptimized": True,
        "UserData": base64.b64encode(script).decode(),
    }
    assert {key: made[key] for key in expected} == expected
    assert disks(made) == DISKS
    assert made["MetadataOptions"].items() >= IMDSV2.items()


def test_every_setting_reaches_the_template(site):
    site.apply([site.machine("launch-template", **site.every_setting())])
    data = default_version(site)["LaunchTemplateData"]
    assert disks(data) == DISKS
    tags = OWNED | {"Name": f"nodes.{CLUSTER}"}
    assert tag_map(site.templates()[0]["Tags"]) == tags
    tagged = {it["ResourceType"]: tag_map(it["Tags"]) for it in data["TagSpecifications"]}
    assert tagged["instance"] == tagged["volume"] == tags
    interface = {"DeviceIndex": 0, "AssociatePublicIpAddress": True, "DeleteOnTermination": True}
    assert {key: value for key, value in data.items() if key not in ["BlockDeviceMappings", "TagSpecifications"]} == {
        "ImageId": site.image,
        "InstanceType": "c3.large",
        "KeyName": "admin",
        "IamInstanceProfile": {"Name": "nodes"},
        "NetworkInterfaces": [interface | {"Groups": sorted(site.groups)}],
        "Monitoring": {"Enabled": True},
        "InstanceMarketOptions": {"MarketType": "spot", "SpotOptions": {"MaxPrice": "0.05"}},
        "Placement": {"Tenancy": "dedicated"},
        "MetadataOptions": IMDSV2,
        "EbsOptimized": True,
        "UserData": base64.b64encode(b"#!/bin/sh\necho hello\n").decode(),
    }


@pytest.mark.parametrize("kind", KINDS)
def test_taking_any_setting_away_is_a_change_that_makes_a_version(site, kind):
    site.apply([site.machine(kind, **site.every_setting())])
    report = site.apply([site.machine(kind)])
    compared = site.every_setting().keys() - {"httpTokens", "httpPutResponseHopLimit"}
    assert {path.split(".")[0] for path in changes(report["resources"][0])} == compared
    assert "hello" not in str(report)
    if kind == "launch-template":
        version = default_version(site)
        assert (version["VersionNumber"], version["LaunchTemplateData"]["InstanceType"]) == (2, "t3.medium")
    else:
        assert [it["InstanceType"] for it in site.configurations()] == ["c3.large", "t3.medium"]
        assert report["resources"][0]["outputs"]["id"] == max(names(site))


def test_a_templates_own_tags_are_mended_without_a_version(site):
    spec = [site.machine("launch-template", tags={"team": "infra"})]
    made = site.apply(spec)["resources"][0]["outputs"]["id"]
    site.ec2.create_tags(Resources=[made], Tags=tag_list({"team": "other", "stray": "x"}))
    site.proxy.writes()
    site.apply(spec)
    assert site.proxy.writes() == ["DeleteTags", "CreateTags"]
    assert tag_map(site.templates()[0]["Tags"]) == OWNED | {"Name": f"nodes.{CLUSTER}", "team": "infra"}


@pytest.mark.parametrize("kind", KINDS)
def test_requiring_imdsv2_is_a_change_and_saying_nothing_is_none(site, kind):
    site.apply([site.machine(kind)])
    assert changes(site.apply([site.machine(kind, httpTokens="required")])["resources"][0]).keys() == {"httpTokens"}
    site.assert_matches([site.machine(kind, httpTokens="required")])
    site.assert_matches([site.machine(kind)])


def test_a_deprecated_image_is_still_found(site):
    site.preview([site.machine(image=f"{ACCOUNT}/base-*")])
    assert site.proxy.parameters["DescribeImages"]["IncludeDeprecated"] == "true"


def test_an_image_by_owner_and_name_is_the_newest(site):
    images = [site.image, site.ec2.register_image(Name="base-2")["ImageId"]]
    site.ec2.register_image(Name="other")
    ec2_backends[ACCOUNT][REGION].amis[images[1]].creation_date = datetime(2001, 1, 1)
    site.apply([site.machine(image=f"{ACCOUNT}/base-*")])
    assert [it["ImageId"] for it in site.configurations()] == images[:1]
    site.assert_matches([site.machine()])
    report = site.apply([site.machine(image="amazon/base-*"), site.machine(name="b", instanceType="t9.huge")], status=2)
    assert "`image`" in report["resources"][0]["reason"]
    assert "`instanceType`" in report["resources"][1]["reason"]


@pytest.mark.parametrize(("keep", "left"), [({}, [0, 3, 4]), ({"keep": 1}, [0]), ({"keep": "all"}, [0, 1, 2, 3, 4])])
def test_old_versions_go_but_never_one_in_use_or_a_neighbours(site, keep, left):
    old = [f"nodes.{CLUSTER}-2020010100000{number}" for number in range(5)]
    neighbours = [f"nodes.{CLUSTER}-2-20190101000000", f"nodes.{CLUSTER}.au-20190101000000", f"nodes.{CLUSTER}-mine"]
    make(site, *neighbours, *old)
    site.autoscaling.create_auto_scaling_group(
        AutoScalingGroupName="nodes",
        LaunchConfigurationName=old[0],
        MinSize=0,
        MaxSize=0,
        VPCZoneIdentifier=site.subnets[0],
    )
    spec = [site.machine(**keep)]
    planned = {it["id"] for it in site.preview(spec)["obsolete"] if it["action"] == "delete"}
    new = site.apply(spec)["resources"][0]["outputs"]["id"]
    assert names(site) == [*neighbours, *(old[number] for number in left), new]
    assert planned == set(old) - set(names(site))


def test_a_full_quota_shows_at_once(site):
    site.proxy.faults["CreateLaunchConfiguration"] = [refusal("LimitExceeded", "You have reached your quota of 200")]
    [resource] = site.apply([site.machine()], status=1)["resources"]
    assert "LimitExceeded: You have reached your quota of 200" in resource["reason"]
    assert site.proxy.writes() == ["CreateLaunchConfiguration"]


def test_a_new_instance_profile_is_waited_for(site):
    site.proxy.faults["CreateLaunchConfiguration"] = [
        refusal("ValidationError", "Invalid IamInstanceProfile: nodes")
    ] * 3
    site.apply([site.machine(iamInstanceProfile="nodes")])
    assert site.proxy.writes() == ["CreateLaunchConfiguration"] * 4
    assert len(names(site)) == 1


def test_lost_replies_make_nothing_twice(site):
    creates = ["CreateLaunchConfiguration", "CreateLaunchTemplate", "CreateLoadBalancer", "CreateTargetGroup"]
    site.proxy.faults = {action: [lose_reply] for action in creates}
    site.apply([*map(site.machine, KINDS), site.balancer(), site.target_group("api")])
    assert sorted(site.proxy.writes()) == creates
