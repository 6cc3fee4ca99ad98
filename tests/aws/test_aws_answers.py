"""Answers that AWS gives and moto does not, on a fake that answers at once."""

import json
from pathlib import Path

import cfnlint
import pytest
from crowded_aws import CrowdedAws, listed, query_tags, xml
from instant_aws import error
from scene import NAME, OWNED, by_id, delete, owned, plan, run

STACK = "arn:aws:cloudformation:eu-west-1:123456789012:stack/Platform/1"


class Scripted(CrowdedAws):
    """`script[action](form)` answers, unless it returns None."""

    def __init__(self):
        super().__init__()
        self.script = {}

    def _answer(self, action, form):
        return self.script.get(action, lambda _: None)(form) or super()._answer(action, form)

    def has(self, action):
        return action in self.calls

    def stack(self, status, tags, members, **more):
        """It is gone once `DeleteStack` has been accepted."""
        record = xml(StackId=STACK, StackName="Platform", StackStatus=status, **more) + query_tags(tags)
        names = "ResourceType", "PhysicalResourceId", "ResourceStatus"
        summaries = listed("member", (xml(**dict(zip(names, member, strict=True))) for member in members))
        stacks, members = [record], self._result("ListStackResources", xml(StackResourceSummaries=summaries))
        gone = error(400, "ValidationError", "It does not exist")
        self.script |= {
            "DescribeStacks": lambda _: self._result("DescribeStacks", xml(Stacks=listed("member", stacks))),
            "ListStackResources": lambda _: members if stacks else gone,
            "DeleteStack": lambda _: stacks.clear(),
        }


@pytest.fixture
def cloud(khost):
    fake = Scripted()
    khost.env["AWS_ENDPOINT_URL"] = fake.url
    yield fake
    fake.stop()


def once(refusal, then=lambda _: None):
    refusals = [refusal]
    return lambda form: refusals.pop() if refusals else then(form)


def test_an_address_is_released_in_its_border_group_and_despite_anothers_not_found(cloud, khost):
    tags = xml(item=xml(key=next(iter(OWNED)), value="owned"))
    addresses = [xml(allocationId="eipalloc-1", networkBorderGroup="eu-west-1-dub-1", tagSet=tags)]

    def release(form):
        if form.get("NetworkBorderGroup") != "eu-west-1-dub-1":
            return error(400, "InvalidAddressID.NotFound")
        return addresses.clear()

    def describe(_):
        return 200, xml(DescribeAddressesResponse=xml(addressesSet=listed("item", addresses)))

    stale = error(400, "InvalidNetworkInterfaceID.NotFound")
    cloud.script = {"DescribeAddresses": describe, "ReleaseAddress": once(stale, release)}

    run(khost)

    assert addresses == [] and cloud.calls.count("ReleaseAddress") == 2
    assert cloud.calls.count("DescribeVpcs") <= 3


def test_a_stack_that_is_being_updated_is_asked_again(cloud, khost):
    cloud.stack("UPDATE_ROLLBACK_IN_PROGRESS", OWNED, [])
    busy = error(400, "ValidationError", "It cannot be deleted while in status UPDATE_ROLLBACK_IN_PROGRESS")
    cloud.script["DeleteStack"] = once(busy, cloud.script["DeleteStack"])

    assert delete(khost)[STACK]["status"] == "deleted"


def test_a_stacks_roles_wait_for_it(cloud, khost):
    members = [("Custom::Seed", "seed", "CREATE_COMPLETE"), ("AWS::IAM::Role", "seeder", "CREATE_COMPLETE")]
    cloud.stack("CREATE_COMPLETE", OWNED, members, RoleARN="arn:aws:iam::123456789012:role/ci/deployer")
    cloud.role("seeder", {}), cloud.role("deployer", OWNED)
    describe, looks = cloud.script["DescribeStacks"], iter(range(3))
    going = xml(Stacks=xml(member=xml(StackId=STACK, StackStatus="DELETE_IN_PROGRESS")))

    def slowly(form):
        if cloud.has("DeleteStack") and next(looks, None) is not None:
            roles_meanwhile.append(sorted(cloud.sorts["role"]))
            return cloud._result("DescribeStacks", going)
        return describe(form)

    roles_meanwhile, cloud.script["DescribeStacks"] = [], slowly
    delete(khost)

    assert roles_meanwhile == [["deployer", "seeder"]] * 3 and not cloud.sorts["role"]


@pytest.mark.parametrize(("status", "action"), [("DELETE_FAILED", "delete"), ("UPDATE_COMPLETE", "keep")])
def test_a_stack_of_cdk_is_found_by_its_member(cloud, khost, status, action):
    cloud.stack(status, {}, [("Custom::AWSCDK-EKS-Cluster", "shop", "DELETE_COMPLETE")])
    member = xml(StackId=STACK, ResourceType="Custom::AWSCDK-EKS-Cluster", PhysicalResourceId="shop")
    found = cloud._result("DescribeStackResources", xml(StackResources=xml(member=member)))
    cloud.script["DescribeStackResources"] = lambda _: found

    assert plan(khost, name="shop")[STACK]["action"] == action


def test_a_queue_that_lingers_is_deleted_once(cloud, khost):
    url, looks = cloud.queue("jobs", OWNED), iter(range(4))

    def linger(_):
        if cloud.has("AmazonSQS.DeleteQueue") and next(looks, None) is None:
            cloud.sorts["queue"].clear()

    cloud.script = {"AmazonSQS.DeleteQueue": lambda _: (200, "{}"), "AmazonSQS.ListQueueTags": linger}

    assert delete(khost)[url]["status"] == "deleted"
    assert cloud.calls.count("AmazonSQS.DeleteQueue") == 1


@pytest.mark.parametrize("is_listed", [True, False], ids=["listed", "only-refused"])
def test_a_protected_record_does_not_save_the_rest_of_its_batch(cloud, khost, is_listed):
    kept = f"etcd-a.internal.{NAME}"
    for name in (kept, f"etcd-b.internal.{NAME}"):
        cloud.record(name, "A", "172.20.0.1")
    entry = xml(ResourceRecordSetProtection=xml(RecordName=f"{kept}.", RecordType="A")) if is_listed else ""
    protections = xml(ListResourceRecordSetProtectionsResponse=xml(ResourceRecordSetProtections=entry))
    cloud.script = {
        "ListResourceRecordSetProtections": lambda _: (200, protections),
        "ChangeResourceRecordSets": lambda form: error(400, "InvalidChangeBatch") if kept in form["body"] else None,
    }

    result = by_id(run(khost, status=1))

    assert list(cloud.sorts["record"]) == [kept]
    assert bool(result[f"Z1/A/{kept}."].get("protection")) == is_listed


def test_a_busy_bucket_goes_with_an_object_whose_key_xml_cannot_write(cloud, khost):
    keys, buckets = {"bell%07%2Fx": "1", "a+b%2B": "2"}, ["logs"]

    def read(form):
        if not buckets:
            return error(404, "NoSuchBucket")
        if "encoding-type" not in form:
            return 200, xml(Tagging=xml(TagSet=xml(Tag=xml(Key=next(iter(OWNED)), Value="owned"))))
        versions = listed("Version", (xml(Key=key, VersionId=version) for key, version in keys.items()))
        return 200, xml(ListVersionsResult=xml(EncodingType="url") + versions)

    def remove(key, is_meant):
        return lambda form: (200, "<DeleteResult/>") if is_meant(form) and keys.pop(key) else error(400, "MalformedXML")

    names = lambda: listed("Bucket", (xml(Name=name) for name in buckets))  # noqa: E731
    cloud.script = {
        "ListBuckets": lambda _: (200, xml(ListAllMyBucketsResult=xml(Buckets=names()))),
        "GET /logs": read,
        "POST /logs": remove("a+b%2B", lambda form: "<Key>a b+</Key>" in form["body"]),
        "DELETE /logs/bell%07/x": remove("bell%07%2Fx", lambda form: form["versionId"] == "1"),
        "DELETE /logs": once(error(409, "OperationAborted"), lambda _: (200, buckets.clear() or "")),
    }

    delete(khost)

    assert (keys, buckets) == ({}, [])


def test_a_capability_goes_before_its_control_plane(cloud, khost):
    plane, capability = "/clusters/shop", "/clusters/shop/capabilities/argo"
    things = {plane: {"cluster": {"tags": owned("shop")}}, capability: {"capability": {"capabilityName": "argo"}}}
    deleted = []

    def get(path):
        return lambda _: cloud._found(things.get(path), lambda thing: thing)

    def remove(path):
        return lambda _: (deleted.append(path), (200, json.dumps(things.pop(path))))[1]

    summaries = lambda: [things[capability]["capability"]] if capability in things else []  # noqa: E731
    cloud.script = {f"GET {path}": get(path) for path in things} | {f"DELETE {path}": remove(path) for path in things}
    cloud.script |= {f"GET {plane}/{part}": lambda _: (200, "{}") for part in ("node-groups", "fargate-profiles")}
    cloud.script[f"GET {plane}/capabilities"] = lambda _: (200, json.dumps({"capabilities": summaries()}))
    cloud.script["ListClusters"] = lambda _: (200, json.dumps({"clusters": ["shop"] * (plane in things)}))

    run(khost, name="shop")

    assert deleted == [capability, plane]


def test_the_policy_has_what_cloudformation_needs_for_eksctls_further_types(khost):
    types = "EC2::PlacementGroup EC2::TransitGatewayAttachment EC2::VPCGatewayAttachment EKS::AccessEntry EKS::Addon"
    types += " EKS::Capability IAM::ManagedPolicy RolesAnywhere::Profile RolesAnywhere::TrustAnchor"
    quoted = [f'"AWS::{name}"'.encode() for name in types.split()]
    texts = (path.read_bytes() for path in Path(cfnlint.__file__).parent.glob("data/schemas/resources/*.json"))
    schemas = [json.loads(text) for text in texts if any(name in text[-200:] for name in quoted)]
    needed = {it for schema in schemas for it in schema.get("handlers", {}).get("delete", {}).get("permissions", [])}

    allowed = {it for part in khost("plugin", "policy", "aws").json()["delete"]["Statement"] for it in part["Action"]}

    # With those, the role could take off `khost-keep`.
    assert needed - allowed == {"ec2:DeleteTags", "eks:UntagResource"}
