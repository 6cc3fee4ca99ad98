"""What a report says of things that only a fuller cloud has."""

import json

from moto.ec2.models import EC2Backend
from moto_cloud import aws, moto_server  # noqa: F401
from words import NAME, RUN

MARKS = [{"Key": "KubernetesCluster", "Value": NAME}, {"Key": f"kubernetes.io/cluster/{NAME}", "Value": "owned"}]


def marked_vpc(aws):  # noqa: F811
    tags = [{"ResourceType": "vpc", "Tags": MARKS}]
    aws.client("ec2").create_vpc(CidrBlock="10.0.0.0/16", TagSpecifications=tags)


def test_the_summary_names_what_goes_by_name_and_what_is_unprotected(khost, aws):  # noqa: F811
    marked_vpc(aws)
    aws.client("ec2").create_key_pair(KeyName=f"kubernetes.{NAME}")
    stack = {"StackName": NAME, "TemplateBody": json.dumps({"Resources": {}}), "Tags": MARKS}
    aws.client("cloudformation").create_stack(**stack, EnableTerminationProtection=True)
    held = khost(*RUN).stdout
    assert "To delete, but held:" in held and "lifted" not in held
    assert "Known by name, with no tag: keypair/" in held
    lifted = khost(*RUN, "--unprotect", "cloud-formation").stdout
    assert "its protection is lifted" in lifted and "Protection lifted by --unprotect: cloud-formation/" in lifted


def test_global_resources_are_listed_in_the_clusters_region_only(khost, aws, monkeypatch):  # noqa: F811
    every = EC2Backend.describe_regions
    monkeypatch.setattr(EC2Backend, "describe_regions", lambda self, *_, **__: every(self, ["eu-west-1", "us-east-1"]))
    marked_vpc(aws)
    aws.client("iam").create_role(RoleName=f"masters.{NAME}", AssumeRolePolicyDocument="{}", Tags=MARKS)
    [cluster] = khost("clusters", "--plugin", "aws", "--all-regions", "-o", "json").json()["clusters"]
    assert (cluster["region"], cluster["kinds"]["iam-role"]) == ("eu-west-1", 1)
    khost("sweep", "--plugin", "aws", "--all-regions", "--match", NAME, "--older-than", "0s", "--yes")
    assert aws.client("iam").list_roles()["Roles"] == []
