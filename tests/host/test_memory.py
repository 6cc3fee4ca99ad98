"""What people change between two runs stands."""

import sys

import pytest
from locations import ROOT
from moto_cloud import REGION, aws, moto_server  # noqa: F401
from words import NAME, RUN

sys.path.insert(0, str(ROOT / "demo"))
from cluster import Maker, add_record, hosted_zone  # noqa: E402


@pytest.mark.parametrize("target", [f"new-123456.{REGION}.elb.amazonaws.com", "d111.cloudfront.net"])
def test_a_record_that_was_moved_after_a_plan_was_saved_stays_in_every_later_run(khost, aws, target):  # noqa: F811
    make, dns = Maker(aws, {f"kubernetes.io/cluster/{NAME}": "owned"}), aws.client("route53")
    vpc = make.vpc(NAME)
    make.classic_balancer("shop", make.subnet("a", vpc, 0), make.security_group("g", vpc))
    [balancer] = aws.client("elb").describe_load_balancers()["LoadBalancerDescriptions"]
    zone = hosted_zone(aws, "example.com")
    add_record(aws, zone, "shop.example.com", "CNAME", balancer["DNSName"])
    add_record(aws, zone, "cname-shop.example.com", "TXT", f'"heritage=external-dns,external-dns/owner={NAME}"')
    assert "shop.example.com" in khost(*RUN, "--out", "plan.json").stdout
    moved = {"Name": "shop.example.com.", "Type": "CNAME", "TTL": 60, "ResourceRecords": [{"Value": target}]}
    dns.change_resource_record_sets(
        HostedZoneId=zone, ChangeBatch={"Changes": [{"Action": "UPSERT", "ResourceRecordSet": moved}]}
    )

    for command in [("run", "--plan", "plan.json"), RUN, RUN]:
        khost(*command, "--yes")
        assert moved in dns.list_resource_record_sets(HostedZoneId=zone)["ResourceRecordSets"]
