"""`khost dump`, `khost clusters` and saved plans."""

import yaml
from moto_cloud import REGION, aws, moto_server  # noqa: F401
from scene import NAME, OWNED, Cluster, Maker, by_id, scope

# ruff: noqa: F811


def test_dump_has_the_shape_of_kops_toolbox_dump(aws, khost):
    cluster, ec2 = Cluster(aws, NAME), aws.client("ec2")
    network = cluster.network
    stranger = Maker(aws).instance("", network.private)
    image = ec2.register_image(Name="CentOS Stream 9")["ImageId"]
    interface = {"DeviceIndex": 0, "SubnetId": network.public, "AssociatePublicIpAddress": True}
    started = ec2.run_instances(ImageId=image, MinCount=1, MaxCount=1, NetworkInterfaces=[interface])["Instances"][0]
    bastion = cluster.make.tag(started["InstanceId"], more={"k8s.io/role/bastion": "1"})

    dump = khost("dump", *scope(), "-o", "json").json()

    instances = {instance["name"]: instance for instance in dump["instances"]}
    assert sorted(role for one in instances.values() for role in one["roles"]) == ["bastion", "master", "node", "node"]
    assert stranger not in instances
    assert instances[bastion] == {
        "name": bastion,
        "publicAddresses": [started["PublicIpAddress"]],
        "privateAddresses": [started["PrivateIpAddress"]],
        "roles": ["bastion"],
        "sshUser": "centos",
    }
    [balancer] = aws.client("elbv2").describe_load_balancers()["LoadBalancers"]
    assert dump["loadBalancers"] == [{"name": cluster.balancer, "dnsName": balancer["DNSName"]}]
    assert {subnet["id"]: subnet["zone"] for subnet in dump["subnets"]} == dict.fromkeys(
        (network.public, network.private), f"{REGION}a"
    )
    assert dump["vpc"] == {"id": network.vpc}
    [vpc] = [resource for resource in dump["resources"] if resource["type"] == "vpc"]
    assert vpc["raw"]["CidrBlock"] == "172.20.0.0/16"
    assert {"Key": "KubernetesCluster", "Value": NAME} in vpc["raw"]["Tags"]


def test_clusters_are_found_by_anything_that_they_own(aws, khost):
    def of(name, value="owned"):
        return Maker(aws, {f"kubernetes.io/cluster/{name}": value})

    Maker(aws, {"KubernetesCluster": "volume.example.com"}).volume("etcd")
    of("role.example.com").role("nodes.role.example.com")
    of("queue.example.com").queue("queue-example-com-nth")
    subnet = of("borrower.example.com", "shared").subnet("lent", of("vpc.example.com").vpc("vpc"), 0)
    aws.client("ec2").terminate_instances(InstanceIds=[of("ended.example.com").instance("node", subnet)])

    found = khost("clusters", "--plugin", "aws", "--region", REGION, "-o", "json").json()["clusters"]

    assert sorted(cluster["name"].split(".")[0] for cluster in found) == ["queue", "role", "volume", "vpc"]


def test_dump_says_the_same_in_yaml(aws, khost):
    Maker(aws, OWNED).vpc(NAME)
    dumped = khost("dump", *scope()).json()
    assert dumped["vpc"] and yaml.safe_load(khost("dump", *scope(), "-o", "yaml").stdout) == dumped


def test_a_saved_plan_skips_what_was_made_again_under_the_same_name(aws, khost):
    make, iam = Maker(aws, OWNED), aws.client("iam")
    make.role("remade"), make.role("same")
    khost("run", *scope(), "--out", "plan.json")
    iam.delete_role_policy(RoleName="remade", PolicyName="remade")
    iam.delete_role(RoleName="remade")
    make.role("remade")
    result = by_id(khost("run", "--plan", "plan.json", "--yes", "-o", "json", status=1))
    assert result["remade"]["reason"] == "re-created since the plan was saved"
    assert [role["RoleName"] for role in iam.list_roles()["Roles"]] == ["remade"]
