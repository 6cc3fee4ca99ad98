"""Names that mislead, answers that are damaged, APIs that are off, and refusals that pass."""

import json
import re

import pytest
from fake_google import NUMBER, PROJECT, REGION, Refusal, Verbatim
from gce_cluster import Cluster, Maker, google, path, scope  # noqa: F401
from gce_installers import ClusterApi, Gke

# ruff: noqa: F811
NAME = "dev.example.com"
RARE_LISTS = ("locations/", "networkEndpointGroups", "Proxies", "urlMaps", "sslCertificates")


@pytest.fixture(autouse=True)
def long_pages(google):
    google.page_size = 50


def answer(google, is_meant, error):
    def before(method, where):
        if is_meant(where):
            raise error

    google.before = before


def deny_rare_lists(google):
    denial = Refusal(403, "forbidden", "Required 'rare.things.list' permission")
    answer(google, lambda it: not it or any(part in it for part in RARE_LISTS), denial)


def refuse_deletion(google, url, refusal, times=None):
    def before(*call):
        if call == ("DELETE", path(url)) and (times is None or google.writes.count(call) <= times):
            raise refusal

    google.before = before


def disabled(google, start, number):
    details = [{"reason": "SERVICE_DISABLED", "metadata": {"consumer": f"projects/{number}"}}]
    answer(google, lambda it: it.startswith(start), Refusal(403, "accessNotConfigured", "It is off", details=details))


def test_a_companys_domain_is_no_cluster(khost, google):
    people = Maker(google, "people")
    people.record("public", "api.example.com", "198.51.100.1")
    people.add("global/networks/example-com")
    people.add(f"regions/{REGION}/addresses/api-example-com")
    khost("run", *scope("example.com"), "--yes")
    assert google.writes == []


def test_records_go_by_where_they_lead(khost, google):
    cluster, people = Cluster(google, NAME).with_everything(), Maker(google, "people")
    cluster.record("public", f"shop.{NAME}", "203.0.113.9")
    cluster.record("public", f"a-shop.{NAME}", '"heritage=external-dns,external-dns/owner=default"', type="TXT")
    people.add("regions/asia-east1/forwardingRules/public", IPAddress="198.51.100.2")
    people.record("public", f"bastion.{NAME}", "198.51.100.2")
    khost("run", *scope(NAME), "--yes")
    assert google.resources.keys() == people.made


def test_services_go_without_their_firewall_rules(khost, google):
    cluster = Cluster(google, NAME).with_everything()
    google.resources[f"regions/{REGION}/targetPools/{cluster.service}"]["instances"] = cluster.instances[1:]
    google.members[next(it for it in cluster.made if "/k8s-ig--" in it)] = [cluster.instances[1]]
    cluster.discard("firewalls")
    cluster.add(f"regions/{REGION}/addresses/{cluster.service}")
    google.add(f"regions/{REGION}/targetPools/by-hand", instances=cluster.instances[1:])
    khost("run", *scope(NAME), "--yes")
    assert list(google.resources) == [f"regions/{REGION}/targetPools/by-hand"]


def test_a_strangers_machine_holds_the_account_that_it_runs_with(khost, google):
    cluster = Cluster(google, NAME)
    account = next(it for it in cluster.made if it.startswith("serviceAccounts/node-"))
    google.add("zones/asia-east1-a/instances/batch", serviceAccounts=[{"email": account.split("/")[1]}])
    assert "Instance/asia-east1-a/batch" in khost("run", *scope(NAME), "--yes", status=1).stdout
    assert cluster.left() == {account}


def test_a_node_that_kops_added_through_cluster_api_goes(khost, google):
    cluster = Cluster(google, NAME)
    node = cluster.instance("node", cluster.zones[0])
    google.resources[path(node)]["labels"] = {"capg-cluster-dev-example-com": "owned"}
    khost("run", *scope(NAME), "--yes")
    assert google.resources == {}


def test_a_label_on_a_boot_disk_keeps_its_instance(khost, google):
    cluster = Cluster(google, NAME)
    disk = path(cluster.instances[1]).replace("/instances/", "/disks/")
    google.resources[disk]["labels"] = cluster.label | {"backup": "yes"}
    output = khost("run", *scope(NAME), "--yes", "--protect", "tag:backup")
    assert {disk, path(cluster.instances[1])} <= cluster.left() and path(cluster.instances[2]) not in cluster.left()
    assert f"gcloud compute disks add-labels {disk.split('/')[-1]} " in output.stdout + output.stderr


def test_a_disk_that_is_relabelled_while_it_waits_stays(khost, google):
    cluster = Cluster(google, NAME)
    labels = google.resources[path(cluster.disk)]["labels"] = dict(cluster.label)
    google.after = lambda *_: google.writes and labels.update({"k8s-io-cluster-name": "another"})
    google.delay = 1
    with khost.start("run", *scope(NAME), "--yes") as child:
        child.communicate()
    assert cluster.left() == {path(cluster.disk)}


def test_an_operation_that_ends_in_an_internal_error_is_tried_again(khost, google):
    cluster = Cluster(google, NAME)
    google.failing[path(cluster.disk)] = "INTERNAL_ERROR"
    google.after = lambda *_: google.writes.count(("DELETE", path(cluster.disk))) == 2 and google.failing.clear()
    khost("run", *scope(NAME), "--yes")
    assert google.resources == {}


@pytest.mark.parametrize(
    ("listing", "body"),
    [
        ("global/firewalls", b""),
        ("global/routes", b'{"items": [{"selfLink": "https://www.googleapis.com/comp'),
        ("global/networks", b"null"),
        ("global/urlMaps", b'{"items": {"a": 1}}'),
        ("aggregated/disks", b'{"items": []}'),
        ("aggregated/instances", b'{"items": {"zones/a": {"instances": [{"name": "x"}]}}}'),
        ("serviceAccounts", b'{"accounts": [{}]}'),
        ("managedZones", b"[]"),
        ("managedZones/public/rrsets", b'{"nextPageToken": 7}'),
        ("locations/-/instances", b'{"instances": [{"name": "x"}]}'),
        ("locations/-/clusters", b'{"clusters": "none"}'),
    ],
)
def test_a_damaged_answer_is_no_answer(khost, google, listing, body):
    answer(google, listing.__eq__, Verbatim(body))
    result = khost("run", *scope("shop" if "clusters" in listing else NAME), "--yes", status=1)
    assert "Verified" not in result.stdout and re.search(
        "cannot list .*(damaged|empty|cut short|unreadable)", result.stderr
    )


def test_page_tokens_that_go_round_fail_at_the_first_repeat(khost, google):
    tokens = []

    def before(method, where):
        if where == "global/routes":
            tokens.append("AB"[len(tokens) % 2])
            raise Verbatim(json.dumps({"nextPageToken": tokens[-1]}).encode())

    google.before = before
    assert "go in a circle" in khost("run", *scope(NAME), status=1).stderr
    assert tokens == ["A", "B", "A"]


def test_a_denied_list_of_what_kops_does_not_make_is_a_warning(khost, google):
    Cluster(google, "shop").with_everything(), Cluster(google, NAME)
    deny_rare_lists(google)
    result = khost("run", *scope("shop"), "--yes")
    assert "rare.things.list" in result.stdout + result.stderr
    khost("sweep", *scope(NAME)[:2], *scope(NAME)[4:], "--match", "*", "--older-than", "6h", "--yes")
    assert google.resources == {}


def test_a_group_whose_members_may_not_be_read_stops_the_run(khost, google):
    cluster = Cluster(google, NAME).with_everything()
    google.members[next(it for it in cluster.made if "/k8s-ig--" in it)] = [cluster.instances[1]]
    cluster.discard("firewalls")
    answer(google, lambda it: it.endswith("/listInstances"), Refusal(403, "forbidden", "Required 'groups.get'"))
    assert "--skip-kind InstanceGroup" in khost("run", *scope(NAME), "--yes", status=1).stderr
    assert google.writes == []


@pytest.mark.parametrize("installer", [Gke, ClusterApi])
def test_but_not_for_other_installers(khost, google, installer):
    installer(google, "shop")
    deny_rare_lists(google)
    assert "rare.things.list" in khost("run", *scope("shop"), "--yes", status=1).stderr
    assert google.writes == []


def test_a_disabled_gke_api_means_no_cluster_unless_it_has_nodes(khost, google):
    kops, gke = Cluster(google, "blog"), Gke(google, "shop")
    disabled(google, "locations/", NUMBER)
    khost("run", *scope("blog"), "--yes")
    result = khost("run", *scope("shop"), "--yes", "--skip-kind", "GKECluster", status=1)
    assert "container.googleapis.com is disabled" in result.stderr
    assert not kops.left() and gke.left() == gke.made


@pytest.mark.parametrize("has_instances", [True, False])
@pytest.mark.parametrize(("number", "status"), [(NUMBER, 0), ("999", 1)])
def test_a_disabled_dns_api_proves_nothing_if_it_is_the_quota_projects(khost, google, number, status, has_instances):
    if has_instances:
        Cluster(google, NAME)
    disabled(google, "managedZones", number)
    assert ("quota project" in khost("run", *scope(NAME), status=status).stderr) == bool(status)


@pytest.mark.parametrize(("number", "is_checked"), [(NUMBER, True), ("999", False)])
def test_a_disabled_filestore_api_is_no_failure(khost, google, number, is_checked):
    Cluster(google, NAME)
    disabled(google, "locations/-/instances", number)
    result = khost("run", *scope(NAME), "--yes", "-o", "json").json()
    assert ("FilestoreInstance" not in str(result["unchecked"])) == is_checked


@pytest.mark.parametrize(
    "message",
    [
        "Operation op-7 is currently upgrading cluster shop. Please wait and try again once it is done.",
        "Cluster is currently being created, deleted, updated or repaired and cannot be updated.",
    ],
)
def test_a_busy_gke_cluster_is_asked_again(khost, google, message):
    cluster = Gke(google, "shop")
    refuse_deletion(google, cluster.cluster, Refusal(400, "failedPrecondition", message), times=1)
    khost("run", *scope("shop"), "--yes", "--delete-data")
    assert not cluster.left()


def test_a_route_waits_for_another_change_to_its_network(khost, google):
    cluster = Cluster(google, NAME)
    busy = "There is a route operation in progress on the local or peer network."
    refuse_deletion(google, cluster.routes[0], Refusal(400, "badRequest", busy), times=1)
    second = path(cluster.routes[1])
    google.failing[second], google.excuse = "BAD_REQUEST", busy
    google.after = lambda *_: google.writes.count(("DELETE", second)) == 2 and google.failing.clear()
    khost("run", *scope(NAME), "--yes")
    assert google.resources == {}


@pytest.mark.parametrize(
    ("status", "reason", "message"),
    [
        (400, "badRequest", "The fingerprint is wrong; try again with the right one."),
        (404, "notFound", f"The resource 'projects/{PROJECT}/global/snapshots/nightly' was not found"),
        (404, "notFound", f"The resource 'projects/{PROJECT}' was not found"),
        (404, "notFound", "Unknown project"),
        (400, "resourceInUseByAnotherResource", f"It is used by 'projects/{PROJECT}/global/targetSslProxies/mail'"),
        (400, "resourceInUseByAnotherResource", "It is used by 'projects/tenant/zones/x-a/instances/db'"),
    ],
)
def test_a_refusal_that_will_not_pass_is_reported_at_once(khost, google, status, reason, message):
    cluster = Cluster(google, NAME)
    refuse_deletion(google, cluster.network, Refusal(status, reason, message))
    result = khost("run", *scope(NAME), "--yes", "--timeout", "1m", "-o", "json", status=1).json()
    [network] = [it for it in result["resources"] if it["status"] == "remains"]
    assert message in network["reason"] and google.writes.count(("DELETE", path(cluster.network))) == 1


def test_an_operation_that_misses_another_resource_has_deleted_nothing(khost, google):
    cluster = Cluster(google, NAME)
    google.failing[path(cluster.network)] = "RESOURCE_NOT_FOUND"
    google.excuse = f"The resource 'projects/{PROJECT}/global/firewalls/other' was not found"
    assert "firewalls/other" in khost("run", *scope(NAME), "--yes", "--timeout", "1m", status=1).stdout


def test_an_operations_type_may_be_its_methods_whole_name(khost, google):
    def lose_first_reply(*call):
        if call == ("DELETE", path(cluster.network)) and google.writes.count(call) == 1:
            raise Refusal(500, "backendError", "Internal error")

    cluster = Cluster(google, NAME)
    google.deletion_type, google.after, google.delay = "compute.things.delete", lose_first_reply, 1
    khost("run", *scope(NAME), "--yes", "--timeout", "1m")
    assert google.resources == {} and google.writes.count(("DELETE", path(cluster.network))) == 2
