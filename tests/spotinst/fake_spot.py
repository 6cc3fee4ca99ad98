"""One Spot account on loopback. Import the fixture: `from fake_spot import spot`."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

TOKEN = "fake-spot-token"
ACCOUNT = "act-0123abcd"
REGION = "eu-west-1"
GROUPS, OCEANS, SPECS = "/aws/ec2/group", "/ocean/aws/k8s/cluster", "/ocean/aws/k8s/launchSpec"
PREFIXES = {GROUPS: "sig", OCEANS: "o", SPECS: "ols"}
NOT_FOUND = {GROUPS: "GROUP_DOESNT_EXIST", OCEANS: "CLUSTER_DOESNT_EXIST", SPECS: "CANT_GET_OCEAN_LAUNCH_SPEC"}


class Refusal(Exception):
    """Its arguments are the status and the code."""


def owned(cluster):
    return {"KubernetesCluster": cluster, f"kubernetes.io/cluster/{cluster}": "owned"}


class Spot:
    def __init__(self):
        self.records = {}  # by id, each with its list's path
        self.deletes = []  # every id asked for
        self.requests = 0
        self.canned = None  # a text to send in place of every answer
        self.not_found = dict(NOT_FOUND)
        self.before_delete = self.after_delete = lambda id_: None  # hooks that may raise a Refusal
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.spot = self
        self.url = "http://{}:{}".format(*self.server.server_address)

    def add(self, collection, name, tags=None, **fields):
        id_ = f"{PREFIXES[collection]}-{next(self._numbers):08x}"
        tags = {"tags": [{"tagKey": key, "tagValue": value} for key, value in (tags or {}).items()]}
        body = tags if collection == SPECS else {"region": REGION, "compute": {"launchSpecification": tags}}
        record = {"id": id_, "name": name, "createdAt": "2024-03-01T12:00:00.000Z", **body, **fields}
        self.records[id_] = collection, record
        return id_

    def cluster(self, name, **fields):
        """Returns the ids of a group, an Ocean and its two launch specs."""
        group = self.add(GROUPS, f"control-plane.masters.{name}", owned(name), **fields)
        ocean = self.add(OCEANS, f"nodes.{name}", owned(name), **fields)
        return [group, ocean, *(self.add(SPECS, spec, oceanId=ocean) for spec in (f"nodes.{name}", "added-by-hand"))]

    def answer(self, method, url, authorization):
        path, query = urlsplit(url).path, dict(parse_qsl(urlsplit(url).query))
        with self._lock:
            self.requests += 1
            if authorization != f"Bearer {TOKEN}":
                raise Refusal(401, "UNAUTHORIZED")
            if query.get("accountId") != ACCOUNT:
                raise Refusal(403, "FORBIDDEN")
            if method == "DELETE":
                return self._delete(*path.rsplit("/", 1), query)
            if path == SPECS and query["oceanId"] not in self.records:
                raise Refusal(400, self.not_found[OCEANS])
            listed = [record for collection, record in self.records.values() if collection == path]
            return [record for record in listed if record.get("oceanId") == query.get("oceanId")]

    def _specs(self, ocean):
        return [record for _, record in self.records.values() if record.get("oceanId") == ocean]

    def _delete(self, collection, id_, query):
        self.deletes.append(id_)
        self.before_delete(id_)
        if self.records.get(id_, [None])[0] != collection:
            raise Refusal(400, self.not_found[collection])
        is_last_spec = collection == SPECS and len(self._specs(self.records[id_][1]["oceanId"])) == 1
        if self._specs(id_) or is_last_spec and query.get("forceDelete") != "true":
            raise Refusal(400, "IN_USE")
        del self.records[id_]
        self.after_delete(id_)
        return []


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        try:
            items = self.server.spot.answer(self.command, self.path, self.headers["Authorization"])
            status, response = 200, {"items": items}
        except Refusal as refusal:
            status, response = refusal.args[0], {"errors": [{"code": refusal.args[1], "message": "No.", "field": None}]}
        text = json.dumps({"request": {"id": "1"}, "response": response}).encode()
        if self.server.spot.canned is not None:
            text = self.server.spot.canned.encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_DELETE = respond

    def log_message(self, *args):
        pass


@pytest.fixture
def spot(khost):
    """An empty account, which the `khost` fixture now talks to."""
    spot = Spot()
    threading.Thread(target=spot.server.serve_forever, args=(0.02,), daemon=True).start()
    khost.env |= {"SPOTINST_ENDPOINT_URL": spot.url, "SPOTINST_TOKEN": TOKEN, "SPOTINST_ACCOUNT": ACCOUNT}
    yield spot
    spot.server.shutdown()
    spot.server.server_close()
