"""Providers and services that khost.toml declares, and what the host adds to their requests."""

import base64
import hashlib
import shlex
import sys
import time
from urllib.parse import parse_qs

import pytest

from .conftest import TOKEN
from .fake import GOOGLE_TOKEN
from .rogue import ITEMS, operation, send

GET = send("widgets", "GET /widgets/w-1")
PYTHON = shlex.quote(sys.executable)


@pytest.fixture
def configure(khost, fake):
    def write(lines, endpoint=f'endpoint = "{fake.url}"'):
        (khost.home / "khost.toml").write_text(f"[providers.widgets]\n{endpoint}\n{lines}\n")

    return write


def declare(khost, text):
    (khost.home / "khost.toml").write_text(text)


def test_a_token_comes_from_a_variable(rogue, fake):
    rogue.while_listing(GET)
    assert fake.seen[0].headers["authorization"] == f"Bearer {TOKEN}"


def test_a_token_comes_from_a_file_as_an_editor_saves_it(khost, rogue, fake, configure):
    (khost.home / "token").write_bytes(b"\xef\xbb\xbffake-from-file\r\n")
    configure('token-file = "~/token"\ntoken-scheme = "Token"')
    rogue.while_listing(GET)
    assert fake.seen[0].headers["authorization"] == "Token fake-from-file"


def test_a_token_comes_from_a_command_and_goes_in_the_chosen_header(khost, rogue, fake, configure):
    (khost.home / "issue.py").write_text("import sys\nopen('runs', 'a').write('x')\nprint(sys.argv[1])")
    command = f'token-command = """{PYTHON} issue.py \'fake-$HOME;token\' """'
    configure(f'{command}\ntoken-header = "X-Auth-Token"\nheaders = {{ "X-Api-Version" = "2.1" }}')
    rogue.while_listing(GET, send("widgets", "GET /widgets/w-2"))
    headers = fake.seen[1].headers
    assert (headers["x-auth-token"], headers["x-api-version"]) == ("fake-$HOME;token", "2.1")
    assert "authorization" not in headers
    assert (khost.home / "runs").read_text() == "x"


@pytest.fixture
def oauth(khost, elsewhere, configure):
    """The token server, which issues fake-issued-1, fake-issued-2 and so on."""
    elsewhere.canned["/token"] = lambda seen: (200, {}, {"access_token": f"fake-issued-{len(elsewhere.seen)}"})
    khost.env["WIDGETS_SECRET"] = "fake&secret"
    client = 'client-id = "janitor"\nclient-secret-env = "WIDGETS_SECRET"\nscope = "read delete"'
    return lambda more="": configure(
        f'[providers.widgets.oauth]\ntoken-url = "{elsewhere.url}/token"\n{client}\n{more}'
    )


@pytest.mark.parametrize("basic", [False, True])
def test_a_token_comes_from_oauth_client_credentials(rogue, fake, elsewhere, oauth, basic):
    oauth(f"basic = {str(basic).lower()}")
    rogue.while_listing(GET)
    (asked,) = elsewhere.seen
    client = {} if basic else {"client_id": ["janitor"], "client_secret": ["fake&secret"]}
    assert parse_qs(asked.body) == {"grant_type": ["client_credentials"], "scope": ["read delete"], **client}
    header = "Basic " + base64.b64encode(b"janitor:fake%26secret").decode()
    assert asked.headers.get("authorization") == (header if basic else None)
    assert fake.seen[0].headers["authorization"] == "Bearer fake-issued-1"


def test_a_refused_token_is_fetched_again(rogue, fake, oauth):
    oauth()
    fake.canned["/widgets/w-1"] = lambda seen: (401 if seen.headers["authorization"].endswith("-1") else 200, {}, {})
    assert "status 200" in rogue.while_listing(GET)
    assert [seen.headers["authorization"] for seen in fake.seen] == ["Bearer fake-issued-1", "Bearer fake-issued-2"]


@pytest.mark.parametrize(
    ("lines", "because"),
    [
        ('token-file = "absent"', "cannot read the token file"),
        ('token-command = "./absent"', "cannot run `./absent`"),
        (f'token-command = """{PYTHON} -c \'exit("sign in first")\' """', "sign in first"),
        (f'token-command = """{PYTHON} -c \'print(1); print(2)\' """', "line break"),
        ('token-env = "WIDGETS_TOKEN"\ntoken-file = "token"', "only one of"),
        ('token-env = "WIDGETS_TOKEN"\nheaders = { Host = "other" }', "not a header that can be set"),
        ('token-env = "WIDGETS_TOKEN"\nservices.widgets.protocol = "query"', "takes only `endpoint`"),
    ],
)
def test_a_bad_provider_is_named_before_any_request(rogue, fake, configure, lines, because):
    configure(lines)
    assert because in rogue.run(status=2).stderr
    assert fake.connections == 0


def test_each_service_has_its_own_endpoint_and_ids_may_hold_colons(rogue, fake, elsewhere, configure):
    configure(f'token-env = "WIDGETS_TOKEN"\ncolons = true\nservices.volumes.endpoint = "{elsewhere.url}/v3"')
    rogue.changes = {"reads": [operation("widgets", "GET /widgets/{id}"), operation("volumes", "GET /volumes/{id}")]}
    rogue.while_listing(GET, send("volumes", "GET /volumes/urn:v:1"))
    assert (fake.lines(), elsewhere.lines()) == (["GET /widgets/w-1"], ["GET /v3/volumes/urn%3Av%3A1"])


@pytest.mark.parametrize(
    ("status", "headers"),
    [(429, {"Retry-After": "1"}), (200, {"RateLimit-Remaining": "0", "RateLimit-Reset": "1"})],
)
def test_nothing_is_sent_during_a_pause_that_the_server_asks_for(rogue, fake, status, headers):
    times = []

    def answer(seen):
        times.append(time.monotonic())
        return (status, headers, {}) if len(times) == 1 else (200, {}, {})

    fake.canned["/widgets/w-1"] = answer
    assert rogue.while_listing(GET, send("widgets", "GET /widgets/w-1?again=1")).count("status 200") == 2
    assert times[1] - times[0] >= 1


def test_a_pause_of_hours_is_reported_and_not_waited_out(rogue, fake):
    fake.canned["/widgets/w-1"] = (429, {"Retry-After": "7200"}, {})
    assert "spent for 120 minutes" in rogue.while_listing(GET)


@pytest.mark.parametrize("damaged", ["", '{"id": "w'])
def test_a_damaged_answer_is_asked_for_again_and_never_handed_on(rogue, fake, damaged):
    fake.canned["/widgets/w-1"] = lambda seen: (200, {}, damaged if len(fake.seen) == 1 else {"id": "whole"})
    fake.canned["/widgets/w-2"] = (200, {}, damaged)
    mended, lost = rogue.while_listing(GET, send("widgets", "GET /widgets/w-2")).split(" | ")
    assert "whole" in mended and lost.startswith("unanswered")


def test_hetzner_needs_no_configuration(khost, rogue, fake):
    declare(khost, "version = 1")
    khost.env |= {"HCLOUD_TOKEN": "fake-hetzner", "HCLOUD_ENDPOINT": f"{fake.url}/v1"}
    plugin = rogue.grant("hetzner", script={"items": ITEMS, "discover": [GET]})
    khost("run", "--plugin", plugin, "--cluster", "demo")
    assert (fake.lines(), fake.seen[0].headers["authorization"]) == (["GET /v1/widgets/w-1"], "Bearer fake-hetzner")
    assert (
        "HCLOUD_TOKEN"
        in khost("run", "--plugin", plugin, "--cluster", "demo", env={"HCLOUD_TOKEN": None}, status=2).stderr
    )


def test_s3_is_told_whose_bucket_it_must_be(rogue, fake):
    emptying = operation("s3", "POST /{bucket}?delete", bound={"bucket": "id"}, free=["Object"])
    rogue.changes = {"reads": [operation("s3", "GET /")], "permits": [emptying]}
    fake.canned = {"/": (200, {}, "<ListAllMyBucketsResult/>"), "/w-1": (200, {}, "<DeleteResult/>")}
    objects = "<Delete><Object><Key>a</Key></Object></Delete>"
    rogue.while_deleting(send("s3", "GET /"), send("s3", "POST /w-1?delete", objects), provider="aws")
    listing, deletion = fake.seen
    digest = hashlib.sha256(deletion.body.encode())
    assert "x-amz-expected-bucket-owner" not in listing.headers
    assert deletion.headers["x-amz-expected-bucket-owner"] == "123456789012"
    assert "x-amz-expected-bucket-owner" in deletion.headers["authorization"]
    assert deletion.headers["x-amz-content-sha256"] == digest.hexdigest()
    assert base64.b64decode(deletion.headers["x-amz-checksum-sha256"]) == digest.digest()


def test_another_aws_service_runs_once_it_is_declared(khost, rogue, fake):
    rogue.changes = {"reads": [operation("states", "ListStateMachines")], "permits": []}
    assert "[providers.aws.services]" in rogue.run(provider="aws", status=2).stderr
    declare(khost, '[providers.aws.services.states]\nprotocol = "json-1.0"\ntarget = "AWSStepFunctions"')
    listing = send("states", "POST /", "{}", {"x-amz-target": "AWSStepFunctions.ListStateMachines"})
    assert "status 200" in rogue.while_listing(listing, provider="aws")
    assert "/eu-west-1/states/aws4_request" in fake.seen[0].headers["authorization"]


def test_another_google_service_runs_once_it_is_declared(khost, rogue, fake):
    khost.env["CLOUDSDK_API_ENDPOINT_OVERRIDES_REDIS"] = fake.url
    rogue.changes = {"reads": [operation("redis", "GET /v1/projects/{project}/locations/{place}/instances")]}
    assert "[providers.google.services]" in rogue.run(provider="google", status=2).stderr
    declare(khost, "[providers.google.services.redis]")
    rogue.while_listing(send("redis", "GET /v1/projects/ours/locations/-/instances"), provider="google")
    assert fake.seen[0].headers["authorization"] == f"Bearer {GOOGLE_TOKEN}"


def test_a_gke_clusters_own_keys_are_withheld(rogue, fake):
    path = "/v1/projects/ours/locations/-/clusters"
    fake.canned[path] = (200, {}, {"clusters": [{"name": "legacy", "masterAuth": {"clientKey": "fake-key"}}]})
    rogue.changes = {"reads": [operation("container", "GET /v1/projects/{project}/locations/-/clusters")]}
    learned = rogue.while_listing(send("container", f"GET {path}"), provider="google")
    assert "legacy" in learned and "fake-key" not in learned


def test_google_credentials_are_found_in_gclouds_chosen_folder(khost, rogue, fake):
    (khost.home / "work").mkdir()
    (khost.home / "google.json").rename(khost.home / "work/application_default_credentials.json")
    khost.env |= {"GOOGLE_APPLICATION_CREDENTIALS": None, "CLOUDSDK_CONFIG": str(khost.home / "work")}
    khost.env["GOOGLE_CLOUD_QUOTA_PROJECT"] = "billed"
    rogue.while_listing(send("compute", "GET /compute/v1/projects/ours/zones/us-east1-b/disks"), provider="google")
    assert fake.seen[0].headers["authorization"] == f"Bearer {GOOGLE_TOKEN}"
    assert fake.seen[0].headers["x-goog-user-project"] == "billed"


def test_googles_role_covers_a_quota_project(khost, rogue):
    role = khost("plugin", "policy", rogue.write("google"), "--for", "preview").json()
    assert role["includedPermissions"] == ["serviceusage.services.use", "some.permission"]


def test_an_empty_project_does_not_fall_back_on_the_variable(khost, rogue, fake):
    words = ["--plugin", rogue.grant("google"), "--cluster", "demo", "--region", "us-east1", "--project", ""]
    assert "--project is empty" in khost("run", *words, env={"CLOUDSDK_CORE_PROJECT": "other"}, status=2).stderr


def test_a_link_is_followed_only_below_the_endpoint(rogue, fake, elsewhere, configure):
    configure('token-env = "WIDGETS_TOKEN"', endpoint=f'endpoint = "{fake.url}/v1"')
    outside = [f"{elsewhere.url}/v1/widgets/w-1", f"{fake.url}/v10/widgets/w-1", f"{fake.url}/v1/../widgets/w-1"]
    links = [f"{fake.url}/v1/widgets?page=2", f"{fake.url}/v1/users", *outside]
    followed, undeclared, *refused = rogue.while_listing(*(send("widgets", f"GET {it}") for it in links)).split(" | ")
    assert "status 200" in followed and "not among the manifest's" in undeclared
    assert len(refused) == 3 and all("not below the service's endpoint" in said for said in refused)
    assert (fake.lines(), elsewhere.connections) == (["GET /v1/widgets?page=2"], 0)


def test_a_location_is_shown_only_if_it_is_below_the_endpoint(rogue, fake, elsewhere):
    fake.canned["/widgets/w-1"] = (202, {"Location": "/operations/7"}, {})
    fake.canned["/widgets/w-2"] = (202, {"Location": f"{elsewhere.url}/signed"}, {})
    learned = rogue.while_listing(GET, send("widgets", "GET /widgets/w-2"))
    assert f"{fake.url}/operations/7" in learned and "signed" not in learned


def test_another_aws_region_of_the_partition_can_be_read_and_not_written(rogue, fake):
    read = "Action=DescribeInstances&Version=2016-11-15"
    fake.canned["/"] = (401, {}, "<Response><Errors><Error><Code>AuthFailure</Code></Error></Errors></Response>")
    reads = [send(f"ec2@{region}", "POST /", read) for region in ("us-west-2", "cn-north-1", "a.example/")]
    disabled, *refused = rogue.while_listing(*reads, provider="aws").split(" | ")
    assert "status 401" in disabled and len(refused) == 2 and all("is no region" in said for said in refused)
    write = send("ec2@us-west-2", "POST /", "Action=TerminateInstances&Version=2016-11-15&InstanceId.1=w-1")
    assert "may only read" in rogue.while_deleting(write, provider="aws")
    [seen] = fake.seen
    assert "/us-west-2/ec2/aws4_request" in seen.headers["authorization"]
    assert rogue.audit()[0]["service"] == "ec2@us-west-2"


def test_a_token_that_was_replaced_is_still_withheld(rogue, fake, oauth):
    oauth()
    echo = (200, {}, {"was": "fake-issued-1"})
    fake.canned["/widgets/w-1"] = lambda seen: (401, {}, {}) if len(fake.seen) == 1 else echo
    learned = rogue.while_listing(GET)
    assert "status 200" in learned and "fake-issued" not in learned


def test_a_write_is_in_the_audit_log_before_it_arrives_and_has_one_line_after(rogue, fake):
    on_arrival = []
    fake.canned["/widgets/w-1"] = lambda seen: on_arrival.extend(rogue.audit()) or (200, {}, {})
    rogue.while_deleting(send("widgets", "DELETE /widgets/w-1"))
    for lines, status in [(on_arrival, None), (rogue.audit(), 200)]:
        assert [(line["items"], line["status"]) for line in lines] == [(["widget/w-1"], status)]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_no_write_is_sent_that_the_audit_log_cannot_hold(khost, rogue, fake):
    plugin = rogue.grant(script={"items": ITEMS, "delete": [send("widgets", "DELETE /widgets/w-1")]})
    done = khost("run", "--plugin", plugin, "--cluster", "demo", "--yes", "--audit", "/dev/full", status=1)
    said = done.stdout + done.stderr
    assert "cannot write the audit log /dev/full" in said and "--skip-kind" not in said
    assert fake.lines() == []


def test_the_log_tells_of_requests_retries_and_refusals_and_holds_no_secret(khost, rogue, fake):
    statuses = iter([429, 503, 200])
    fake.canned["/widgets/w-1"] = lambda seen: (next(statuses), {}, {"echo": seen.headers["authorization"]})
    khost.env["RUST_LOG"] = "trace"
    log = rogue.run("-v", items=ITEMS, discover=[GET, send("widgets", "GET /users")]).stderr
    assert all(word in log for word in ("throttled", "retrying", "status=200", "khost refused GET /users"))
    assert TOKEN not in log and "hyper" not in log
    assert "status=200" not in rogue.run(items=ITEMS, discover=[send("widgets", "GET /widgets/w-2")]).stderr
