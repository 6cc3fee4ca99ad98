"""Resources that another team owns."""

import pytest
from aws_proxy import refusal
from converge_site import CLUSTER, changes, ref, tag_list
from moto_cloud import REGION


def their_group(site, tags):
    made = site.elbv2.create_target_group(Name="web", Protocol="TCP", Port=443, VpcId=site.vpc, Tags=tag_list(tags))
    return made["TargetGroups"][0]["TargetGroupArn"]


def using(site, **fields):
    listeners = [{"port": 443, "targetGroup": ref("target-group/web")}]
    return [site.target_group("web", **fields), site.balancer(listeners=listeners)]


@pytest.mark.parametrize("lifecycle", ["exists-and-validates", "exists-and-warn-if-changes", "ignore"])
@pytest.mark.parametrize("tags", [{"team": "web"}, {"KubernetesCluster": "other"}])
def test_it_is_used_and_never_tagged_declared_or_deleted(site, lifecycle, tags):
    arn, spec = their_group(site, tags), using(site, lifecycle=lifecycle)
    assert site.apply(spec)["resources"][0]["warnings"] == []
    assert (site.proxy.writes(), site.tags(arn)) == (["CreateLoadBalancer", "CreateListener"], tags)
    for target in ["terraform", "cloudformation"]:
        [name] = site.preview(spec, "--target", target, "--out", target)["files"]
        text = (site.khost.home / name).read_text()
        assert f'"{arn}"' in text
        assert "aws_lb_target_group" not in text and "V2::TargetGroup" not in text
    site.khost("run", "--plugin", "aws", "--cluster", CLUSTER, "--region", REGION, "--yes")
    assert (site.balancers(), list(site.target_groups())) == ([], ["web"])


def test_a_difference_fails_or_warns_and_so_does_nothing_else(site):
    for lifecycle in ["exists-and-validates", "exists-and-warn-if-changes"]:
        assert "does not exist" in site.apply(using(site, lifecycle=lifecycle), status=1)["resources"][0]["reason"]
    their_group(site, {"team": "web"})
    strict = using(site, port=80, tags={"team": "db"}, lifecycle="exists-and-validates")
    assert changes(site.apply(strict, status=1)["resources"][0]) == {"port": (443, 80), "tags.team": ("web", "db")}
    assert site.proxy.writes() == []
    lenient = using(site, port=80, lifecycle="exists-and-warn-if-changes")
    assert "warning: it differs in port" in site.khost(*site.command(lenient, "--yes")).stdout
    assert site.routes() == {443: ("TCP", "web")}


def test_what_khost_made_passes_once_it_is_handed_over(site):
    site.apply(site.everything())
    site.proxy.writes()
    site.apply([it | {"lifecycle": "exists-and-validates"} for it in site.everything()])
    assert site.proxy.writes() == []


def test_a_denial_is_a_warning_only_on_request(site):
    for lifecycle, status in [("sync", 1), ("warn-if-insufficient-access", 0)]:
        site.proxy.faults["CreateTargetGroup"] = [refusal("AccessDenied", "not allowed")]
        [resource] = site.apply([site.target_group("web", lifecycle=lifecycle)], status=status)["resources"]
        assert "CreateTargetGroup" in (resource["reason"] if status else resource["warnings"][0])
