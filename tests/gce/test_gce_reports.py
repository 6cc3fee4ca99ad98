"""`khost dump`, `khost clusters` and the least role."""

from datetime import datetime, timedelta, timezone

from fake_google import PROJECT, REGION
from gce_cluster import Cluster, google, scope  # noqa: F401
from gce_installers import Gke

# ruff: noqa: F811
NAME = "dev.example.com"
MACHINES = "instanceGroupManagers", "instanceTemplates"


def clusters(khost):
    listed = khost("clusters", "--plugin", "gce", "--region", REGION, "--project", PROJECT, "-o", "json")
    return sorted(it["name"] for it in listed.json()["clusters"])


def test_dump_has_the_shape_of_kops(khost, google):
    Cluster(google, "other.example.com").with_everything()
    cluster = Cluster(google, NAME).with_everything()
    boot = google.resources[cluster.instances[2].split(f"{PROJECT}/")[1].replace("/instances/", "/disks/")]
    boot["sourceImage"] = "projects/debian-cloud/global/images/debian-12"
    dump = khost("dump", *scope(NAME), "-o", "json").json()

    instances = {it.pop("name"): it for it in dump["instances"]}
    addresses = {"publicAddresses": ["203.0.113.7"], "privateAddresses": ["10.0.0.7"]}
    assert [instances.pop(url.split("/")[-1]) for url in cluster.instances] == [
        addresses | {"roles": ["control-plane"], "sshUser": "ubuntu"},
        addresses | {"roles": ["node"], "sshUser": "ubuntu"},
        addresses | {"roles": ["node"], "sshUser": "admin"},
    ]
    assert instances == {}
    assert len(dump["loadBalancers"]) == 4
    assert {"name": "api-dev-example-com", "dnsName": "203.0.113.9"} in dump["loadBalancers"]
    assert dump["subnets"] == [{"id": f"{REGION}-dev-example-com", "zone": REGION}]
    assert dump["vpc"] == {"id": "dev-example-com"}
    raw = {it["raw"]["selfLink"].split(f"{PROJECT}/", 1)[1] for it in dump["resources"]}
    assert raw == {it for it in cluster.made if it not in google.parents or "/instances/" in it}
    assert google.writes == []


def test_clusters_lists_the_half_deleted_and_no_strangers(khost, google):
    google.page_size = 50
    Cluster(google, "whole.example.com")
    Cluster(google, "far.example.com", region="asia-east1")
    Cluster(google, "no.machines.example.com").discard(*MACHINES)
    Cluster(google, "gossip.k8s.local").discard(*MACHINES)
    Cluster(google, "dotless.example.org").discard(*MACHINES)
    nearly_all = *MACHINES, "firewalls", "disks", "serviceAccounts", "rrsets", "routes"
    Cluster(google, "subnet.example.com").discard(*nearly_all)
    Cluster(google, "network.example.com").discard(*nearly_all, "subnetworks")
    google.add("global/networks/office")
    google.add("managedZones/public/rrsets/api.shop.example.com./A", name="api.shop.example.com.", type="A")
    metadata = {"items": [{"key": "cluster-name", "value": "hadoop"}]}
    google.add("global/instanceTemplates/hadoop", properties={"metadata": metadata})
    assert clusters(khost) == [
        "dotless-example-org",
        "gossip.k8s.local",
        "network.example.com",
        "no.machines.example.com",
        "subnet.example.com",
        "whole.example.com",
    ]


def test_a_name_that_lost_its_dots_still_deletes_the_rest(khost, google):
    Cluster(google, "dotless.example.org").with_everything().discard("backendServices", *MACHINES)
    [name] = clusters(khost)
    khost("run", *scope(name), "--yes")
    assert google.resources == {}


def test_the_least_role_cannot_lift_deletion_protection(khost):
    policy = khost("plugin", "policy", "gce").stdout
    for permission in ("compute.regionHealthChecks.delete", "compute.zoneOperations.list", "dns.changes.create"):
        assert permission in policy
    for permission in ("compute.addresses.deleteInternal", "container.clusters.delete", "dns.managedZones.delete"):
        assert permission in policy
    for permission in (
        "compute.forwardingRules.pscDelete",
        "compute.globalForwardingRules.pscDelete",
        "file.instances.delete",
    ):
        assert permission in policy
    assert "setDeletionProtection" not in policy


def test_a_sweep_takes_only_old_clusters_that_match(khost, google):
    young, other = Cluster(google, "e2e-young.example.com"), Cluster(google, "prod.example.com")
    for where in young.made:
        google.resources[where]["creationTimestamp"] = datetime.now(timezone(timedelta(hours=-8))).isoformat()
    Cluster(google, "e2e-old.example.com")
    place = "--plugin", "gce", "--region", REGION, "--project", PROJECT
    khost("sweep", *place, "--match", "e2e-*", "--older-than", "6h", "--yes")
    assert google.resources.keys() == young.made | other.made


def test_a_preview_shows_the_projects_name_and_what_a_disk_served(khost, google):
    Gke(google, "shop")
    preview = khost("run", *scope("shop")).stdout
    assert "Demo project" in preview and "200 GiB" in preview and "claim shop/db-0" in preview


def test_all_regions_finds_each_cluster_where_it_is(khost, google):
    google.page_size = 50
    Cluster(google, NAME), Gke(google, "shop", "asia-east1-a")
    listed = khost("clusters", "--plugin", "gce", "--all-regions", "--project", PROJECT, "-o", "json").json()
    assert {(it["name"], it["region"]) for it in listed["clusters"]} == {(NAME, REGION), ("shop", "asia-east1")}
