"""The page of each cloud but AWS, against its fake."""

import yaml
from manual_accounts import stage  # noqa: F401
from manual_reader import follows, reader  # noqa: F401
from moto_cloud import aws, moto_server  # noqa: F401

# isort: split
import azure_clusters
import fake_azure
import fake_google
from fake_azure import azure  # noqa: F401
from fake_hetzner import hetzner  # noqa: F401
from fake_openstack import openstack  # noqa: F401
from fake_spot import spot  # noqa: F401
from gce_cluster import google  # noqa: F401
from gce_installers import Gke
from openstack_clusters import Capo

# ruff: noqa: F811


@follows("docs/gce.md", "Google Cloud")
def test_google_cloud(reader, google):
    Gke(google, "shop")
    reader.real = {"us-central1": fake_google.REGION, "my-project": fake_google.PROJECT}
    reader.inventory = lambda: set(google.resources)
    plan = reader.run().stdout
    assert "Installed by: gke" in plan and "1 GKECluster" in plan


@follows("docs/azure.md", "Azure")
def test_azure(reader, khost, azure):
    azure_clusters.aks(azure, "shop", azure_clusters.group(azure, "Apps"), azure_clusters.platform(azure))
    del khost.env["AZURE_SUBSCRIPTION_ID"]
    reader.real = {"westeurope": fake_azure.REGION, "00000000-0000-0000-0000-000000000000": fake_azure.SUBSCRIPTION}
    reader.inventory = azure.ids
    plan = reader.run().stdout
    assert "Installed by: aks" in plan and "mc_apps_shop/pvc-inside" in plan


@follows("docs/openstack.md", "OpenStack")
def test_openstack(reader, khost, openstack):
    cluster = Capo(openstack, "shop", None)
    (khost.home / "clouds.yaml").write_text(yaml.safe_dump({"clouds": {"work": {"auth": openstack.keystone.auth()}}}))
    for variable in openstack.keystone.variables():
        del khost.env[variable]
    khost.env["OS_CLIENT_CONFIG_FILE"] = "clouds.yaml"
    reader.inventory = openstack.ids
    reader.run()
    assert cluster.node["id"] in reader.run().stdout
    gone = reader.run().gone
    assert cluster.node["id"] in gone and cluster.data["id"] not in gone


@follows("docs/hetzner.md", "Hetzner Cloud")
def test_hetzner(reader, khost, hetzner):
    hetzner.cluster("dev.k8s.local")
    reader.real = {"your-token": khost.env.pop("HCLOUD_TOKEN")}
    reader.inventory = hetzner.ids
    reader.run()
    assert f"{len(hetzner.ids())} to delete" in reader.run().stdout


@follows("docs/spotinst.md", "Spot")
def test_spot(reader, khost, stage, spot):
    stage("leftovers")
    spot.cluster("dev.example.com")
    reader.real["your-token"] = khost.env.pop("SPOTINST_TOKEN")
    del khost.env["SPOTINST_ACCOUNT"]
    reader.run()
    assert reader.run().gone == {"volume a.etcd-main.dev.example.com"}
    assert spot.records == {}
