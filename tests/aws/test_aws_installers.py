"""Clusters that kOps did not make, on moto."""

import json

from moto.cloudformation.responses import CloudFormationResponse
from moto.core.responses import ActionResult
from moto.eks.models import Cluster as ControlPlane
from moto_cloud import ACCOUNT, REGION, aws, moto_server  # noqa: F401
from scene import (
    POLICY,
    Maker,
    add_record,
    by_id,
    control_plane,
    controllers,
    delete,
    hosted_zone,
    inventory_with_eks,
    owned,
    pairs,
    plan,
    scope,
)

# ruff: noqa: F811
ROLE = f"arn:aws:iam::{ACCOUNT}:role/eks"


def everything(aws):
    """The inventory, with the kinds that only these installers have."""
    found = inventory_with_eks(aws)
    found |= {bucket["Name"] for bucket in aws.client("s3").list_buckets()["Buckets"]}
    found |= {user["Arn"] for user in aws.client("iam").list_users()["Users"]}
    found |= {system["FileSystemId"] for system in aws.client("efs").describe_file_systems()["FileSystems"]}
    return found | {log["FlowLogId"] for log in aws.client("ec2").describe_flow_logs()["FlowLogs"]}


def test_an_eks_cluster_goes_beside_its_neighbour(aws, khost):
    network = Maker(aws).network("shared")
    controllers(aws, "shop-2", network, control_plane(aws, "shop-2", network))
    before = everything(aws)
    controllers(aws, "shop", network, control_plane(aws, "shop", network))

    listed = khost("clusters", "--plugin", "aws", "--region", REGION, "-o", "json").json()["clusters"]
    dump = khost("dump", *scope("shop"), "-o", "json").json()
    delete(khost, name="shop")

    assert [(one["name"], one["installers"]) for one in listed] == [("shop", ["eks"]), ("shop-2", ["eks"])]
    assert {"eks-cluster", "eks-nodegroup", "log-group"} <= {resource["type"] for resource in dump["resources"]}
    assert everything(aws) == before


def test_leftovers_are_only_what_controllers_made(aws, khost):
    network = Maker(aws).network("shared")
    nodes = control_plane(aws, "shop", network)
    before = everything(aws)
    volume = controllers(aws, "shop", network, nodes)

    shown = khost("run", *scope("shop"), "--leftovers", "--live").stdout
    delete(khost, "--leftovers", "--live", name="shop")

    assert volume in shown and "shop/postgres-0" in shown and "20 GiB" in shown
    assert everything(aws) == before


def test_leftovers_of_a_cluster_that_runs_stay(aws, khost):
    network = Maker(aws).network("shared")
    controllers(aws, "shop", network, control_plane(aws, "shop", network))
    before = everything(aws)

    assert "--live" in khost("run", *scope("shop"), "--leftovers", "--yes", status=1).stderr
    assert everything(aws) == before


def test_what_only_bears_the_name_is_named_and_stays(aws, khost):
    network, unknown = Maker(aws).network("shared"), Maker(aws, {"example.org/cluster": "shop"})
    machine, address = unknown.instance("", network.private), Maker(aws, owned("shop")).address()
    [ip] = [it["PublicIp"] for it in aws.client("ec2").describe_addresses(AllocationIds=[address])["Addresses"]]
    add_record(aws, hosted_zone(aws, "example.com"), "vpn.example.com", value=ip)
    aws.client("logs").create_log_group(logGroupName="/aws/eks/shop/cluster")
    Maker(aws).role("shop-nodes"), Maker(aws).role("shopping")

    result = delete(khost, name="shop").values()

    named = {one["name"] for one in result if one["claim"] == "doubtful"}
    assert named == {machine, "vpn.example.com.", "/aws/eks/shop/cluster", "shop-nodes"}


def test_a_record_whose_txt_has_a_prefix_is_named_and_goes_only_with_also(aws, khost):
    zone, note = hosted_zone(aws, "example.com"), '"heritage=external-dns,external-dns/owner=shop"'
    Maker(aws, owned("shop")).volume("data")
    for host in ("web", "blog"):
        add_record(aws, zone, f"{host}.example.com", "CNAME", f"k8s-{host}-1.{REGION}.elb.amazonaws.com")
        add_record(aws, zone, f"_owner.cname-{host}.example.com", "TXT", note)
    web, blog = (f"route53-record/{zone.split('/')[-1]}/CNAME/{host}.example.com." for host in ("web", "blog"))

    delete(khost, "--also", web, "--also", web.replace("CNAME/", "TXT/_owner.cname-"), name="shop")
    # What is left still names the record to a later run.
    result = plan(khost, name="shop")

    records = aws.client("route53").list_resource_record_sets(HostedZoneId=zone)["ResourceRecordSets"]
    left = {it["Name"] for it in records if it["Type"] in ("CNAME", "TXT")}
    assert left == {"blog.example.com.", "_owner.cname-blog.example.com."}
    assert result[blog]["action"] == "keep" and "prefix or suffix" in json.dumps(result[blog])


def test_a_protected_control_plane_keeps_everything(aws, khost, monkeypatch):
    # moto does not know the setting.
    monkeypatch.setattr(ControlPlane, "deletion_protection", True, raising=False)
    network = Maker(aws).network("shared")
    controllers(aws, "shop", network, control_plane(aws, "shop", network))
    before = everything(aws)

    assert "deletion protection" in khost("run", *scope("shop")).stdout
    delete(khost, name="shop", status=1)
    delete(khost, "--leftovers", "--live", name="shop", status=1)

    assert everything(aws) == before


def test_eksctls_protected_stack_goes_only_on_request(aws, khost, monkeypatch):
    def update(response):
        stack = response.cloudformation_backend.get_stack(response._get_param("StackName"))
        stack.enable_termination_protection = response._get_param("EnableTerminationProtection")
        lifted.append(stack.enable_termination_protection)
        return ActionResult({"StackId": stack.stack_id})

    # moto lacks the operation.
    lifted = []
    monkeypatch.setattr(CloudFormationResponse, "update_termination_protection", update, raising=False)
    before = everything(aws)
    members = {
        "Interruptions": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "interruptions"}},
        "Alerts": {"Type": "AWS::SNS::Topic", "Properties": {"TopicName": "alerts"}},
    }
    aws.client("cloudformation").create_stack(
        StackName="eksctl-blog-karpenter",
        TemplateBody=json.dumps({"Resources": members}),
        Tags=pairs({"alpha.eksctl.io/cluster-name": "blog"}),
        EnableTerminationProtection=True,
    )
    made = everything(aws)

    refused = khost("run", *scope("blog"), "--yes", status=1)
    assert "--unprotect cloud-formation" in refused.stdout + refused.stderr
    assert everything(aws) == made and lifted == []

    sweep = "sweep", "--plugin", "aws", "--region", REGION, "--match", "*", "--older-than", "0s"
    assert "lifts the protection of 1 resource" in khost(*sweep, "--unprotect", "cloud-formation").stdout

    result = khost("run", *scope("blog"), "--yes", "--unprotect", "cloud-formation", "-o", "json")
    assert {one["kind"] for one in by_id(result).values()} == {"cloud-formation", "sqs", "stack-member"}
    assert lifted == [False]
    assert everything(aws) == before and not aws.client("sns").list_topics()["Topics"]


def test_a_cluster_api_cluster_goes_with_what_holds_its_vpc(aws, khost):
    aws.client("logs").create_log_group(logGroupName="flows")
    before, make = everything(aws), Maker(aws, {"sigs.k8s.io/cluster-api-provider-aws/cluster/capi": "owned"})
    ec2, network = make.ec2, make.network("capi")
    make.instance("control-plane", network.private)
    gateway = {"ServiceName": f"com.amazonaws.{REGION}.s3", "VpcEndpointType": "Gateway"}
    endpoint = ec2.create_vpc_endpoint(VpcId=network.vpc, **gateway)["VpcEndpoint"]
    make.tag(endpoint["VpcEndpointId"])
    make.tag(ec2.create_network_acl(VpcId=network.vpc)["NetworkAcl"]["NetworkAclId"])
    watched = {"ResourceType": "VPC", "ResourceIds": [network.vpc], "TrafficType": "ALL"}
    make.tag(ec2.create_flow_logs(**watched, LogGroupName="flows", DeliverLogsPermissionArn=ROLE)["FlowLogIds"][0])

    result = khost("run", *scope("capi"), "--yes", "-o", "json").json()

    assert result["installers"] == ["cluster-api"]
    assert everything(aws) == before


def test_an_openshift_cluster_goes_with_its_user_zone_and_data(aws, khost):
    name, iam, s3, dns, efs = "ocp-7xk2p", *map(aws.client, ("iam", "s3", "route53", "efs"))
    network, public = Maker(aws).network("campus"), hosted_zone(aws, "example.com")
    here = {"CreateBucketConfiguration": {"LocationConstraint": REGION}}
    add_record(aws, public, "docs.ocp.example.com")
    s3.create_bucket(Bucket=f"{name}-backups", **here)
    before, tags = everything(aws), pairs(owned(name))

    Maker(aws, owned(name)).role(f"{name}-master-role", profile=True)
    user = {"UserName": f"{name}-openshift-image-registry-x1"}
    iam.create_user(**user, Tags=tags)
    iam.create_access_key(**user)
    iam.put_user_policy(**user, PolicyName="registry", PolicyDocument=POLICY)
    zone = dns.create_hosted_zone(
        Name="ocp.example.com",
        CallerReference=name,
        HostedZoneConfig={"PrivateZone": True},
        VPC={"VPCRegion": REGION, "VPCId": network.vpc},
    )["HostedZone"]["Id"]
    dns.change_tags_for_resource(ResourceType="hostedzone", ResourceId=zone.split("/")[-1], AddTags=tags)
    for holder, host in ((zone, "api"), (zone, "api-int"), (public, "api")):
        add_record(aws, holder, f"{host}.ocp.example.com")
    bucket = {"Bucket": f"{name}-image-registry"}
    s3.create_bucket(**bucket, **here)
    s3.put_bucket_tagging(**bucket, Tagging={"TagSet": tags})
    s3.put_bucket_versioning(**bucket, VersioningConfiguration={"Status": "Enabled"})
    for key in ("blob", "blob", " notes & <more> ", "a+b %41"):
        s3.put_object(**bucket, Key=key, Body=b"x")
    s3.delete_object(**bucket, Key="blob")
    system = efs.create_file_system(CreationToken=name, Tags=tags)["FileSystemId"]
    efs.create_mount_target(FileSystemId=system, SubnetId=network.private)

    kept = plan(khost, "--protect", "kind:route53-zone", "--protect", "kind:efs-file-system", name=name)
    advice = khost("run", *scope(name), "--protect", "kind:route53-record").stdout
    result = khost("run", *scope(name), "--yes", "--delete-data", "-o", "json").json()

    kinds = {one["kind"] for one in kept.values() if one["action"] == "keep"}
    assert kinds == {"route53-zone", "route53-record", "efs-file-system", "efs-mount-target", "s3-bucket"}
    assert 'no such command for 3 resources. Put this in khost.toml: protect = ["kind:route53-record"]' in advice
    assert result["installers"] == ["openshift"]
    assert everything(aws) == before


def test_what_has_no_kind_is_named_and_stays(aws, khost):
    key = aws.client("kms").create_key(Tags=[{"TagKey": "kubernetes.io/cluster/shop", "TagValue": "owned"}])
    volume = Maker(aws, owned("shop")).volume("data")

    result = delete(khost, name="shop")

    assert result[volume]["status"] == "deleted"
    assert result[key["KeyMetadata"]["Arn"]]["action"] == "keep"


def test_a_peering_and_a_vpn_gateway_are_named_as_blockers(aws, khost):
    ec2, vpc = aws.client("ec2"), Maker(aws, owned("shop")).vpc("shop")
    peering = ec2.create_vpc_peering_connection(VpcId=vpc, PeerVpcId=Maker(aws).vpc("other"))["VpcPeeringConnection"]
    gateway = ec2.create_vpn_gateway(Type="ipsec.1")["VpnGateway"]["VpnGatewayId"]
    ec2.attach_vpn_gateway(VpnGatewayId=gateway, VpcId=vpc)

    resources = plan(khost, name="shop")

    assert {resources[one]["action"] for one in (gateway, peering["VpcPeeringConnectionId"])} == {"keep"}
    assert "(1 held)" in khost("run", *scope("shop")).stdout


def test_a_preview_shows_a_balancers_protection(aws, khost):
    arn = Maker(aws, owned("shop")).network_balancer("web", Maker(aws).network("shared"))
    setting = {"Key": "deletion_protection.enabled", "Value": "true"}
    aws.client("elbv2").modify_load_balancer_attributes(LoadBalancerArn=arn, Attributes=[setting])

    assert "deletion protection" in khost("run", *scope("shop")).stdout
