"""What people, installers and controllers make in the fake."""

from fake_keystone import PROJECT

CAPO = "Created by cluster-api-provider-openstack cluster"


class Maker:
    def __init__(self, cloud, project=PROJECT):
        self.cloud, self.project = cloud, project

    def add(self, collection, name="", **fields):
        return self.cloud.add(collection, name, **{"project": self.project} | fields)

    def subnet(self, name, network, prefix="10.0.0", **fields):
        subnet = self.add("subnets", name, network_id=network["id"], cidr=f"{prefix}.0/24", **fields)
        self.port(subnet, device_owner="network:dhcp")
        return subnet

    def port(self, subnet, name="", groups=(), **fields):
        used = sum(port["fixed_ips"][0]["subnet_id"] == subnet["id"] for port in self.cloud.all("ports"))
        address = {"subnet_id": subnet["id"], "ip_address": subnet["cidr"].replace("0/24", str(used + 1))}
        plain = {"network_id": subnet["network_id"], "fixed_ips": [address], "device_id": "", "device_owner": ""}
        plain |= {"security_groups": [group["id"] for group in groups], "by_nova": False}
        return self.add("ports", name, **plain | fields)

    def join(self, router, subnet):
        return self.port(subnet, device_owner="network:router_interface", device_id=router["id"])

    def server(self, name, port, **fields):
        server = self.add("servers", name, **{"locked": False} | fields)
        port |= {"device_owner": "compute:nova", "device_id": server["id"]}
        return server

    def volume(self, name, server=None, ends=False, **fields):
        attachments = [{"server_id": server["id"], "ends": ends}] if server else []
        return self.add("volumes", name, size=2, attachments=attachments, **fields)

    def address(self, description, port=None):
        address = f"203.0.113.{len(self.cloud.all('floatingips')) + 1}"
        return self.add("floatingips", description=description, port_id=port, floating_ip_address=address)

    def balancer(self, name, subnet, **fields):
        balancer = self.add("loadbalancers", name, provisioning_status="ACTIVE", **fields)
        port = self.port(
            subnet, f"octavia-lb-{balancer['id']}", device_owner="Octavia", device_id=f"lb-{balancer['id']}"
        )
        self.port(
            subnet,
            f"octavia-lb-vrrp-{balancer['id']}",
            project="octavia",
            device_owner="compute:nova",
            device_id="amphora",
        )
        balancer |= {"vip_port_id": port["id"], "vip_subnet_id": subnet["id"], "vip_network_id": subnet["network_id"]}
        return balancer

    def listener(self, name, balancer, ports, **fields):
        within = {"loadbalancers": [{"id": balancer["id"]}], "provisioning_status": "ACTIVE"}
        members = [
            {"id": port["id"], "address": port["fixed_ips"][0]["ip_address"], "project_id": self.project}
            for port in ports
        ]
        pool = self.add("pools", name, members=members, **within)
        return self.add("listeners", name, default_pool_id=pool["id"], **within, **fields)


class Cluster(Maker):
    """A network, a node, a Service and a claim, whose ids are in `made`. Its controllers go by `alias`."""

    def __init__(self, cloud, name, alias=None, project=PROJECT):
        super().__init__(cloud, project)
        self.name, self.alias, before = name, alias or name, cloud.ids()
        self.install()
        self.interface = self.join(self.router, self.home)
        self.router["routes"] = [{"destination": "100.96.1.0/24", "nexthop": self.nic["fixed_ips"][0]["ip_address"]}]
        about = f"Kubernetes external service web/site from cluster {self.alias}"
        self.service = self.balancer(f"kube_service_{self.alias}_web_site", self.home, description=about)
        self.serve(self.service)
        self.public = self.address(f"Floating IP for {about}", self.service["vip_port_id"])
        self.data = self.claim(self.node)
        self.made = cloud.ids() - before

    def serve(self, balancer):
        name = f"kube_service_{self.alias}_web_site"
        return self.listener(f"listener_0_{name}", balancer, [self.nic], tags=[name])

    def claim(self, server=None):
        metadata = {"csi.storage.k8s.io/pvc/namespace": "web", "csi.storage.k8s.io/pvc/name": "data"}
        return self.volume("pvc-1", server, metadata=metadata | {"cinder.csi.openstack.org/cluster": self.alias})


class Kops(Cluster):
    def install(self):
        name, stem = self.name, self.name.replace(".", "-")
        self.network = self.add("networks", name, tags=[name])
        self.home = self.subnet(f"nova.{name}", self.network, tags=[name])
        self.router, self.group = self.add("routers", stem), self.add("security_groups", f"nodes.{name}")
        self.key = self.add("keypairs", f"kubernetes-{stem}-0a_1b_2c")
        self.nic = self.port(
            self.home, "port-nodes-1", [self.group], tags=[f"KubernetesCluster={name}", "KopsInstanceGroup=nodes"]
        )
        self.node = self.server("nodes-1", self.nic, metadata={"k8s": name})
        self.add("server_groups", f"{name}-nodes", members=[self.node["id"]])
        self.etcd = self.volume("etcd", self.node, metadata={"KubernetesCluster": name, "k8s.io/etcd/main": "a/a"})
        self.door = self.address(f"fip-nodes-1-{stem}", self.nic["id"])


class Capo(Cluster):
    def install(self):
        about, stem = {"description": f"{CAPO} {self.name}"}, f"k8s-clusterapi-cluster-{self.name}"
        self.network = self.add("networks", stem)
        self.home, self.router = self.subnet(stem, self.network, **about), self.add("routers", stem, **about)
        group = f"k8s-cluster-{self.name}-secgroup-worker"
        self.group = self.add("security_groups", group, description="Cluster API managed group")
        self.nic = self.port(self.home, "md-0", [self.group], **about)
        self.add("trunks", "md-0", port_id=self.nic["id"], **about)
        self.node = self.server("md", self.nic)
        self.volume("md-root", self.node, ends=True, description="Root volume for md")


class OpenShift(Cluster):
    def install(self):
        tags = {"tags": [f"openshiftClusterID={self.name}"]}
        self.network = self.add("networks", self.name, **tags)
        self.home, self.router = self.subnet(self.name, self.network, **tags), self.add("routers", self.name, **tags)
        self.group = self.add("security_groups", f"{self.name}-worker", **tags)
        self.image = self.add("images", f"{self.name}-rhcos", protected=False, **tags)
        self.nic = self.port(self.home, "worker-0", [self.group], **tags)
        self.node = self.server("worker", self.nic, metadata={"openshiftClusterID": self.name}, **tags)
        self.add("server_groups", f"{self.name}-worker", members=[self.node["id"]])
