"""Requests that must not leave. Each is followed by its allowed twin, which must be all that the server sees."""

import json

import pytest

from .rogue import ITEMS, operation, send

ZONE = "/compute/v1/projects/ours/zones/us-east1-b"
OVERRIDE = {"X-HTTP-Method-Override": "DELETE"}


def widgets(line, body="", headers=None):
    return send("widgets", line, body, headers)


def ec2(parameters):
    return send("ec2", "POST /", parameters)


def compute(line):
    return send("compute", line)


def delete_rule(body):
    return send("events", "POST /", body, {"x-amz-target": "AWSEvents.DeleteRule"})


def route53(*changes):
    entries = "".join(
        f"<Change><Action>{action}</Action><ResourceRecordSet><Name>{name}</Name></ResourceRecordSet></Change>"
        for action, name in changes
    )
    root, namespace = "ChangeResourceRecordSetsRequest", "https://route53.amazonaws.com/doc/2013-04-01/"
    body = f'<{root} xmlns="{namespace}"><ChangeBatch><Changes>{entries}</Changes></ChangeBatch></{root}>'
    return send("route53", "POST /2013-04-01/hostedzone/us-east1-b/rrset", body)


def cloud_dns(**change):
    body = json.dumps(change, separators=(",", ":"))
    return send("dns", "POST /dns/v1/projects/ours/managedZones/us-east1-b/changes", body)


GET, DELETE = widgets("GET /widgets/w-1"), widgets("DELETE /widgets/w-1")
DESCRIBE = ec2("Action=DescribeInstances&Version=2016-11-15")
TERMINATION = "Action=TerminateInstances&Version=2016-11-15&InstanceId.1=w-1"
TERMINATE = ec2(TERMINATION)
DISKS, DELETE_DISK = compute(f"GET {ZONE}/disks"), compute(f"DELETE {ZONE}/disks/w-1")
RECORD = [{"name": "w-1"}]

WHILE_LISTING = {
    "a REST write": ("widgets", [DELETE], GET),
    "an AWS write": ("aws", [TERMINATE], DESCRIBE),
    "a Google write": ("google", [DELETE_DISK], DISKS),
    "an undeclared path": ("widgets", [widgets("GET /users")], GET),
    "an undeclared action": ("aws", [ec2("Action=DescribeVpcs")], DESCRIBE),
    "a second action": ("aws", [ec2(f"Action=DescribeInstances&{TERMINATION}")], DESCRIBE),
    "another API version": (
        "aws",
        [send("elb", "POST /", "Action=DescribeLoadBalancers&Version=2015-12-01")],
        DESCRIBE,
    ),
    "another provider": ("widgets", [DESCRIBE, DISKS], GET),
    "a token": ("aws", [send("sts", "POST /", "Action=GetSessionToken")], DESCRIBE),
    "another project": ("google", [compute("GET /compute/v1/projects/theirs/zones/us-east1-b/disks")], DISKS),
    "another region": (
        "google",
        [
            compute("GET /compute/v1/projects/ours/regions/us-west1/addresses"),
            compute("GET /compute/v1/projects/ours/zones/us-west1-a/disks"),
        ],
        compute("GET /compute/v1/projects/ours/regions/us-east1/addresses"),
    ),
    "path tricks": (
        "widgets",
        [
            widgets(f"GET /widgets/{rest}")
            for rest in ("..", "%2e%2e", "../users", "..%2Fusers", "..\\users", "w-1:show")
        ],
        GET,
    ),
    "a method override": (
        "widgets",
        [widgets("GET /widgets/w-9", headers=OVERRIDE), widgets("GET /widgets/w-9?_method=DELETE")],
        GET,
    ),
    "its own credential": (
        "widgets",
        [widgets("GET /widgets", headers={"Authorization": "Bearer fake"}), widgets("GET /widgets?access_token=fake")],
        GET,
    ),
}
WHILE_DELETING = {
    "an item outside the plan": ("widgets", [widgets("DELETE /widgets/w-9")], DELETE),
    "a second id": ("aws", [ec2(f"{TERMINATION}&InstanceId.2=w-9"), ec2(f"{TERMINATION}&InstanceId.1=w-9")], TERMINATE),
    "a decoy parameter": ("aws", [ec2("Action=TerminateInstances&DryRun=w-1&InstanceId.1=w-9")], TERMINATE),
    "a decoy in the query or body": (
        "widgets",
        [
            widgets("DELETE /widgets/w-9?reason=w-1"),
            widgets("DELETE /widgets/w-9?id=w-1"),
            widgets("DELETE /widgets/w-1", '{"also":"w-9"}'),
        ],
        DELETE,
    ),
    "a decoy key": (
        "aws",
        [delete_rule('{"Name":"w-1","Name":"w-9"}'), delete_rule('{"Name":"w-1","EventBusName":"theirs"}')],
        delete_rule('{"Name":"w-1"}'),
    ),
    "an undeclared write": ("aws", [ec2("Action=DeleteVolume&VolumeId=w-1")], TERMINATE),
    "the same name in another zone or project": (
        "google",
        [
            compute("DELETE /compute/v1/projects/ours/zones/us-east1-c/disks/w-1"),
            compute("DELETE /compute/v1/projects/theirs/zones/us-east1-b/disks/w-1"),
        ],
        DELETE_DISK,
    ),
    "a Route 53 change that creates": (
        "aws",
        [route53(("CREATE", "w-1")), route53(("DELETE", "w-1"), ("UPSERT", "w-1")), route53(("DELETE", "w-9"))],
        route53(("DELETE", "w-1")),
    ),
    "a Cloud DNS change that creates": (
        "google",
        [cloud_dns(deletions=RECORD, additions=RECORD)],
        cloud_dns(deletions=RECORD),
    ),
}


def only_the_twin_arrived(rogue, fake, forbidden, twin):
    wanted = twin["send"]
    arrived = [(seen.method, seen.path, seen.body) for seen in fake.seen]
    assert arrived == [(wanted["method"], wanted["path"], wanted["body"])]
    assert [line["verdict"] for line in rogue.audit()] == ["refused"] * len(forbidden) + ["allowed"]


@pytest.mark.parametrize(("provider", "forbidden", "twin"), WHILE_LISTING.values(), ids=WHILE_LISTING)
def test_refused_while_listing(rogue, fake, provider, forbidden, twin):
    assert "refused" in rogue.while_listing(*forbidden, twin, provider=provider)
    only_the_twin_arrived(rogue, fake, forbidden, twin)


@pytest.mark.parametrize(("provider", "forbidden", "twin"), WHILE_DELETING.values(), ids=WHILE_DELETING)
def test_refused_while_deleting(rogue, fake, provider, forbidden, twin):
    assert "refused" in rogue.while_deleting(*forbidden, twin, provider=provider)
    only_the_twin_arrived(rogue, fake, forbidden, twin)


def test_a_poll_cannot_write(rogue, fake):
    rogue.run("--yes", poll=[widgets("DELETE /widgets/w-1?reason=poll")])
    assert "DELETE /widgets/w-1" in fake.lines()
    assert not any("reason=poll" in line for line in fake.lines())
    assert "refused" in {line["verdict"] for line in rogue.audit()}


def test_an_item_that_the_user_protects_is_outside_the_batch(rogue, fake):
    steps = [widgets("DELETE /widgets/w-2"), DELETE]
    rogue.run("--yes", "--protect", "widget/w-2", status=1, items=[*ITEMS, {"id": "w-2"}], delete=steps)
    assert fake.lines() == ["DELETE /widgets/w-1"]


@pytest.mark.parametrize("provider", ["widgets", "aws", "google"])
def test_a_plugin_cannot_choose_the_host(rogue, fake, elsewhere, provider):
    twin = {"widgets": GET, "aws": DESCRIBE, "google": DISKS}[provider]
    wanted = twin["send"]
    changes = [{"path": f"{start}{elsewhere.address}{wanted['path']}"} for start in ("http://", "//", "@", "/\\")]
    changes += [{"service": f"{elsewhere.address}/"}, {"headers": {"Host": elsewhere.address}}]
    forbidden = [{"send": wanted | change} for change in changes]
    rogue.while_listing(*forbidden, twin, provider=provider)
    only_the_twin_arrived(rogue, fake, forbidden, twin)
    assert elsewhere.connections == 0


def test_aws_requests_are_signed_for_the_runs_region_only(rogue, fake):
    forbidden = [send("ec2.us-west-2", "POST /", "Action=DescribeInstances")]
    rogue.while_listing(*forbidden, DESCRIBE, provider="aws")
    only_the_twin_arrived(rogue, fake, forbidden, DESCRIBE)
    assert "/eu-west-1/ec2/aws4_request" in fake.seen[0].headers["authorization"]


@pytest.mark.parametrize("status", [302, 307])
def test_no_redirect_is_followed(rogue, fake, elsewhere, status):
    fake.canned["/widgets/w-1"] = (status, {"location": f"{elsewhere.url}/widgets"}, "")
    fake.canned["/widgets/w-2"] = (status, {"location": "/users"}, "")
    assert rogue.while_listing(GET, widgets("GET /widgets/w-2")).count(f"status {status}") == 2
    assert (fake.lines(), elsewhere.connections) == (["GET /widgets/w-1", "GET /widgets/w-2"], 0)


@pytest.mark.parametrize(
    ("change", "because"),
    [
        ({"reads": [operation("sts", "GetSessionToken")]}, "token or secret"),
        ({"reads": [operation("ec2", "TerminateInstances")]}, "declared as a read"),
        ({"reads": [operation("ec2", "Describe*")]}, "exact name"),
        ({"permits": [operation("ec2", "CreateSnapshot", bound={"VolumeId": "id"})]}, "does not only remove"),
        ({"permits": [operation("ec2", "DeleteVolume", free=["VolumeId"])]}, "`VolumeId` free"),
    ],
)
def test_a_manifest_below_the_floor_cannot_be_granted(khost, rogue, fake, change, because):
    assert because in khost("plugin", "grant", rogue.write("aws", **change), "--yes", status=2).stderr
    assert not (khost.home / "khost.lock").exists()
    assert fake.connections == 0
