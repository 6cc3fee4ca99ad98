"""Builds an EKS cluster in a simulated account, as Terraform's module and the usual controllers would."""

from account import Account, inventory
from cluster import Maker, Network, Tags

ROLE = "arn:aws:iam::123456789012:role/eks"


def owned(name: str) -> Tags:
    return {f"kubernetes.io/cluster/{name}": "owned"}


def control_plane(account: Account, name: str, network: Network) -> str:
    """What Terraform would manage. Returns the nodes' security group."""
    eks, subnets = account.client("eks"), [network.private]
    eks.create_cluster(name=name, roleArn=ROLE, resourcesVpcConfig={"subnetIds": subnets})
    eks.create_nodegroup(clusterName=name, nodegroupName="general", subnets=subnets, nodeRole=ROLE)
    for namespace in ("batch", "jobs"):
        selectors = [{"namespace": namespace}]
        eks.create_fargate_profile(
            clusterName=name, fargateProfileName=namespace, podExecutionRoleArn=ROLE, selectors=selectors
        )
    account.client("logs").create_log_group(logGroupName=f"/aws/eks/{name}/cluster", tags=owned(name))
    return Maker(account, owned(name)).security_group(f"{name}-node", network.vpc)


def controllers(account: Account, name: str, network: Network, nodes: str) -> str:
    """What runs inside the cluster would make. Returns a claim's volume."""
    ingress = Maker(account, {"elbv2.k8s.aws/cluster": name})
    ingress.allow(nodes, ingress.security_group(f"k8s-traffic-{name}", network.vpc))
    ingress.network_balancer(f"k8s-web-{name}", network)
    Maker(account, {"cluster.k8s.amazonaws.com/name": name}).interface(network.private)
    claim = {"kubernetes.io/created-for/pvc/namespace": "shop", "kubernetes.io/created-for/pvc/name": "postgres-0"}
    return Maker(account, owned(name) | claim | {"CSIVolumeName": "pvc-1"}).volume("pvc-1")


def inventory_with_eks(account: Account) -> set[str]:
    eks, found = account.client("eks"), inventory(account)
    for name in eks.list_clusters()["clusters"]:
        groups = eks.list_nodegroups(clusterName=name)["nodegroups"]
        profiles = eks.list_fargate_profiles(clusterName=name)["fargateProfileNames"]
        found |= {f"eks {name}", *(f"eks {name}/{part}" for part in groups + profiles)}
    return found | {group["logGroupName"] for group in account.client("logs").describe_log_groups()["logGroups"]}
