"""Opens a shell in a simulated AWS account, for following docs/walkthroughs.md."""

import argparse
import os
import subprocess
import tempfile
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from unittest import mock

from account import KEY, REGION, SECRET, Account, simulated
from moto.ec2 import utils as moto_ec2

CLUSTER = "shop"
OWNED = {f"kubernetes.io/cluster/{CLUSTER}": "owned"}
SCENES = ["first", "stuck", "leftovers"]


def filters_as_aws() -> AbstractContextManager[object]:
    """To AWS a filter on several tag keys means any of them. To moto it means all."""
    usual = moto_ec2.is_filter_matching

    def matches(thing: Any, name: str, values: Any) -> bool:
        if name == "tag-key":
            return bool(set(thing.get_filter_value(name)) & set(values))
        return usual(thing, name, values)

    return mock.patch.object(moto_ec2, "is_filter_matching", matches)


def pairs(tags: dict[str, str]) -> list[dict[str, str]]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def tagged(kind: str, tags: dict[str, str]) -> list[dict[str, object]]:
    return [{"ResourceType": kind, "Tags": pairs(tags)}]


class Shop:
    """A small EKS cluster in a VPC that is not its own, as Terraform's module and the usual controllers make it."""

    def __init__(self, account: Account, scene: str) -> None:
        self.account, self.ec2 = account, account.client("ec2")
        self.vpc = self.ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        subnet = self.ec2.create_subnet(VpcId=self.vpc, CidrBlock="10.0.0.0/24", AvailabilityZone=f"{REGION}a")
        self.subnet = subnet["Subnet"]["SubnetId"]
        self.image = self.ec2.register_image(Name="node", RootDeviceName="/dev/sda1")["ImageId"]
        nodes = self.group("shop-node", OWNED)
        self.balancer()
        self.claim("postgres-0", 100, {"backup": "daily", "team": "database"})
        self.claim("cache-0", 8, {})
        self.kops_neighbour()
        if scene == "stuck":
            self.instance(nodes, {"Name": "debug-box"})
        if scene != "leftovers":
            self.control_plane()
            self.instance(nodes, OWNED | {"Name": "shop-default", "karpenter.sh/nodepool": "default"})

    def terraforms_error(self) -> str:
        """What `terraform destroy` prints once it gives up on the subnet."""
        return (
            f"Error: deleting EC2 Subnet ({self.subnet}): operation error EC2: DeleteSubnet,\n"
            f"api error DependencyViolation: The subnet '{self.subnet}' has dependencies and cannot be deleted.\n"
        )

    def control_plane(self) -> None:
        role = "arn:aws:iam::123456789012:role/eks-control-plane"
        network = {"subnetIds": [self.subnet]}
        self.account.client("eks").create_cluster(name=CLUSTER, roleArn=role, resourcesVpcConfig=network)

    def group(self, name: str, tags: dict[str, str]) -> str:
        made = self.ec2.create_security_group(
            GroupName=name, Description=name, VpcId=self.vpc, TagSpecifications=tagged("security-group", tags)
        )
        return str(made["GroupId"])

    def instance(self, group: str, tags: dict[str, str]) -> None:
        self.ec2.run_instances(
            ImageId=self.image,
            MinCount=1,
            MaxCount=1,
            NetworkInterfaces=[
                {"DeviceIndex": 0, "SubnetId": self.subnet, "Groups": [group], "DeleteOnTermination": True}
            ],
            TagSpecifications=tagged("instance", tags),
        )

    def balancer(self) -> None:
        tags = {"elbv2.k8s.aws/cluster": CLUSTER, "service.k8s.aws/stack": "shop/web"}
        self.account.client("elbv2").create_load_balancer(
            Name="k8s-shop-web",
            Type="network",
            Subnets=[self.subnet],
            SecurityGroups=[self.group("k8s-shop-web", tags)],
            Tags=pairs(tags),
        )

    def volume(self, gibibytes: int, tags: dict[str, str]) -> None:
        self.ec2.create_volume(AvailabilityZone=f"{REGION}a", Size=gibibytes, TagSpecifications=tagged("volume", tags))

    def claim(self, name: str, gibibytes: int, tags: dict[str, str]) -> None:
        claim = {"kubernetes.io/created-for/pvc/namespace": "shop", "kubernetes.io/created-for/pvc/name": name}
        self.volume(gibibytes, OWNED | claim | {"CSIVolumeName": f"pvc-{name}", "Name": f"pvc-{name}"} | tags)

    def kops_neighbour(self) -> None:
        name = "dev.example.com"
        marks = {"KubernetesCluster": name, f"kubernetes.io/cluster/{name}": "owned"}
        self.volume(20, marks | {"Name": f"a.etcd-main.{name}", "k8s.io/etcd/main": "a/a"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", choices=SCENES)
    scene = parser.parse_args().scene
    target = Path(__file__).resolve().parents[1] / "target"
    binaries = [path for path in (target / "quick/khost", target / "release/khost") if path.is_file()]
    if not binaries:
        parser.error("khost is not built yet; run scripts/demo")
    built = max(binaries, key=os.path.getmtime).parent
    with simulated() as account, filters_as_aws(), tempfile.TemporaryDirectory() as home:
        shop = Shop(account, scene)
        if scene == "leftovers":
            print(shop.terraforms_error())
        # Made-up credentials and an empty home, so that no real account is within reach.
        env = {
            "PATH": f"{built}{os.pathsep}{os.environ['PATH']}",
            "TERM": os.environ.get("TERM", "dumb"),
            "PS1": "practice$ ",
            "HOME": home,
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
            "AWS_ENDPOINT_URL": account.url,
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        print("This shell reaches a simulated account. Leave it with `exit`.", flush=True)
        subprocess.run(["bash", "--norc"], env=env, cwd=home)


if __name__ == "__main__":
    main()
