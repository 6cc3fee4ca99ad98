"""Each link of AWS's credential chain, against a loopback stand-in for its source."""

import hashlib
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import instant_aws
import pytest
from instant_aws import error
from locations import NOWHERE
from words import AREA, NAME, NO_KEYS, RUN

NEVER = "2999-01-01T00:00:00Z"
ROLES = "/latest/meta-data/iam/security-credentials/"


def keys(name):
    return {"AccessKeyId": name, "SecretAccessKey": "s", "Token": "t", "Expiration": NEVER}


class Source(BaseHTTPRequestHandler):
    """A container's agent, the instance metadata service and the SSO portal in one."""

    portal = {"accessKeyId": "PORTAL", "secretAccessKey": "s", "sessionToken": "t", "expiration": 32472144000000}
    answers = {
        "/container": json.dumps(keys("CONTAINER")),
        "/latest/api/token": "fake",
        ROLES: "janitor",
        f"{ROLES}janitor": json.dumps(keys("INSTANCE") | {"Code": "Success"}),
        "/federation/credentials": json.dumps({"roleCredentials": portal}),
    }

    def do_GET(self):
        body = self.answers[self.path.partition("?")[0]].encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.send_header("x-aws-ec2-metadata-token-ttl-seconds", "21600")
        self.end_headers()
        self.wfile.write(body)

    do_PUT = do_GET

    def log_message(self, *args):
        pass


@pytest.fixture
def source():
    with ThreadingHTTPServer(("127.0.0.1", 0), Source) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def signer(cloud):
    return cloud.heads[0]["authorization"].split("Credential=")[1].split("/")[0]


def test_a_containers_role_signs_the_requests(khost, cloud, source):
    khost(*RUN, env=NO_KEYS | {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{source}/container"})
    assert signer(cloud) == "CONTAINER"


def test_an_instances_role_signs_the_requests(khost, cloud, source):
    khost(*RUN, env=NO_KEYS | {"AWS_EC2_METADATA_DISABLED": "false", "AWS_EC2_METADATA_SERVICE_ENDPOINT": source})
    assert signer(cloud) == "INSTANCE"


@pytest.fixture
def sso(khost, source):
    """Returns the file in which `aws sso login` would leave its token."""
    cache = khost.home / ".aws/sso/cache"
    cache.mkdir(parents=True)
    profile = "[profile ops]\nsso_session = corp\nsso_account_id = 123456789012\nsso_role_name = janitor\n"
    session = f"[sso-session corp]\nsso_region = eu-west-1\nsso_start_url = {source}/start\n"
    (khost.home / ".aws/config").write_text(profile + session)
    # Should the SDK ever ignore the endpoint, the proxy keeps it on loopback.
    khost.env |= NO_KEYS | {"AWS_ENDPOINT_URL_SSO": source, "HTTPS_PROXY": NOWHERE}
    return cache / f"{hashlib.sha1(b'corp').hexdigest()}.json"


@pytest.mark.parametrize("words, env", [(("--profile", "ops"), {}), ((), {"AWS_PROFILE": "ops"})])
def test_a_single_sign_on_signs_the_requests(khost, cloud, sso, words, env):
    sso.write_text(json.dumps({"accessToken": "fake", "expiresAt": NEVER}))
    khost(*RUN, *words, env=env)
    assert signer(cloud) == "PORTAL"


def test_an_expired_single_sign_on_says_how_to_sign_in(khost, cloud, sso):
    sso.write_text(json.dumps({"accessToken": "fake", "expiresAt": "2020-01-01T00:00:00Z"}))
    said = khost(*RUN, "--profile", "ops", "--yes", status=2).stderr
    assert "expired" in said and "aws sso login" in said
    assert cloud.calls == []


def test_a_profile_gives_keys_region_and_endpoint_and_beats_the_variables(khost, cloud):
    (khost.home / ".aws").mkdir()
    profile = f"region = eu-north-1\nendpoint_url = {cloud.url}\naws_access_key_id = OPS\naws_secret_access_key = x\n"
    (khost.home / ".aws/config").write_text(f"[profile ops]\n{profile}")
    words = ("run", "--plugin", "aws", "--cluster", NAME, "--profile", "ops", "-o", "json")
    assert khost(*words, env={"AWS_ENDPOINT_URL": None}).json()["region"] == "eu-north-1"
    assert signer(cloud) == "OPS"


@pytest.mark.parametrize("action", ["AssumeRole", "AssumeRoleWithWebIdentity"])
def test_assumed_roles_sign_the_requests(khost, cloud, action):
    keys = "<AccessKeyId>ASSUMED</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>"
    granted = f"<Credentials>{keys}<Expiration>2999-01-01T00:00:00Z</Expiration></Credentials>"
    reply = f"<{action}Response><{action}Result>{granted}</{action}Result></{action}Response>"
    cloud.spoil = lambda asked, answer: (200, reply) if asked == action else answer()
    role = "arn:aws:iam::123456789012:role/janitor"
    (khost.home / "token").write_text("fake")
    base = "[profile base]\naws_access_key_id = BASE\naws_secret_access_key = x\n"
    source = "source_profile = base" if action == "AssumeRole" else "web_identity_token_file = token"
    (khost.home / "config").write_text(f"{base}[profile ci]\nrole_arn = {role}\n{source}\n")
    khost(*RUN, env=NO_KEYS | {"AWS_CONFIG_FILE": "config", "AWS_PROFILE": "ci"})
    assert cloud.calls.count(action) == 1
    assert signer(cloud) == "ASSUMED"


def test_a_profile_that_assumes_a_role_may_also_give_the_region(khost, cloud):
    keys = "<AccessKeyId>ASSUMED</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>"
    granted = f"<AssumeRoleResult><Credentials>{keys}<Expiration>{NEVER}</Expiration></Credentials></AssumeRoleResult>"
    reply = f"<AssumeRoleResponse>{granted}</AssumeRoleResponse>"
    cloud.spoil = lambda asked, answer: (200, reply) if asked == "AssumeRole" else answer()
    base = "[profile base]\naws_access_key_id = BASE\naws_secret_access_key = x\n"
    role = "role_arn = arn:aws:iam::123456789012:role/janitor\nsource_profile = base\nregion = eu-north-1\n"
    (khost.home / "config").write_text(f"{base}[profile ci]\n{role}")
    words = ("run", "--plugin", "aws", "--cluster", NAME, "--profile", "ci", "-o", "json")
    assert khost(*words, env={"AWS_CONFIG_FILE": "config", "HTTPS_PROXY": NOWHERE}).json()["region"] == "eu-north-1"
    assert signer(cloud) == "ASSUMED"


@pytest.fixture
def mfa(khost, cloud):
    """The profile `admin` takes a code, and `deeper` assumes a further role with its keys. Returns who asked STS."""
    askers = []

    def assume(asked, answer):
        if asked != "AssumeRole":
            return answer()
        askers.append(signer(cloud))
        keys = f"<AccessKeyId>ROLE{len(askers)}</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"
        keys += f"<SessionToken>t</SessionToken><Expiration>{NEVER}</Expiration>"
        granted = f"<AssumeRoleResult><Credentials>{keys}</Credentials></AssumeRoleResult>"
        return 200, f"<AssumeRoleResponse>{granted}</AssumeRoleResponse>"

    role = "role_arn = arn:aws:iam::123456789012:role/janitor"
    (khost.home / "config").write_text(
        "[profile base]\naws_access_key_id = BASE\naws_secret_access_key = x\n"
        f"[profile admin]\n{role}\nsource_profile = base\nmfa_serial = arn:aws:iam::123456789012:mfa/phone\n"
        f"[profile deeper]\n{role}\nsource_profile = admin\n"
    )
    khost.env |= {"AWS_CONFIG_FILE": "config", "HTTPS_PROXY": NOWHERE}
    cloud.spoil = assume
    return askers


@pytest.mark.parametrize(("profile", "askers"), [("admin", ["BASE"]), ("deeper", ["BASE", "ROLE1"])])
def test_a_role_that_takes_mfa_asks_for_one_code_for_all_regions(khost, cloud, mfa, monkeypatch, profile, askers):
    forms, decode = [], instant_aws.decode
    monkeypatch.setattr(instant_aws, "decode", lambda *request: forms.append(decode(*request)[1]) or decode(*request))
    words = [khost.binary, "clusters", *AREA, "--region", "us-west-2", "--profile", profile]
    done = subprocess.run(words, env=khost.env, cwd=khost.home, input="123 456\r\n", text=True, capture_output=True)
    assert done.returncode == 0 and done.stderr.count("MFA code") == 1, done.stderr
    assert (forms[0]["TokenCode"], forms[0]["SerialNumber"]) == ("123456", "arn:aws:iam::123456789012:mfa/phone")
    assert (mfa, signer(cloud)) == (askers, f"ROLE{len(askers)}")


def test_mfa_with_nobody_to_ask_says_what_to_do(khost, cloud, mfa):
    said = khost(*RUN, env=NO_KEYS | {"AWS_PROFILE": "admin"}, status=2).stderr
    assert "mfa_serial" in said and "export-credentials" in said and cloud.calls == []


def test_a_profile_from_aws_login_signs_the_requests(khost, cloud):
    session = "arn:aws:iam::123456789012:user/janitor"
    cache = khost.home / ".aws/login/cache"
    cache.mkdir(parents=True)
    (khost.home / ".aws/config").write_text(f"[profile console]\nlogin_session = {session}\n")
    access = {"accessKeyId": "LOGIN", "secretAccessKey": "s", "sessionToken": "t", "accountId": "123456789012"}
    token = {"accessToken": access | {"expiresAt": NEVER}, "tokenType": "aws_sigv4"}
    token |= dict.fromkeys(["refreshToken", "idToken", "clientId", "dpopKey"], "fake")
    (cache / f"{hashlib.sha256(session.encode()).hexdigest()}.json").write_text(json.dumps(token))
    khost(*RUN, "--profile", "console", env=NO_KEYS | {"HTTPS_PROXY": NOWHERE})
    assert signer(cloud) == "LOGIN"


@pytest.fixture
def process(khost):
    """A profile whose program issues KEY1, KEY2 and so on, each good for 100 seconds."""
    (khost.home / "issue.py").write_text(
        "import datetime, json\n"
        "with open('runs', 'a') as runs:\n"
        "    runs.write('x')\n"
        "    key = f'KEY{runs.tell()}'\n"
        "until = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(seconds=100)\n"
        "keys = {'AccessKeyId': key, 'SecretAccessKey': 'fake-secret-key', 'SessionToken': 'fake-session-token'}\n"
        "print(json.dumps({'Version': 1, 'Expiration': until.isoformat(), **keys}))\n"
    )
    (khost.home / "config").write_text(f"[default]\ncredential_process = {sys.executable} issue.py\n")
    khost.env |= NO_KEYS | {"AWS_CONFIG_FILE": "config"}
    return khost.home / "runs"


def test_short_lived_credentials_serve_many_requests_and_never_reach_the_log(khost, cloud, process):
    log = khost(*RUN, "-v", env={"RUST_LOG": "trace"}).stderr
    assert len(process.read_text()) * 5 < len(cloud.calls)
    assert "DescribeVolumes" in log and "fake-se" not in log


def test_credentials_that_expire_early_are_fetched_again(khost, cloud, process):
    def spoil(action, answer):
        return error(400, "ExpiredToken") if action != "GetCallerIdentity" and signer(cloud) == "KEY1" else answer()

    cloud.spoil = spoil
    khost(*RUN)
    assert signer(cloud) != "KEY1"


def test_keys_of_another_account_halt_the_run_before_they_are_used(khost, cloud, process):
    cloud.add("vol", NAME)
    sent_there = []

    def spoil(action, answer):
        if signer(cloud) == "KEY1":
            return error(400, "ExpiredToken") if action == "DeleteVolume" else answer()
        sent_there.append(action)
        cloud.account = "210987654321"
        return answer()

    cloud.spoil = spoil
    done = khost(*RUN, "--yes", "--account", "123456789012", status=1)
    assert "from the account 123456789012 to 210987654321" in done.stdout + done.stderr
    assert sent_there == ["GetCallerIdentity"]


@pytest.mark.parametrize("is_sts_too", [False, True])
def test_iams_refusal_of_a_key_means_that_it_is_revoked_only_if_sts_agrees(khost, cloud, is_sts_too):
    def spoil(action, answer):
        is_iam = "/iam/aws4_request" in cloud.heads[0]["authorization"]
        is_refused = is_iam or is_sts_too and action == "GetCallerIdentity" and len(cloud.calls) > 1
        return error(403, "InvalidClientTokenId") if is_refused else answer()

    cloud.spoil = spoil
    done = khost(*RUN, status=1)
    assert ("revoked" in done.stdout + done.stderr) == is_sts_too


def test_ec2s_refusal_of_one_resource_is_not_taken_for_a_revoked_key(khost, cloud):
    cloud.add("vol", NAME)
    refusals = iter([error(400, "AuthFailure")] * 3)
    cloud.spoil = lambda asked, answer: (asked == "DeleteVolume" and next(refusals, None)) or answer()
    with khost.start(*RUN, "--yes", "--timeout", "5s") as child:
        said = "".join(child.communicate())
    assert "DeleteVolume" in cloud.calls and "revoked" not in said


@pytest.mark.parametrize(
    ("code", "message", "cause"),
    [
        ("ExpiredToken", "no", "credentials have expired"),
        ("SignatureDoesNotMatch", "Signature expired: 1 is now earlier than 2", "clock is wrong"),
        ("AuthFailure", "no", "revoked"),
        ("InvalidClientTokenId", "no", "revoked"),
    ],
)
@pytest.mark.parametrize("action", ["DescribeVolumes", "DeleteVolume"])
def test_a_fault_of_the_whole_run_is_not_blamed_on_a_kind(khost, cloud, action, code, message, cause):
    cloud.add("vol", NAME)
    cloud.spoil = lambda asked, answer: error(403, code, message) if asked == action else answer()
    done = khost(*RUN, "--yes", status=1)
    said = done.stdout + done.stderr
    assert said.count(cause) == 1 and "--skip-kind" not in said


def test_a_wrong_clock_is_not_taken_for_old_credentials(khost, cloud):
    cloud.spoil = lambda asked, answer: error(403, "SignatureDoesNotMatch", "Signature not yet current: 2 is after 1")
    said = khost(*RUN, status=2).stderr
    assert "clock is wrong" in said and "Renew" not in said


@pytest.mark.parametrize(
    ("action", "body"),
    [
        ("AmazonSQS.ListQueues", ""),
        ("AWSEvents.ListRules", ""),
        ("DescribeVolumes", "<DescribeVolumesResponse><volumeSet>"),
    ],
)
def test_a_damaged_list_is_not_an_empty_one(khost, cloud, action, body):
    cloud.spoil = lambda asked, answer: (200, body) if asked == action else answer()
    done = khost(*RUN, "--yes", status=1)
    assert "Verified" not in done.stdout + done.stderr
    assert cloud.calls.count(action) > 1
