"""`sweep --state`, `--tag` and `--leftovers`, and clusters that hold each other, against moto."""

import pytest
from members import ACCOUNT, REGION, refusal
from remnants import AREA, claim_volume, control_plane, machine, role, roles, rows, tagged, volume, volumes

SWEEP = ("sweep", *AREA, "--match", "*", "--older-than", "0s", "--delete-data", "-o", "json")
ANYWHERE = ("sweep", "--plugin", "aws", "--state", "gone", "--leftovers", "--match", "*", "--delete-data", "-o", "json")
HERE = (*ANYWHERE, "--region", REGION)


@pytest.fixture
def client(organisation):
    return lambda service, region=REGION: organisation.client(ACCOUNT, service, region)


def doomed(result):
    return {name for name, row in rows(result).items() if row["action"] == "delete"}


def test_the_job_for_production_takes_only_what_controllers_of_a_gone_cluster_left(khost, client):
    ec2 = client("ec2")
    control_plane(client("eks"), "managed"), machine(ec2, "own.example.com")
    claim_volume(ec2, "gone")
    staying = {claim_volume(ec2, "managed"), claim_volume(ec2, "own.example.com")}
    staying.add(volume(ec2, "gone", Name="made-by-terraform"))
    # Its installer has not reached the control plane yet.
    vpc = ec2.create_vpc(CidrBlock="10.1.0.0/16", **tagged("vpc", "being-made"))["Vpc"]["VpcId"]
    # Only what no controller made has the tag.
    staying |= {claim_volume(ec2, "claimed"), volume(ec2, "claimed", **{"keep-until": "2999-01-01"})}

    result = khost(*HERE, "--yes")
    assert doomed(result) == {"gone"} and volumes(ec2) == staying and ec2.describe_vpcs(VpcIds=[vpc])["Vpcs"]
    assert rows(result)["managed"]["why"].startswith("it runs")


def test_a_control_plane_in_another_region_keeps_its_name_everywhere(khost, client):
    control_plane(client("eks", "eu-west-2"), "shop")
    kept = claim_volume(client("ec2"), "shop")
    result = khost(*ANYWHERE, "--all-regions", "--yes")
    assert "namesake in eu-west-2" in rows(result)["shop"]["why"] and volumes(client("ec2")) == {kept}


def test_the_roles_of_a_cluster_in_an_excluded_region_stay(khost, client):
    machine(client("ec2", "eu-west-2"), "shop.example.com")
    kept = role(client("iam"), "shop.example.com")
    sweep = ("sweep", "--plugin", "aws", "--all-regions", "--exclude-region", "eu-west-2", *SWEEP[5:], "--yes")
    assert {row["state"] for row in rows(khost(*sweep, status=1)).values()} == {"unknown"}
    assert doomed(khost(*sweep, "--state", "gone")) == set() and roles(client("iam")) == {kept}


def test_the_records_of_a_cluster_in_another_account_stay(khost, organisation, client):
    dns = client("route53")
    zone = dns.create_hosted_zone(Name="example.com", CallerReference="1")["HostedZone"]["Id"]
    note = '"heritage=external-dns,external-dns/owner=shop,external-dns/resource=ingress/a/b"'
    balancer = f"k8s-shop-web-0123456789-1234567890.{REGION}.elb.amazonaws.com"
    sets = [("www.example.com", "CNAME", balancer), ("cname-www.example.com", "TXT", note)]
    records = [{"Name": name, "Type": kind, "TTL": 60, "ResourceRecords": [{"Value": it}]} for name, kind, it in sets]
    changes = [{"Action": "CREATE", "ResourceRecordSet": record} for record in records]
    dns.change_resource_record_sets(HostedZoneId=zone, ChangeBatch={"Changes": changes})
    role(client("iam"), "shop")
    assert "another account" in rows(khost(*HERE, "--yes"))["shop"]["why"] and organisation.writes() == []


def test_a_cluster_whose_machines_have_no_tag_is_known_by_what_they_use(khost, organisation, client):
    ec2 = client("ec2")
    attached, _ = claim_volume(ec2, "k3s"), claim_volume(ec2, "k3s")
    ec2.attach_volume(VolumeId=attached, InstanceId=machine(ec2, None), Device="/dev/sdf")
    assert "may still run" in rows(khost(*HERE, "--yes"))["k3s"]["why"] and organisation.writes() == []


def test_a_controller_that_calls_a_running_cluster_by_another_name_keeps_its_work(khost, organisation, client):
    ec2 = client("ec2")
    nodes = ec2.create_security_group(GroupName="n", Description="n", **tagged("security-group", "prod"))["GroupId"]
    node = machine(ec2, "prod", SecurityGroupIds=[nodes])
    marks = [{"ResourceType": "security-group", "Tags": [{"Key": "elbv2.k8s.aws/cluster", "Value": "alias"}]}]
    front = ec2.create_security_group(GroupName="k8s-traffic", Description="n", TagSpecifications=marks)["GroupId"]
    rule = {"IpProtocol": "tcp", "FromPort": 80, "ToPort": 80, "UserIdGroupPairs": [{"GroupId": front}]}
    ec2.authorize_security_group_ingress(GroupId=nodes, IpPermissions=[rule])
    assert "another name for prod" in rows(khost(*HERE, "--yes"))["alias"]["why"] and organisation.writes() == []
    ec2.terminate_instances(InstanceIds=[node])
    assert doomed(khost(*HERE)) == {"alias"}


def test_a_name_whose_balancer_still_has_a_healthy_target_runs(khost, organisation, client):
    elb, marks = client("elbv2"), [{"Key": "elbv2.k8s.aws/cluster", "Value": "alias"}]
    subnet = client("ec2").describe_subnets()["Subnets"][0]
    [balancer] = elb.create_load_balancer(Name="front", Type="network", Subnets=[subnet["SubnetId"]], Tags=marks)[
        "LoadBalancers"
    ]
    pods = {"Name": "pods", "Protocol": "TCP", "Port": 80, "VpcId": subnet["VpcId"], "TargetType": "ip", "Tags": marks}
    group = {"TargetGroupArn": elb.create_target_group(**pods)["TargetGroups"][0]["TargetGroupArn"]}
    listener = {"Protocol": "TCP", "Port": 80, "DefaultActions": [{"Type": "forward"} | group]}
    elb.create_listener(LoadBalancerArn=balancer["LoadBalancerArn"], **listener)
    elb.register_targets(Targets=[{"Id": "172.31.0.9", "Port": 80}], **group)
    assert "has a healthy target" in rows(khost(*HERE, "--yes"))["alias"]["why"]

    organisation.refuse = lambda call: refusal("AccessDenied") if call.action == "DescribeTargetHealth" else None
    assert rows(khost(*HERE, "--yes", status=1))["alias"]["state"] == "unknown" and organisation.writes() == []

    organisation.refuse = lambda call: None
    elb.deregister_targets(Targets=[{"Id": "172.31.0.9", "Port": 80}], **group)
    assert doomed(khost(*HERE)) == {"alias"}


@pytest.mark.parametrize(("action", "kind"), [("ListClusters", "eks-cluster"), ("DescribeInstances", "instance")])
def test_a_denied_read_is_never_gone(khost, organisation, client, action, kind):
    claim_volume(client("ec2"), "shop")
    organisation.refuse = lambda call: refusal("AccessDenied") if call.action == action else None
    khost(*HERE, "--yes", status=1)
    row = rows(khost(*HERE, "--yes", "--skip-kind", kind, status=1))["shop"]
    assert (row["state"], row["action"]) == ("unknown", "keep") and organisation.writes() == []


def test_a_cluster_that_comes_back_to_life_stops_its_teardown(khost, organisation, client):
    ec2, eks, later = client("ec2"), client("eks"), set()
    claim_volume(ec2, "shop")

    def revive(call):
        if call.action == "DeleteVolume" and not later:
            control_plane(eks, "shop")
            later.add(claim_volume(ec2, "shop"))

    organisation.refuse = revive
    row = rows(khost(*HERE, "--yes", status=1))["shop"]
    assert volumes(ec2) == later and "in use again: it runs" in row["remaining"][0]


def test_a_plan_for_a_gone_cluster_is_refused_once_it_runs(khost, organisation, client):
    volume(client("ec2"), "shop")
    khost(*SWEEP, "--state", "gone", "--out", "plans")
    control_plane(client("eks"), "shop")
    assert "it runs again" in khost("run", "--plan", f"plans/shop.{REGION}.json", "--yes", status=1).stderr
    assert organisation.writes() == []


def test_state_and_tag_choose_at_the_start_and_the_teardown_then_goes_to_its_end(khost, client):
    ec2, eks = client("ec2"), client("eks")
    control_plane(eks, "test", env="test", team="a"), control_plane(eks, "prod", env="prod")
    volume(ec2, "test")
    staying = {claim_volume(ec2, "prod", env="test"), volume(ec2, "gone", env="test"), volume(ec2, "gone")}
    staying.add(volume(ec2, "shouted", env="TEST"))
    assert doomed(khost(*SWEEP, "--tag", "env=test")) == {"test", "gone"}
    assert doomed(khost(*SWEEP, "--tag", "env", "--tag", "team")) == {"test"}
    # Its control plane is no leftover, and still decides.
    assert doomed(khost(*SWEEP, "--tag", "env=test", "--leftovers", "--live")) == set()
    khost(*SWEEP, "--tag", "env=test", "--state", "running", "--yes")
    assert eks.list_clusters()["clusters"] == ["prod"] and volumes(ec2) == staying


def test_the_leftovers_of_a_cluster_that_runs_go_only_with_live(khost, organisation, client):
    control_plane(client("eks"), "shop"), claim_volume(client("ec2"), "shop")
    khost(*SWEEP, "--leftovers", "--yes", status=1)
    assert organisation.writes() == []
    assert "deleted 1 leftover of 1 cluster" in khost(*SWEEP[:-2], "--leftovers", "--live", "--yes").stdout
    assert volumes(client("ec2")) == set() and client("eks").list_clusters()["clusters"] == ["shop"]


def network(ec2, cluster):
    vpc = ec2.create_vpc(CidrBlock="10.1.0.0/16", **tagged("vpc", cluster))["Vpc"]["VpcId"]
    return ec2.create_subnet(VpcId=vpc, CidrBlock="10.1.0.0/24", **tagged("subnet", cluster))["Subnet"]["SubnetId"]


def test_clusters_that_hold_each_others_subnets_go_as_the_preview_says(khost, client):
    ec2 = client("ec2")
    subnets = {name: network(ec2, name) for name in ("a", "b")}
    machine(ec2, "a", SubnetId=subnets["b"])
    holder = machine(ec2, "b", SubnetId=subnets["a"])

    assert rows(khost(*SWEEP, "--exclude", "b"))["a"]["blockers"] == [f"instance/{holder}"]
    # Its nodes go only if their cluster does.
    claim = volume(ec2, "b", **{"keep-until": "2999-01-01"})
    assert rows(khost(*SWEEP))["a"]["blockers"] == [f"instance/{holder}"]
    ec2.delete_volume(VolumeId=claim)
    preview = khost(*SWEEP).json()
    assert [row["remaining"] for row in preview["clusters"]] == [[], []] and preview["totals"]["remaining"] == 0

    result = khost(*SWEEP, "--yes", "--max-deletes", preview["totals"]["resources"])
    assert result.json()["totals"]["kinds"] == preview["totals"]["kinds"]
    assert all(f"subnet/{subnet}" in rows(result)[name]["deleted"] for name, subnet in subnets.items())
    assert [vpc["IsDefault"] for vpc in ec2.describe_vpcs()["Vpcs"]] == [True]


def test_a_first_teardown_does_not_speak_of_an_earlier_one(khost, client):
    network(client("ec2"), "a")
    assert rows(khost(*SWEEP, "--yes"))["a"]["why"] == "it matches, and nothing in it has a date"


def test_a_neighbour_that_fails_leaves_the_subnet_held_and_nobody_waiting(khost, organisation, client):
    ec2 = client("ec2")
    holder = machine(ec2, "b", SubnetId=network(ec2, "a"))
    organisation.refuse = lambda call: refusal("UnauthorizedOperation") if call.action == "TerminateInstances" else None
    result = rows(khost(*SWEEP, "--yes", status=1))
    assert [(row["outcome"], row["blockers"]) for row in result.values()] == [
        ("incomplete", [f"instance/{holder}"])
    ] * 2
