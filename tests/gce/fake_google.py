"""One Google Cloud project on loopback: Compute Engine, GKE, Filestore, Cloud DNS, IAM, and sources of tokens."""

import base64
import itertools
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

PROJECT = "demo-project"
NUMBER = "1234"
REGION = "europe-west4"
REGIONS = (REGION, "asia-east1")
BASE = f"https://www.googleapis.com/compute/v1/projects/{PROJECT}/"
CREATED = "2024-03-01T04:00:00.000-08:00"
REFRESH_TOKEN = "fake-refresh-token"
KEY = rsa.generate_private_key(public_exponent=65537, key_size=2048)


class Refusal(Exception):
    def __init__(self, status, reason, message, **more):
        self.status = status
        self.body = {"error": {"code": status, "message": message, "errors": [{"reason": reason}], **more}}


class Verbatim(Exception):
    """An answer with status 200 and this body."""


def masked(value, mask):
    """What the `fields` parameter leaves of `value`."""
    if isinstance(value, list):
        return [masked(entry, mask) for entry in value]
    terms, depth = [""], 0
    for letter in mask:
        depth += (letter == "(") - (letter == ")")
        if letter == "," and not depth:
            terms.append("")
        else:
            terms[-1] += letter
    below = {}
    for term in terms:
        name, mark, rest = re.fullmatch(r"([\w*]+)([/(]?)(.*)", term).groups()
        for key in value if name == "*" else {name} & value.keys():
            below.setdefault(key, []).append(rest[:-1] if mark == "(" else rest)
    return {key: masked(value[key], ",".join(rests)) if all(rests) else value[key] for key, rests in below.items()}


def matches(record, text):
    if label := re.fullmatch(r"labels\.([\w-]+):\*", text):
        return label[1] in record.get("labels", {})
    terms = [re.fullmatch(r'\(?(\w+) = "([\w-]+)"\)?', term) for term in text.split(" OR ") if term]
    return not terms or any(record.get(term[1]) == term[2] for term in terms)


class Google:
    def __init__(self):
        self.resources = {}  # by path below the project, DNS records and service accounts too
        self.holds = {}  # what cannot be deleted while the key exists
        self.parents = {}  # what takes the key along; a manager also replaces its instances
        self.keepers = {}  # the instance that puts the key back
        self.zones = {}  # the domain of each public zone that is no resource
        self.members = {}  # the instances of an unmanaged group or an endpoint group
        self.calls = []
        self.deleted = []
        self.refused_in_use = []
        self.replaced = []
        self.failing = {}  # the code that a path's deletion ends with
        self.excuse = "It went wrong."
        self.unreachable = []
        self.deletion_type = "delete"
        self.before = self.after = lambda method, path: None  # hooks that may raise a Refusal
        self.page_size = 3
        self.delay = 0.05
        self.token_life = 3600
        self.tokens = {}  # each with its expiry
        self.tokens_used = set()
        self._operations = {}
        self._running = []
        self._ids = itertools.count(1000)
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self._server.request_queue_size, self._server.google = 128, self
        self._server.server_bind()
        self._server.server_activate()
        self.host = "{}:{}".format(*self._server.server_address)
        self.url = f"http://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def writes(self):
        return [call for call in self.calls if call[0] == "DELETE" or call[1].endswith("/deleteInstances")]

    def key_file(self):
        form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        return {
            "type": "service_account",
            "project_id": PROJECT,
            "private_key_id": "fake",
            "private_key": KEY.private_bytes(*form).decode(),
            "client_email": f"janitor@{PROJECT}.iam.gserviceaccount.com",
            "token_uri": f"{self.url}/token",
        }

    def user_file(self):
        secrets = {"client_id": "fake", "client_secret": "fake", "refresh_token": REFRESH_TOKEN}
        return {"type": "authorized_user", "token_uri": f"{self.url}/token", **secrets}

    def add(self, path, holds=(), parent=None, **fields):
        """Returns its URL. `holds` and `parent` are URLs too."""
        identity = {"name": path.split("/")[-1], "id": str(next(self._ids)), "selfLink": BASE + path}
        self.resources[path] = identity | {"creationTimestamp": CREATED} | fields
        self.holds[path] = {url.removeprefix(BASE) for url in holds}
        if parent:
            self.parents[path] = parent.removeprefix(BASE)
        return BASE + path

    def answer(self, method, url, headers, body):
        path, query = unquote(urlsplit(url).path), dict(parse_qsl(urlsplit(url).query))
        with self._lock:
            if path == "/token" or path.startswith("/computeMetadata/"):
                return self._grant(path, headers, body)
            self._authenticate(headers.get("Authorization", "").removeprefix("Bearer "))
            project, path = re.fullmatch(r"(?:/compute|/dns)?/v1/projects/([^/]+)/?(.*)", path).groups()
            self.calls.append((method, path))
            if project != PROJECT:
                raise Refusal(404, "notFound", f"The resource 'projects/{project}' was not found")
            self.before(method, path)
            self._advance()
            try:
                answer = self._route(method, path, query, json.loads(body or "{}"))
            finally:
                # Which calls are refused depends on timing, so a hook that counts must see those too.
                self.after(method, path)
            return masked(answer, query["fields"]) if "fields" in query else answer

    def _grant(self, path, headers, body):
        from_metadata = path.endswith("/service-accounts/default/token") and headers["Metadata-Flavor"] == "Google"
        if not from_metadata and not (path == "/token" and REFRESH_TOKEN.encode() in body):
            raise Refusal(400, "invalid_grant", "Token has been expired or revoked.")
        token = f"fake-token-{next(self._ids)}"
        self.tokens[token] = time.monotonic() + self.token_life
        return {"access_token": token, "expires_in": self.token_life, "token_type": "Bearer"}

    def _authenticate(self, token):
        self.tokens_used.add(token)
        if self.tokens.get(token, 0) > time.monotonic():
            return
        signed, _, signature = token.rpartition(".")
        try:
            signature = base64.urlsafe_b64decode(signature + "==")
            KEY.public_key().verify(signature, signed.encode(), padding.PKCS1v15(), hashes.SHA256())
        except (InvalidSignature, ValueError):
            raise Refusal(401, "authError", "Invalid Credentials") from None

    def _route(self, method, path, query, body):
        parts = path.split("/")
        if not path:
            return {"name": "Demo project", "projectNumber": NUMBER}
        if path == "regions":
            return {"items": [{"name": region} for region in REGIONS]}
        if parts[0] == "locations":
            return self._gke_or_filestore(method, path)
        if parts[0] == "regions" and parts[1] not in REGIONS:
            raise Refusal(404, "notFound", f"The resource 'projects/{PROJECT}/regions/{parts[1]}' was not found")
        if parts[0] in ("managedZones", "serviceAccounts"):
            return self._dns_or_iam(method, path, query)
        if method == "DELETE":
            return self._delete(path)
        if method == "POST":
            return self._manage(*path.rsplit("/", 1), body)
        if parts[0] == "regions" and len(parts) == 2:
            return {"name": parts[1]}
        if parts[-1] == "operations":
            records = {name: it for name, it in self._operations.items() if name.startswith(path)}
        else:
            pattern = f"(zones|regions)/[^/]+/{parts[1]}" if parts[0] == "aggregated" else path
            records = {it: self._view(it) for it in self.resources if re.fullmatch(f"{pattern}/[^/]+", it)}
        page = self._page("items", {k: it for k, it in records.items() if matches(it, query.get("filter", ""))}, query)
        if parts[0] == "aggregated":
            if self.unreachable and query.get("returnPartialSuccess") != "true":
                raise Refusal(400, "backendError", "A zone cannot be reached.")
            places = {}
            for record in page.pop("items", []):
                place = record["selfLink"].removeprefix(BASE).rsplit("/", 2)[0]
                places.setdefault(place, {parts[1]: []})[parts[1]].append(record)
            page |= {"items": places, "unreachables": self.unreachable}
        return page

    def _page(self, field, records, query):
        """The first page of a long list is empty."""
        if len(records) > self.page_size and "pageToken" not in query:
            return {"nextPageToken": "!"}
        keys = [key for key in sorted(records) if key > query.get("pageToken", "")]
        shown = keys[: self.page_size]
        page = {field: [records[key] for key in shown]} if shown else {}
        return page | ({"nextPageToken": shown[-1]} if len(keys) > len(shown) else {})

    def _dns_or_iam(self, method, path, query):
        below = {key: it for key, it in self.resources.items() if key.startswith(f"{path}/")}
        if path == "managedZones":
            public = {name: {"name": name, "dnsName": it} for name, it in self.zones.items()}
            return self._page(path, public | {key: it for key, it in below.items() if key.count("/") == 1}, query)
        if path == "serviceAccounts":
            return self._page("accounts", below, query)
        if path.endswith("/rrsets"):
            wanted = {k: it for k, it in below.items() if all(query.get(f, it[f]) == it[f] for f in ("name", "type"))}
            return self._page("rrsets", wanted, query)
        record = self._find(path)
        if method == "DELETE":
            if below:
                self.refused_in_use.append(path)
                raise Refusal(400, "containerNotEmpty", f"'{path}' is not empty")
            self.remove(path)
        return record if method == "GET" else {}

    def _gke_or_filestore(self, method, path):
        if path.startswith("locations/-/"):
            sort = path.split("/")[-1]
            return {sort: [self._view(it) for it in self.resources if re.fullmatch(f"locations/.+/{sort}/.+", it)]}
        if "/operations/" in path:
            return self._operation(self._operations[path], "/instances/" in self._operations[path]["targetLink"])
        if method == "GET":
            return self._find(path) and self._view(path)
        if self._find(path).get("status", "RUNNING") != "RUNNING" or self._is_going(path):
            raise Refusal(400, "failedPrecondition", "Cluster is running incompatible operation upgrade-1.")
        return self._operation(self._start("delete", path, [path]), "/instances/" in path)

    def _operation(self, operation, is_filestores):
        name = operation["selfLink"].removeprefix("https://www.googleapis.com/compute/v1/")
        return {"name": name, "done": operation["status"] == "DONE"} if is_filestores else dict(operation)

    def _find(self, path):
        if path not in self.resources:
            raise Refusal(404, "notFound", f"The resource 'projects/{PROJECT}/{path}' was not found")
        return self.resources[path]

    def _view(self, path):
        record = self.resources[path]
        if "/disks/" in path or "/addresses/" in path:
            return record | {"users": self._users(path)}
        if "/networks/" in path:
            return record | {"subnetworks": [url for url in self._users(path) if "/subnetworks/" in url]}
        if path in self.members:
            return record | {"size": len(self._members(path))}
        if "/clusters/" in path and self._is_going(path):
            return record | {"status": "STOPPING"}
        if "nextHopInstance" in record and record["nextHopInstance"].removeprefix(BASE) not in self.resources:
            return record | {"warnings": [{"code": "NEXT_HOP_INSTANCE_NOT_FOUND"}]}
        return record

    def _users(self, path):
        return [BASE + it for it in self.resources if path in self.holds.get(it, ())]

    def _members(self, group):
        return [url for url in self.members[group] if url.removeprefix(BASE) in self.resources]

    def _family(self, path):
        children = [it for it in self.resources if self.parents.get(it) == path]
        return [path, *(member for child in children for member in self._family(child))]

    def _is_going(self, path):
        return any(path in self._family(target) for _, _, targets in self._running for target in targets)

    def _delete(self, path):
        if self._find(path).get("deletionProtection"):
            raise Refusal(400, "invalid", "Resource cannot be deleted if it's protected against deletion.")
        if self._is_going(path):
            raise Refusal(400, "resourceNotReady", f"The resource '{path}' is not ready")
        family = set(self._family(path))
        for holder in self.resources.keys() - family:
            if family & self.holds.get(holder, set()):
                self.refused_in_use.append(path)
                raise Refusal(400, "resourceInUseByAnotherResource", f"'{path}' is already being used by '{holder}'")
        return self._start("delete", path, [path])

    def _manage(self, manager, verb, body):
        self._find(manager)
        if verb == "listInstances":
            return {"items": [{"instance": url} for url in self._members(manager)]}
        if verb == "listNetworkEndpoints":
            return {"items": [{"networkEndpoint": {"instance": url.split("/")[-1]}} for url in self._members(manager)]}
        members = [it for it in self._family(manager) if "/instances/" in it]
        if verb == "listManagedInstances":
            action = {it: "DELETING" if self._is_going(it) else "NONE" for it in members}
            return {"managedInstances": [{"instance": BASE + it, "currentAction": action[it]} for it in members]}
        if self._is_going(manager):
            raise Refusal(400, "resourceNotReady", f"The resource '{manager}' is not ready")
        leaving = [it for it in members if it in body["instances"] and not self._is_going(it)]
        if len(leaving) < len(body["instances"]) and not body.get("skipInstancesOnValidationError"):
            raise Refusal(400, "invalid", "Not a member of the group, or already leaving it")
        return self._start("compute.instanceGroupManagers.deleteInstances", manager, leaving)

    def _start(self, verb, target, going):
        path = f"{target.rsplit('/', 2)[0]}/operations/operation-{next(self._ids)}"
        operation = self._operations[path] = {
            "name": path.split("/")[-1],
            "selfLink": BASE + path,
            "operationType": self.deletion_type if verb == "delete" else verb,
            "targetLink": BASE + target,
            "targetId": self.resources[target]["id"],
            "status": "RUNNING" if verb == "delete" else "DONE",
        }
        self._running.append((time.monotonic() + self.delay, operation, going))
        return dict(operation)

    def _advance(self):
        while self._running and self._running[0][0] <= time.monotonic():
            _, operation, going = self._running.pop(0)
            operation["status"] = "DONE"
            for path in filter(self.resources.__contains__, going):
                keeper = (
                    self.keepers.get(path)
                    or operation["operationType"] == self.deletion_type
                    and self.parents.get(path)
                )
                if path in self.failing:
                    operation["error"] = {"errors": [{"code": self.failing[path], "message": self.excuse}]}
                elif keeper in self.resources and not self._is_going(keeper):
                    self.resources[path]["id"] = str(next(self._ids))
                    self.replaced.append(path)
                else:
                    self.remove(path)

    def remove(self, path):
        for member in reversed(self._family(path)):
            del self.resources[member]
            self.deleted.append(member)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            status, answer = 200, self.server.google.answer(self.command, self.path, self.headers, body)
        except Refusal as refusal:
            status, answer = refusal.status, refusal.body
        except Verbatim as verbatim:
            status, answer = 200, verbatim.args[0]
        text = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = do_DELETE = respond

    def log_message(self, *args):
        pass
