"""A simulated AWS account on loopback, and a way to tell what is in it."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import boto3  # type: ignore[import-untyped]
import jmespath  # type: ignore[import-untyped]
from botocore.config import Config  # type: ignore[import-untyped]
from moto.ec2.models.availability_zones_and_regions import RegionsAndZonesBackend
from moto.server import ThreadedMotoServer

REGION = "eu-west-1"
ENABLED_REGIONS = (REGION, "eu-west-2", "us-east-1")
KEY, SECRET = "testing", "testing-secret"


class Account(Protocol):
    def client(self, service: str) -> Any: ...


class Simulated:
    def __init__(self, url: str) -> None:
        self.url = url
        self._session = boto3.Session(KEY, SECRET, region_name=REGION)
        self._clients: dict[str, Any] = {}

    def client(self, service: str) -> Any:
        if service not in self._clients:
            self._clients[service] = self._session.client(service, endpoint_url=self.url, config=Config(proxies={}))
        return self._clients[service]


@contextmanager
def simulated() -> Iterator[Simulated]:
    """Also cuts this process off from the user's own AWS settings."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_EC2_METADATA_DISABLED="true",
        MOTO_EC2_LOAD_DEFAULT_AMIS="false",
    )
    # khost looks at every enabled region, and moto is slow to set one up.
    RegionsAndZonesBackend.regions = [it for it in RegionsAndZonesBackend.regions if it.name in ENABLED_REGIONS]
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        yield Simulated("http://{}:{}".format(*server.get_host_and_port()))
    finally:
        server.stop()


# Service, operation, and a JMESPath to the ids. What AWS removes along with something else is left out.
LISTS = [
    ("ec2", "describe_vpcs", "Vpcs[].VpcId"),
    ("ec2", "describe_subnets", "Subnets[].SubnetId"),
    ("ec2", "describe_route_tables", "RouteTables[?!(Associations[?Main])].RouteTableId"),
    ("ec2", "describe_internet_gateways", "InternetGateways[].InternetGatewayId"),
    ("ec2", "describe_egress_only_internet_gateways", "EgressOnlyInternetGateways[].EgressOnlyInternetGatewayId"),
    ("ec2", "describe_dhcp_options", "DhcpOptions[?Tags].DhcpOptionsId"),
    ("ec2", "describe_nat_gateways", "NatGateways[?State != 'deleted'].NatGatewayId"),
    ("ec2", "describe_addresses", "Addresses[].AllocationId"),
    ("ec2", "describe_security_groups", "SecurityGroups[?GroupName != 'default'].GroupId"),
    ("ec2", "describe_security_group_rules", "SecurityGroupRules[?ReferencedGroupInfo.GroupId].SecurityGroupRuleId"),
    ("ec2", "describe_instances", "Reservations[].Instances[] | [?State.Name != 'terminated'].InstanceId"),
    ("ec2", "describe_volumes", "Volumes[?Tags].VolumeId"),
    ("ec2", "describe_network_interfaces", "NetworkInterfaces[?TagSet].NetworkInterfaceId"),
    ("ec2", "describe_vpc_endpoints", "VpcEndpoints[?State != 'deleted'].VpcEndpointId"),
    ("ec2", "describe_network_acls", "NetworkAcls[?!IsDefault].NetworkAclId"),
    ("ec2", "describe_key_pairs", "KeyPairs[].KeyName"),
    ("ec2", "describe_launch_templates", "LaunchTemplates[].LaunchTemplateId"),
    ("autoscaling", "describe_auto_scaling_groups", "AutoScalingGroups[].AutoScalingGroupARN"),
    ("autoscaling", "describe_launch_configurations", "LaunchConfigurations[].LaunchConfigurationName"),
    ("elb", "describe_load_balancers", "LoadBalancerDescriptions[].LoadBalancerName"),
    ("elbv2", "describe_load_balancers", "LoadBalancers[].LoadBalancerArn"),
    ("elbv2", "describe_target_groups", "TargetGroups[].TargetGroupArn"),
    ("iam", "list_roles", "Roles[].Arn"),
    ("iam", "list_instance_profiles", "InstanceProfiles[].Arn"),
    ("iam", "list_open_id_connect_providers", "OpenIDConnectProviderList[].Arn"),
    ("sqs", "list_queues", "QueueUrls"),
    ("events", "list_rules", "Rules[].Arn"),
    ("cloudformation", "describe_stacks", "Stacks[?StackStatus != 'DELETE_COMPLETE'].StackId"),
]


def inventory(account: Account) -> set[str]:
    """An identifier for each live resource, read without khost."""
    found: set[str] = set()
    for service, operation, path in LISTS:
        found.update(jmespath.search(path, getattr(account.client(service), operation)()) or [])
    dns = account.client("route53")
    for zone in dns.list_hosted_zones()["HostedZones"]:
        records = dns.list_resource_record_sets(HostedZoneId=zone["Id"])["ResourceRecordSets"]
        found.update(f"{zone['Id']} {r['Name']} {r['Type']} {r.get('SetIdentifier', '')}".strip() for r in records)
    return found
