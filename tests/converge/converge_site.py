"""A VPC in moto with what specs refer to, and `khost apply` pointed at it."""

import json
from functools import cached_property

from moto_cloud import ACCOUNT, REGION

CLUSTER = "demo.example.com"
OWNED = {"KubernetesCluster": CLUSTER, f"kubernetes.io/cluster/{CLUSTER}": "owned"}
CERTIFICATE = f"arn:aws:iam::{ACCOUNT}:server-certificate/api"
POLICY = "ELBSecurityPolicy-TLS-1-2-2017-01"


def tag_list(tags):
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def tag_map(tags):
    return {tag["Key"]: tag["Value"] for tag in tags}


def ref(key):
    return {"ref": key}


def changes(resource):
    return {".".join(change["path"]): (change["from"], change["to"]) for change in resource["changes"]}


class Site:
    def __init__(self, aws, khost, proxy):
        self.aws, self.khost, self.proxy = aws, khost, proxy
        self.ec2, self.elbv2, self.autoscaling = map(aws.client, ["ec2", "elbv2", "autoscaling"])
        self.vpc = self.ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        self.subnets = [self.subnet(number, zone) for number, zone in enumerate("abc")]

    def subnet(self, number, zone):
        made = self.ec2.create_subnet(VpcId=self.vpc, CidrBlock=f"10.0.{number}.0/24", AvailabilityZone=REGION + zone)
        return made["Subnet"]["SubnetId"]

    @cached_property
    def groups(self):
        return [self.ec2.create_security_group(GroupName=it, Description=it, VpcId=self.vpc)["GroupId"] for it in "ab"]

    @cached_property
    def image(self):
        return self.ec2.register_image(Name="base-1", RootDeviceName="/dev/sda1")["ImageId"]

    @cached_property
    def zone(self):
        made = self.aws.client("route53").create_hosted_zone(Name="example.com", CallerReference="1")
        return made["HostedZone"]["Id"].removeprefix("/hostedzone/")

    def records(self):
        """The targets of each record, by name and type."""
        sets = self.aws.client("route53").list_resource_record_sets(HostedZoneId=self.zone)["ResourceRecordSets"]
        return {
            (it["Name"].rstrip("."), it["Type"]): sorted(value["Value"] for value in it.get("ResourceRecords", []))
            or [it["AliasTarget"]["DNSName"].rstrip(".")]
            for it in sets
            if it["Type"] not in ("NS", "SOA")
        }

    def record(self, host="api", **fields):
        return {"kind": "dns-record", "name": f"{host}.{CLUSTER}", "zone": self.zone, "type": "A"} | fields

    def command(self, resources, *args):
        (self.khost.home / "spec.json").write_text(
            json.dumps({"version": 1, "cluster": CLUSTER, "resources": resources})
        )
        return ["apply", "-f", "spec.json", "--region", REGION, *args]

    def preview(self, resources, *args, status=0):
        env = {"AWS_ENDPOINT_URL": self.proxy.url}
        return self.khost(*self.command(resources, "-o", "json", *args), status=status, env=env).json()

    def apply(self, resources, *args, status=0):
        return self.preview(resources, "--yes", *args, status=status)

    def assert_matches(self, resources):
        report = self.preview(resources)
        differences = {it["name"]: changes(it) for it in report["resources"] if it["action"] != "none"}
        assert not differences, differences
        assert all(it["action"] == "keep" for it in report["obsolete"]), report["obsolete"]

    def addresses(self):
        return self.ec2.describe_addresses()["Addresses"]

    def balancers(self):
        return self.elbv2.describe_load_balancers()["LoadBalancers"]

    def target_groups(self):
        return {it["TargetGroupName"]: it for it in self.elbv2.describe_target_groups()["TargetGroups"]}

    def configurations(self):
        return self.autoscaling.describe_launch_configurations()["LaunchConfigurations"]

    def templates(self):
        return self.ec2.describe_launch_templates()["LaunchTemplates"]

    def tags(self, arn):
        return tag_map(self.elbv2.describe_tags(ResourceArns=[arn])["TagDescriptions"][0]["Tags"])

    def listeners(self, balancer=None):
        arn = (balancer or self.balancers()[0])["LoadBalancerArn"]
        return {it["Port"]: it for it in self.elbv2.describe_listeners(LoadBalancerArn=arn)["Listeners"]}

    def routes(self):
        """The protocol and the name of the target group of each listener, by port."""
        names = {group["TargetGroupArn"]: name for name, group in self.target_groups().items()}
        listeners = {port: it for balancer in self.balancers() for port, it in self.listeners(balancer).items()}
        return {
            port: (it["Protocol"], names[it["DefaultActions"][0]["TargetGroupArn"]]) for port, it in listeners.items()
        }

    def target_group(self, name, **fields):
        return {"kind": "target-group", "name": name, "vpc": self.vpc, "port": 443} | fields

    def balancer(self, **fields):
        mappings = [{"subnet": self.subnets[0]}]
        return {"kind": "network-load-balancer", "name": f"api.{CLUSTER}", "subnetMappings": mappings} | fields

    def machine(self, kind="launch-configuration", **fields):
        return {"kind": kind, "name": f"nodes.{CLUSTER}", "image": self.image, "instanceType": "t3.medium"} | fields

    def every_setting(self):
        return {
            "instanceType": "c3.large",
            "sshKey": "admin",
            "securityGroups": self.groups[::-1],
            "iamInstanceProfile": "nodes",
            "associatePublicIp": True,
            "instanceMonitoring": True,
            "spotPrice": "0.050",
            "tenancy": "dedicated",
            "httpTokens": "required",
            "httpPutResponseHopLimit": 2,
            "userData": "#!/bin/sh\necho hello\n",
            "rootVolumeSize": 64,
            "rootVolumeType": "io1",
            "rootVolumeIops": 200,
            "rootVolumeEncryption": True,
            "rootVolumeDeleteOnTermination": False,
            "rootVolumeOptimization": True,
            "blockDeviceMappings": [
                {"deviceName": "/dev/sdf", "size": 20, "type": "gp3", "iops": 3000, "encrypted": True}
            ],
        }

    def everything(self):
        """Each field that all three targets have. The listeners are in the other order than their groups."""
        check = {"protocol": "HTTP", "port": 8080, "path": "/healthz", "interval": 10, "timeout": 5}
        check |= {"healthyThreshold": 2, "unhealthyThreshold": 4}
        return [
            self.balancer(
                loadBalancerName="api",
                ipAddressType="dualstack",
                crossZoneLoadBalancing=True,
                accessLog={"enabled": True, "bucket": "logs", "prefix": "api"},
                securityGroups=self.groups,
                subnetMappings=[
                    {"subnet": self.subnets[1]},
                    {"subnet": self.subnets[0], "allocationId": ref("elastic-ip/api-a")},
                ],
                listeners=[
                    {"port": 8443, "targetGroup": ref("target-group/a-tcp")},
                    {
                        "port": 443,
                        "targetGroup": ref("target-group/b-tls"),
                        "certificate": CERTIFICATE,
                        "sslPolicy": POLICY,
                    },
                ],
                tags={"team": "infra"},
            ),
            self.balancer(
                name="internal.api",
                scheme="internal",
                subnetMappings=[{"subnet": self.subnets[2], "privateIpv4Address": "10.0.2.9"}],
            ),
            {"kind": "elastic-ip", "name": "api-a", "tags": {"team": "infra"}},
            self.target_group("b-tls", protocol="TLS", targetType="ip", healthCheck=check),
            self.target_group("a-tcp", deregistrationDelay=30, healthCheck={"interval": 10}, tags={"team": "infra"}),
            self.record(alias=ref(f"network-load-balancer/api.{CLUSTER}")),
            self.record("fixed", values=[ref("elastic-ip/api-a")], ttl=30),
            self.machine(**self.every_setting()),
            self.machine(name="bare"),
            self.machine("launch-template", **self.every_setting(), tags={"team": "infra"}),
            self.machine("launch-template", name="plain", securityGroups=self.groups),
        ]


ROUTES = {443: ("TLS", "b-tls"), 8443: ("TCP", "a-tcp")}
