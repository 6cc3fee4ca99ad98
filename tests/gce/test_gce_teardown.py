"""Whose a resource is, and the order in which the cluster's go."""

import signal

import pytest
from fake_google import BASE, REGION, Refusal
from gce_cluster import Cluster, fit, google, path, scope  # noqa: F401

# ruff: noqa: F811
NAME = "dev.example.com"
LONG = "a-very-long-name-that-no-resource-has-room-for.in-any-region"


def delete(khost, name=NAME, *more, status=0):
    return khost("run", *scope(name), "--yes", "-o", "json", *more, status=status).json()["resources"]


def preview(khost, name=NAME, *more):
    resources = khost("run", *scope(name), "-o", "json", *more).json()["resources"]
    return {(it["kind"], it["name"]): it for it in resources}


def name_of(url):
    return url.split("/")[-1]


def assert_only_it_goes(khost, google, cluster):
    others = {key: dict(it) for key, it in google.resources.items() if key not in cluster.made}
    delete(khost, cluster.name)
    assert google.resources == others


def test_a_cluster_goes_and_its_namesakes_stay(khost, google):
    for name in ("my-dev.example.com", "eu.dev.example.com", "dev.example.com.au"):
        Cluster(google, name).with_everything()
    google.add(f"managedZones/public/rrsets/grafana.{NAME}./A", name=f"grafana.{NAME}.", type="A")
    google.add(f"managedZones/public/rrsets/api.{NAME}./MX", name=f"api.{NAME}.", type="MX")
    google.page_size = 10
    assert_only_it_goes(khost, google, Cluster(google, NAME).with_everything())
    assert (google.refused_in_use, google.replaced) == ([], [])


def test_a_preview_names_every_kind_and_writes_nothing(khost, google):
    Cluster(google, NAME).with_everything()
    plan = preview(khost)
    kinds = "Address BackendService DNSRecord Disk FirewallRule ForwardingRule HealthCheck Instance InstanceGroup"
    kinds += " InstanceGroupManager InstanceTemplate Network Route Router ServiceAccount Subnet TargetPool"
    assert {kind for kind, _ in plan} == {*kinds.split(), "HTTP HealthCheck"}
    assert all(it["action"] == "delete" and it["why"] for it in plan.values())
    assert google.writes == []


def test_a_saved_plan_holds_no_metadata_and_deletes_the_cluster(khost, google):
    cluster = Cluster(google, NAME)
    khost("run", *scope(NAME), "--out", "plan.json")
    assert "a secret script" not in (khost.home / "plan.json").read_text()
    khost("run", "--plan", "plan.json", "--yes")
    assert not cluster.left()


def test_shortened_names_differ_by_their_hash_alone(khost, google):
    assert fit("nthsqsresources.longclustername.example.com", 40) == "nthsqsresources.longclustername.e-fkbaoh"
    Cluster(google, f"{LONG}.blue.example.com").with_everything()
    assert_only_it_goes(khost, google, Cluster(google, f"{LONG}.green.example.com").with_everything())


def test_a_cluster_without_templates_or_groups_is_found_by_name(khost, google):
    cluster = Cluster(google, NAME).with_everything()
    cluster.discard("forwardingRules", "backendServices", "instanceGroupManagers", "instanceTemplates")
    cluster.instance("node", cluster.zones[1], **{"created-by": cluster.managers[2]})
    assert_only_it_goes(khost, google, cluster)


def test_borrowed_things_stay_and_the_plan_says_why(khost, google):
    network = google.add("global/networks/corp")
    cluster = Cluster(google, NAME, network=network, subnet_name="apps")
    cluster.attach(google.add(f"{cluster.zones[0]}/disks/catalogue"), cluster.control_plane)
    service = f"a{cluster.hex(31)}"
    cluster.external(service, google.add(f"regions/{REGION}/addresses/storefront"))
    cluster.firewall(f"k8s-fw-{service}")
    google.add("global/firewalls/monitoring", [network], network=network, targetTags=[cluster.tag("node")])
    kept = {key: " ".join(it["why"]) for key, it in preview(khost).items() if it["action"] == "keep"}
    assert kept.keys() == {("Network", "corp"), ("Disk", "catalogue"), ("Address", "storefront")}
    assert "lent" in kept["Address", "storefront"]
    assert_only_it_goes(khost, google, cluster)
    last_template = max(at for at, it in enumerate(google.deleted) if "/instanceTemplates/" in it)
    assert google.deleted.index(path(cluster.subnet)) < last_template


def test_the_leftovers_of_a_longer_name_in_a_shared_network_stay(khost, google):
    network = google.add("global/networks/corp")
    neighbour = Cluster(google, "my-dev.k8s.local", network=network).with_everything()
    neighbour.discard("forwardingRules", "backendServices", "instanceGroupManagers", "instanceTemplates", "firewalls")
    assert_only_it_goes(khost, google, Cluster(google, "dev.k8s.local", network=network))


def test_a_record_that_a_neighbour_also_publishes_stays(khost, google):
    Cluster(google, NAME)
    neighbour = Cluster(google, f"internal.{NAME}")
    delete(khost)
    assert neighbour.left() == neighbour.made


def test_a_gke_cluster_of_the_same_name_stays(khost, google):
    metadata = [{"key": "cluster-name", "value": "dev"}, {"key": "cluster-uid", "value": "1f"}]
    google.add("global/instanceTemplates/gke-dev-pool", properties={"metadata": {"items": metadata}})
    assert preview(khost, "dev") == {}


def test_an_auto_mode_network_takes_its_subnets_along(khost, google):
    network = google.add("global/networks/dev-example-com", autoCreateSubnetworks=True)
    for region in (REGION, "asia-east1"):
        google.add(f"regions/{region}/subnetworks/dev-example-com", [network], network, network=network)
    delete(khost)
    assert google.resources == {}


def test_a_strangers_instance_is_named_and_goes_only_with_also(khost, google):
    cluster = Cluster(google, NAME)
    stranger = f"{cluster.zones[1]}/instances/database"
    google.add(stranger, cluster.placed.values(), networkInterfaces=[cluster.placed])
    key = f"Instance/{REGION}-b/database"
    remains = {it["kind"]: it["reason"] for it in delete(khost, status=1) if it["status"] == "remains"}
    assert remains.keys() == {"Subnet", "Network"}
    assert key in remains["Subnet"]
    assert stranger in google.resources and google.refused_in_use == []
    delete(khost, NAME, "--also", key)
    assert google.resources == {}


@pytest.mark.parametrize("is_listed", [True, False], ids=["listed", "all-subnets"])
def test_a_router_stays_while_a_strangers_subnet_routes_through_it(khost, google, is_listed):
    cluster = Cluster(google, NAME)
    batch = google.add(f"{cluster.region}/subnetworks/batch", [cluster.network], network=cluster.network)
    listed = {"subnetworks": [{"name": cluster.subnet}, {"name": batch}]}
    nat = listed if is_listed else {"sourceSubnetworkIpRangesToNat": "ALL_SUBNETWORKS_ALL_IP_RANGES"}
    router = f"{cluster.region}/routers/{cluster.suffixed('nat')}"
    google.add(router, [cluster.network], network=cluster.network, nats=[nat])
    remains = {it["kind"]: it["reason"] for it in delete(khost, status=1) if it["status"] == "remains"}
    assert "batch" in remains["Router"]
    assert router in google.resources


def test_a_subnet_in_another_region_is_named_as_the_networks_holder(khost, google):
    cluster = Cluster(google, NAME)
    google.add("regions/asia-east1/subnetworks/branch", [cluster.network], network=cluster.network)
    [network] = [it for it in delete(khost, status=1) if it["status"] == "remains"]
    assert "Subnet/asia-east1/branch" in network["reason"]


def test_global_things_wait_for_the_last_region_of_a_name(khost, google):
    first = Cluster(google, NAME)
    second = Cluster(google, NAME, region="asia-east1", network=first.network)
    for region, stays in ((REGION, True), ("asia-east1", False)):
        khost("run", *scope(NAME, region), "--yes")
        assert path(first.control_plane) not in google.resources
        assert (path(second.control_plane) in google.resources) == stays
        assert any(key.startswith("serviceAccounts/") for key in google.resources) == stays
    assert google.resources == {}


def test_deletion_protection_is_reported_and_stays_on(khost, google):
    cluster = Cluster(google, NAME)
    google.resources[path(cluster.instances[1])]["deletionProtection"] = True
    remains = {it["name"]: it["reason"] for it in delete(khost, status=1) if it["status"] == "remains"}
    assert "deletion protection" in remains[name_of(cluster.instances[1])]
    assert {path(cluster.instances[1]), path(cluster.managers[1])} <= cluster.left()
    assert path(cluster.instances[2]) not in cluster.left()


@pytest.mark.parametrize("part", ["managers", "instances"])
def test_protecting_a_group_or_a_member_keeps_both(khost, google, part):
    cluster = Cluster(google, NAME)
    delete(khost, NAME, "--protect", f"name:{name_of(getattr(cluster, part)[1])}")
    assert {path(cluster.instances[1]), path(cluster.managers[1])} <= cluster.left()
    assert path(cluster.instances[2]) not in cluster.left()


def test_a_failed_operation_is_a_failure_and_keeps_its_evidence(khost, google):
    cluster = Cluster(google, NAME).with_everything()
    google.failing[f"regions/{REGION}/targetPools/{cluster.service}"] = "UNSUPPORTED_OPERATION"
    remains = {it["kind"]: it["reason"] for it in delete(khost, status=1) if it["status"] == "remains"}
    assert remains.keys() == {"TargetPool", "HTTP HealthCheck", "FirewallRule", "Network"}
    assert "UNSUPPORTED_OPERATION" in remains["TargetPool"]
    google.failing.clear()
    delete(khost)
    assert google.resources == {}


def test_instances_go_even_if_their_managers_deletion_fails(khost, google):
    cluster = Cluster(google, NAME)
    google.failing[path(cluster.managers[1])], google.delay = "UNSUPPORTED_OPERATION", 0.5
    remains = {it["kind"] for it in delete(khost, status=1) if it["status"] == "remains"}
    assert remains == {"InstanceGroupManager", "InstanceTemplate", "Subnet", "Network"}


def test_regional_disks_and_cluster_apis_regional_managers_go_too(khost, google):
    cluster = Cluster(google, "dev")
    labels = {"capg-cluster-dev": "owned"}
    template = cluster.add("global/instanceTemplates/wide", properties={"labels": labels})
    manager = cluster.add(f"regions/{REGION}/instanceGroupManagers/wide", [template], instanceTemplate=template)
    group = cluster.add(f"regions/{REGION}/instanceGroups/wide", [cluster.subnet], manager, **cluster.placed)
    member = cluster.instance("node", cluster.zones[1], manager, **{"created-by": manager})
    google.resources[path(member)] |= {"labels": labels, "tags": {}}
    cluster.attach(cluster.add(f"regions/{REGION}/disks/replicated", labels=cluster.label), member)
    service = f"a{cluster.hex(31)}"
    cluster.internal(service, service, cluster.add(f"global/healthChecks/{service}"), group)
    cluster.firewall(f"{service}-hc")
    delete(khost, "dev", "--delete-data")
    assert google.resources == {}
    assert ("POST", f"{path(manager)}/deleteInstances") in google.writes


def test_one_mark_on_an_instance_is_enough_only_with_the_clusters_template(khost, google):
    cluster = Cluster(google, NAME)
    old, lone = cluster.instances[1], cluster.instance("node", cluster.zones[0])
    for instance in (old, lone):
        del google.resources[path(instance)]["labels"]
    plan = preview(khost)
    assert [plan["Instance", name_of(it)]["action"] for it in (old, lone)] == ["delete", "keep"]


def test_an_operation_that_ends_in_use_is_tried_again(khost, google):
    cluster = Cluster(google, NAME)
    network = path(cluster.network)
    google.failing[network] = "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE"
    google.after = lambda *_: google.writes.count(("DELETE", network)) == 2 and google.failing.clear()
    delete(khost)
    assert google.resources == {}


def test_a_group_is_emptied_while_its_backend_service_still_holds_it(khost, google):
    cluster = Cluster(google, NAME).with_everything()
    google.delay = 0.5
    delete(khost)
    emptied = google.writes.index(("POST", f"{path(cluster.managers[0])}/deleteInstances"))
    assert emptied < google.writes.index(("DELETE", f"regions/{REGION}/backendServices/api-dev-example-com"))


def test_every_write_may_lose_its_reply(khost, google):
    def lose_first_reply(*call):
        if google.writes.count(call) == 1:
            raise Refusal(500, "backendError", "Internal error")

    Cluster(google, NAME).with_everything()
    google.after, google.delay = lose_first_reply, 0.4
    delete(khost)
    assert google.resources == {}


@pytest.mark.parametrize("writes", [2, 12, 20, 28])
def test_a_killed_run_is_finished_from_evidence_alone(khost, google, writes):
    network = google.add("global/networks/corp")
    Cluster(google, NAME, network=network, subnet_name="apps").with_everything()
    with khost.start("run", *scope(NAME), "--yes", env={"XDG_STATE_HOME": str(khost.home / "lost")}) as child:
        google.after = lambda *_: len(google.writes) == writes and child.kill()
        child.communicate()
        google.after = lambda *_: None
    assert child.returncode == -signal.SIGKILL
    delete(khost)
    assert [BASE + key for key in google.resources] == [network]
