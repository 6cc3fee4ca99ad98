import pytest
from converge_site import CLUSTER, OWNED, ref, tag_list

API = f"api.{CLUSTER}"
BALANCER = ref(f"network-load-balancer/{API}")
LONG = 'v=spf1 "quoted" \\ ü ' + "x" * 300


def put(site, sort, value, **more):
    record = {"Name": API, "Type": sort, "TTL": 60, "ResourceRecords": [{"Value": value}]} | more
    batch = {"Changes": [{"Action": "UPSERT", "ResourceRecordSet": record}]}
    site.aws.client("route53").change_resource_record_sets(HostedZoneId=site.zone, ChangeBatch=batch)


def test_each_type_is_made_and_then_stable(site):
    spec = [
        site.record("v6", type="AAAA", values=["2001:DB8:0::1"]),
        site.record("WWW", type="CNAME", values=["Shop.Example.org."]),
        site.record("*.apps", values=["192.0.2.2", "192.0.2.1"]),
        site.record(name="its text", recordName=f"v6.{CLUSTER}", type="TXT", values=[LONG]),
    ]
    site.apply(spec)
    records = {(name.replace("\\052", "*"), sort): values for (name, sort), values in site.records().items()}
    [text] = records.pop((f"v6.{CLUSTER}", "TXT"))
    assert text.startswith(r'"v=spf1 \"quoted\" \\ \303\274 x') and text.count('x" "x') == 1
    assert records == {
        (f"v6.{CLUSTER}", "AAAA"): ["2001:db8::1"],
        (f"www.{CLUSTER}", "CNAME"): ["shop.example.org"],
        (f"*.apps.{CLUSTER}", "A"): ["192.0.2.1", "192.0.2.2"],
    }
    site.assert_matches(spec)


def test_the_preview_names_each_record_that_a_teardown_could_not_prove(site):
    alias = {"alias": BALANCER}
    records = [
        site.record(**alias),
        site.record(name="api.example.com", **alias),
        site.record("bare", values=["192.0.2.1"]),
        site.record("text", type="TXT", values=["hello"]),
    ]
    report = site.preview([*records, site.balancer()])
    assert ["cannot prove" in str(it["warnings"]) for it in report["resources"][:4]] == [False, True, True, True]


@pytest.mark.parametrize("theirs", ["address", "balancer", "host"])
def test_a_record_that_leads_to_a_stranger_is_overwritten_only_by_name(site, theirs):
    if theirs == "address":
        put(site, "A", site.ec2.allocate_address()["PublicIp"])
    elif theirs == "balancer":
        made = site.elbv2.create_load_balancer(Name="theirs", Type="network", Subnets=site.subnets[:1])
        put(site, "CNAME", made["LoadBalancers"][0]["DNSName"])
    else:
        put(site, "CNAME", "d111.cloudfront.net")
    before, spec = site.records(), [site.record(alias=BALANCER), site.balancer()]
    assert f"--replace dns-record/{API}" in site.apply(spec, status=1)["resources"][0]["reason"]
    assert (site.records(), site.proxy.writes()) == (before, [])
    report = site.apply(spec, "--replace", f"dns-record/{API}")
    assert site.records() == {(API, "A"): [report["resources"][1]["outputs"]["dnsName"]]}


def test_a_record_that_leads_to_the_cluster_follows_the_spec(site):
    address = site.ec2.allocate_address()
    site.ec2.create_tags(Resources=[address["AllocationId"]], Tags=tag_list(OWNED))
    put(site, "A", address["PublicIp"])
    site.apply([site.record(alias=BALANCER), site.balancer()])
    # The balancer that the record leads to is gone by the time that the record is changed.
    spec = [site.record(alias=BALANCER), site.balancer(scheme="internal", loadBalancerName="inner")]
    site.apply(spec, "--replace", BALANCER["ref"])
    assert site.records() == {(API, "A"): [site.balancers()[0]["DNSName"]]}


def test_what_route_53_would_refuse_changes_nothing(site):
    put(site, "A", "192.0.2.1", SetIdentifier="blue", Weight=1)
    cases = [({}, "routing policy"), ({"zone": "Z0NONE"}, "no hosted zone"), ({"name": "a.org"}, "not in the zone")]
    for fields, words in cases:
        assert words in site.apply([site.record(values=["192.0.2.1"], **fields)], status=2)["resources"][0]["reason"]
    assert site.proxy.writes() == []
