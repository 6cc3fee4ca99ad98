"""One Hetzner Cloud project on loopback, after the API's public description (docs.hetzner.cloud).

Import the fixture: `from fake_hetzner import hetzner`.
"""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, parse_qsl, urlsplit

import pytest

TOKEN = "fake-hetzner-token"
LABEL = "kops.k8s.io/cluster"
LONG_AGO = "2024-03-01T12:00:00+00:00"
COLLECTIONS = "servers", "volumes", "load_balancers", "networks", "firewalls", "ssh_keys"
PROTECTABLE = "servers", "volumes", "load_balancers", "networks"


class Refusal(Exception):
    """Its arguments are the status and the code."""


class Project:
    def __init__(self):
        self.records = {collection: {} for collection in COLLECTIONS}
        self.actions = {}
        self.requests = []  # each as "METHOD /path?query"
        self.refused = []  # the code of each refused deletion
        self.cut_off = []  # what lost its network
        self.shutdowns = []  # the server of each such request
        self.sticky_selectors = False  # whether a selector that matches nothing holds its firewall
        self.failing_actions = 0  # how many server deletions are still to fail
        # Called with each request. It may change the project, raise a Refusal, or return a status and a body.
        self.intercept = lambda method, url: None
        self._ids = itertools.count(4_000_000_001)
        self._lock = threading.Lock()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server.project, self.server.request_queue_size = self, 128
        self.server.server_bind()
        self.server.server_activate()
        self.url = "http://{}:{}/v1".format(*self.server.server_address)

    def add(self, collection, name, cluster=None, **fields):
        record = {"id": next(self._ids), "name": name, "labels": {LABEL: cluster} if cluster else {}}
        record |= {"created": LONG_AGO} | ({"protection": {"delete": False}} if collection in PROTECTABLE else {})
        record |= {
            "servers": {"status": "running"},
            "volumes": {"status": "available", "server": None, "size": 20},
            "networks": {"servers": [], "load_balancers": []},
            "firewalls": {"applied_to": []},
        }.get(collection, {})
        self.records[collection][record["id"]] = record | fields
        return self.records[collection][record["id"]]

    def cluster(self, name, nodes=2):
        """Makes what kOps does, and returns one record of each collection."""
        servers = [self.add("servers", f"nodes-{number}", name) for number in range(nodes)]
        balancer = self.add("load_balancers", f"api.{name}", name)
        for server in servers:
            server["load_balancers"] = [balancer["id"]]
        ids = [server["id"] for server in servers]
        matched = [{"type": "server", "server": {"id": id_}} for id_ in ids]
        selector = {"type": "label_selector", "label_selector": {"selector": f"{LABEL}={name}"}}
        return {
            "servers": servers[0],
            "load_balancers": balancer,
            "volumes": self.add("volumes", f"a.etcd-main.{name}", name, server=ids[0]),
            "networks": self.add("networks", name, name, servers=ids, load_balancers=[balancer["id"]]),
            "firewalls": self.add("firewalls", name, name, applied_to=[selector | {"applied_to_resources": matched}]),
            "ssh_keys": self.add("ssh_keys", f"kubernetes.{name}", name),
        }

    def ids(self):
        return {id_ for records in self.records.values() for id_ in records}

    def writes(self):
        return [request for request in self.requests if not request.startswith("GET")]

    def answer(self, method, url, authorization, body):
        with self._lock:
            self.requests.append(f"{method} {url}")
            if authorization != f"Bearer {TOKEN}":
                raise Refusal(401, "unauthorized")
            if answer := self.intercept(method, url):
                return answer
            collection, *id_ = urlsplit(url).path.removeprefix("/v1/").split("/")
            if collection == "actions":
                return 200, {"actions": [self._advance(int(id_)) for id_ in parse_qs(urlsplit(url).query)["id"][:25]]}
            if not id_:
                return 200, self._page(collection, dict(parse_qsl(urlsplit(url).query)))
            record = self.records[collection].get(int(id_[0]))
            if record is None:
                raise Refusal(404, "not_found")
            if collection == "servers" and id_[1:]:
                return self._shut_down(method, record)
            if method == "GET":
                return 200, {collection.removesuffix("s"): record}
            if method == "POST":
                assert id_[1:] == ["actions", "remove_from_resources"]
                removed = [each["label_selector"] for each in json.loads(body)["remove_from"]]
                record["applied_to"] = [it for it in record["applied_to"] if it.get("label_selector") not in removed]
                return 201, {"actions": []}
            try:
                return self._delete(collection, record)
            except Refusal as refusal:
                self.refused.append(refusal.args[1])
                raise

    def _page(self, collection, query):
        page, size = int(query.get("page", 1)), min(int(query.get("per_page", 25)), 50)
        records = list(self.records[collection].values())
        last = max(1, -(-len(records) // size))
        pagination = {"page": page, "per_page": size, "last_page": last, "total_entries": len(records)}
        pagination |= {"previous_page": page - 1 or None, "next_page": page + 1 if page < last else None}
        return {collection: records[(page - 1) * size : page * size], "meta": {"pagination": pagination}}

    def _shut_down(self, method, server):
        """A server is off after `deaf` more requests than one."""
        if method == "POST":
            self.shutdowns.append(server["id"])
            server["status"] = "off" if self.shutdowns.count(server["id"]) > server.get("deaf", 0) else "running"
            return 201, {"action": {"id": next(self._ids), "command": "shutdown_server", "status": "running"}}
        commands = ["shutdown_server"] * self.shutdowns.count(server["id"]) + ["create_server"]
        return 200, {"actions": [{"command": command} for command in commands]}

    def _delete(self, collection, record):
        if record.get("protection", {}).get("delete"):
            raise Refusal(423, "protected")
        if collection == "volumes" and record["server"]:
            raise Refusal(422, "service_error")
        if any(each.get("server") or each["applied_to_resources"] for each in record.get("applied_to", [])):
            raise Refusal(422, "resource_in_use")
        if self.sticky_selectors and record.get("applied_to"):
            raise Refusal(422, "resource_in_use")
        if collection == "networks":
            self.cut_off += record["servers"] + record["load_balancers"]
        if collection == "servers":
            return 200, {"action": self._start_deleting(record)}
        del self.records[collection][record["id"]]
        self._detach(record["id"])
        return 204, ""

    def _start_deleting(self, server):
        action = {"id": next(self._ids), "command": "delete_server", "status": "running", "progress": 0, "error": None}
        self.actions[action["id"]] = action | {"resources": [{"id": server["id"], "type": "server"}]}
        if self.failing_actions:
            self.failing_actions -= 1
            self.actions[action["id"]] |= {"status": "error", "error": {"code": "action_failed", "message": "No."}}
        else:
            del self.records["servers"][server["id"]]
        return action

    def _advance(self, id_):
        """An action takes two looks, and its server holds what it had until the second."""
        action = self.actions[id_]
        if action["status"] == "running":
            action["progress"] += 50
            if action["progress"] == 100:
                action["status"] = "success"
                self._detach(action["resources"][0]["id"])
        return action

    def _detach(self, id_):
        for volume in self.records["volumes"].values():
            volume["server"] = None if volume["server"] == id_ else volume["server"]
        for network, members in itertools.product(self.records["networks"].values(), ("servers", "load_balancers")):
            network[members] = [member for member in network[members] if member != id_]

        def others(targets):
            return [target for target in targets if target.get("server") != {"id": id_}]

        for balancer in self.records["load_balancers"].values():
            balancer["targets"] = others(balancer.get("targets", []))
        for firewall in self.records["firewalls"].values():
            firewall["applied_to"] = others(firewall["applied_to"])
            for selector in (each for each in firewall["applied_to"] if each["type"] == "label_selector"):
                selector["applied_to_resources"] = others(selector["applied_to_resources"])


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            status, body = self.server.project.answer(self.command, self.path, self.headers["Authorization"], sent)
        except Refusal as refusal:
            status, body = refusal.args[0], {"error": {"code": refusal.args[1], "message": "No.", "details": None}}
        text = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = do_DELETE = respond

    def log_message(self, *args):
        pass


@pytest.fixture
def hetzner(khost):
    """An empty project, which the `khost` fixture now talks to."""
    project = Project()
    threading.Thread(target=project.server.serve_forever, args=(0.02,), daemon=True).start()
    khost.env |= {"HCLOUD_ENDPOINT": project.url, "HCLOUD_TOKEN": TOKEN}
    yield project
    project.server.shutdown()
    project.server.server_close()
