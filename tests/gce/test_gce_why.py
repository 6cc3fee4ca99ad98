"""What holds a network or a subnet."""

import pytest
from fake_google import BASE, PROJECT, REGION
from gce_cluster import google, scope  # noqa: F401
from gce_installers import Gke

# ruff: noqa: F811
PLACE = "--plugin", "gce", "--region", REGION, "--project", PROJECT


@pytest.mark.parametrize("subject", ["corp", f"{BASE}regions/{REGION}/subnetworks/corp"])
def test_every_holder_is_named_with_its_cluster(khost, google, subject):
    google.page_size = 50
    cluster = Gke(google, "shop")
    google.add(f"zones/{REGION}-b/instances/database", networkInterfaces=[cluster.placed])
    holders = {it["what"]: it["cluster"] for it in khost("why", subject, *PLACE, "-o", "json").json()["holders"]}
    assert holders["the instance database"] is None
    assert holders["the GKE cluster shop"] == holders[f"the endpoint group {cluster.group.split('/')[-1]}"] == "shop"
    assert google.writes == []


def test_a_path_is_no_clusters_name(khost, google):
    assert "khost why" in khost("run", *scope(f"projects/{PROJECT}/global/networks/corp"), status=2).stderr


def test_a_subnet_of_another_region_says_which(khost, google):
    assert "is in asia-east1" in khost("why", "Subnet/asia-east1/corp", *PLACE, status=2).stderr
