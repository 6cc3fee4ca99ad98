"""A whole spec, from the first preview to the teardown."""

from converge_site import CLUSTER, OWNED, ROUTES, changes, ref, tag_list, tag_map
from moto_cloud import ACCOUNT, REGION


def test_apply_then_nothing_then_drift_then_teardown(site):
    spec = site.everything()
    assert {it["action"] for it in site.preview(spec)["resources"]} == {"create"}
    assert site.proxy.writes() == []

    report = site.apply(spec)
    assert report["outcome"] == "done"
    assert site.routes() == ROUTES
    [address] = site.addresses()
    balancer = next(it for it in site.balancers() if it["LoadBalancerName"] == "api")
    arn = balancer["LoadBalancerArn"]
    outputs = report["resources"][0]["outputs"]
    assert (outputs["dnsName"], outputs["hostedZoneId"]) == (balancer["DNSName"], balancer["CanonicalHostedZoneId"])
    assert outputs["addresses"] == [address["PublicIp"]]
    assert report["resources"][1]["outputs"]["addresses"] == ["10.0.2.9"]
    assert tag_map(address["Tags"]) == OWNED | {"Name": "api-a", "team": "infra"}

    site.proxy.writes()
    assert {it["action"] for it in site.apply(spec)["resources"]} == {"none"}
    assert site.proxy.writes() == []

    site.elbv2.add_tags(ResourceArns=[arn], Tags=tag_list({"stray": "x"}))
    site.elbv2.remove_tags(ResourceArns=[arn], TagKeys=["team"])
    site.elbv2.delete_listener(ListenerArn=site.listeners(balancer)[8443]["ListenerArn"])
    site.elbv2.set_security_groups(LoadBalancerArn=arn, SecurityGroups=site.groups[:1])
    site.elbv2.set_ip_address_type(LoadBalancerArn=arn, IpAddressType="ipv4")
    drifted = {"load_balancing.cross_zone.enabled": "false", "access_logs.s3.prefix": "other"}
    site.elbv2.modify_load_balancer_attributes(LoadBalancerArn=arn, Attributes=tag_list(drifted))
    site.ec2.create_tags(Resources=[address["AllocationId"]], Tags=tag_list({"team": "other"}))
    group = site.target_groups()["a-tcp"]["TargetGroupArn"]
    site.elbv2.modify_target_group(TargetGroupArn=group, HealthCheckIntervalSeconds=30)
    shown = {it["name"]: changes(it) for it in site.preview(spec)["resources"] if it["action"] != "none"}
    assert shown == {
        f"api.{CLUSTER}": {
            "accessLog.prefix": ("other", "api"),
            "crossZoneLoadBalancing": (False, True),
            "ipAddressType": ("ipv4", "dualstack"),
            "listeners.8443.protocol": (None, "TCP"),
            "listeners.8443.targetGroup": (None, group),
            "securityGroups": (site.groups[:1], sorted(site.groups)),
            "tags.stray": ("x", None),
            "tags.team": (None, "infra"),
        },
        "api-a": {"tags.team": ("other", "infra")},
        "a-tcp": {"healthCheck.interval": (30, 10)},
    }
    site.apply(spec)
    site.assert_matches(spec)
    assert site.routes() == ROUTES
    assert site.tags(arn) == OWNED | {"Name": f"api.{CLUSTER}", "team": "infra"}

    run = "run", "--plugin", "aws", "--cluster", CLUSTER, "--region", REGION
    doubtful = [it for it in site.khost(*run, "-o", "json").json()["resources"] if it["claim"] == "doubtful"]
    # These cannot be tagged, and name no security group of the cluster's.
    assert {it["id"] for it in doubtful} == {it["LaunchConfigurationName"] for it in site.configurations()}
    site.khost(*run, "--yes", *(f"--also={it['kind']}/{it['id']}" for it in doubtful))
    left = [site.addresses(), site.balancers(), site.target_groups(), site.configurations(), site.templates()]
    assert left == [[], [], {}, [], []]
    assert site.records() == {}
    assert len(site.ec2.describe_subnets(SubnetIds=site.subnets)["Subnets"]) == 3


def test_the_usual_spec_converges_on_moto_as_it_comes(plain_site):
    site = plain_site
    mappings = [{"subnet": site.subnets[0], "allocationId": ref("elastic-ip/api-a")}]
    listeners = [{"port": 443, "targetGroup": ref("target-group/api-tcp")}]
    spec = [
        {"kind": "elastic-ip", "name": "api-a"},
        site.target_group("api-tcp"),
        site.balancer(subnetMappings=mappings, listeners=listeners, crossZoneLoadBalancing=True),
        site.machine(rootVolumeSize=64),
    ]
    text = site.khost(*site.command(spec)).stdout
    assert f"  + subnetMappings.{site.subnets[0]}.allocationId: (the id of elastic-ip/api-a)\n" in text
    assert "4 to create" in text
    assert text.startswith(f"Cluster {CLUSTER}, account {ACCOUNT}, region {REGION}\n")
    assert "4 created" in site.khost(*site.command(spec, "--yes")).stdout
    assert site.khost(*site.command(spec)).stdout.endswith("No differences.\n")
    assert site.routes() == {443: ("TCP", "api-tcp")}


def test_a_failed_resource_holds_back_only_what_refers_to_it(site):
    listeners = [{"port": 443, "targetGroup": ref("target-group/lost")}]
    spec = [site.target_group("lost", vpc="vpc-0123"), site.balancer(listeners=listeners), site.machine()]
    report = site.apply(spec, status=1)
    assert [it["status"] for it in report["resources"]] == ["failed", "skipped", "done"]
    assert "vpc-0123" in report["resources"][0]["reason"]
    assert (site.balancers(), len(site.configurations())) == ([], 1)


def test_a_tag_that_protects_is_never_taken_off(site):
    (site.khost.home / "khost.toml").write_text('protect = ["tag:backup"]\n')
    protecting = {"khost-keep": "true", "keep-until": "2999-01-01", "backup": "daily"}
    spec = [site.target_group("a"), site.balancer(), site.machine("launch-template", tags={"Khost-Keep": "yes"})]
    arns = [it["outputs"]["id"] for it in site.apply(spec)["resources"][:2]]
    for arn in arns:
        site.elbv2.add_tags(ResourceArns=[arn], Tags=tag_list(protecting | {"stray": "x"}))
    spec[2] = site.machine("launch-template", instanceType="t3.large")
    site.apply(spec)
    site.assert_matches(spec)
    assert [site.tags(arn).keys() - OWNED.keys() for arn in arns] == [{"Name", *protecting}] * 2
    [template] = site.templates()
    versions = site.ec2.describe_launch_template_versions(LaunchTemplateId=template["LaunchTemplateId"], Versions=["2"])
    given = versions["LaunchTemplateVersions"][0]["LaunchTemplateData"]["TagSpecifications"]
    assert [tag_map(it["Tags"])["Khost-Keep"] for it in [template, *given]] == ["yes"] * 3


def test_two_entries_for_one_resource_are_refused(site):
    made = site.ec2.allocate_address()["AllocationId"]
    report = site.apply([{"kind": "elastic-ip", "name": name, "id": made} for name in "ab"], status=2)
    assert "elastic-ip/a" in report["resources"][1]["reason"]
    assert site.proxy.writes() == []


def test_exit_code_tells_drift(site):
    spec = [site.target_group("a", tags={"team": "infra"})]
    site.preview(spec, "--exit-code", status=1)
    site.apply(spec, "--exit-code")
    site.preview(spec, "--exit-code")
    site.elbv2.remove_tags(ResourceArns=[site.target_groups()["a"]["TargetGroupArn"]], TagKeys=["team"])
    site.proxy.writes()
    assert site.preview(spec, "--exit-code", status=1)["resources"][0]["action"] == "update"
    assert site.proxy.writes() == []
    refused = site.khost(*site.command(spec, "--exit-code", "--target", "terraform", "--out", "tf"), status=2)
    assert "--exit-code" in refused.stderr


def test_what_aws_would_refuse_stops_the_run_before_any_change(site):
    disk = {"deviceName": "/dev/sdf", "size": 20, "type": "io2", "iops": 100}
    cases = [
        (site.machine(rootVolumeType="io2", rootVolumeIops=100), "takes no io2"),
        (site.machine(blockDeviceMappings=[disk]), "takes no io2"),
        (site.target_group("a", tags={"owners": "a,b"}), "would hold ','"),
        (site.balancer(tags={"cost*": "a"}), "would hold '*'"),
        (site.balancer(name="api(old)"), "would hold '('"),
    ]
    for resource, words in cases:
        command = site.command([{"kind": "elastic-ip", "name": "a"}, resource], "--yes")
        assert words in site.khost(*command, status=2).stderr
    assert site.addresses() == []
    tags = {"Größe 日本": "a_.:/=+-@ 1"}
    site.preview([site.machine("launch-template", blockDeviceMappings=[disk]), site.target_group("a", tags=tags)])


def test_a_list_that_is_cut_short_is_not_taken_for_an_empty_one(site):
    def cut(forward):
        status, body = forward()
        return status, body[: body.index(b"<item>")]

    spec = [{"kind": "elastic-ip", "name": "a"}]
    site.apply(spec)
    site.proxy.faults["DescribeAddresses"] = [cut] * 2
    assert site.apply(spec)["resources"][0]["action"] == "none"
    assert (len(site.addresses()), site.proxy.faults["DescribeAddresses"]) == (1, [])


def test_page_tokens_that_come_round_again_end_the_listing(site):
    def page(marker):
        result = f"<DescribeTargetGroupsResult><NextMarker>{marker}</NextMarker></DescribeTargetGroupsResult>"
        return lambda _: (200, f"<DescribeTargetGroupsResponse>{result}</DescribeTargetGroupsResponse>".encode())

    site.proxy.faults["DescribeTargetGroups"] = [page(marker) for marker in "ABABAB"]
    assert "same page token" in site.apply([site.target_group("a")], status=1)["resources"][0]["reason"]
    assert site.proxy.calls.count("DescribeTargetGroups") == 3


def test_the_policy_has_what_calls_need_besides_their_own_action(khost):
    def actions(purpose):
        statements = khost("plugin", "policy", "aws-converge", "--for", purpose).json()["Statement"]
        return {action for statement in statements for action in statement["Action"]}

    besides = {"iam:PassRole", "iam:CreateServiceLinkedRole", "ec2:DescribeAccountAttributes", "ec2:DescribeKeyPairs"}
    assert besides | {"elasticloadbalancing:CreateLoadBalancer"} <= actions("apply")
    assert not besides & actions("preview")
