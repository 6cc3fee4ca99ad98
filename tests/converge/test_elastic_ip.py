import pytest
from aws_proxy import lose_reply
from converge_site import OWNED, changes, ref, tag_list, tag_map


def address(**fields):
    return [{"kind": "elastic-ip", "name": "nat-a"} | fields]


def behind_gateway(site, allocation):
    gateway = site.ec2.create_nat_gateway(SubnetId=site.subnets[0], AllocationId=allocation)["NatGateway"]
    table = site.ec2.create_route_table(VpcId=site.vpc)["RouteTable"]["RouteTableId"]
    site.ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", NatGatewayId=gateway["NatGatewayId"])
    return table


def subnet_tags(site, index=0):
    return tag_map(site.ec2.describe_subnets(SubnetIds=[site.subnets[index]])["Subnets"][0].get("Tags", []))


def test_each_way_finds_the_address_and_other_tags_stay(site):
    made = [site.ec2.allocate_address(Domain="vpc") for _ in range(5)]
    site.ec2.create_tags(Resources=[it["AllocationId"] for it in made], Tags=tag_list({"theirs": "x"}))
    site.ec2.create_tags(Resources=[site.subnets[0]], Tags=tag_list({"AssociatedElasticIp": made[3]["PublicIp"]}))
    site.ec2.create_tags(Resources=[made[4]["AllocationId"]], Tags=tag_list(OWNED | {"Name": "4"}))
    ways = [
        {"id": made[0]["AllocationId"]},
        {"publicIp": made[1]["PublicIp"]},
        {"natGatewayRouteTable": behind_gateway(site, made[2]["AllocationId"])},
        {"tagOnSubnet": site.subnets[0]},
        {},
    ]
    report = site.apply([{"kind": "elastic-ip", "name": str(number)} | way for number, way in enumerate(ways)])
    assert [it["outputs"]["id"] for it in report["resources"]] == [it["AllocationId"] for it in made]
    assert site.proxy.writes() == ["CreateTags"] * 4
    assert [tag_map(it["Tags"]) for it in site.addresses()] == [OWNED | {"Name": n, "theirs": "x"} for n in "01234"]


def test_a_new_address_is_noted_on_its_subnet_over_a_stale_note(site):
    site.ec2.create_tags(Resources=[site.subnets[0]], Tags=tag_list({"AssociatedElasticIp": "192.0.2.1"}))
    site.apply(address(tagOnSubnet=site.subnets[0]))
    [made] = site.addresses()
    noted = {"AssociatedElasticIp": made["PublicIp"], "AssociatedElasticIpAllocationId": made["AllocationId"]}
    assert subnet_tags(site) == noted


def test_fields_that_cannot_change_are_refused(site):
    site.apply(address(tagOnSubnet=site.subnets[0]))
    other = site.ec2.allocate_address(Domain="vpc")
    site.proxy.writes()
    for field, value in {
        "id": other["AllocationId"],
        "publicIp": other["PublicIp"],
        "tagOnSubnet": site.subnets[1],
    }.items():
        [resource] = site.apply(address(**{field: value}), status=2)["resources"]
        assert f"`{field}` cannot change" in resource["reason"]
        assert changes(resource)[field][1] == value
    assert "there is no address" in site.apply(address(publicIp="192.0.2.1"), status=2)["resources"][0]["reason"]
    assert site.proxy.writes() == []


def test_a_shared_address_is_only_referred_to(site):
    made = site.ec2.allocate_address(Domain="vpc")
    mappings = [{"subnet": site.subnets[0], "allocationId": ref("elastic-ip/nat-a")}]
    spec = [*address(publicIp=made["PublicIp"], shared=True), site.balancer(subnetMappings=mappings)]
    assert site.apply(spec)["resources"][1]["outputs"]["addresses"] == [made["PublicIp"]]
    assert site.proxy.writes() == ["CreateLoadBalancer"]
    for target in ["terraform", "cloudformation"]:
        [name] = site.preview(spec, "--target", target, "--out", target)["files"]
        text = (site.khost.home / name).read_text()
        assert f'"{made["AllocationId"]}"' in text
        assert "aws_eip" not in text and "AWS::EC2::EIP" not in text


@pytest.mark.parametrize("tags", [{"KubernetesCluster": "other"}, {"kubernetes.io/cluster/demo.example.com": "shared"}])
def test_an_address_marked_as_not_ours_is_never_taken_over(site, tags):
    made = site.ec2.allocate_address(Domain="vpc")["AllocationId"]
    site.ec2.create_tags(Resources=[made], Tags=tag_list(tags | {"Name": "nat-a"}))
    assert "shared: true" in site.apply(address(id=made), status=2)["resources"][0]["reason"]
    assert site.apply(address())["resources"][0]["outputs"]["id"] != made
    assert site.proxy.writes() == ["AllocateAddress"]


def test_a_lost_reply_leaves_one_address_even_if_it_is_slow_to_show(site):
    def lose_and_hide(forward):
        nothing = b"<DescribeAddressesResponse><addressesSet/></DescribeAddressesResponse>"
        site.proxy.faults["DescribeAddresses"] = [lambda _: (200, nothing)] * 3
        return lose_reply(forward)

    site.proxy.faults["AllocateAddress"] = [lose_and_hide]
    report = site.apply(address())
    assert site.proxy.faults == {"AllocateAddress": [], "DescribeAddresses": []}
    assert [it["AllocationId"] for it in site.addresses()] == [report["resources"][0]["outputs"]["id"]]


def test_a_run_killed_after_allocating_leaves_one_address(site):
    def kill(forward):
        forward()
        child.kill()

    spec = address(tagOnSubnet=site.subnets[0])
    site.proxy.faults["AllocateAddress"] = [kill]
    with site.khost.start(*site.command(spec, "--yes"), env={"AWS_ENDPOINT_URL": site.proxy.url}) as child:
        child.communicate()
    assert (child.returncode, len(site.addresses()), subnet_tags(site)) == (-9, 1, {})
    site.apply(spec)
    assert [it["PublicIp"] for it in site.addresses()] == [subnet_tags(site)["AssociatedElasticIp"]]
