"""Accounts that are busy, locked down or broken, on a fake that answers at once."""

import json

import pytest
from crowded_aws import CrowdedAws, xml
from instant_aws import LONG_AGO, error
from scene import NAME, OWNED, delete, plan, run, scope

SWEEP = (
    "sweep",
    "--plugin",
    "aws",
    "--region",
    "eu-west-1",
    "--match",
    "*",
    "--older-than",
    "1h",
    "--yes",
    "--delete-data",
)
TAGGING = "ResourceGroupsTaggingAPI_20170126.GetResources"
DENIED = error(403, "AccessDenied")


@pytest.fixture
def cloud(khost):
    fake = CrowdedAws()
    khost.env["AWS_ENDPOINT_URL"] = fake.url
    yield fake
    fake.stop()


def answering(cloud, action, reply):
    cloud.spoil = lambda asked, answer: reply if asked == action else answer()


@pytest.mark.parametrize("words", [("run", *scope(), "--yes", "--delete-data"), SWEEP], ids=["run", "sweep"])
def test_a_denied_kind_that_the_cluster_shows_no_sign_of_is_a_warning(cloud, khost, words):
    cloud.cluster(NAME)
    answering(cloud, "ListClusters", DENIED)

    result = khost(*words)

    assert cloud.size() == 0
    assert "eks:ListClusters" in result.stdout + result.stderr


def test_a_sweep_of_more_clusters_than_a_filter_can_name_finds_them_all(cloud, khost):
    for number in range(25):
        for sort in ("i", "vol") * 5:
            cloud.ec2(sort, {f"kubernetes.io/cluster/c{number}": "owned"}, launchTime=LONG_AGO, createTime=LONG_AGO)

    khost(*SWEEP)

    assert cloud.size() == 0


def test_a_denied_kind_stops_a_cluster_that_shows_a_sign_of_it(cloud, khost):
    cloud.ec2("sg", {"aws:eks:cluster-name": "shop"}, groupName="eks-cluster-sg-shop-1")
    answering(cloud, "ListClusters", DENIED)

    assert "eks:ListClusters" in khost("run", *scope("shop"), "--yes", status=1).stderr
    assert cloud.writes() == []


def test_instances_that_cannot_be_listed_keep_their_groups(cloud, khost):
    cloud.cluster(NAME)
    answering(cloud, "DescribeInstances", DENIED)

    said = khost("run", *scope(), "--yes", "--skip-kind", "instance", status=1).stderr

    assert "autoscaling-group" in said and cloud.writes() == []


@pytest.mark.parametrize(
    ("action", "body"),
    [
        ("DescribeVpcs", "<html><body>Sign in</body></html>"),
        ("ListInstanceProfiles", "<ListInstanceProfilesResponse/>"),
        ("ListInstanceProfiles", "<ListInstanceProfilesResponse><ListInstanceProfilesResult/>"),
        ("ListHostedZones", "<ListHostedZonesResponse><IsTruncated>true</IsTruncated></ListHostedZonesResponse>"),
        ("ListResourceRecordSets", "<ListResourceRecordSetsResponse/>"),
        ("ListBuckets", "<ListAllMyBucketsResult><Buckets>"),
        ("ListClusters", "[]"),
        ("AmazonSQS.ListQueues", '{"QueueUrls": 1}'),
    ],
)
def test_an_answer_that_is_not_whole_is_no_answer(cloud, khost, action, body):
    cloud.ec2("vol", OWNED)
    answering(cloud, action, (200, body))

    assert "the answer" in khost("run", *scope(), "--yes", status=1).stderr
    assert cloud.writes() == []


def test_page_tokens_that_go_round_fail_at_the_first_repeat(cloud, khost):
    tokens = iter("ABA" * 100)
    cloud.spoil = lambda action, answer: (200, f'{{"NextToken": "{next(tokens)}"}}') if "Queues" in action else answer()

    assert "same page token" in khost("run", *scope(), status=1).stderr
    assert cloud.calls.count("AmazonSQS.ListQueues") <= 3


def test_what_is_unrelated_is_read_at_most_once(cloud, khost):
    cloud.crowd(roles=0, providers=30, balancers=40, queues=200, rules=30, records=1500)
    others = cloud.size()
    cloud.cluster(NAME)
    cloud.queue("jobs", OWNED)

    delete(khost)

    assert cloud.size() == others
    calls = cloud.calls.count
    assert calls("GetOpenIDConnectProvider") < 40 and calls("AWSEvents.ListTagsForResource") < 45
    assert calls("AmazonSQS.ListQueueTags") < 15


def test_a_kind_that_was_left_to_the_tagging_api_is_unchecked(cloud, khost):
    cloud.crowd(roles=0, providers=0, balancers=0, queues=100, rules=0, records=0)
    cloud.ec2("vpc", OWNED)
    cloud.unindexed = {cloud.sorts["queue"][cloud.queue("jobs", OWNED)].more["Arn"]}

    assert run(khost).json()["unchecked"] == ["sqs"]


@pytest.mark.parametrize(("others", "unchecked"), [(99, []), (101, ["oidc-provider"])])
def test_a_provider_of_any_name_is_found_however_many_there_are(cloud, khost, others, unchecked):
    cloud.crowd(roles=0, providers=others, balancers=0, queues=0, rules=0, records=0)
    cloud.provider("login.example.org", OWNED)

    assert run(khost).json()["unchecked"] == unchecked
    assert cloud.size() == others
    assert (cloud.calls.count("GetOpenIDConnectProvider") < 10) == bool(unchecked)


def test_a_provider_that_a_role_of_the_cluster_trusts_is_read_though_the_tagging_api_lags(cloud, khost):
    cloud.crowd(roles=0, providers=150, balancers=0, queues=0, rules=0, records=0)
    ours, kept = cloud.provider("login.example.org", OWNED), cloud.provider("id.example.org", {})
    cloud.unindexed = {ours}
    cloud.role("dns", OWNED, AssumeRolePolicyDocument=f'{{"Federated": ["{ours}", "{kept}"]}}')

    delete(khost)

    assert ours not in cloud.sorts["provider"] and cloud.size() == 151


def test_the_issuer_of_an_eks_cluster_is_judged_by_its_own_tags_and_not_the_tagging_apis(cloud, khost):
    cloud.crowd(roles=0, providers=150, balancers=0, queues=0, rules=0, records=0)
    host = "oidc.eks.eu-west-1.amazonaws.com/id/1"
    issuer = cloud.provider(host, {"khost-keep": "yes"})
    replies = {
        "ListClusters": {"clusters": ["shop"]},
        "GET /clusters/shop": {"cluster": {"identity": {"oidc": {"issuer": f"https://{host}"}}}},
        TAGGING: {"ResourceTagMappingList": [{"ResourceARN": issuer, "Tags": []}]},
    }

    def as_with_eks(action, answer):
        is_modelled = action not in replies and not action.startswith("GET /clusters/")
        return answer() if is_modelled else (200, json.dumps(replies.get(action, {})))

    cloud.spoil = as_with_eks

    assert plan(khost, name="shop")[issuer]["action"] == "keep"


def test_each_protection_is_read_once_and_none_of_a_spot_instance(cloud, khost):
    cloud.ec2("i", OWNED)
    cloud.ec2("i", OWNED, instanceLifecycle="spot")
    cloud.ec2("i", {"kubernetes.io/cluster/other": "owned"})

    delete(khost)

    assert cloud.calls.count("DescribeInstanceAttribute") == 2 and cloud.size() == 1


def test_one_protected_instance_among_many_stays(cloud, khost):
    protected = [cloud.ec2("i", OWNED) for _ in range(50)][-1]

    def describe(form):
        is_on = (form["InstanceId"], form["Attribute"]) == (protected, "disableApiStop")
        return 200, xml(DescribeInstanceAttributeResponse=xml(**{form["Attribute"]: xml(value=str(is_on).lower())}))

    cloud._describe_instance_attribute = describe
    delete(khost, status=1)

    assert list(cloud.sorts["i"]) == [protected]


def test_a_protection_that_cannot_be_read_stops_the_run(cloud, khost):
    cloud.cluster(NAME)
    answering(cloud, "DescribeInstanceAttribute", DENIED)

    assert "ec2:DescribeInstanceAttribute" in khost("run", *scope(), "--yes", status=1).stderr
    assert cloud.writes() == []


@pytest.mark.parametrize(("others", "unchecked"), [(50, []), (51, ["iam-instance-profile"])])
def test_a_profile_of_any_name_is_found_unless_there_are_too_many(cloud, khost, others, unchecked):
    cloud.ec2("vpc", OWNED)
    for number in range(others):
        cloud.profile(f"app-{number}", {} if number else OWNED)

    assert run(khost).json()["unchecked"] == unchecked
    assert ("app-0" in cloud.sorts["profile"]) == bool(unchecked)


def test_a_balancer_that_gains_the_tag_during_the_run_is_seen(cloud, khost):
    cloud.ec2("vpc", OWNED)
    cloud.balancer("web", {}, "vpc-0")

    def tag(action, answer):
        if action == "DeleteVpc":
            cloud.balancer("web", OWNED, "vpc-0")
        return answer()

    cloud.spoil = tag
    delete(khost)

    assert cloud.size() == 0


def test_a_tagging_api_that_lags_behind_the_cluster_is_not_believed(cloud, khost):
    cloud.crowd(roles=0, providers=0, balancers=0, queues=100, rules=0, records=0)
    urls = [cloud.queue(name, OWNED) for name in ("dev-example-com-nth", "jobs")]
    cloud.unindexed = {cloud.sorts["queue"][url].more["Arn"] for url in urls}

    assert {plan(khost)[url]["action"] for url in urls} == {"delete"}


def test_a_record_that_appears_during_the_run_is_found(cloud, khost):
    cloud.crowd(roles=0, providers=0, balancers=0, queues=0, rules=0, records=900)
    cloud.cluster(NAME)

    def publish(action, answer):
        if action == "DeleteVpc":
            cloud.record(f"etcd-a.internal.{NAME}", "A", "203.0.113.123")
        return answer()

    cloud.spoil = publish
    delete(khost)

    assert cloud.size() == 900


@pytest.mark.parametrize("target", ["172.20.0.9", "shop.us-west-2.elb.amazonaws.com"], ids=["address", "balancer"])
def test_a_record_that_is_pointed_elsewhere_during_the_run_stays(cloud, khost, target):
    cloud.ec2("vpc", OWNED)
    cloud.record(f"kops-controller.internal.{NAME}", "A", "172.20.0.1")
    cloud.record(f"bastion.{NAME}", "A", "172.20.0.2")

    def repoint(action, answer):
        reply = answer()
        if action == "ListResourceRecordSets":
            cloud.spoil = lambda _, answer: answer()
            cloud.record(f"bastion.{NAME}", "A", target)
        return reply

    cloud.spoil = repoint
    khost("run", *scope(), "--yes", "--timeout", "10s")

    assert f"bastion.{NAME}" in cloud.sorts["record"]


def test_the_shutdown_is_skipped_unless_ec2_refuses_that(cloud, khost, monkeypatch):
    terminate, skipped = cloud._terminate_instances, []

    def as_with_xen(form):
        skipped.append(form.get("SkipOsShutdown"))
        refusal = error(400, "OperationNotPermitted", "SkipOsShutdown is not supported on Xen instance types.")
        return refusal if skipped[-1] else terminate(form)

    monkeypatch.setattr(cloud, "_terminate_instances", as_with_xen)
    cloud.ec2("i", OWNED)

    delete(khost)

    assert skipped == ["true", None] and cloud.size() == 0


def test_a_machine_whose_volume_outlives_it_is_shut_down(cloud, khost, monkeypatch):
    terminate, skipped = cloud._terminate_instances, {}

    def noting(form):
        skipped[form["InstanceId.1"]] = form.get("SkipOsShutdown")
        return terminate(form)

    monkeypatch.setattr(cloud, "_terminate_instances", noting)
    disk = "<item><ebs><volumeId>vol-1</volumeId><deleteOnTermination>{}</deleteOnTermination></ebs></item>"
    careful, hasty = (cloud.ec2("i", OWNED, blockDeviceMapping=disk.format(ends)) for ends in ("false", "true"))

    delete(khost)

    assert skipped == {careful: None, hasty: "true"}


def test_a_volume_that_is_being_deleted_already_is_waited_for(cloud, khost):
    volume, looks = cloud.ec2("vol", OWNED, status="deleting"), iter(range(3))

    def slowly(action, answer):
        if action == "DescribeVolumes" and next(looks, None) is None:
            cloud.sorts["vol"].clear()
        return error(400, "IncorrectState", "The volume is 'deleting'") if action == "DeleteVolume" else answer()

    cloud.spoil = slowly

    assert delete(khost)[volume]["status"] == "deleted"
    assert cloud.calls.count("DeleteVolume") <= 1


def test_a_preview_shows_a_scaling_groups_protection(cloud, khost):
    cloud.cluster(NAME)
    cloud.sorts["group"][f"nodes.{NAME}"].body += "<DeletionProtection>prevent-force-deletion</DeletionProtection>"

    assert "deletion protection" in khost("run", *scope()).stdout
