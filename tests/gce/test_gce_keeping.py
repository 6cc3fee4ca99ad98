"""Users' data stays, and what stays keeps working."""

import pytest
from fake_google import BASE, REGION
from gce_cluster import Cluster, Maker, claim, google, path, scope  # noqa: F401
from gce_installers import Gke, OpenShift

# ruff: noqa: F811
NAME = "dev.example.com"
LONG = "payments-settlement-reconciliation"


@pytest.fixture(autouse=True)
def long_pages(google):
    google.page_size = 50


def delete(khost, name=NAME, *more, status=0):
    return khost("run", *scope(name), "--yes", *more, status=status).stdout


def ends_with(google, instance, disk):
    google.resources[path(instance)]["disks"].append({"source": disk, "autoDelete": True})
    google.holds[path(instance)].add(path(disk))
    google.parents[path(disk)] = path(instance)


def with_nat(cluster):
    """Returns the paths of a router and of its NAT's address."""
    address = cluster.google.add(f"{cluster.region}/addresses/egress")
    nats = [{"subnetworks": [{"name": cluster.subnet}], "natIps": [address]}]
    where = f"{cluster.region}/routers/{cluster.suffixed('nat')}"
    cluster.add(where, [address, *cluster.placed.values()], network=cluster.network, nats=nats)
    return where, path(address)


def test_a_claims_disk_stays_until_it_is_asked_for(khost, google):
    cluster = Cluster(google, NAME)
    disk = cluster.volume("pvc-1", cluster.instances[1], sizeGb="30", description=claim("shop", "db-0"))
    output = delete(khost, status=1)
    assert cluster.left() == {path(disk)}
    assert "30 GiB" in output and "claim shop/db-0" in output
    delete(khost, NAME, "--delete-data")
    assert google.resources == {}


def test_one_that_ends_with_its_machine_keeps_that_and_its_group(khost, google):
    cluster = Cluster(google, NAME)
    disk = google.add(f"{cluster.zones[0]}/disks/restored", description=claim("shop", "db-0"))
    ends_with(google, cluster.instances[1], disk)
    delete(khost, status=1)
    assert {path(it) for it in (disk, cluster.instances[1], cluster.managers[1])} <= google.resources.keys()
    assert path(cluster.instances[2]) not in cluster.left()


def test_on_gke_it_keeps_the_cluster(khost, google):
    cluster = Gke(google, "shop")
    disk = google.add(f"{cluster.zones[0]}/disks/pvc-2")
    ends_with(google, cluster.node, disk)
    delete(khost, "shop", status=1)
    assert {path(it) for it in (disk, cluster.node, cluster.cluster)} <= google.resources.keys()


def test_a_boot_disk_that_is_saved_during_the_run_stays(khost, google):
    cluster = Cluster(google, NAME)
    boot = path(cluster.instances[1]).replace("/instances/", "/disks/")

    def save(method, where):
        if google.writes:
            google.parents.pop(boot, None)

    google.before = save
    delete(khost, status=1)
    assert cluster.left() == {boot}


def test_filestore_is_users_data_and_keeps_its_network(khost, google):
    cluster, people = OpenShift(google, "demo-x7k2p", "demo.example.com"), Maker(google, "people")
    people.share("homes", {}, "corp")
    served = {"kubernetes_io_created-for_pvc_namespace": "shop", "kubernetes_io_created-for_pvc_name": "assets"}
    share = cluster.share("pvc-1", cluster.labels | served, cluster.network)
    output = delete(khost, cluster.name, status=1)
    assert "1 TiB" in output and "claim shop/assets" in output
    assert cluster.left() == {path(share), path(cluster.network)}
    delete(khost, cluster.name, "--delete-data")
    assert google.resources.keys() == people.made


def test_filestores_deletion_protection_holds(khost, google):
    cluster = Cluster(google, NAME)
    share = cluster.share("pvc-1", cluster.label, "corp", deletionProtectionEnabled=True)
    assert "deletion protection" in delete(khost, NAME, "--delete-data", status=1)
    assert cluster.left() == {path(share)}


@pytest.mark.parametrize(("machine", "status"), [("stranger", 1), ("kept", 0), ("protected", 1), ("with data", 1)])
def test_a_private_machine_that_stays_keeps_its_nat(khost, google, machine, status):
    cluster = Cluster(google, NAME)
    router, address = with_nat(cluster)
    instance = cluster.instance("node", cluster.zones[0])
    record = google.resources[path(instance)]
    record["networkInterfaces"] = [cluster.placed]
    if machine == "with data":
        ends_with(google, instance, google.add(f"{cluster.zones[0]}/disks/pvc-1"))
    changes = {
        "stranger": {"labels": {}, "metadata": {}, "tags": {}},
        "kept": {"labels": record["labels"] | {"khost-keep": ""}},
        "protected": {"deletionProtection": True},
    }
    record |= changes.get(machine, {})
    delete(khost, status=status)
    assert {router, address, path(instance)} <= google.resources.keys()


def test_one_with_a_public_address_does_not(khost, google):
    cluster = Cluster(google, NAME)
    router, _ = with_nat(cluster)
    delete(khost, NAME, "--protect", f"name:{cluster.instances[1].split('/')[-1]}")
    assert router not in google.resources


def test_a_private_zone_that_a_strangers_network_uses_stays_with_its_records(khost, google):
    cluster = OpenShift(google, "demo-x7k2p", "demo.example.com")
    networks = google.resources[path(cluster.zone)]["privateVisibilityConfig"]["networks"]
    networks.append({"networkUrl": google.add("global/networks/office")})
    zone = {it for it in cluster.made if it.startswith(path(cluster.zone))}
    for state in ("first", "second"):
        output = khost("run", *scope(cluster.name), "--yes", env={"XDG_STATE_HOME": str(khost.home / state)}, status=1)
        assert "Network/office" in output.stdout and cluster.left() == zone


def test_a_group_that_people_made_from_the_template_stays(khost, google):
    cluster = Cluster(google, NAME)
    template = google.resources[path(cluster.managers[1])]["instanceTemplate"]
    manager = google.add(f"{cluster.zones[0]}/instanceGroupManagers/batch", [template], instanceTemplate=template)
    member = cluster.instance("node", cluster.zones[0], manager, **{"created-by": manager})
    delete(khost, status=1)
    assert {path(it) for it in (template, manager, member)} <= google.resources.keys()
    assert path(cluster.instances[1]) not in google.resources


def test_two_long_names_that_start_alike_leave_each_others_routes(khost, google):
    network = google.add("global/networks/corp")
    blue, green = (Cluster(google, f"{LONG}-{colour}.k8s.local", network=network) for colour in ("blue", "green"))
    blue.route(f"{BASE}{blue.zones[0]}/instances/vanished")
    delete(khost, green.name)
    assert blue.left() == blue.made and not green.left()


def test_a_record_that_is_pointed_elsewhere_after_the_plan_stays(khost, google):
    cluster = Cluster(google, NAME).with_everything()
    record = path(cluster.record("public", f"shop.{NAME}", "203.0.113.9"))
    khost("run", *scope(NAME), "--out", "plan.json")
    google.resources[record]["rrdatas"] = ["198.51.100.1"]
    khost("run", "--plan", "plan.json", "--yes")
    delete(khost)
    assert cluster.left() == {record}


def test_a_router_of_its_name_in_another_network_stays_in_a_second_run_too(khost, google):
    Cluster(google, NAME)
    network = google.add("global/networks/corp")
    router = google.add(f"regions/{REGION}/routers/nat-dev-example-com", [network], network=network)
    for state in ("first", "second"):
        khost("run", *scope(NAME), "--yes", env={"XDG_STATE_HOME": str(khost.home / state)})
        assert google.resources.keys() == {path(network), path(router)}


def test_what_bears_the_name_or_leads_to_the_cluster_is_named(khost, google):
    Cluster(google, "dev.k8s.local").with_everything()
    people = Maker(google, "people")
    people.add(f"zones/{REGION}-a/disks/backup", labels={"cluster": "dev-k8s-local"})
    people.record("public", "shop.example.com", "203.0.113.9")
    output = delete(khost, "dev.k8s.local")
    assert "backup" in output and "shop.example.com" in output and "nothing is left" not in output.lower()
    assert google.resources.keys() == people.made
