"""An AWS organisation in moto, which keeps accounts apart. Import the fixtures `organisation` and `moto_server`."""

import http.client
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import boto3
import pytest
from botocore.config import Config
from instant_aws import decode
from moto_cloud import ACCOUNT, REGION, moto_server

__all__ = ["ACCOUNT", "REGION", "ROLE", "moto_server", "organisation", "refusal"]

ROLE = "janitor"


def refusal(code, status=403):
    return status, f"<ErrorResponse><Error><Code>{code}</Code><Message>no</Message></Error></ErrorResponse>"


class Call:
    def __init__(self, account, region, action, form):
        self.account, self.region, self.action, self.form = account, region, action, form


class Organisation:
    """moto grants every request. khost reaches it through a gate, where `refuse(call)` may answer in its place."""

    def __init__(self, moto):
        self.moto, self.calls = moto, []
        self.refuse = lambda call: None
        self.rewrite = lambda call, body: body
        self.without_role = set()
        self._owners, self._clients = {}, {}
        moto.client("organizations").create_organization(FeatureSet="ALL")
        self._gate = ThreadingHTTPServer(("127.0.0.1", 0), self._handler(), bind_and_activate=False)
        self._gate.request_queue_size = 1024
        self._gate.server_bind()
        self._gate.server_activate()
        self.url = f"http://127.0.0.1:{self._gate.server_port}"
        threading.Thread(target=self._gate.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._gate.shutdown()
        self._gate.server_close()

    def add(self, name):
        made = self.moto.client("organizations").create_account(AccountName=name, Email=f"{name}@example.com")
        return made["CreateAccountStatus"]["AccountId"]

    def client(self, account, service, region=REGION):
        if (account, service, region) not in self._clients:
            arn = f"arn:aws:iam::{account}:role/setup"
            keys = self.moto.client("sts").assume_role(RoleArn=arn, RoleSessionName="setup")["Credentials"]
            self._clients[account, service, region] = boto3.client(
                service,
                region,
                endpoint_url=self.moto.url,
                aws_access_key_id=keys["AccessKeyId"],
                aws_secret_access_key=keys["SecretAccessKey"],
                aws_session_token=keys["SessionToken"],
                config=Config(retries={"total_max_attempts": 1}, proxies={}),
            )
        return self._clients[account, service, region]

    def entered(self):
        return [call.form["RoleArn"].split(":")[4] for call in self.calls if call.action == "AssumeRole"]

    def writes(self):
        return [call for call in self.calls if call.action.startswith(("Delete", "Terminate", "Change"))]

    def _answer(self, method, path, headers, body):
        key, region = re.search(r"Credential=([^/]+)/\d+/([^/]+)/", headers["authorization"]).groups()
        call = Call(self._owners.get(key, ACCOUNT), region, *decode(f"{method} {path}", headers, body.decode()))
        self.calls.append(call)
        entering = dict(parse_qsl(body.decode()))["RoleArn"].split(":")[4] if call.action == "AssumeRole" else None
        if refused := refusal("AccessDenied") if entering in self.without_role else self.refuse(call):
            return refused[0], {}, refused[1].encode()
        connection = http.client.HTTPConnection(urlsplit(self.moto.url).netloc)
        connection.request(method, path, body, headers)
        answer = connection.getresponse()
        text = self.rewrite(call, answer.read().decode())
        connection.close()
        if entering:
            self._owners[re.search(r"<AccessKeyId>(\w+)<", text)[1]] = entering
        kept = {name: value for name, value in answer.getheaders() if name.lower().startswith(("x-", "content-type"))}
        return answer.status, kept, text.encode()

    def _handler(self):
        organisation = self

        class Handler(BaseHTTPRequestHandler):
            def pass_on(self):
                headers = {name.lower(): value for name, value in self.headers.items()}
                body = self.rfile.read(int(headers.get("content-length", 0)))
                status, extra, payload = organisation._answer(self.command, self.path, headers, body)
                self.send_response(status)
                for name, value in (extra | {"content-length": len(payload)}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(payload)

            do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = pass_on

            def log_message(self, *_):
                pass

        return Handler


@pytest.fixture
def organisation(moto_server, khost):
    """With only its management account, whose credentials the `khost` fixture has."""
    moto_server.reset()
    made = Organisation(moto_server)
    khost.env["AWS_ENDPOINT_URL"] = made.url
    yield made
    made.stop()
