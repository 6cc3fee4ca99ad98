"""The simulated clouds of the other tests, and the walk-throughs' account."""

import sys

import pytest
from locations import ROOT
from moto.ec2.models import ec2_backends
from moto_cloud import ACCOUNT, REGION

sys.path += [str(ROOT / folder) for folder in ("demo", "tests/witness", "tests/converge", "tests/janitor")]
sys.path += [str(ROOT / "tests" / cloud) for cloud in ("gce", "azure", "hetzner", "spotinst", "openstack")]

from practice import Shop, filters_as_aws  # noqa: E402

CONTROLLERS = {"balancer k8s-shop-web", "group k8s-shop-web"}
CLUSTER = {"eks shop", "instance shop-default", "group shop-node"}
DATA = {"volume pvc-cache-0", "volume pvc-postgres-0"}


def names(aws):
    """What the account has of the kinds that `Shop` makes."""
    ec2 = aws.client("ec2")
    machines = [it for group in ec2.describe_instances()["Reservations"] for it in group["Instances"]]
    tagged = {
        "instance": [it for it in machines if it["State"]["Name"] != "terminated"],
        "volume": ec2.describe_volumes()["Volumes"],
    }
    tags = [(kind, tag) for kind, things in tagged.items() for it in things for tag in it.get("Tags", [])]
    return {
        *(f"{kind} {tag['Value']}" for kind, tag in tags if tag["Key"] == "Name"),
        *(
            f"balancer {it['LoadBalancerName']}"
            for it in aws.client("elbv2").describe_load_balancers()["LoadBalancers"]
        ),
        *(f"group {it['GroupName']}" for it in ec2.describe_security_groups()["SecurityGroups"]),
        *(f"eks {name}" for name in aws.client("eks").list_clusters()["clusters"]),
        *(it["SubnetId"] for it in ec2.describe_subnets()["Subnets"]),
    }


def volume_id(aws, name):
    [volume] = aws.client("ec2").describe_volumes(Filters=[{"Name": "tag:Name", "Values": [name]}])["Volumes"]
    return volume["VolumeId"]


def add_test_clusters(shop):
    """`e2e-1` was forgotten long ago, and `e2e-2` is in use."""
    for name in ("e2e-1", "e2e-2"):
        shop.volume(1, {f"kubernetes.io/cluster/{name}": "owned", "Name": name})
    ec2_backends[ACCOUNT][REGION].volumes[volume_id(shop.account, "e2e-1")].create_time = "2024-03-01T00:00:00.000Z"


@pytest.fixture
def stage(aws, reader):
    """`stage("first")` puts a scene of the walk-throughs in the reader's account, in place of the last."""

    def set_up(scene):
        if "subnet-0abc" in reader.real:
            aws.reset()
        shop = Shop(aws, scene)
        reader.real["subnet-0abc"] = shop.subnet
        reader.inventory = lambda: names(aws)
        return shop

    with filters_as_aws():
        yield set_up
