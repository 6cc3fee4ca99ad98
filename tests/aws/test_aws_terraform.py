"""The recipe of docs/terraform.md, with the real OpenTofu and AWS provider."""

import json
import shutil
from pathlib import Path

import opentofu
import pytest
from moto.ec2.exceptions import DependencyViolationError
from moto.ec2.models import EC2Backend
from moto_cloud import aws, moto_server  # noqa: F401
from scene import Maker, delete, inventory

# ruff: noqa: F811


@pytest.fixture
def interfaces_hold_subnets(monkeypatch):
    """EC2 refuses to delete a subnet that has an interface. moto does not."""
    delete_subnet = EC2Backend.delete_subnet

    def strictly(backend, subnet_id):
        if any(interface.subnet.id == subnet_id for interface in backend.enis.values()):
            raise DependencyViolationError(f"The subnet '{subnet_id}' has dependencies and cannot be deleted.")
        return delete_subnet(backend, subnet_id)

    monkeypatch.setattr(EC2Backend, "delete_subnet", strictly)


def test_a_destroy_that_hangs_ends_once_the_leftovers_are_gone(aws, khost, tmp_path, interfaces_hold_subnets):
    shutil.copy(Path(__file__).with_name("network.tf"), tmp_path)
    tofu = opentofu.runner(khost.env, tmp_path, tmp_path)
    empty = inventory(aws)
    tofu("init")
    tofu("apply", "-auto-approve")
    managed = inventory(aws)
    made = {name: output["value"] for name, output in json.loads(tofu("output", "-json")).items()}
    Maker(aws, {"cluster.k8s.amazonaws.com/name": "shop"}).interface(made["subnet"])
    Maker(aws, {"elbv2.k8s.aws/cluster": "shop"}).security_group("k8s-traffic-shop", made["vpc"])

    assert f"deleting EC2 Subnet ({made['subnet']})" in tofu("destroy", "-auto-approve", status=1)
    delete(khost, "--leftovers", name="shop")
    assert inventory(aws) == managed
    tofu("destroy", "-auto-approve")
    assert inventory(aws) == empty
