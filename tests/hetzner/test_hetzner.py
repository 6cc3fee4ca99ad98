"""The Hetzner plugin, with no configuration file."""

from datetime import UTC, datetime

import pytest
from fake_hetzner import COLLECTIONS, LABEL, hetzner  # noqa: F401

# ruff: noqa: F811
NAME = "dev.k8s.local"
RUN = "run", "--plugin", "hetzner", "--cluster", NAME
LAST_PAGE = {"meta": {"pagination": {"next_page": None}}}


def rows(result):
    return {int(row["id"]): row for row in result.json()["resources"]}


def ids(cluster, *collections):
    return {cluster[collection]["id"] for collection in collections}


def test_a_cluster_goes_in_order_and_its_neighbours_stay(khost, hetzner):
    hetzner.cluster(f"b.{NAME}")
    hetzner.cluster(NAME.upper())
    namesake = hetzner.add("networks", NAME)
    hetzner.add("volumes", f"a.etcd-main.{NAME}")
    others = hetzner.ids()
    hetzner.cluster(NAME)
    ours = hetzner.ids() - others

    preview = khost(*RUN, "-o", "json")
    actions = {id_: row["action"] for id_, row in rows(preview).items()}
    assert actions == dict.fromkeys(ours, "delete") | {namesake["id"]: "keep"}
    assert preview.json()["installers"] == ["kops"]
    assert hetzner.writes() == []

    khost(*RUN, "--yes", "--record", "run.rec")
    assert hetzner.ids() == others
    assert (len(hetzner.writes()), hetzner.refused, hetzner.cut_off) == (len(ours), [], [])
    khost("plugin", "check", "hetzner", "--replay", "run.rec")


def test_every_page_is_read_even_if_an_entry_slips_back(khost, hetzner):
    strangers = [hetzner.add("ssh_keys", f"key-{number}") for number in range(50)]
    ours = {hetzner.add("ssh_keys", f"key-{number}", NAME)["id"] for number in range(55)}

    def someone_deletes(method, url):
        if "ssh_keys" in url and "page=2" in url:
            hetzner.records["ssh_keys"].pop(strangers[0]["id"], None)

    hetzner.intercept = someone_deletes
    assert set(rows(khost(*RUN, "-o", "json"))) == ours


def test_a_failed_action_is_tried_again(khost, hetzner):
    server = hetzner.add("servers", "nodes-0", NAME)
    hetzner.failing_actions = 1
    khost(*RUN, "--yes")
    assert (hetzner.ids(), hetzner.writes()) == (set(), [f"DELETE /v1/servers/{server['id']}"] * 2)


@pytest.mark.parametrize(
    ("change", "reason", "status"),
    [
        ({"protection": {"delete": True}}, "deletion protection is on", 1),
        ({"labels": {LABEL: NAME, "khost-keep": ""}}, "protected by the tag khost-keep", 0),
    ],
)
def test_a_protected_server_stays_with_all_that_it_needs(khost, hetzner, change, reason, status):
    cluster = hetzner.cluster(NAME)
    cluster["servers"].update(change)
    assert reason in khost(*RUN).stdout
    khost(*RUN, "--yes", status=status)
    assert hetzner.ids() == ids(cluster, "servers", "volumes", "networks", "firewalls")
    assert (hetzner.refused, hetzner.cut_off) == ([], [])


def test_protection_that_comes_on_during_the_run_is_named(khost, hetzner):
    volume = hetzner.add("volumes", f"a.etcd-main.{NAME}", NAME)
    hetzner.intercept = lambda method, url: volume.update(protection={"delete": method == "DELETE"})
    assert "deletion protection" in rows(khost(*RUN, "--yes", "-o", "json", status=1))[volume["id"]]["reason"]


def test_the_command_that_keeps_a_resource_is_printed(khost, hetzner):
    volume = hetzner.add("volumes", "data", NAME)
    result = khost(*RUN, "--yes", "--protect", "kind:volume")
    assert f"hcloud volume add-label {volume['id']} 'khost-keep=true'" in result.stdout + result.stderr


@pytest.mark.parametrize(("collection", "owner"), [("servers", None), ("servers", "other"), ("load_balancers", None)])
def test_a_stranger_in_the_network_holds_it(khost, hetzner, collection, owner):
    network = hetzner.add("networks", NAME, NAME)
    stranger = hetzner.add(collection, "database", owner)
    network[collection].append(stranger["id"])
    assert "database" in khost(*RUN, "--yes", status=1).stdout
    assert hetzner.writes() == []


def test_a_server_that_joins_the_network_late_is_not_cut_off(khost, hetzner):
    network = hetzner.cluster(NAME)["networks"]
    late = hetzner.add("servers", "latecomer")

    def join(method, url):
        if method == "DELETE" and late["id"] not in network["servers"]:
            network["servers"].append(late["id"])

    hetzner.intercept = join
    khost(*RUN, "--yes", status=1)
    assert (hetzner.ids(), hetzner.cut_off) == ({network["id"], late["id"]}, [])


def test_an_unlabelled_volume_is_named_and_goes_only_on_request(khost, hetzner):
    server = hetzner.add("servers", "nodes-0", NAME)
    claimed, wanted = (hetzner.add("volumes", name, server=server["id"]) for name in ("pvc-1", "pvc-2"))
    result = khost(*RUN, "--yes", "--delete-data", "--also", f"volume/{wanted['id']}", "-o", "json")
    assert rows(result)[claimed["id"]]["action"] == "keep"
    assert (hetzner.ids(), hetzner.refused) == ({claimed["id"]}, [])


def claims_volume(hetzner, server):
    labels = {"managed-by": "csi-driver", "pvc-namespace": "shop", "pvc-name": "postgres-0"}
    return hetzner.add("volumes", "pvc-1", labels=labels, server=server and server["id"])


def services_balancer(hetzner, server):
    targets = [{"type": "server", "server": {"id": server["id"]}}]
    return hetzner.add("load_balancers", "a0b1", labels={"hcloud-ccm/service-uid": "0b1"}, targets=targets)


@pytest.mark.parametrize("is_borrowed", [False, True])
def test_a_services_balancer_goes_with_its_cluster(khost, hetzner, is_borrowed):
    theirs = services_balancer(hetzner, hetzner.cluster("other")["servers"])
    others = hetzner.ids()
    cluster = hetzner.cluster(NAME)
    cluster["networks"]["load_balancers"].append(services_balancer(hetzner, cluster["servers"])["id"])
    if is_borrowed:
        cluster["networks"]["labels"] = {}
        others.add(cluster["networks"]["id"])
    khost(*RUN, "--yes")
    assert (hetzner.ids(), hetzner.cut_off) == (others, [])
    assert theirs["targets"]


def test_a_claims_volume_stays_until_it_is_asked_for(khost, hetzner):
    volume = claims_volume(hetzner, hetzner.cluster(NAME)["servers"])
    kept = khost(*RUN, "--yes", status=1)
    assert "shop/postgres-0" in kept.stdout + kept.stderr
    assert hetzner.ids() == {volume["id"]}
    khost(*RUN, "--yes", "--delete-data")
    assert hetzner.ids() == set()


@pytest.mark.parametrize(("earlier", "deaf", "status"), [(0, 1, "off"), (5, 99, "running")])
def test_a_server_with_users_data_is_shut_down_first_unless_it_hangs(khost, hetzner, earlier, deaf, status):
    etcd = hetzner.cluster(NAME)
    etcd["servers"]["volumes"] = [etcd["volumes"]["id"]]
    server = hetzner.add("servers", "nodes-9", NAME, deaf=deaf)
    server["volumes"] = [claims_volume(hetzner, server)["id"]]
    hetzner.shutdowns = [server["id"]] * earlier
    khost(*RUN, "--yes", "--keep-data")
    assert (hetzner.ids(), server["status"]) == (set(server["volumes"]), status)
    assert hetzner.shutdowns == [server["id"]] * (earlier + 2)


def test_a_detached_claims_volume_is_named_and_stays(khost, hetzner):
    hetzner.cluster(NAME)
    volume = claims_volume(hetzner, None)
    assert rows(khost(*RUN, "--yes", "--delete-data", "-o", "json"))[volume["id"]]["action"] == "keep"
    assert hetzner.ids() == {volume["id"]}


def test_a_server_with_backups_is_data(khost, hetzner):
    server = hetzner.add("servers", "nodes-0", NAME, backup_window="22-02")
    assert "backups" in khost(*RUN, "--yes", status=1).stdout
    assert hetzner.ids() == {server["id"]}
    khost(*RUN, "--yes", "--delete-data")
    assert hetzner.ids() == set()


def test_leftovers_are_refused_while_a_server_runs(khost, hetzner):
    server = hetzner.cluster(NAME)["servers"]
    rest = hetzner.ids()
    services_balancer(hetzner, server)
    khost(*RUN, "--leftovers", "--yes", status=1)
    assert hetzner.writes() == []
    khost(*RUN, "--leftovers", "--live", "--yes")
    assert hetzner.ids() == rest


def test_a_key_that_another_cluster_may_use_stays(khost, hetzner):
    key = hetzner.cluster(NAME)["ssh_keys"]
    neighbour = hetzner.add("servers", "nodes-0", "other")
    assert "other" in " ".join(rows(khost(*RUN, "--yes", "-o", "json"))[key["id"]]["why"])
    assert hetzner.ids() == {key["id"], neighbour["id"]}


def test_a_vswitch_holds_the_network(khost, hetzner):
    network = hetzner.cluster(NAME)["networks"]
    network["subnets"] = [{"type": "cloud", "vswitch_id": None}, {"type": "vswitch", "vswitch_id": 4711}]
    assert "vSwitch 4711" in khost(*RUN, "--yes", status=1).stdout
    assert hetzner.ids() == {network["id"]}


def test_a_firewall_is_freed_of_its_selectors(khost, hetzner):
    hetzner.cluster(NAME)
    hetzner.sticky_selectors = True
    khost(*RUN, "--yes")
    assert hetzner.ids() == set()


def test_actions_are_read_in_bulk(khost, hetzner):
    hetzner.cluster(NAME, nodes=100)
    khost(*RUN, "--yes")
    assert hetzner.ids() == set()
    # One at a time, they would take two looks each.
    assert len([request for request in hetzner.requests if "/actions" in request]) <= 30


def test_clusters_reads_the_project_once_and_sweep_takes_the_old_ones(khost, hetzner):
    hetzner.cluster("prod")
    hetzner.cluster("ci-new")["servers"]["created"] = datetime.now(UTC).isoformat(timespec="seconds")
    others = hetzner.ids()
    hetzner.cluster("ci-1")
    hetzner.cluster("ci-2")
    listed = khost("clusters", "--plugin", "hetzner").stdout
    assert all(name in listed for name in ("prod", "ci-new", "ci-1", "ci-2"))
    assert len(hetzner.requests) == len(COLLECTIONS)
    khost("sweep", "--plugin", "hetzner", "--match", "ci-*", "--older-than", "6h", "--yes")
    assert hetzner.ids() == others


@pytest.mark.parametrize(
    "answer",
    [
        (200, ""),
        (200, {}),
        (200, '{"servers": [{"id": 1, "na'),
        (200, {"servers": []}),
        (200, {"servers": None} | LAST_PAGE),
        (200, {"servers": [{"id": 1, "name": "no labels"}]} | LAST_PAGE),
        (200, {"servers": [], "meta": {"pagination": {"next_page": 1}}}),
        (404, "<html>Not found</html>"),
    ],
)
def test_a_damaged_list_is_no_list(khost, hetzner, answer):
    hetzner.cluster(NAME)
    hetzner.intercept = lambda method, url: answer if url.startswith("/v1/servers?") else None
    assert "Verified" not in khost(*RUN, "--yes", status=1).stdout
    assert hetzner.writes() == []


@pytest.mark.parametrize("answer", [(404, "<html>Not found</html>"), (200, "")])
def test_a_damaged_answer_to_a_deletion_is_no_proof(khost, hetzner, answer):
    key = hetzner.add("ssh_keys", "key", NAME)
    hetzner.intercept = lambda method, url: answer if method == "DELETE" else None
    assert rows(khost(*RUN, "--yes", "-o", "json", status=1))[key["id"]]["status"] == "remains"


def test_a_missing_or_wrong_token_is_named(khost, hetzner):
    assert "HCLOUD_TOKEN" in khost(*RUN, env={"HCLOUD_TOKEN": None}, status=2).stderr
    assert hetzner.requests == []
    result = khost(*RUN, env={"HCLOUD_TOKEN": "fake-wrong-token"}, status=1)
    assert "401" in result.stdout + result.stderr


def test_a_finished_plan_can_be_run_again_only_where_it_was_finished(khost, hetzner):
    hetzner.cluster(NAME)
    khost(*RUN, "--out", "plan.json")
    khost("run", "--plan", "plan.json", "--yes")

    again = khost("run", "--plan", "plan.json", "--yes", "-o", "json")
    elsewhere = khost("run", "--plan", "plan.json", "--yes", env={"XDG_STATE_HOME": str(khost.home / "new")}, status=1)

    assert {row["alreadyGone"] for row in rows(again).values()} == {True}
    assert "finds nothing of the plan" in elsewhere.stderr


def test_a_region_is_refused_since_it_would_narrow_nothing(khost, hetzner):
    hetzner.cluster(NAME)
    sweep = "sweep", "--plugin", "hetzner", "--match", "*", "--older-than", "0s"
    for command in (RUN, sweep):
        assert "Leave the flag out" in khost(*command, "--region", "fsn1", "--yes", status=2).stderr
    assert hetzner.writes() == []
