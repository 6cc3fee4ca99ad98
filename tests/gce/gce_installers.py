"""What GKE, Cluster API, OpenShift and Gardener make for a cluster."""

import base64
import hashlib
import json
import string
import uuid

from fake_google import PROJECT, REGION
from gce_cluster import Maker, claim, path


class Installation(Maker):
    def firewall(self, name, *tags, parent=None):
        return self.add(f"global/firewalls/{name}", [self.network], parent, network=self.network, targetTags=tags)

    def instance(self, name, labels, tags, parent=None, **fields):
        where = f"{self.zones[0]}/instances/{name}"
        boot = self.add(f"{self.zones[0]}/disks/{name}", parent=where, sizeGb="20")
        fields |= {"disks": [{"source": boot, "boot": True, "autoDelete": True}], "networkInterfaces": [self.placed]}
        return self.add(where, [boot, *self.placed.values()], parent, labels=labels, tags={"items": tags}, **fields)

    def front(self, name, backend, address=None, **fields):
        """A global forwarding rule, and the address that it holds."""
        address = self.add(f"global/addresses/{address or name}")
        return self.add(f"global/forwardingRules/{name}", [backend, address], target=backend, **fields)

    def backend(self, name, group):
        check = self.add(f"global/healthChecks/{name}")
        fields = {"healthChecks": [check], "backends": [{"group": group}]}
        return self.add(f"global/backendServices/{name}", [check, group], **fields)


class Gke(Installation):
    """A cluster with one node, a volume and an Ingress, in the network `corp`. Its deletion takes every rule along."""

    def __init__(self, google, name, location=REGION):
        region = location if location[-1].isdigit() else location[:-2]
        super().__init__(google, name, region)
        self.network = google.add("global/networks/corp")
        subnet = google.add(f"{self.region}/subnetworks/corp", [self.network], network=self.network)
        self.placed = {"network": self.network, "subnetwork": subnet}
        number = hashlib.sha256(f"{name}{location}".encode())
        self.id, self.uid = number.hexdigest(), number.hexdigest()[32:]
        prefix = f"gke-{name}-{self.id[:8]}"
        self.tag = f"{prefix}-node"
        labels = {
            "goog-k8s-cluster-name": name,
            "goog-k8s-cluster-location": location,
            "goog-gke-cluster-id-base32": base64.b32encode(number.digest()).decode().lower().rstrip("="),
        }
        self.cluster = self.add(
            f"locations/{location}/clusters/{name}", id=self.id, location=location, status="RUNNING"
        )
        properties = {"labels": labels, "tags": {"items": [self.tag]}}
        template = self.add(f"{self.region}/instanceTemplates/{prefix}", parent=self.cluster, properties=properties)
        where = f"{self.zones[0]}/instanceGroupManagers/{prefix}-grp"
        manager = self.add(where, [template], self.cluster, instanceTemplate=template)
        origin = {"items": [{"key": "created-by", "value": manager}]}
        self.node = self.instance(f"{prefix}-x1", labels, [self.tag], manager, metadata=origin)
        record = {"nodePools": [{"instanceGroupUrls": [manager]}], "createTime": "2024-03-01T12:00:00+00:00"}
        record["networkConfig"] = self.placed
        google.resources[path(self.cluster)] |= record
        self.firewall(f"{prefix}-all", self.tag, parent=self.cluster)
        self.own = set(self.made)

        fields = {"labels": labels, "sizeGb": "200", "description": claim("shop", "db-0")}
        self.volume = self.add(f"{self.region}/disks/pvc-{self.id[8:16]}", **fields)
        self.ingress()

    def endpoint_group(self, name, *members, **fields):
        group = self.add(f"{self.zones[0]}/networkEndpointGroups/{name}", self.placed.values(), **self.placed, **fields)
        self.google.members[path(group)] = members
        return group

    def ingress(self):
        cluster_id, digits = self.id[16:32], string.digits + string.ascii_lowercase
        system = "".join(digits[byte % 36] for byte in hashlib.sha256(self.uid.encode()).digest()[:8])
        name, stem = f"k8s1-{cluster_id[:8]}-shop-web-80-0a1b2c3d", f"{system}-shop-web-abcdefgh"
        self.firewall(f"k8s-fw-l7--{cluster_id}", self.tag, parent=self.cluster)
        self.own.add(f"global/firewalls/k8s-fw-l7--{cluster_id}")
        self.group = self.endpoint_group(name, self.node, description=json.dumps({"cluster-uid": self.uid}))
        backend = self.backend(name, self.group)
        routing = self.add(f"global/urlMaps/k8s2-um-{stem}", [backend], defaultService=backend)
        certificate = self.add(f"global/sslCertificates/k8s2-cr-{stem}")
        fields = {"urlMap": routing, "sslCertificates": [certificate]}
        proxy = self.add(f"global/targetHttpsProxies/k8s2-ts-{stem}", [routing, certificate], **fields)
        self.rule = self.front(f"k8s2-fs-{stem}", proxy, f"k8s2-fr-{stem}")
        self.google.keepers[path(self.rule)] = path(self.cluster)


class ClusterApi(Installation):
    """A cluster with a network of its own, one machine and the public API balancer."""

    SUBNET, GROUP = "nodes", "apiserver"

    def __init__(self, google, name):
        super().__init__(google, name)
        mark = f"capg-cluster-{name}"
        self.network = self.add(f"global/networks/{name}-network", description=mark)
        fields = {"network": self.network, "description": mark if self.SUBNET == "nodes" else ""}
        subnet = self.add(f"{self.region}/subnetworks/{name}-{self.SUBNET}", [self.network], **fields)
        self.placed = {"network": self.network, "subnetwork": subnet}
        labels = {mark: "owned", "capg-role": "control-plane"}
        self.master = self.instance(f"{name}-control-plane-0", labels, [f"{name}-control-plane", name])
        self.firewall(f"allow-{name}-cluster", f"{name}-control-plane", f"{name}-node")
        group = f"{self.zones[0]}/instanceGroups/{name}-{self.GROUP}-{REGION}-a"
        backend = self.backend(f"{name}-apiserver", self.add(group, self.placed.values(), **self.placed))
        proxy = self.add(f"global/targetTcpProxies/{name}-apiserver", [backend], service=backend)
        self.address = f"198.51.100.{len(name)}"
        self.front(f"{name}-apiserver", proxy, IPAddress=self.address)


class OpenShift(ClusterApi):
    """Adds a worker that the control plane replaces, an operator's account and a private zone."""

    SUBNET, GROUP = "worker-subnet", "master"

    def __init__(self, google, name, domain):
        super().__init__(google, name)
        labels = {f"kubernetes-io-cluster-{name}": "owned"}
        worker = self.instance(f"{name}-worker-a", labels, [f"{name}-worker"])
        google.keepers[path(worker)] = path(self.master)
        email = f"ingress-{self.hex(5)}@{PROJECT}.iam.gserviceaccount.com"
        self.add(f"serviceAccounts/{email}", email=email, displayName=f"{name}-openshift-ingress-gcp")
        zone = f"{name}-private-zone"
        private = {"visibility": "private", "privateVisibilityConfig": {"networks": [{"networkUrl": self.network}]}}
        self.labels, self.zone = (
            labels,
            self.add(f"managedZones/{zone}", dnsName=f"{domain}.", labels=labels, **private),
        )
        self.record(zone, f"*.apps.{domain}", "10.0.0.9")
        self.record(zone, f"_etcd._tcp.{domain}", "0 10 2380 etcd-0.", type="SRV")
        self.record("public", f"*.apps.{domain}", self.address)


class Gardener(Installation):
    """A shoot with one node and its route, in the network `corp`."""

    def __init__(self, google, name):
        super().__init__(google, name)
        self.network = google.add("global/networks/corp")
        subnet = self.add(f"{self.region}/subnetworks/{name}-nodes", [self.network], network=self.network)
        self.placed = {"network": self.network, "subnetwork": subnet}
        node = self.instance(f"{name}-worker-z1-5d8f7", {"k8s-cluster-name": name}, [name])
        self.firewall(f"{name}-allow-internal-access")
        self.firewall(f"k8s-fw-a{self.hex(31)}", name)
        hop = {"nextHopInstance": node, "description": "k8s-node-route", "network": self.network}
        self.add(f"global/routes/{name[:26]}-{uuid.UUID(self.hex(32))}", [self.network], **hop)
