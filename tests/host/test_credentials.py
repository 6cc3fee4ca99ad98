"""Each link of AWS's credential chain, against a loopback stand-in for its source."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from locations import NOWHERE
from words import NAME, NO_KEYS, RUN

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
