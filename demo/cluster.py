"""Builds a cluster in a simulated account, with the names and tags that kOps gives it."""

import base64
import hashlib
import json
from dataclasses import dataclass
from typing import Any

from account import REGION, Account

ZONE = f"{REGION}a"
IMAGE = "ami-12345678"
TRUST = json.dumps({"Version": "2012-10-17", "Statement": []})
POLICY = json.dumps(
    {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "ec2:DescribeInstances", "Resource": "*"}]}
)

Tags = dict[str, str]


def pairs(tags: Tags) -> list[Tags]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def shorten(name: str, limit: int) -> str:
    if len(name) <= limit:
        return name
    digest = 0x811C9DC5
    for byte in name.encode():
        digest = ((digest ^ byte) * 0x01000193) & 0xFFFFFFFF
    return f"{name[: limit - 7]}-{base64.b32hexencode(digest.to_bytes(4)).decode().lower()[:6]}"


def hosted_zone(account: Account, name: str) -> str:
    return str(account.client("route53").create_hosted_zone(Name=name, CallerReference=name)["HostedZone"]["Id"])


def add_record(account: Account, zone: str, name: str, kind: str = "A", value: str = "192.0.2.1", **more: Any) -> None:
    record = {"Name": name, "Type": kind, "TTL": 60, "ResourceRecords": [{"Value": value}], **more}
    batch = {"Changes": [{"Action": "CREATE", "ResourceRecordSet": record}]}
    account.client("route53").change_resource_record_sets(HostedZoneId=zone, ChangeBatch=batch)


@dataclass
class Network:
    vpc: str
    public: str
    private: str
    gateway: str
    nat: str
    address: str


class Maker:
    """Makes single resources, each with the same tags."""

    def __init__(self, account: Account, tags: Tags | None = None) -> None:
        self.account, self.tags, self.ec2 = account, tags or {}, account.client("ec2")

    def tag(self, identifier: str, name: str = "", more: Tags | None = None) -> str:
        if tags := self.tags | ({"Name": name} if name and self.tags else {}) | (more or {}):
            self.ec2.create_tags(Resources=[identifier], Tags=pairs(tags))
        return identifier

    def vpc(self, name: str) -> str:
        return self.tag(self.ec2.create_vpc(CidrBlock="172.20.0.0/16")["Vpc"]["VpcId"], name)

    def subnet(self, name: str, vpc: str, number: int) -> str:
        subnet = self.ec2.create_subnet(VpcId=vpc, CidrBlock=f"172.20.{number}.0/24", AvailabilityZone=ZONE)
        return self.tag(subnet["Subnet"]["SubnetId"], name)

    def route_table(self, name: str, vpc: str, **target: str) -> str:
        table = self.ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]
        self.ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", **target)
        return self.tag(table, name)

    def address(self, name: str = "") -> str:
        return self.tag(self.ec2.allocate_address(Domain="vpc")["AllocationId"], name)

    def network(self, name: str, gateways: "Maker | None" = None) -> Network:
        """`gateways` makes the parts that kOps did not always tag."""
        ec2, gateways, vpc = self.ec2, gateways or self, self.vpc(name)
        public, private = self.subnet(f"utility.{name}", vpc, 0), self.subnet(f"private.{name}", vpc, 1)
        gateway = gateways.tag(ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"], name)
        ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
        address = gateways.address(name)
        nat = ec2.create_nat_gateway(SubnetId=public, AllocationId=address)["NatGateway"]["NatGatewayId"]
        outward = gateways.route_table(name, vpc, GatewayId=gateway)
        inward = self.route_table(f"private.{name}", vpc, NatGatewayId=gateways.tag(nat, name))
        for table, subnet in ((outward, public), (inward, private)):
            ec2.associate_route_table(RouteTableId=table, SubnetId=subnet)
        return Network(vpc, public, private, gateway, nat, address)

    def security_group(self, name: str, vpc: str) -> str:
        return self.tag(self.ec2.create_security_group(GroupName=name, Description=name, VpcId=vpc)["GroupId"], name)

    def allow(self, group: str, peer: str, egress: bool = False) -> str:
        rule = {"IpProtocol": "tcp", "FromPort": 443, "ToPort": 443, "UserIdGroupPairs": [{"GroupId": peer}]}
        authorize = self.ec2.authorize_security_group_egress if egress else self.ec2.authorize_security_group_ingress
        return str(authorize(GroupId=group, IpPermissions=[rule])["SecurityGroupRules"][0]["SecurityGroupRuleId"])

    def instance(self, name: str, subnet: str, **more: Any) -> str:
        started = self.ec2.run_instances(**{"ImageId": IMAGE, "MinCount": 1, "MaxCount": 1, "SubnetId": subnet} | more)
        return self.tag(started["Instances"][0]["InstanceId"], name)

    def volume(self, name: str, more: Tags | None = None) -> str:
        return self.tag(self.ec2.create_volume(AvailabilityZone=ZONE, Size=20)["VolumeId"], name, more)

    def interface(self, subnet: str) -> str:
        return self.tag(self.ec2.create_network_interface(SubnetId=subnet)["NetworkInterface"]["NetworkInterfaceId"])

    def key_pair(self, name: str) -> None:
        self.tag(self.ec2.create_key_pair(KeyName=name, KeyType="ed25519")["KeyPairId"])

    def role(self, name: str, profile: bool = False) -> None:
        iam, tags = self.account.client("iam"), pairs(self.tags)
        iam.create_role(RoleName=name, AssumeRolePolicyDocument=TRUST, Tags=tags)
        iam.put_role_policy(RoleName=name, PolicyName=name, PolicyDocument=POLICY)
        if profile:
            iam.create_instance_profile(InstanceProfileName=name, Tags=tags)
            iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName=name)

    def classic_balancer(self, name: str, subnet: str, group: str) -> None:
        listeners = [{"Protocol": "TCP", "LoadBalancerPort": 443, "InstancePort": 443}]
        self.account.client("elb").create_load_balancer(
            LoadBalancerName=name, Listeners=listeners, Subnets=[subnet], SecurityGroups=[group], Tags=pairs(self.tags)
        )

    def network_balancer(self, name: str, network: Network) -> str:
        elbv2, tags = self.account.client("elbv2"), pairs(self.tags)
        target = elbv2.create_target_group(Name=name, Protocol="TCP", Port=443, VpcId=network.vpc, Tags=tags)
        balancer = elbv2.create_load_balancer(Name=name, Type="network", Subnets=[network.public], Tags=tags)
        arn = balancer["LoadBalancers"][0]["LoadBalancerArn"]
        forward = {"Type": "forward", "TargetGroupArn": target["TargetGroups"][0]["TargetGroupArn"]}
        elbv2.create_listener(LoadBalancerArn=arn, Protocol="TCP", Port=443, DefaultActions=[forward])
        return str(arn)

    def queue(self, name: str) -> None:
        self.account.client("sqs").create_queue(QueueName=name, tags=self.tags)

    def event_rule(self, name: str) -> None:
        events = self.account.client("events")
        events.put_rule(Name=name, EventPattern='{"source":["aws.ec2"]}', Tags=pairs(self.tags))
        events.put_targets(Rule=name, Targets=[{"Id": "1", "Arn": f"arn:aws:sqs:{REGION}:123456789012:events"}])


class Cluster:
    """A private cluster. An `old` one is of 2020: one tag, launch configurations, and much that is untagged."""

    def __init__(
        self, account: Account, name: str, zone: str | None = None, old: bool = False, network: Network | None = None
    ) -> None:
        self.account, self.name, self.old = account, name, old
        self.owner_tag = f"kubernetes.io/cluster/{name}"
        self.make = make = Maker(account, {"KubernetesCluster": name} | ({} if old else {self.owner_tag: "owned"}))
        sparse = Maker(account) if old else make
        self.network = network or make.network(name, sparse)
        digest = hashlib.sha256(name.encode()).digest()[:16]
        self.balancer = f"api-{digest.hex()[:12]}"
        sparse.key_pair(f"kubernetes.{name}-{digest.hex(':')}")
        self.groups = {role: make.security_group(f"{role}.{name}", self.network.vpc) for role in ("masters", "nodes")}
        make.allow(self.groups["masters"], self.groups["nodes"])
        make.allow(self.groups["nodes"], self.groups["masters"])
        for role, size in (("masters", 1), ("nodes", 2)):
            sparse.role(shorten(f"{role}.{name}", 64), profile=True)
            self._scaling_group(role, size)
        for store in ("main", "events"):
            make.volume(f"a.etcd-{store}.{name}", {f"k8s.io/etcd/{store}": "a/a"})
        if old:
            make.classic_balancer(self.balancer, self.network.public, self.groups["masters"])
        else:
            make.network_balancer(self.balancer, self.network)
            self._add_ons()
        if zone:
            for host in ("api", "api.internal", "etcd-a.internal" if old else "kops-controller.internal"):
                add_record(account, zone, f"{host}.{name}")

    def _scaling_group(self, role: str, size: int) -> None:
        scaling, name = self.account.client("autoscaling"), f"{role}.{self.name}"
        machine, groups = {"ImageId": IMAGE, "InstanceType": "t3.medium"}, [self.groups[role]]
        source: dict[str, Any]
        if self.old:
            source = {"LaunchConfigurationName": f"{name}-20201102141500"}
            scaling.create_launch_configuration(**source, **machine, SecurityGroups=groups)
        else:
            data = machine | {"SecurityGroupIds": groups}
            tagging = [{"ResourceType": "launch-template", "Tags": pairs(self.make.tags)}]
            template = self.make.ec2.create_launch_template(
                LaunchTemplateName=name, LaunchTemplateData=data, TagSpecifications=tagging
            )
            identifier = template["LaunchTemplate"]["LaunchTemplateId"]
            source = {"LaunchTemplate": {"LaunchTemplateId": identifier, "Version": "$Latest"}}
        tags = self.make.tags | {"Name": name, f"k8s.io/role/{role.removesuffix('s')}": "1"}
        scaling.create_auto_scaling_group(
            AutoScalingGroupName=name,
            MinSize=size,
            MaxSize=size,
            VPCZoneIdentifier=self.network.private,
            Tags=[{**pair, "PropagateAtLaunch": True} for pair in pairs(tags)],
            **source,
        )

    def _add_ons(self) -> None:
        """The node termination handler, and roles for service accounts."""
        make, name = self.make, self.name
        make.queue(shorten(name.replace(".", "-"), 75) + "-nth")
        make.event_rule(shorten(name, 40) + "-SpotInterruption")
        make.role(shorten(f"dns-controller.kube-system.sa.{name}", 64))
        self.account.client("iam").create_open_id_connect_provider(
            Url=f"https://discovery.example.com/{name}", ThumbprintList=["0" * 40], Tags=pairs(make.tags)
        )
