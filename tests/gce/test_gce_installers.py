"""GKE, Cluster API, OpenShift and Gardener, and runs for leftovers."""

import signal

import pytest
from fake_google import PROJECT, REGION
from gce_cluster import Cluster, google, path, scope  # noqa: F401
from gce_installers import ClusterApi, Gardener, Gke, OpenShift

# ruff: noqa: F811


@pytest.fixture(autouse=True)
def long_pages(google):
    google.page_size = 50


def run(khost, name, *more, status=0):
    return khost("run", *scope(name), "-o", "json", "--delete-data", *more, status=status).json()


def assert_only_it_goes(khost, google, cluster, installer):
    others = {key: dict(it) for key, it in google.resources.items() if key not in cluster.made}
    assert installer in run(khost, cluster.name, "--yes")["installers"]
    assert google.resources == others
    assert (google.refused_in_use, google.replaced) == ([], [])


def test_a_gke_cluster_goes_first_and_its_node_pools_are_left_to_it(khost, google):
    Gke(google, "shop-2"), Gke(google, "shop", "asia-east1")
    google.add(f"regions/{REGION}/routers/nat-shop")
    cluster = Gke(google, "shop", f"{REGION}-a")
    cluster.endpoint_group("chosen-name", cluster.node)
    assert_only_it_goes(khost, google, cluster, "gke")
    written = [where for _, where in google.writes]
    assert cluster.own & set(written) == {path(cluster.cluster)}
    assert written.index(path(cluster.cluster)) < written.index(path(cluster.rule))


def test_a_gke_cluster_is_deleted_once_its_upgrade_is_over(khost, google):
    cluster = Gke(google, "shop")
    record, attempt = google.resources[path(cluster.cluster)], ("DELETE", path(cluster.cluster))
    record["status"] = "RECONCILING"
    google.after = lambda *_: google.writes.count(attempt) == 3 and record.update(status="RUNNING")
    assert_only_it_goes(khost, google, cluster, "gke")
    assert google.writes.count(attempt) == 4


def test_what_gkes_deletion_no_longer_proves_comes_back_if_khost_began_it(khost, google):
    cluster = Gke(google, "shop")
    with khost.start("run", *scope("shop"), "--yes", "--delete-data") as child:
        google.after = lambda *_: ("DELETE", path(cluster.cluster)) in google.writes and child.kill()
        child.communicate()
        google.after = lambda *_: None
    assert child.returncode == -signal.SIGKILL
    cluster.discard("clusters")
    run(khost, "shop", "--yes")
    assert not cluster.left()


def test_but_not_if_people_removed_the_proof(khost, google):
    cluster = Gke(google, "shop")
    khost("run", *scope("shop"), "--delete-data", "--out", "plan.json")
    cluster.discard("clusters")
    with khost.start("run", "--plan", "plan.json", "--yes") as child:
        assert "k8s2-um-" in child.communicate()[0]
    assert {path(cluster.rule), path(cluster.group)} <= cluster.left() and path(cluster.volume) not in cluster.left()


def test_what_cannot_be_proved_is_doubtful_and_goes_with_also(khost, google):
    cluster = Gke(google, "shop")
    cluster.discard("clusters")
    disk = google.add(f"zones/{REGION}-a/disks/pvc-unlabelled")
    result = run(khost, "shop", "--yes")["resources"]
    assert {it["kind"] for it in result if it["status"] == "deleted"} == {"Disk"}
    assert {"NetworkEndpointGroup", "URLMap", "Disk"} <= {it["kind"] for it in result if it["action"] == "keep"}
    assert path(cluster.volume) not in google.resources and path(disk) in google.resources
    run(khost, "shop", "--yes", "--also", f"Disk/{REGION}-a/pvc-unlabelled")
    assert path(disk) not in google.resources


def test_a_backend_service_that_people_made_holds_an_endpoint_group(khost, google):
    cluster = Gke(google, "shop")
    google.add("global/backendServices/mesh", [cluster.group], backends=[{"group": cluster.group}])
    remains = [it for it in run(khost, "shop", "--yes", status=1)["resources"] if it["status"] == "remains"]
    assert path(cluster.group) in cluster.left() and path(cluster.cluster) not in cluster.left()
    assert all("BackendService/mesh" in it["reason"] for it in remains)


@pytest.mark.parametrize("keep", [("--skip-kind", "GKECluster"), ("--protect", "name:shop")])
def test_the_nodes_of_a_gke_cluster_that_stays_are_not_touched(khost, google, keep):
    cluster = Gke(google, "shop")
    with khost.start("run", *scope("shop"), "--yes", *keep) as child:
        assert "GKECluster" in child.communicate()[0]
    assert cluster.own <= cluster.left() and google.replaced == []


def test_two_gke_clusters_of_one_name_stop_the_run(khost, google):
    Gke(google, "shop"), Gke(google, "shop", f"{REGION}-b")
    assert "one name in one region" in khost("run", *scope("shop"), "--yes", status=1).stderr
    assert google.writes == []


def test_a_cluster_api_cluster_goes_and_a_longer_name_stays(khost, google):
    ClusterApi(google, "prod-eu")
    google.add("global/addresses/prod-db")
    assert_only_it_goes(khost, google, ClusterApi(google, "prod"), "cluster-api")


def test_an_openshift_cluster_goes_with_its_zone_and_public_records(khost, google):
    OpenShift(google, "demo-2-m4q9z", "demo-2.example.com").record("public", "status.demo.example.com", "203.0.113.1")
    assert_only_it_goes(khost, google, OpenShift(google, "demo-x7k2p", "demo.example.com"), "openshift")


def test_openshifts_accounts_go_when_nothing_else_is_left(khost, google):
    clusters = [OpenShift(google, name, f"{name}.example.com") for name in ("demo-m4q9z", "demo-x7k2p")]
    for cluster in clusters:
        for where in sorted(cluster.made):
            if where in google.resources and not where.startswith("serviceAccounts/"):
                google.remove(where)
    assert_only_it_goes(khost, google, clusters[1], "openshift")
    assert clusters[0].left() and not clusters[1].left()


def test_a_gardener_shoot_goes_and_its_network_stays(khost, google):
    Gardener(google, "shoot--core--web-2")
    assert_only_it_goes(khost, google, Gardener(google, "shoot--core--web"), "gardener")


def test_a_gke_cluster_in_another_region_fails_even_a_preview(khost, google):
    Gke(google, "shop", "asia-east1-a")
    assert f"is in asia-east1, not {REGION}" in khost("run", *scope("shop"), status=2).stderr


@pytest.mark.parametrize("installer", [Gke, Cluster, ClusterApi])
def test_leftovers_refuse_a_cluster_that_runs(khost, google, installer):
    cluster = installer(google, "shop")
    plan = run(khost, "shop")
    assert (plan["state"], plan["networks"]) == ("running", [cluster.network.split("/")[-1]])
    assert "--live" in khost("run", *scope("shop"), "--yes", "--leftovers", status=1).stderr
    assert google.writes == []
    cluster.discard("clusters", "instances")
    assert run(khost, "shop", "--yes", "--leftovers")["state"] == "gone"


def test_leftovers_of_gke_leave_the_cluster_and_its_pools(khost, google):
    cluster = Gke(google, "shop")
    google.keepers.clear()
    del google.parents[next(it for it in cluster.own if "/k8s-fw-" in it)]
    run(khost, "shop", "--yes", "--leftovers", "--live")
    assert cluster.left() == {it for it in cluster.own if "/k8s-fw-" not in it}


def test_leftovers_of_kops_are_its_services_and_dead_routes(khost, google):
    cluster = Cluster(google, "dev.example.com").with_everything()
    google.keepers.clear()
    run(khost, cluster.name, "--yes", "--leftovers", "--live")
    kinds = "forwardingRules targetPools httpHealthChecks backendServices healthChecks instanceGroups firewalls routes"
    assert {it.split("/")[-2] for it in google.deleted} == set(kinds.split())
    assert len(google.deleted) == 11
    assert not [it for it in google.deleted if "dev-example-com" in it and "/routes/" not in it]


def test_clusters_sweep_and_dump_know_every_installer(khost, google):
    gke, gone = Gke(google, "e2e-gke"), Gke(google, "e2e-gone")
    gone.discard("clusters")
    Gke(google, "e2e-far", "asia-east1")
    swept = [gke, ClusterApi(google, "e2e-capi"), OpenShift(google, "e2e-x7k2p", "e2e.example.com")]
    kops = Cluster(google, "shop")
    place = "--plugin", "gce", "--region", REGION, "--project", PROJECT
    assert {it["name"]: it["installers"] for it in khost("clusters", *place, "-o", "json").json()["clusters"]} == {
        "e2e-capi": ["cluster-api"],
        "e2e-gke": ["gke"],
        "e2e-gone": ["gke"],
        "e2e-x7k2p": ["cluster-api", "openshift"],
        "shop": ["kops"],
    }
    dump = khost("dump", *scope("e2e-gke"), "-o", "json").json()
    assert {"GKECluster", "URLMap"} <= {it["type"] for it in dump["resources"]}
    assert [it["roles"] for it in dump["instances"]] == [["node"]]
    khost("sweep", *place, "--match", "e2e-*", "--older-than", "6h", "--yes", "--delete-data")
    assert not any(cluster.left() for cluster in swept) and kops.left() == kops.made
