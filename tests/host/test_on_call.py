"""From what people have at hand, an id or a context's name, to a plan that they can approve."""

import shlex
import sys

import boto3
import pytest
from locations import ROOT
from moto_cloud import REGION, aws, moto_server  # noqa: F401
from words import AREA, NAME, RUN

sys.path.insert(0, str(ROOT / "demo"))
from cluster import IMAGE, Maker, pairs  # noqa: E402

OWNED = {f"kubernetes.io/cluster/{NAME}": "owned"}


def test_an_arn_gives_the_plugin_the_region_and_the_account(khost, cloud):
    cloud.add("vol", "shop")
    arn = f"arn:aws:eks:{REGION}:{cloud.account}:cluster/shop"
    assert (
        "the cluster is in 999999999999"
        in khost("run", "--cluster", arn.replace(cloud.account, "9" * 12), status=2).stderr
    )
    for flags in [("--region", "us-east-1"), ("--plugin", "gce")]:
        assert f"implies {flags[0]}" in khost("run", "--cluster", arn, *flags, "--yes", status=2).stderr
    assert set(cloud.calls) == {"GetCallerIdentity"}
    result = khost("run", "--cluster", arn, "--delete-data", "--yes", "-o", "json", env={"AWS_REGION": "us-east-1"})
    assert (result.json()["cluster"], result.json()["region"], cloud.things) == ("shop", REGION, {})


def test_state_owner_and_account_are_in_every_list_and_plan(khost, cloud):
    cloud.add("i", "live", Owner="ana", team="web"), cloud.add("vol", "dead")
    dead, live = khost("clusters", *AREA, "-o", "json").json()["clusters"]
    assert (dead["state"], dead["owner"], dead["account"]) == ("gone", None, cloud.account)
    assert (live["state"], live["owner"]) == ("running", "ana")
    (khost.home / "khost.toml").write_text('owner-tags = ["team"]')
    for command in [("clusters", *AREA), ("sweep", *AREA, "--match", "*", "--older-than", "1h")]:
        assert any({"live", "running", "web"} <= set(line.split()) for line in khost(*command).stdout.splitlines())
    khost("run", *AREA, "--cluster", "live", "--out", "plan.json")
    (khost.home / "khost.toml").unlink()
    assert "State: running\nOwner: web\n" in khost("run", "--plan", "plan.json").stdout


def test_a_plan_opens_with_what_is_at_stake_and_sorts_data_by_claim(khost, cloud):
    stranger = cloud.add("i", None)
    cloud.add("vol", NAME, instance=stranger)
    claims = {name: cloud.add("vol", NAME, **{"kubernetes.io/created-for/pvc/name": name}) for name in "cab"}
    for _ in range(30):
        cloud.add("i", NAME)
    shown = khost(*RUN, env={"COLUMNS": "100"}).stdout
    head = shown.split("Data to delete:")[0]
    assert len(head.splitlines()) < 24 and max(map(len, shown.splitlines())) <= 100
    for said in ["State: running", "3 volumes", "30 instances", "claim a", f"Held: 1 resource, by instance/{stranger}"]:
        assert said in head
    assert sorted(claims, key=lambda name: shown.index(claims[name])) == ["a", "b", "c"]


def test_an_id_is_no_cluster_s_name(khost, cloud):
    assert "khost why subnet-0abc1234" in khost("run", *AREA, "--cluster", "subnet-0abc1234", "--yes", status=2).stderr
    assert cloud.calls == []


@pytest.fixture
def stuck(aws):  # noqa: F811
    """A subnet with the balancer of a cluster that is gone, and a stranger's machine."""
    plain = Maker(aws)
    vpc = plain.vpc("main")
    subnet = Maker(aws, {f"kubernetes.io/cluster/{NAME}": "shared"}).subnet("a", vpc, 0)
    service = Maker(aws, OWNED | {"kubernetes.io/service-name": "web/site"})
    service.classic_balancer("a1b2c3", subnet, plain.security_group("open", vpc))
    return subnet, plain.instance("other", subnet)


def test_why_names_every_holder_and_its_command_frees_what_is_khost_s_to_free(khost, aws, stuck):  # noqa: F811
    subnet, stranger = stuck
    holders = {it["id"]: it["cluster"] for it in khost("why", subnet, *AREA, "-o", "json").json()["holders"]}
    assert NAME in holders.values() and None in holders.values()
    shown = khost("why", subnet, *AREA).stdout
    assert f"{NAME}, which is gone" in shown and stranger in shown.split("not khost's to free")[1]

    [command] = [shlex.split(line)[1:] for line in shown.splitlines() if line.strip().startswith("khost run")]
    result = khost(*command).stdout
    assert aws.client("elb").describe_load_balancers()["LoadBalancerDescriptions"] == []
    assert any(f"{subnet} is still held by" in line and stranger in line for line in result.splitlines())
    assert "there is no subnet-0abc1234" in khost("why", "subnet-0abc1234", *AREA, status=2).stderr


def test_a_sweep_of_one_name_in_two_regions_ends_with_the_roles(khost, aws):  # noqa: F811
    Maker(aws, OWNED).role(f"nodes.{NAME}", profile=True)
    for region in (REGION, "us-west-2"):
        ec2 = boto3.Session("testing", "testing-secret", region_name=region).client("ec2", endpoint_url=aws.url)
        tags = [{"ResourceType": "instance", "Tags": pairs(OWNED)}]
        ec2.run_instances(ImageId=IMAGE, MinCount=1, MaxCount=1, TagSpecifications=tags)
    khost("sweep", *AREA, "--region", "us-west-2", "--match", NAME, "--older-than", "0s", "--yes")
    assert aws.client("iam").list_roles()["Roles"] == []
