"""Clusters for the fake. Each function returns the ids that tests speak of."""

import uuid
from types import SimpleNamespace

from fake_azure import REGION, ROOT

NETWORK, COMPUTE = "Microsoft.Network", "Microsoft.Compute"


def run(name, region=REGION):
    return "run", "--plugin", "azure", "--cluster", name, "--region", region


def group(azure, name, region=REGION, **fields):
    return azure.add(f"{ROOT}/resourceGroups/{name}", location=region, **fields)


def put(azure, group_id, type_, name, properties=None, **fields):
    region = azure.get(group_id)["location"]
    return azure.add(f"{group_id}/providers/{type_}/{name}", properties, **{"location": region} | fields)


def assign(azure, principal, scope):
    id_ = f"{scope}/providers/Microsoft.Authorization/roleAssignments/{uuid.uuid4()}"
    return azure.add(id_, {"principalId": principal})


def lock(azure, scope):
    return azure.add(f"{scope}/providers/Microsoft.Authorization/locks/do-not-touch", {"level": "CanNotDelete"})


def claim(azure, group_id, name):
    tags = {"k8s-azure-created-by": "kubernetes-azure-dd"}
    tags |= {"kubernetes.io-created-for-pvc-namespace": "db", "kubernetes.io-created-for-pvc-name": name}
    return put(azure, group_id, f"{COMPUTE}/disks", f"pvc-{name}", {"diskSizeGB": 8}, tags=tags)


def guest(azure, group_id, subnet):
    properties = {"ipConfigurations": [{"properties": {"subnet": {"id": subnet}}}]}
    properties["virtualMachine"] = {"id": f"{group_id}/providers/{COMPUTE}/virtualMachines/jump"}
    return put(azure, group_id, f"{NETWORK}/networkInterfaces", "jump-nic", properties)


def scale_set(azure, group_id, name, subnet, disks, **fields):
    interface = {"properties": {"ipConfigurations": [{"properties": {"subnet": {"id": subnet}}}]}}
    profile = {"networkProfile": {"networkInterfaceConfigurations": [interface]}}
    set_ = put(
        azure, group_id, f"{COMPUTE}/virtualMachineScaleSets", name, {"virtualMachineProfile": profile}, **fields
    )
    instance = {"osProfile": {"computerName": f"{name}000000"}, "disks": [{"id": disk} for disk in disks]}
    azure.add(f"{set_}/virtualMachines/0", instance)
    return set_


def platform(azure):
    """Other people's."""
    hub = group(azure, "Hub")
    zone = put(azure, hub, f"{NETWORK}/dnszones", "example.org", location="global")
    registry = put(azure, hub, "Microsoft.ContainerRegistry/registries", "images")
    assign(azure, "somebody", registry)
    return SimpleNamespace(group=hub, zone=zone, registry=registry)


def publish(azure, zone, host, address, owner):
    note = [{"value": [f"heritage=external-dns,external-dns/owner={owner}"]}]
    azure.add(f"{zone}/TXT/a-{host}", {"fqdn": f"a-{host}.example.org.", "TXTRecords": note})
    return azure.add(f"{zone}/A/{host}", {"fqdn": f"{host}.example.org.", "ARecords": [{"ipv4Address": address}]})


def aks(azure, name, home, hub, address="192.0.2.10"):
    region, nodes_name = azure.get(home)["location"], f"MC_{home.rpartition('/')[2]}_{name}"
    cluster = put(azure, home, "Microsoft.ContainerService/managedClusters", name, {"nodeResourceGroup": nodes_name})
    tags = {"aks-managed-cluster-name": name}
    nodes = group(azure, nodes_name, region, managedBy=cluster.replace("resourceGroups", "resourcegroups"), tags=tags)
    network = put(azure, nodes, f"{NETWORK}/virtualNetworks", "aks-vnet-20394857")
    subnet = azure.add(f"{network}/subnets/aks-subnet")
    inside, outside = claim(azure, nodes, "inside"), claim(azure, home, f"outside-{name}")
    scale_set(azure, nodes, "aks-pool", subnet, [inside, outside], tags={"aks-managed-poolName": "pool"})
    kubelet = {"principalId": f"kubelet-of-{cluster}"}
    put(azure, nodes, "Microsoft.ManagedIdentity/userAssignedIdentities", f"{name}-agentpool", kubelet)
    tags = {"k8s-azure-cluster-name": "kubernetes", "k8s-azure-service": "web/site"}
    public = put(azure, nodes, f"{NETWORK}/publicIPAddresses", "kubernetes-a1", {"ipAddress": address}, tags=tags)
    front_ends = [{"properties": {"publicIPAddress": {"id": public}}}]
    put(azure, nodes, f"{NETWORK}/loadBalancers", "kubernetes", {"frontendIPConfigurations": front_ends})
    rule = put(azure, home, "Microsoft.Insights/dataCollectionRules", f"MSCI-{region}-{name}")
    azure.add(
        f"{cluster}/providers/Microsoft.Insights/dataCollectionRuleAssociations/logs", {"dataCollectionRuleId": rule}
    )
    recording = f"NodeRecordingRulesRuleGroup-{name}"
    put(azure, home, "Microsoft.AlertsManagement/prometheusRuleGroups", recording, {"scopes": [cluster]})
    role = assign(azure, kubelet["principalId"], hub.registry)
    record = publish(azure, hub.zone, f"www-{name}-{region}", address, name)
    return SimpleNamespace(
        id=cluster,
        nodes=nodes,
        network=network,
        subnet=subnet,
        inside=inside,
        outside=outside,
        role=role,
        record=record,
    )


def kops(azure, name, hub):
    tags = {"KubernetesCluster": name}
    own = group(azure, name, tags=tags)
    table = put(azure, own, f"{NETWORK}/routeTables", name, tags=tags)
    network = put(azure, own, f"{NETWORK}/virtualNetworks", name, tags=tags)
    subnet = azure.add(f"{network}/subnets/nodes", {"routeTable": {"id": table}})
    spare = azure.add(f"{network}/subnets/utility")
    etcd = put(azure, own, f"{COMPUTE}/disks", f"a.etcd-main.{name}", tags=tags | {"k8s.io_etcd_main": "a/a"})
    volume = claim(azure, own, "orders")
    nodes = scale_set(azure, own, f"nodes.{name}", subnet, [etcd, volume], tags=tags, identity={"principalId": name})
    role = assign(
        azure, name, f"{hub.group}/providers/Microsoft.Storage/storageAccounts/s/blobServices/default/containers/c"
    )
    return SimpleNamespace(
        group=own, network=network, subnet=subnet, spare=spare, table=table, volume=volume, nodes=nodes, role=role
    )
