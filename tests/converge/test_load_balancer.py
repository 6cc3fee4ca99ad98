"""Network load balancers and their target groups."""

import pytest
from aws_proxy import refusal
from converge_site import CERTIFICATE, CLUSTER, OWNED, POLICY, changes, ref, tag_list

KEY = f"network-load-balancer/api.{CLUSTER}"


def make(site, name, tags=None):
    tagged = {"Tags": tag_list(tags)} if tags else {}
    return site.elbv2.create_load_balancer(
        Name=name, Type="network", Scheme="internet-facing", Subnets=site.subnets[:1], **tagged
    )["LoadBalancers"][0]


def listener(port, group, **fields):
    return {"port": port, "targetGroup": ref(f"target-group/{group}")} | fields


def test_only_the_listeners_that_differ_are_touched(site):
    groups = [site.target_group("a"), site.target_group("b")]
    tls = {"certificate": CERTIFICATE}
    before = [listener(1, "a"), listener(2, "a"), listener(3, "a"), listener(4, "a", **tls), listener(5, "a", **tls)]
    site.apply([*groups, site.balancer(listeners=[*before, listener(6, "a")])])
    arns = {port: it["ListenerArn"] for port, it in site.listeners().items()}
    site.proxy.writes()

    renewed = {"certificate": CERTIFICATE + "-2", "sslPolicy": POLICY}
    after = [listener(7, "b"), listener(5, "a"), listener(4, "a", **renewed), listener(3, "a", **tls), listener(2, "b")]
    site.apply([*groups, site.balancer(listeners=[*after, before[0]])])
    assert site.proxy.writes() == ["CreateListener", *["ModifyListener"] * 4, "DeleteListener"]
    assert site.routes() == {
        1: ("TCP", "a"),
        2: ("TCP", "b"),
        3: ("TLS", "a"),
        4: ("TLS", "a"),
        5: ("TCP", "a"),
        7: ("TCP", "b"),
    }
    now = site.listeners()
    assert all(now[port]["ListenerArn"] == arns[port] for port in range(1, 6))
    assert (now[4]["Certificates"][0]["CertificateArn"], now[4]["SslPolicy"]) == (CERTIFICATE + "-2", POLICY)
    assert now[3]["SslPolicy"] == "ELBSecurityPolicy-2016-08"
    site.assert_matches([site.balancer()])


def test_what_cannot_change_in_place_is_called_a_replacement_and_not_tried(site):
    a, b = ({"subnet": subnet} for subnet in site.subnets[:2])
    address = site.ec2.allocate_address(Domain="vpc")["AllocationId"]
    site.apply([site.balancer(subnetMappings=[a, b])])
    site.proxy.writes()
    cases = {
        "made without security groups": {"securityGroups": site.groups},
        "`scheme`": {"scheme": "internal"},
        "cannot change the address": {"subnetMappings": [a, b | {"allocationId": address}]},
    }
    for words, fields in cases.items():
        spec = [site.balancer(**{"subnetMappings": [a, b]} | fields), site.target_group("new")]
        planned = site.preview(spec)["resources"][0]
        assert (planned["action"], words in planned["reason"]) == ("replace", True)
        assert f"--replace {KEY}" in site.apply(spec, status=1)["resources"][0]["reason"]
    assert "a replacement is needed" in site.khost(*site.command(spec)).stdout
    assert site.proxy.writes() == []


def test_an_internal_balancer_keeps_its_address_type_and_its_last_group(site):
    site.apply([site.balancer(scheme="internal", securityGroups=site.groups)])
    for fields in [{"ipAddressType": "dualstack"}, {"securityGroups": []}]:
        assert site.preview([site.balancer(scheme="internal", **fields)])["resources"][0]["action"] == "replace"


def test_an_allowed_replacement_keeps_the_address_and_the_listeners(site):
    mappings = [{"subnet": site.subnets[0], "allocationId": ref("elastic-ip/a")}]
    others = [{"kind": "elastic-ip", "name": "a"}, site.target_group("a")]
    balancer = site.balancer(subnetMappings=mappings, listeners=[listener(443, "a")])
    old = site.apply([balancer, *others])["resources"][0]["outputs"]
    site.proxy.writes()
    new = site.apply([balancer | {"securityGroups": site.groups}, *others], "--replace", KEY)["resources"][0]["outputs"]
    assert site.proxy.writes() == ["DeleteLoadBalancer", "CreateLoadBalancer", "CreateListener"]
    assert (new["id"] != old["id"], new["addresses"]) == (True, old["addresses"])
    assert [sorted(it["SecurityGroups"]) for it in site.balancers()] == [sorted(site.groups)]


def test_a_target_group_is_replaced_before_the_old_one_goes(site):
    balancer = site.balancer(listeners=[listener(443, "a")])
    site.apply([site.target_group("a"), balancer])
    for port in [8443, 443]:
        spec = [site.target_group("a", port=port), balancer]
        site.proxy.writes()
        site.apply(spec, status=1)
        site.apply(spec, "--replace", "target-group/a")
        assert site.proxy.writes() == ["CreateTargetGroup", "ModifyListener", "DeleteTargetGroup"]
        [(name, group)] = site.target_groups().items()
        assert (group["Port"], site.routes()) == (port, {443: ("TCP", name)})
        site.assert_matches(spec)


@pytest.mark.parametrize("scheme", ["internet-facing", "internal"])
def test_a_subnet_is_added_while_another_has_an_address(site, scheme):
    address = {"allocationId": site.ec2.allocate_address(Domain="vpc")["AllocationId"]}
    first = {"subnet": site.subnets[0]} | ({"privateIpv4Address": "10.0.0.9"} if scheme == "internal" else address)
    before = site.apply([site.balancer(scheme=scheme, subnetMappings=[first])])["resources"][0]["outputs"]
    site.proxy.writes()
    [after] = site.apply([site.balancer(scheme=scheme, subnetMappings=[{"subnet": site.subnets[1]}, first])])[
        "resources"
    ]
    assert changes(after) == {f"subnetMappings.{site.subnets[1]}": (None, {})}
    assert site.proxy.writes() == ["SetSubnets"]
    assert after["outputs"] == before and len(before["addresses"]) == 1


@pytest.mark.parametrize(
    ("before", "after", "calls"),
    [("a b", "a", 1), ("a", "b", 2), ("a b", "a b2", 2), ("a b", "a2", 3), ("a b", "a2 b2", 4)],
)
def test_subnets_are_removed_and_exchanged_in_place(site, before, after, calls):
    ids = dict(zip("abc", site.subnets, strict=True)) | {"a2": site.subnet(8, "a"), "b2": site.subnet(9, "b")}
    old, new = ([site.balancer(subnetMappings=[{"subnet": ids[it]} for it in s.split()])] for s in (before, after))
    arn = site.apply(old)["resources"][0]["outputs"]["id"]
    site.proxy.writes()
    [result] = site.apply(new)["resources"]
    assert (result["action"], result["outputs"]["id"]) == ("update", arn)
    assert site.proxy.writes() == ["SetSubnets"] * calls
    assert {it["SubnetId"] for it in site.balancers()[0]["AvailabilityZones"]} == {ids[it] for it in after.split()}


def test_the_only_subnet_cannot_hand_over_its_zone_or_its_address(site):
    address = {"allocationId": site.ec2.allocate_address(Domain="vpc")["AllocationId"]}
    site.apply([site.balancer(subnetMappings=[{"subnet": site.subnets[0]} | address])])
    for mapping in [{"subnet": site.subnet(8, "a")}, {"subnet": site.subnets[1]} | address]:
        [planned] = site.preview([site.balancer(subnetMappings=[mapping])])["resources"]
        assert (planned["action"], "last subnet" in planned["reason"]) == ("replace", True)


@pytest.mark.parametrize("way", ["tag", "name", "alias"])
def test_a_balancer_is_found_and_not_renamed(site, way):
    make(site, "decoy", {"Name": f"api.{CLUSTER}", "KubernetesCluster": "other"})
    made = make(site, "old", {"Name": f"api.{CLUSTER}"} if way == "tag" else None)
    alias = {"dnsName": f"dualstack.{made['DNSName'].upper()}.", "hostedZoneId": made["CanonicalHostedZoneId"]}
    fields = {"tag": {"loadBalancerName": "new"}, "name": {"loadBalancerName": "old"}, "alias": {"dnsAlias": alias}}[
        way
    ]
    assert site.apply([site.balancer(**fields)])["resources"][0]["outputs"]["id"] == made["LoadBalancerArn"]
    assert site.proxy.writes() == ["AddTags"]
    assert site.tags(made["LoadBalancerArn"]) == OWNED | {"Name": f"api.{CLUSTER}"}


def test_a_strangers_resource_of_the_same_name_is_not_taken_over(site):
    make(site, "api")
    make(site, "tagged", {"Name": "web"})
    make(site, "theirs", {"KubernetesCluster": "other"})
    site.elbv2.create_target_group(Name="api", Protocol="TCP", Port=443, VpcId=site.vpc)
    site.ec2.create_launch_template(LaunchTemplateName="nodes", LaunchTemplateData={"ImageId": site.image})
    spec = [site.balancer(name="api"), site.balancer(name="web"), site.balancer(loadBalancerName="theirs")]
    spec += [site.target_group("api"), site.machine("launch-template", name="nodes")]
    assert [it["status"] for it in site.apply(spec, status=2)["resources"]] == ["refused"] * 5
    assert site.proxy.writes() == []


def test_two_balancers_with_its_tags_are_an_error(site):
    for name in ["one", "two"]:
        make(site, name, OWNED | {"Name": f"api.{CLUSTER}"})
    assert "one, two" in site.apply([site.balancer()], status=1)["resources"][0]["reason"]
    assert site.proxy.writes() == []


def in_state(code):
    def answer(forward):
        status, body = forward()
        return status, body.replace(b"<Code>active</Code>", b"<Code>%s</Code>" % code)

    return answer


def make_classic(site, name, tags):
    listeners = [{"Protocol": "TCP", "LoadBalancerPort": 443, "InstancePort": 443}]
    tags = tag_list(tags | {"Name": "api-classic"})
    site.aws.client("elb").create_load_balancer(
        LoadBalancerName=name, Listeners=listeners, Subnets=site.subnets[:1], Tags=tags
    )


def classics(site):
    return [
        it["LoadBalancerName"] for it in site.aws.client("elb").describe_load_balancers()["LoadBalancerDescriptions"]
    ]


def test_the_classic_balancer_goes_only_once_the_new_one_is_active(site):
    make_classic(site, "ours", OWNED)
    make_classic(site, "theirs", {"KubernetesCluster": "other"})
    spec = [site.balancer(classicLoadBalancer="api-classic")]
    assert {it["id"]: it["action"] for it in site.preview(spec)["obsolete"]} == {"ours": "delete", "theirs": "keep"}

    site.apply([site.balancer()])
    site.proxy.faults["DescribeLoadBalancers"] = [in_state(b"provisioning")] * 999
    with site.khost.start(*site.command(spec, "--yes"), env={"AWS_ENDPOINT_URL": site.proxy.url}) as child:
        assert "waiting until it is ready" in child.stderr.readline()
        child.terminate()
        assert ("interrupted (it was not ready yet)" in child.communicate()[0], child.returncode) == (True, 1)
    site.proxy.faults["DescribeLoadBalancers"] = [in_state(b"failed")] * 999
    assert "could not set up" in site.apply(spec, status=1)["resources"][0]["reason"]
    assert classics(site) == ["ours", "theirs"]

    site.proxy.faults["DescribeLoadBalancers"] = [in_state(b"provisioning")] * 8
    assert {it["id"]: it["status"] for it in site.apply(spec)["obsolete"]} == {"ours": "deleted", "theirs": "kept"}
    assert classics(site) == ["theirs"]


def test_protection_rules_hold_for_what_apply_would_delete(site):
    make_classic(site, "ours", OWNED | {"keep": "me"})
    site.apply([site.balancer(tags={"keep": "me"})])
    site.proxy.writes()
    (site.khost.home / "khost.toml").write_text('protect = ["tag:keep"]\n')
    [classic] = site.apply([site.balancer(tags={"keep": "me"}, classicLoadBalancer="ours")])["obsolete"]
    assert (classic["status"], classic["why"]) == ("kept", ["protected by tag:keep"])
    report = site.apply([site.balancer(scheme="internal"), site.target_group("new")], "--replace", KEY, status=1)
    assert "protected by tag:keep" in report["resources"][0]["reason"]
    assert site.proxy.writes() == []


def test_a_group_that_is_let_go_late_is_still_deleted(site):
    site.apply([site.target_group("a")])
    site.proxy.faults["DeleteTargetGroup"] = [refusal("ResourceInUse", "in use by a listener")] * 6
    site.apply([site.target_group("a", port=8443)], "--replace", "target-group/a")
    assert [group["Port"] for group in site.target_groups().values()] == [8443]
