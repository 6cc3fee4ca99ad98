"""What kOps and Kubernetes make for a cluster, and the fixtures that point khost at it."""

import base64
import hashlib
import json
import uuid

import pytest
from fake_google import BASE, CREATED, PROJECT, REGION, Google

LABEL = "k8s-io-cluster-name"
IMAGE = "https://www.googleapis.com/compute/v1/projects/ubuntu-os-cloud/global/images/ubuntu-2404-noble"


@pytest.fixture
def google(khost):
    """An empty project with the zone example.com, which the `khost` fixture now talks to with a key file."""
    google = connect(khost)
    yield google
    google.close()


def connect(khost):
    google = Google()
    google.zones["public"] = "example.com."
    key = khost.home / "key.json"
    key.write_text(json.dumps(google.key_file()))
    khost.env["GOOGLE_APPLICATION_CREDENTIALS"] = str(key)
    roots = {"COMPUTE": "compute/v1/", "DNS": "dns/v1/"}
    roots |= dict.fromkeys(("IAM", "CONTAINER", "FILE", "CLOUDRESOURCEMANAGER"), "")
    for service, root in roots.items():
        khost.env[f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{service}"] = f"{google.url}/{root}"
    return google


def scope(cluster, region=REGION, project=PROJECT):
    return "--plugin", "gce", "--cluster", cluster, "--region", region, "--project", project


def claim(namespace, name):
    """The description of a claim's disk."""
    return json.dumps(
        {"kubernetes.io/created-for/pvc/namespace": namespace, "kubernetes.io/created-for/pvc/name": name}
    )


def fit(text, limit):
    if len(text) <= limit:
        return text
    number = 0x811C9DC5
    for byte in text.encode():
        number = (number ^ byte) * 0x01000193 & 0xFFFFFFFF
    return f"{text[: limit - 7]}-{base64.b32hexencode(number.to_bytes(4)).decode().lower()[:6]}"


def path(url):
    return url.removeprefix(BASE)


class Maker:
    """Makes resources, and remembers which."""

    def __init__(self, google, name, region=REGION):
        self.google, self.name, self.made = google, name, set()
        self.region, self.zones = f"regions/{region}", [f"zones/{region}-{letter}" for letter in "ab"]

    def add(self, where, *args, **fields):
        self.made.add(where)
        return self.google.add(where, *args, **fields)

    def hex(self, length):
        return hashlib.sha256(f"{self.name}{len(self.made)}".encode()).hexdigest()[:length]

    def record(self, zone, name, *values, type="A"):
        return self.add(f"managedZones/{zone}/rrsets/{name}./{type}", name=f"{name}.", type=type, rrdatas=values)

    def share(self, name, labels, network, **fields):
        """A Filestore instance."""
        where = f"locations/{self.zones[0].split('/')[1]}/instances/{name}"
        fields |= {"fileShares": [{"capacityGb": "1024"}], "networks": [{"network": network.split("/")[-1]}]}
        return self.add(where, name=f"projects/{PROJECT}/{where}", labels=labels, createTime=CREATED, **fields)

    def left(self):
        return self.made & self.google.resources.keys()

    def discard(self, *collections):
        """As an earlier attempt would have."""
        for where in sorted(self.made):
            if where in self.google.resources and any(f"/{name}/" in f"/{where}" for name in collections):
                self.google.remove(where)


class Cluster(Maker):
    """A control plane, a node in each of two zones, an etcd disk, routes, accounts and records."""

    def __init__(self, google, name, region=REGION, network=None, subnet_name=None):
        super().__init__(google, name, region)
        self.stem = name.replace(".", "-")
        self.label = {LABEL: fit(self.stem, 63)}
        self.network = network or self.add(f"global/networks/{fit(self.stem, 63)}")
        if not network:
            self.add(f"global/routes/default-route-{self.hex(16)}", parent=self.network, network=self.network)
        subnet = f"{self.region}/subnetworks/{self.suffixed(subnet_name or region)}"
        self.subnet = self.add(subnet, [self.network], network=self.network)
        self.placed = {"network": self.network, "subnetwork": self.subnet}
        self.firewall(self.suffixed("node-to-node"))
        self.managers, self.instances = [], []
        self.group("control-plane", self.zones[:1])
        self.group("node", self.zones)
        self.control_plane = self.instances[0]
        self.disk = self.volume(self.suffixed("a-etcd-main"), self.control_plane, {"k8s-io-etcd-main": "a"})
        self.routes = [self.route(instance) for instance in self.instances]
        for host in ("api", "api.internal", "kops-controller.internal") if name.endswith(".example.com") else ():
            self.record("public", f"{host}.{name}")

    def suffixed(self, prefix, limit=63):
        return f"{prefix}-{fit(self.stem, limit - len(prefix) - 1)}"

    def tag(self, role):
        return f"{fit(self.stem, 50 - len(role))}-k8s-io-role-{role}"

    def firewall(self, name):
        return self.add(f"global/firewalls/{name}", [self.network], network=self.network, targetTags=[self.tag("node")])

    def machine(self, role, **metadata):
        email = f"{self.suffixed(role, 30)}@{PROJECT}.iam.gserviceaccount.com"
        self.add(f"serviceAccounts/{email}", email=email, uniqueId=self.hex(8))
        metadata |= {"cluster-name": f"{self.name}\n", "user-data": "a secret script"}
        addresses = {"networkIP": "10.0.0.7", "accessConfigs": [{"natIP": "203.0.113.7"}]}
        return {
            "labels": self.label | {f"k8s-io-role-{role}": ""},
            "metadata": {"items": [{"key": key, "value": value} for key, value in metadata.items()]},
            "tags": {"items": [self.tag(role)]},
            "networkInterfaces": [self.placed | addresses],
            "serviceAccounts": [{"email": email}],
        }

    def group(self, role, zones):
        template = self.add(f"global/instanceTemplates/{role}-{self.hex(8)}", properties=self.machine(role))
        for zone in zones:
            name = fit(f"{zone[-1]}-{role}-{self.stem}", 63)
            manager = self.add(f"{zone}/instanceGroupManagers/{name}", [template], instanceTemplate=template)
            self.add(f"{zone}/instanceGroups/{name}", self.placed.values(), manager, **self.placed)
            self.managers.append(manager)
            origin = {"created-by": f"projects/1234/{path(manager)}", "instance-template": template}
            self.instances.append(self.instance(role, zone, manager, **origin))

    def instance(self, role, zone, manager=None, **metadata):
        name = f"{role}-{self.hex(4)}"
        instance = f"{zone}/instances/{name}"
        boot = self.add(f"{zone}/disks/{name}", parent=instance, labels=self.label, sourceImage=IMAGE)
        disks = [{"source": boot, "boot": True, "autoDelete": True}]
        return self.add(instance, [boot, *self.placed.values()], manager, disks=disks, **self.machine(role, **metadata))

    def volume(self, name, instance, labels=None, **fields):
        where = f"{path(instance).split('/instances/')[0]}/disks/{name}"
        disk = self.add(where, labels=self.label | (labels or {}), **fields)
        self.attach(disk, instance)
        return disk

    def attach(self, disk, instance):
        self.google.resources[path(instance)]["disks"].append({"source": disk})
        self.google.holds[path(instance)].add(path(disk))

    def route(self, instance):
        name = f"global/routes/{self.stem[:26]}-{uuid.UUID(self.hex(32))}"
        self.google.keepers[name] = path(self.control_plane)
        return self.add(name, [self.network], network=self.network, nextHopInstance=instance)

    def external(self, name, address=None, **fields):
        check = self.add(f"global/httpHealthChecks/{name}")
        pool = self.add(f"{self.region}/targetPools/{name}", [check], healthChecks=[check])
        holds = [pool, address] if address else [pool]
        return self.add(f"{self.region}/forwardingRules/{name}", holds, target=pool, IPAddress="203.0.113.9", **fields)

    def internal(self, name, service, check, group, holds=(), **fields):
        where = f"{self.region}/backendServices/{service}"
        service = self.add(where, [check, group], healthChecks=[check], backends=[{"group": group}])
        fields |= self.placed | {"backendService": service, "IPAddress": "10.0.0.9"}
        return self.add(f"{self.region}/forwardingRules/{name}", [service, self.subnet, *holds], **fields)

    def with_everything(self):
        """Adds NAT, both API load balancers, and a Service of each sort."""
        api, inner = self.suffixed("api"), self.suffixed(f"api-{self.region.split('/')[1]}")
        nats = [{"subnetworks": [{"name": self.subnet}]}]
        self.add(f"{self.region}/routers/{self.suffixed('nat')}", self.placed.values(), network=self.network, nats=nats)
        self.external(api, self.add(f"{self.region}/addresses/{api}"), labels=self.label)
        address = self.add(f"{self.region}/addresses/{inner}", [self.subnet], addressType="INTERNAL", **self.placed)
        group = self.managers[0].replace("instanceGroupManagers", "instanceGroups")
        self.internal(inner, api, self.add(f"{self.region}/healthChecks/{api}"), group, [address], labels=self.label)

        self.service = f"a{self.hex(31)}"
        self.external(self.service)
        self.firewall(f"k8s-fw-{self.service}")
        cluster_id, service = self.hex(16), f"a{self.hex(31)}"
        group = self.add(f"{self.zones[0]}/instanceGroups/k8s-ig--{cluster_id}", [self.subnet], **self.placed)
        self.internal(service, service, self.add(f"global/healthChecks/k8s-{cluster_id}-node"), group)
        self.firewall(f"k8s-fw-{service}")
        self.firewall(f"k8s-{cluster_id}-node-hc")
        self.route(f"{BASE}{self.zones[0]}/instances/vanished")
        return self
