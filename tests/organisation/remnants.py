"""What clusters leave in an account of the organisation."""

from members import REGION

AREA = ("--plugin", "aws", "--region", REGION)


def tags(cluster, **more):
    pairs = {f"kubernetes.io/cluster/{cluster}": "owned"} | more
    return [{"Key": key, "Value": value} for key, value in pairs.items()]


def tagged(kind, cluster, **more):
    return {"TagSpecifications": [{"ResourceType": kind, "Tags": tags(cluster, **more)}]}


def volume(ec2, cluster, **more):
    zone = f"{ec2.meta.region_name}a"
    return ec2.create_volume(AvailabilityZone=zone, Size=1, **tagged("volume", cluster, **more))["VolumeId"]


def claim_volume(ec2, cluster, **more):
    """One that the cluster's storage driver made."""
    marks = {"ebs.csi.aws.com/cluster": "true", "CSIVolumeName": "pvc-1", "kubernetes.io/created-for/pvc/name": "db"}
    return volume(ec2, cluster, **marks, **more)


def volumes(ec2):
    return {found["VolumeId"] for found in ec2.describe_volumes()["Volumes"] if not found["Attachments"]}


def machine(ec2, cluster, **placement):
    marks = tagged("instance", cluster) if cluster else {}
    made = ec2.run_instances(ImageId="ami-12345678", MinCount=1, MaxCount=1, **marks, **placement)
    return made["Instances"][0]["InstanceId"]


def control_plane(eks, cluster, **labels):
    role = "arn:aws:iam::123456789012:role/eks"
    eks.create_cluster(name=cluster, roleArn=role, resourcesVpcConfig={}, tags=labels or {"made": "by hand"})


def role(iam, cluster):
    name = f"nodes.{cluster}"
    iam.create_role(RoleName=name, AssumeRolePolicyDocument="{}", Tags=tags(cluster))
    return name


def roles(iam):
    return {found["RoleName"] for found in iam.list_roles()["Roles"] if found["RoleName"].startswith("nodes.")}


def rows(result, key="name"):
    return {row[key]: row for row in result.json()["clusters"]}
