"""One subscription on loopback: sign-in, Resource Manager's lists, and deletions that take time or are refused."""

import json
import re
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import pytest

SUBSCRIPTION = "0a1b2c3d-1111-4222-8333-444455556666"
TENANT, CLIENT, SECRET = "tenant-1", "client-1", "fake~secret&more"
ROOT = f"/subscriptions/{SUBSCRIPTION}"
REGION = "northeurope"
MADE = "2024-03-01T10:00:00.1234567Z"
EMBEDDED = ("subnets", "routes", "securityRules", "virtualNetworkPeerings")
# Fields whose ids only mention a resource, or point back at what holds it.
LOOSE = {"remoteVirtualNetwork", "virtualNetwork", "backendIPConfigurations", "virtualMachine"}
AT_ONCE = re.compile("roleassignments|dnszones/[^/]+/(a|txt)/|microsoft.(insights|alerts|managedidentity|storage)")


class Refusal(Exception):
    def __init__(self, status, code, message=""):
        self.answer = status, {"error": {"code": code, "message": message}}, {}


def below(id_, scope):
    return f"{id_}/".lower().startswith(f"{scope}/".lower())


def type_of(id_):
    """Such as `microsoft.network/virtualnetworks/subnets`; empty for a group."""
    _, found, rest = id_.lower().rpartition("/providers/")
    words = rest.split("/")
    return "/".join([words[0], *words[1::2]]) if found else ""


def held_ids(value):
    if isinstance(value, dict):
        inner = (held_ids(it) for name, it in value.items() if name not in LOOSE)
        return [value["id"]] if set(value) == {"id"} else sum(inner, [])
    return sum(map(held_ids, value), []) if isinstance(value, list) else []


class Azure:
    def __init__(self):
        self.records = {}
        self.requests = []
        self.refused = []
        self.sign_ins = []
        self.tokens = set()
        self.token_seconds = 3600
        self.page_size = 100
        self.permissions = {"actions": ["*"], "notActions": ["Microsoft.Authorization/*/Write"]}
        # Called with the method and the path in lower case. It may answer in the fake's place.
        self.intercept = lambda method, path: None
        self.headers = {}
        self.url = ""
        self.operations = {}
        self.lock = threading.RLock()

    def add(self, id_, properties=None, **fields):
        name = id_.rpartition("/")[2]
        self.records[id_.lower()] = {"id": id_, "name": name, "properties": properties or {}} | fields
        return id_

    def get(self, id_):
        return self.records[id_.lower()]

    def ids(self):
        return set(self.records)

    def remove(self, id_):
        for other in [other for other in self.records if below(other, id_)]:
            del self.records[other]

    def writes(self):
        return [path for method, path in self.requests if method != "GET"]

    def answer(self, method, url, headers, body):
        path, query = unquote(urlsplit(url).path).lower(), dict(parse_qsl(urlsplit(url).query))
        if answer := self.intercept(method, path):
            return answer
        if path.endswith("/token"):
            return self._sign_in(path, query | dict(parse_qsl(body)), headers)
        self.requests.append((method, path))
        try:
            if headers.get("authorization", "").removeprefix("Bearer ") not in self.tokens:
                raise Refusal(401, "InvalidAuthenticationToken")
            if not below(path, ROOT):
                raise Refusal(404, "SubscriptionNotFound")
            assert "api-version" in query
            return self._delete(path) if method == "DELETE" else self._read(path, query)
        except Refusal as refusal:
            if method == "DELETE":
                self.refused.append(path)
            return refusal.answer

    def _sign_in(self, path, fields, headers):
        self.sign_ins.append(fields | {"path": path})
        is_managed = headers.get("metadata") == "true" or headers.get("x-identity-header") == "app-key"
        is_proved = fields.get("client_secret") == SECRET or fields.get("client_assertion", "").startswith("jwt-")
        if not is_managed and not (is_proved and path == f"/{TENANT}/oauth2/v2.0/token"):
            return 401, {"error": "invalid_client", "error_codes": [7000215], "error_description": str(fields)}, {}
        self.tokens.add(token := f"token-{uuid.uuid4()}")
        return 200, {"access_token": token, "expires_in": (str if is_managed else int)(self.token_seconds)}, {}

    def _view(self, id_):
        record = json.loads(json.dumps(self.records[id_]))
        for field in EMBEDDED:
            if children := [it for it in self.records if it.rpartition("/")[0] == f"{id_}/{field.lower()}"]:
                record["properties"][field] = [self._view(child) for child in children]
        if type_of(id_) == "microsoft.compute/disks":
            record["id"] = record["id"].upper()
            record["managedBy"] = next(iter(self._holders(id_)), None)
        if type_of(id_).endswith("/subnets"):
            record["properties"]["ipConfigurations"] = [{"id": f"{it}/ipConfigurations/1"} for it in self._holders(id_)]
        return record

    def _read(self, path, query):
        if path in self.records:
            return 200, self._view(path), {}
        if path == ROOT:
            return 200, {"id": ROOT, "displayName": "Sandbox"}, {}
        scope, _, last = path.rpartition("/")
        if last in self.operations:
            assert query["sig"] == "a+b/c="
            return self._follow(last, is_location="operationresults" in scope)
        if last == "permissions":
            return 200, {"value": [self.permissions]}, {}
        if path.count("/") % 2 == 0:
            raise Refusal(404, "ResourceNotFound")
        return self._page(path, query, self._list(path, scope, last))

    def _list(self, path, scope, last):
        if last == "resources":
            tracked = [it for it in self.records if below(it, scope) and type_of(it) and "location" in self.records[it]]
            tracked = [self._view(it) for it in tracked]
            return [it | {"properties": None, "type": type_of(it["id"]), "createdTime": MADE} for it in tracked]
        if last == "associations":
            rule = lambda it: it["properties"].get("dataCollectionRuleId", "").lower()  # noqa: E731
            return [it for it in self.records.values() if rule(it) == scope]
        if last in ("recordsets", "all"):
            return [it for id_, it in self.records.items() if below(id_, scope) and "fqdn" in it["properties"]]
        within = (
            scope.rpartition("/providers/")[0]
            if scope.count("/providers/") and type_of(path).count("/") == 1
            else scope
        )
        return [self._view(it) for it in self.records if type_of(it) == type_of(path) and below(it, within)]

    def _page(self, path, query, entries):
        """Every list starts with an empty page if pages are small, and its links are in capitals."""
        start = int(query.get("$skiptoken", -1 if self.page_size < 10 else 0))
        end = start + self.page_size if start >= 0 else 0
        page = {"value": entries[max(start, 0) : end]}
        if end < len(entries):
            shouted = ROOT + path.removeprefix(ROOT).upper()
            page["nextLink"] = f"{self.url}{shouted}?{urlencode(query | {'$skiptoken': end})}"
        return 200, page, {}

    def _holders(self, id_):
        outside = ((other, record) for other, record in self.records.items() if not below(other, id_))
        holds = lambda record: any(below(held, id_) for held in held_ids(record["properties"]))  # noqa: E731
        return [other for other, record in outside if holds(record)]

    def _delete(self, path):
        if path not in self.records:
            return 204, None, {}
        locked = (it.rpartition("/providers/")[0] for it in self.records if type_of(it).endswith("/locks"))
        if any(below(path, scope) or below(scope, path) for scope in locked):
            raise Refusal(409, "ScopeLocked")
        if type_of(path) and (holders := self._holders(path)):
            raise Refusal(400, "InUseSubnetCannotBeDeleted", holders[0])
        if AT_ONCE.search(path):
            self.remove(path)
            return 200, None, {}
        self.records[path]["properties"]["provisioningState"] = "Deleting"
        self.operations[name := uuid.uuid4().hex] = path, time.monotonic() + 0.1
        link = lambda list_: f"{self.url}{ROOT}{list_}/{name}?api-version=1&sig=a%2Bb%2Fc%3D"  # noqa: E731
        links = {"Location": link("/operationResults"), "Retry-After": "15"}
        if type_of(path):
            links["Azure-AsyncOperation"] = link(
                f"/providers/{type_of(path).split('/')[0]}/locations/{REGION}/operations"
            )
        return 202, None, links

    def _follow(self, name, is_location):
        path, due = self.operations[name]
        if time.monotonic() < due:
            return (202, None, {}) if is_location else (200, {"status": "InProgress"}, {})
        if node_group := self.records.get(path, {}).get("properties", {}).get("nodeResourceGroup"):
            self.remove(f"{ROOT}/resourceGroups/{node_group}")
        self.remove(path)
        return (200, None, {}) if is_location else (200, {"status": "Succeeded", "error": {"code": "Stale"}}, {})


@pytest.fixture
def azure(khost):
    cloud = Azure()

    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
            with cloud.lock:
                status, answer, headers = cloud.answer(self.command, self.path, self.headers, body)
            text = b"" if answer is None else json.dumps(answer).encode()
            self.send_response(status)
            for name, value in (cloud.headers | headers | {"Content-Length": len(text)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text)

        do_GET = do_POST = do_DELETE = serve

        def log_message(self, *args):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        cloud.url = f"http://127.0.0.1:{server.server_port}"
        khost.env |= {
            "AZURE_TENANT_ID": TENANT,
            "AZURE_CLIENT_ID": CLIENT,
            "AZURE_CLIENT_SECRET": SECRET,
            "AZURE_SUBSCRIPTION_ID": SUBSCRIPTION,
            "AZURE_AUTHORITY_HOST": cloud.url,
            "AZURE_RESOURCE_MANAGER_ENDPOINT": cloud.url,
            # So that no developer's own `az` is found.
            "PATH": str(khost.home / "bin"),
        }
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield cloud
        server.shutdown()
