"""What goes and what stays on Azure."""

import json

import pytest
from azure_clusters import COMPUTE, NETWORK, aks, assign, claim, group, guest, kops, lock, platform, put, run, scale_set
from fake_azure import REGION, Refusal, azure  # noqa: F401

# ruff: noqa: F811
ALL = "--delete-data", "--yes"
KOPS = "dev.k8s.local"


def lower(*ids):
    return {id_.lower() for id_ in ids}


@pytest.fixture
def hub(azure):
    return platform(azure)


@pytest.fixture
def shop(azure, hub):
    """An AKS cluster. `others` is all that must outlast it."""
    home = group(azure, "Apps")
    others = azure.ids()
    cluster = aks(azure, "shop", home, hub)
    cluster.home, cluster.others = home, others
    return cluster


@pytest.fixture
def dev(azure, hub):
    others = azure.ids()
    cluster = kops(azure, KOPS, hub)
    cluster.others = others
    return cluster


def test_aks_goes_with_all_that_az_aks_delete_leaves(khost, azure, hub):
    home = group(azure, "Apps")
    aks(azure, "shop-2", home, hub, "192.0.2.2")
    aks(azure, "shop", group(azure, "US", "eastus"), hub, "192.0.2.3")
    others = azure.ids()
    cluster = aks(azure, "shop", home, hub)
    azure.page_size = 3

    assert khost(*run("shop"), "-o", "json").json()["installers"] == ["aks"]
    assert azure.writes() == []
    khost(*run("shop"), *ALL)
    assert (azure.ids(), azure.refused) == (others, [])
    assert azure.writes()[0] == cluster.id.lower()
    assert not [path for path in azure.writes() if path.startswith(cluster.nodes.lower())]


def test_what_a_deleted_cluster_left_goes_as_far_as_it_can_be_traced(khost, azure, shop):
    azure.remove(shop.nodes)
    azure.remove(shop.id)
    result = khost(*run("shop"), *ALL)
    assert azure.ids() == shop.others | lower(shop.role, shop.outside)
    assert "pvc-outside-shop" in result.stdout


def test_data_holds_an_aks_cluster_and_the_result_says_what_to_do(khost, azure, shop):
    result = khost(*run("shop"), "--yes", status=1)
    said = " ".join((result.stdout + result.stderr).split())
    assert "claim db/inside" in said and "moving it out also lets the cluster go" in said
    assert azure.writes() == []

    azure.remove(shop.inside)
    khost(*run("shop"), "--yes", status=1)
    assert azure.ids() == shop.others | lower(shop.outside)


@pytest.mark.parametrize("holder", ["stranger", "guest", "lock", "unlisted"])
def test_whatever_holds_the_node_group_holds_all_of_the_cluster(khost, azure, shop, holder):
    if holder == "stranger":
        put(azure, shop.nodes, "Microsoft.KeyVault/vaults", "jump-keys")
    elif holder == "guest":
        guest(azure, shop.home, shop.subnet)
    elif holder == "lock":
        lock(azure, shop.inside)
    else:
        far = "/subscriptions/other/resourceGroups/g/providers/Microsoft.Web/serverFarms/jump"
        azure.get(shop.subnet)["properties"]["serviceAssociationLinks"] = [{"properties": {"link": far}}]
    result = khost(*run("shop"), *ALL, status=1)
    assert ("do-not-touch" if holder == "lock" else "jump") in result.stdout
    assert azure.writes() == []


def test_a_stranger_in_the_node_group_can_be_given_up(khost, azure, shop):
    put(azure, shop.nodes, "Microsoft.KeyVault/vaults", "keys")
    khost(*run("shop"), *ALL, "--also", "resource/mc_apps_shop/microsoft.keyvault/vaults/keys")
    assert azure.ids() == shop.others


@pytest.mark.parametrize("cluster", ["shop", "dev"])
def test_a_group_is_listed_again_just_before_it_goes(khost, azure, cluster, request):
    made = request.getfixturevalue(cluster)
    emptied = (made.nodes if cluster == "shop" else made.group).lower()

    def someone_adds(method, path):
        if path == f"{emptied}/resources":
            put(azure, emptied, "Microsoft.Sql/servers", "late")

    azure.intercept = someone_adds
    assert "late" in khost(*run("shop" if cluster == "shop" else KOPS), *ALL, status=1).stdout
    assert f"{emptied}/providers/microsoft.sql/servers/late" in azure.ids()


def test_a_caller_who_cannot_see_all_of_a_group_gets_no_plan(khost, azure, shop):
    azure.permissions["notActions"].append("Microsoft.KeyVault/*")
    result = khost(*run("shop"), status=1)
    assert "withholds Microsoft.KeyVault/*" in " ".join((result.stdout + result.stderr).split())
    khost(*run("shop"), *ALL, status=1)
    assert azure.writes() == []


def test_a_caller_who_cannot_see_all_of_the_subscription_is_warned(khost, azure, hub):
    put(azure, hub.group, f"{COMPUTE}/disks", "etcd", tags={"KubernetesCluster": KOPS})
    azure.permissions["actions"] = ["Microsoft.Compute/*"]
    result = khost(*run(KOPS), *ALL)
    said = " ".join((result.stdout + result.stderr).split())
    assert "may not see all of the subscription" in said and "of the kinds that were checked" in said


def test_a_lock_on_the_zone_and_registry_holds_only_what_it_covers(khost, azure, hub, shop):
    locked = lock(azure, hub.group)
    khost(*run("shop"), *ALL, status=1)
    note = shop.record.replace("/A/", "/TXT/a-")
    assert (azure.ids(), azure.refused) == (shop.others | lower(locked, shop.role, shop.record, note), [])


def test_kops_goes_in_order_and_its_recording_replays(khost, azure, dev):
    khost(*run(KOPS), *ALL, "--record", "run.rec")
    assert (azure.ids(), azure.refused, azure.writes()[-1]) == (dev.others, [], dev.group.lower())
    assert azure.writes().index(dev.role.lower()) > azure.writes().index(dev.nodes.lower())
    khost("plugin", "check", "azure", "--replay", "run.rec")


def test_data_holds_its_group_and_the_rest_goes(khost, azure, dev):
    khost(*run(KOPS), "--yes", status=1)
    assert azure.ids() == dev.others | lower(dev.group, dev.volume)
    khost(*run(KOPS), *ALL)
    assert azure.ids() == dev.others


def test_a_guest_keeps_its_subnet_and_what_that_needs(khost, azure, hub, dev):
    interface = guest(azure, hub.group, dev.subnet)
    khost(*run(KOPS), *ALL, status=1)
    assert azure.ids() == dev.others | lower(interface, dev.group, dev.network, dev.subnet, dev.table)


def test_khost_keep_on_a_member_keeps_the_group_and_on_the_group_keeps_all(khost, azure, dev):
    azure.get(dev.group)["tags"] = {"KubernetesCluster": KOPS, "Khost-Keep": ""}
    khost(*run(KOPS), *ALL)
    assert azure.writes() == []

    del azure.get(dev.group)["tags"]["Khost-Keep"]
    azure.get(dev.volume)["tags"]["khost-keep"] = "true"
    khost(*run(KOPS), *ALL)
    assert azure.ids() == dev.others | lower(dev.group, dev.volume)


def test_a_marked_resource_of_an_unknown_type_goes_with_its_group(khost, azure, dev):
    put(azure, dev.group, "Microsoft.Sql/servers", "db", tags={"KubernetesCluster": KOPS})
    khost(*run(KOPS), "--yes", status=1)
    assert dev.group.lower() in azure.ids()
    khost(*run(KOPS), *ALL)
    assert azure.ids() == dev.others


@pytest.mark.parametrize("has_role_outside", [True, False])
def test_a_role_that_may_not_be_deleted_holds_nothing_else(khost, azure, dev, has_role_outside):
    assign(azure, KOPS, dev.group)
    if not has_role_outside:
        azure.remove(dev.role)
    denial = Refusal(403, "AuthorizationFailed").answer
    azure.intercept = lambda method, path: method == "DELETE" and "roleassignments" in path and denial
    khost(*run(KOPS), *ALL, status=int(has_role_outside))
    assert azure.ids() - dev.others == (lower(dev.role) if has_role_outside else set())


def test_many_nodes_routes_leave_a_borrowed_table(khost, azure, hub):
    table = put(azure, hub.group, f"{NETWORK}/routeTables", "shared")
    azure.add(f"{table}/routes/default")
    network = put(azure, hub.group, f"{NETWORK}/virtualNetworks", "hub")
    subnet = azure.add(f"{network}/subnets/s", {"routeTable": {"id": table}})
    others = azure.ids()
    for number in range(3):
        disks = [claim(azure, hub.group, f"{number}-{disk}") for disk in range(4)]
        scale_set(azure, hub.group, f"pool{number}", subnet, disks, tags={"KubernetesCluster": KOPS})
        azure.add(f"{table}/routes/pool{number}000000")
    khost(*run(KOPS), *ALL)
    assert azure.ids() == others


def test_a_failed_operation_is_tried_again(khost, azure, dev):
    def fails_once(method, path):
        if "/operations/" in path and len(azure.operations) == 1:
            azure.get(next(iter(azure.operations.values()))[0])["properties"]["provisioningState"] = "Failed"
            return 200, {"status": "Failed", "error": {"code": "InternalExecutionError"}}, {}

    azure.remove(dev.spare)
    azure.intercept = fails_once
    khost(*run(KOPS), *ALL)
    assert (azure.ids(), azure.writes().count(dev.nodes.lower())) == (dev.others, 2)


def test_leftovers_spare_a_cluster_that_runs(khost, azure, dev):
    khost(*run(KOPS), "--leftovers", *ALL, status=1)
    assert azure.writes() == []
    azure.remove(dev.nodes)
    khost(*run(KOPS), "--leftovers", *ALL)
    assert azure.writes() == [dev.volume.lower()]


def test_a_saved_plan_knows_its_subscription(khost, azure, dev):
    khost(*run(KOPS), "--delete-data", "--out", "plan.json")
    khost("run", "--plan", "plan.json", "--yes", env={"AZURE_SUBSCRIPTION_ID": None})
    assert azure.ids() == dev.others


def test_terraforms_state_protects_by_an_id_in_any_case(khost, azure, dev):
    instance = {"attributes": {"id": dev.volume.replace("resourceGroups", "RESOURCEGROUPS")}}
    disk = {"mode": "managed", "type": "azurerm_managed_disk", "name": "orders", "instances": [instance]}
    (khost.home / "state.json").write_text(json.dumps({"version": 4, "resources": [disk]}))
    khost(*run(KOPS), *ALL, "--protect", "terraform:state.json")
    assert azure.ids() == dev.others | lower(dev.group, dev.volume)


def test_unrelated_groups_cost_only_their_pages(khost, azure, shop):
    def read():
        azure.requests.clear()
        plan = khost(*run("shop"), "-o", "json").json()
        return len(plan["resources"]), set(azure.requests)

    before = read()
    for number in range(60):
        other = group(azure, f"team-{number}")
        network = put(azure, other, f"{NETWORK}/virtualNetworks", "net")
        scale_set(
            azure, other, "workers", azure.add(f"{network}/subnets/s"), [put(azure, other, f"{COMPUTE}/disks", "d")]
        )
    assert read() == before


def test_clusters_are_listed_and_swept_in_every_region(khost, azure, hub, shop, dev):
    aks(azure, "far", group(azure, "US", "eastus"), hub, "192.0.2.3")
    listed = khost("clusters", "--plugin", "azure", "--all-regions", "-o", "json").json()["clusters"]
    found = {(it["name"], it["region"], it["state"]) for it in listed}
    assert found == {("far", "eastus", "running"), (KOPS, REGION, "running"), ("shop", REGION, "running")}

    khost("sweep", "--plugin", "azure", "--all-regions", "--match", "*", "--older-than", "1d", *ALL)
    assert azure.ids() == shop.others | lower(shop.home.replace("Apps", "US"))


def test_the_wrong_region_is_no_success(khost, azure, shop):
    result = khost(*run("shop", "westus"), *ALL, status=2)
    assert f"--region {REGION}" in result.stderr and azure.writes() == []


def test_a_dump_has_each_record(khost, azure, dev):
    dumped = khost("dump", *run(KOPS)[1:], "-o", "json").json()["resources"]
    assert lower(*(it["raw"]["id"] for it in dumped)) >= lower(dev.group, dev.subnet, dev.volume, dev.role)


def test_why_names_every_holder_of_a_network(khost, azure, hub, dev):
    guest(azure, hub.group, dev.subnet)
    users = {("the virtual-machine jump", None), (f"the scale-set nodes.{KOPS}", KOPS)}
    subnets = {("the subnet nodes", KOPS), ("the subnet utility", KOPS)}
    for id_, expected in [(dev.subnet, users), (dev.network.upper(), users | subnets)]:
        holders = khost("why", id_, "--plugin", "azure", "--region", "westus", "-o", "json").json()["holders"]
        assert {(it["what"], it["cluster"]) for it in holders} == expected


def test_the_clusters_own_api_proves_one_disk_and_retains_another(khost, azure, hub, dev):
    untagged = put(azure, hub.group, f"{COMPUTE}/disks", "pvc-cache")

    def volume(disk, policy):
        driver = "disk.csi.azure.com"
        about = {"name": disk.rpartition("/")[2], "annotations": {"pv.kubernetes.io/provisioned-by": driver}}
        spec = {"persistentVolumeReclaimPolicy": policy, "csi": {"driver": driver, "volumeHandle": disk}}
        return {"metadata": about, "spec": spec}

    objects = {
        "nodes": [{"metadata": {"name": "n"}, "spec": {"providerID": f"azure://{dev.nodes}/virtualMachines/0"}}],
        "persistentvolumes": [volume(untagged, "Delete"), volume(dev.volume, "Retain")],
    }

    def api_server(method, path):
        if path.startswith("/api"):
            return 200, {"metadata": {}, "items": objects.get(path.rpartition("/")[2], [])}, {}

    azure.intercept = api_server
    config = {
        "current-context": "dev",
        "contexts": [{"name": "dev", "context": {"cluster": "dev", "user": "dev"}}],
        "clusters": [{"name": "dev", "cluster": {"server": azure.url}}],
        "users": [{"name": "dev", "user": {"token": "fake"}}],
    }
    (khost.home / "kubeconfig").write_text(json.dumps(config))
    khost(*run(KOPS), *ALL, "--kubeconfig", "kubeconfig")
    assert azure.ids() == dev.others | lower(dev.group, dev.volume)
