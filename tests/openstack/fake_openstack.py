"""A small OpenStack. It refuses as little as a real one does for an administrator, and notes the harm done."""

import uuid
from collections import defaultdict

import pytest
from fake_keystone import PROJECT, Keystone, serving

PATHS = {
    "compute": {"/servers": "servers", "/os-server-groups": "server_groups", "/os-keypairs": "keypairs"},
    "block-storage": {"/volumes": "volumes", "/snapshots": "snapshots"},
    "image": {"/v2/images": "images"},
    "load-balancer": {f"/v2/lbaas/{name}": name for name in ("loadbalancers", "listeners", "pools")},
    "network": {
        f"/v2.0/{name}": name.replace("-", "_")
        for name in ("networks", "subnets", "routers", "ports", "trunks", "floatingips", "security-groups")
    },
}
PROJECT_FIELDS = {"servers": "tenant_id", "images": "owner"}
# For what takes time to delete, the field that shows it and its value.
SLOW = {"servers": ("OS-EXT-STS:task_state", "deleting")}
SLOW |= dict.fromkeys(PATHS["block-storage"].values(), ("status", "deleting"))
SLOW |= dict.fromkeys(PATHS["load-balancer"].values(), ("provisioning_status", "PENDING_DELETE"))
ATTACHED = "os-extended-volumes:volumes_attached"
MADE = "2020-01-01T00:00:00"


class Refusal(Exception):
    pass


def refuse(service, status, code):
    bodies = {
        "network": {"NeutronError": {"type": code, "message": "No."}},
        "load-balancer": {"faultcode": "Client", "faultstring": code},
        "image": None,
    }
    raise Refusal(status, bodies.get(service, {"itemNotFound" if status == 404 else "badRequest": {"message": code}}))


def subnets_of(port):
    return {address["subnet_id"] for address in port["fixed_ips"]}


class OpenStack:
    def __init__(self):
        self.keystone = Keystone()
        self.keystone.services = dict.fromkeys(PATHS, self.answer)
        self.records = defaultdict(dict)
        self.page_size = 1000
        self.newest_nova = 95
        # The ids of what fails to be deleted once, each with the fields that it then has.
        self.failing = {}
        self.ending = {}
        self.harm = []
        self.refused = []
        # It may give an answer of its own.
        self.intercept = lambda call: None

    def add(self, collection, name="", project=PROJECT, **fields):
        record = {"id": name if collection == "keypairs" else str(uuid.uuid4()), "name": name, "description": ""}
        record |= {PROJECT_FIELDS.get(collection, "project_id"): project, "created_at": MADE, "created": f"{MADE}Z"}
        record |= {"tags": [], "metadata": {}, "status": "ACTIVE"} | fields
        self.records[collection][record["id"]] = record
        return record

    def all(self, collection):
        return list(self.records[collection].values())

    def ids(self):
        return {id_ for records in self.records.values() for id_ in records}

    def writes(self):
        return [f"{call.method} {call.path}" for call in self.keystone.calls if call.method != "GET"]

    def answer(self, call):
        try:
            return self.intercept(call) or self._answer(call)
        except Refusal as refusal:
            if refusal.args[0] != 404:
                self.refused.append(call.path)
            return refusal.args

    def _answer(self, call):
        version = int(call.headers.get("x-openstack-nova-api-version", "2.1").removeprefix("2."))
        if version > self.newest_nova:
            return 406, None
        path, collection = next(pair for pair in PATHS[call.service].items() if call.path.startswith(pair[0]))
        id_, _, action = call.path.removeprefix(path).strip("/").partition("/")
        if id_ in ("", "detail"):
            return 200, self._page(call, collection, version)
        record = self.records[collection].get(id_) or refuse(call.service, 404, "ThingNotFound")
        if action:
            return 200, getattr(self, f"_{action}")(record, call.body)
        if call.method == "DELETE":
            return self._delete(call, collection, record), None
        shown = self._shown(collection, record, version)
        if self.ending.pop(id_, None):
            self._end(collection, record)
        return 200, shown if collection in ("images", "keypairs") else {collection[:-1]: shown}

    def _page(self, call, collection, version):
        records = self.all(collection)
        if marker := call.query.get("marker"):
            records = records[[record["id"] for record in records].index(marker[0]) + 1 :]
        for name in call.query.keys() & {"id", "network_id", "project_id", "owner"}:
            records = [record for record in records if record[name] in call.query[name]]
        if call.service in ("compute", "block-storage"):
            records = [record for record in records if PROJECT in record.values()]
        start = int(call.query.get("offset", [0])[0])
        page = records if collection == "keypairs" else records[start : start + self.page_size]
        body = {collection: [self._shown(collection, record, version) for record in page]}
        if len(page) == self.page_size and collection not in ("keypairs", "server_groups"):
            # As behind a proxy, and without the filters.
            link = f"http://inside.invalid{call.path}?limit={self.page_size}&marker={page[-1]['id']}"
            body |= (
                {"next": link} if collection == "images" else {f"{collection}_links": [{"rel": "next", "href": link}]}
            )
        return body

    def _shown(self, collection, record, version):
        id_ = record["id"]
        match collection:
            case "keypairs":
                return {"keypair": {"name": id_, "fingerprint": "0a:1b"}}
            case "servers":
                pairs = [
                    (it["id"], at) for it in self.all("volumes") for at in it["attachments"] if at["server_id"] == id_
                ]
                volumes = [
                    {"id": it} | ({"delete_on_termination": at["ends"]} if version >= 3 else {}) for it, at in pairs
                ]
                unknown = {name for name, since in (("locked", 9), ("tags", 26)) if version < since}
                return {name: value for name, value in record.items() if name not in unknown} | {ATTACHED: volumes}
            case "server_groups":
                return record | {"members": [it for it in record["members"] if it in self.records["servers"]]}
            case "networks":
                return record | {"subnets": [it["id"] for it in self.all("subnets") if it["network_id"] == id_]}
            case "loadbalancers":
                return record | {parts: self._parts(parts, id_) for parts in ("listeners", "pools")}
        return record

    def _parts(self, collection, balancer):
        return [{"id": it["id"]} for it in self.all(collection) if it["loadbalancers"] == [{"id": balancer}]]

    def _members(self, pool, _):
        return {"members": pool["members"]}

    def _remove_extraroutes(self, router, body):
        router["routes"] = [route for route in router["routes"] if route not in body["router"]["routes"]]

    def _remove_router_interface(self, router, body):
        port = self.records["ports"].get(body["port_id"]) or refuse("network", 404, "RouterInterfaceNotFound")
        prefix = port["fixed_ips"][0]["ip_address"].rpartition(".")[0]
        if any(route["nexthop"].startswith(prefix) for route in router["routes"]):
            refuse("network", 409, "RouterInterfaceInUseByRoute")
        others = [it for it in self.all("ports") if subnets_of(it) & subnets_of(port)]
        self.harm += [f"cut off {it['id']}" for it in others if not it["device_owner"].startswith("network:")]
        del self.records["ports"][port["id"]]

    def _is_in_use(self, collection, record):
        id_, ports = record["id"], [it for it in self.all("ports") if it["device_owner"] != "network:dhcp"]
        match collection:
            case "volumes":
                return record["attachments"] or any(it["volume_id"] == id_ for it in self.all("snapshots"))
            case "ports":
                return any(it["port_id"] == id_ for it in self.all("trunks"))
            case "networks" | "subnets" | "routers" | "security_groups":
                return any(
                    id_ in (it["network_id"], it["device_id"], *subnets_of(it), *it["security_groups"]) for it in ports
                )
        return record.get("provisioning_status", "").startswith("PENDING")

    def _delete(self, call, collection, record):
        if self._is_in_use(collection, record):
            refuse(call.service, 400 if call.service == "block-storage" else 409, "ThingInUse")
        assert (collection == "loadbalancers") == (call.query == {"cascade": ["true"]})
        if collection in SLOW:
            record.update([SLOW[collection]])
            self.ending[record["id"]] = True
        else:
            self._end(collection, record)
        return 202 if call.service == "block-storage" else 204

    def _end(self, collection, record):
        id_ = record["id"]
        if id_ in self.failing:
            return record.update(self.failing.pop(id_))
        del self.records[collection][id_]
        match collection:
            case "servers":
                self._detach(id_)
            case "loadbalancers":
                for parts in ("listeners", "pools"):
                    for part in self._parts(parts, id_):
                        del self.records[parts][part["id"]]
                self._drop_ports(
                    lambda port: port["device_id"] == f"lb-{id_}" or port["name"] == f"octavia-lb-vrrp-{id_}"
                )
            case "subnets":
                self._drop_ports(lambda port: id_ in subnets_of(port))
            case "networks":
                self.harm += [f"took {it['id']}" for it in self.all("subnets") if it["network_id"] == id_]
            case "ports":
                self.harm += [f"unplugged {id_}"] * (record["device_id"] in self.records["servers"])
                for address in self.all("floatingips"):
                    address["port_id"] = None if address["port_id"] == id_ else address["port_id"]

    def _drop_ports(self, chosen):
        for port in filter(chosen, self.all("ports")):
            self._end("ports", port)

    def _detach(self, server):
        self._drop_ports(lambda port: port["device_id"] == server and port["by_nova"])
        for port in self.all("ports"):
            if port["device_id"] == server:
                port |= {"device_id": "", "device_owner": ""}
        for volume in self.all("volumes"):
            if {"server_id": server, "ends": True} in volume["attachments"]:
                del self.records["volumes"][volume["id"]]
            volume["attachments"] = [it for it in volume["attachments"] if it["server_id"] != server]


@pytest.fixture
def openstack(khost):
    cloud = OpenStack()
    with serving(cloud.keystone):
        khost.env |= cloud.keystone.variables()
        yield cloud
    assert cloud.harm == []
