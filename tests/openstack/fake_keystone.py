"""Keystone on loopback, and the door of each service in its catalog."""

import contextlib
import datetime
import json
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

PROJECT, PROJECT_NAME = "0a1b2c3d111142228333444455556666", "Sandbox"
REGION, OTHER_REGION = "RegionOne", "RegionTwo"
USER, USER_ID, PASSWORD = "alice", "user-1", 'fake "pass" & more'
CREDENTIAL, CREDENTIAL_NAME, SECRET = "credential-1", "teardown", "fake-credential-secret"
DOMAINS = [{"id": "default"}, {"name": "Default"}]
# What each service has before the paths that its handler sees.
VERSIONS = {"compute": "/v2.1", "block-storage": f"/v3/{PROJECT}"}


@dataclass
class Call:
    service: str
    region: str
    interface: str
    method: str
    path: str
    query: dict
    headers: dict
    body: object
    url: str


def refusal(status, message):
    return status, {"error": {"code": status, "message": message}}, {}


class Keystone:
    def __init__(self):
        # By official type, a function from a call to a status and a body.
        self.services = {}
        self.regions = [REGION, OTHER_REGION]
        self.projects = {PROJECT: PROJECT_NAME}
        self.domains = DOMAINS
        self.password = PASSWORD
        self.calls = []
        self.logins = []
        # The project of each.
        self.tokens = {}
        self.token_seconds = 3600
        self.edit_token = lambda token: None
        # Statuses to answer the next logins with.
        self.faults = []
        self.url = ""
        self.lock = threading.RLock()

    def auth(self):
        return {"auth_url": f"{self.url}/identity/v3", "username": USER, "password": PASSWORD, "project_id": PROJECT}

    def variables(self):
        return {f"OS_{key.upper()}": value for key, value in (self.auth() | {"region_name": REGION}).items()}

    def endpoint(self, service, region=REGION, interface="public"):
        return f"{self.url}/{region}/{interface}/{service}{VERSIONS.get(service, '')}"

    def answer(self, method, target, headers, body):
        path, query = urlsplit(target).path, parse_qs(urlsplit(target).query, keep_blank_values=True)
        if path == "/identity/v3/auth/tokens":
            return self._sign_in(body["auth"]) if method == "POST" else self._describe(headers["x-subject-token"], 200)
        region, interface, service, *_ = [*path.split("/")[1:], "", ""]
        base = urlsplit(self.endpoint(service, region, interface)).path
        if service not in self.services or not path.startswith(f"{base}/"):
            return 404, None, {}
        if headers.get("x-auth-token") not in self.tokens:
            return refusal(401, "The request you have made requires authentication.")
        below = unquote(path.removeprefix(base))
        self.calls.append(
            call := Call(service, region, interface, method, below, query, headers, body, self.url + path)
        )
        return *self.services[service](call), {}

    def _is_user(self, user):
        return user.get("id") == USER_ID or user.get("name") == USER and user.get("domain") in self.domains

    def _project(self, auth):
        """The project that a login proves its right to, if any."""
        (method,) = auth["identity"]["methods"]
        proof = auth["identity"][method]
        if method == "application_credential":
            is_named = proof.get("name") == CREDENTIAL_NAME and self._is_user(proof["user"])
            is_proved = (proof.get("id") == CREDENTIAL or is_named) and proof["secret"] == SECRET
            return PROJECT if is_proved and "scope" not in auth else None
        user, scope = proof.get("user", {}), auth["scope"]["project"]
        if proof.get("id") not in self.tokens and not (self._is_user(user) and user["password"] == self.password):
            return None
        by_name = {name.lower(): id_ for id_, name in self.projects.items() if scope.get("domain") in self.domains}
        return scope.get("id") or by_name.get(scope["name"].lower())

    def _sign_in(self, auth):
        self.logins.append(auth)
        if self.faults:
            return refusal(self.faults.pop(0), f"About {json.dumps(auth)}")
        if (project := self._project(auth)) not in self.projects:
            return refusal(401, "The request you have made requires authentication.")
        self.tokens[token := f"token-{uuid.uuid4()}"] = project
        return self._describe(token, 201)

    def _describe(self, token, status):
        if token not in self.tokens:
            return refusal(401, "The request you have made requires authentication.")
        now, project = datetime.datetime.now(datetime.UTC), self.tokens[token]
        body = {
            "issued_at": now.isoformat(),
            "expires_at": (now + datetime.timedelta(seconds=self.token_seconds)).isoformat(),
            "user": {"id": USER_ID, "name": USER},
            "project": {"id": project, "name": self.projects[project]},
            "catalog": [{"type": service, "endpoints": self._endpoints(service)} for service in self.services],
        }
        self.edit_token(body)
        return status, {"token": body}, {"X-Subject-Token": token}

    def _endpoints(self, service):
        places = [(region, interface) for region in reversed(self.regions) for interface in ("internal", "public")]
        return [{"region_id": it[0], "interface": it[1], "url": self.endpoint(service, *it)} for it in places]


class Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextlib.contextmanager
def serving(keystone, tls=None):
    """`tls` is a server's SSLContext."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def respond(self):
            sent = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            with keystone.lock:
                status, body, extra = keystone.answer(self.command, self.path, headers, json.loads(sent or "null"))
                text = b"" if body is None else json.dumps(body).encode()
            self.send_response(status)
            for name, value in (extra | {"Content-Type": "application/json", "Content-Length": len(text)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text)

        do_GET = do_POST = do_PUT = do_DELETE = respond

        def log_message(self, *_):
            pass

    with Server(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        keystone.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield keystone
        finally:
            server.shutdown()
