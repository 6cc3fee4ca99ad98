"""IAM and DNS are global, and must not go with a run in a region where the cluster is not."""

from datetime import UTC, datetime

import pytest
from moto.iam.models import iam_backends
from moto_cloud import ACCOUNT, REGION, aws, moto_server  # noqa: F401
from scene import NAME, OWNED, Cluster, Maker, delete, inventory, scope

# ruff: noqa: F811
OTHER = "eu-west-2"
GLOBAL = "us-east-1"


def last_used(**regions):
    """By the first label of each role's name."""
    for role in iam_backends[ACCOUNT]["aws"].roles.values():
        if region := regions.get(role.name.split(".")[0]):
            role.last_used, role.last_used_region = datetime.now(UTC), region


@pytest.mark.parametrize("typed", [OTHER, GLOBAL])
def test_the_wrong_region_is_refused_and_the_right_one_named(aws, khost, typed):
    Cluster(aws, NAME)
    last_used(masters=GLOBAL, nodes=REGION)
    before = inventory(aws)

    said = khost("run", "--plugin", "aws", "--cluster", NAME, "--region", typed, "--yes", status=2).stderr

    assert f"give --region {REGION}" in said
    assert inventory(aws) == before


def test_a_machine_of_the_clusters_in_the_region_outweighs_its_roles(aws, khost):
    subnet = Maker(aws).subnet("borrowed", Maker(aws).vpc("borrowed"), 0)
    before, make = inventory(aws), Maker(aws, OWNED)
    make.role(f"nodes.{NAME}"), make.instance("node", subnet)
    last_used(nodes=OTHER)
    delete(khost)
    assert inventory(aws) == before


def test_a_stray_volume_goes_and_the_roles_of_the_other_region_stay(aws, khost):
    make = Maker(aws, OWNED)
    make.role(f"nodes.{NAME}")
    last_used(nodes=OTHER)
    before = inventory(aws)
    make.volume("etcd")
    delete(khost)
    assert inventory(aws) == before

    again = khost("run", *scope(), "--yes")
    assert f"give --region {OTHER}" in again.stdout + again.stderr
    khost("run", *scope(), "--yes", env={"XDG_STATE_HOME": str(khost.home / "another-machine")}, status=2)
    assert inventory(aws) == before


@pytest.mark.parametrize("regions", [{}, {"nodes": REGION}, {"nodes": REGION, "masters": OTHER}])
def test_roles_that_are_all_that_is_left_go(aws, khost, regions):
    before, make = inventory(aws), Maker(aws, OWNED)
    make.role(f"nodes.{NAME}"), make.role(f"masters.{NAME}")
    last_used(**regions)
    delete(khost)
    assert inventory(aws) == before


def test_a_sweep_of_another_region_does_not_see_the_cluster(aws, khost):
    Cluster(aws, NAME)
    last_used(nodes=REGION)
    before = inventory(aws)

    words = "sweep", "--plugin", "aws", "--region", OTHER, "--match", "*", "--older-than", "0s", "--yes", "-o", "json"

    assert khost(*words).json()["clusters"] == []
    assert inventory(aws) == before
