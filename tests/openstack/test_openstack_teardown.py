"""What goes and what stays, in an OpenStack that refuses little."""

import pytest
from fake_openstack import openstack  # noqa: F401
from openstack_clusters import Capo, Kops, Maker, OpenShift

# ruff: noqa: F811
NAME = "shop.example.com"


def run(khost, cluster, *flags, status=0):
    command = "run", "--plugin", "openstack", "--cluster", cluster.name, "--delete-data", "--yes", "--timeout", "2m"
    return khost(*command, *flags, status=status)


def ids(*records):
    return {record["id"] for record in records}


def left(openstack, cluster):
    """Without the ports that come and go with other things."""
    parts = [port for port in openstack.all("ports") if port["device_owner"].startswith(("network:", "Octavia"))]
    parts += [port for port in openstack.all("ports") if port["project_id"] == "octavia"]
    return openstack.ids() & cluster.made - ids(*parts)


def network_of(cluster):
    return ids(cluster.network, cluster.home, cluster.router)


def at_first(openstack, method, start, act):
    """Calls `act` just before the first such call is answered."""
    pending = [act]

    def intercept(call):
        if call.method == method and call.path.startswith(start) and pending:
            pending.pop()()

    openstack.intercept = intercept


@pytest.mark.parametrize(
    ("installer", "name", "alias"),
    [(Kops, NAME, None), (Capo, "default-shop", "shop"), (OpenShift, "shop-x7k2p", "kubernetes")],
)
def test_a_cluster_goes_and_its_neighbours_stay_on_short_pages(khost, openstack, installer, name, alias):
    installer(openstack, f"eu.{name}", alias)
    installer(openstack, name, alias, project="twin")
    openstack.records["keypairs"].pop("kubernetes-shop-example-com-0a_1b_2c", None)
    others, cluster = openstack.ids(), installer(openstack, name, alias)
    openstack.page_size = 2
    result = run(khost, cluster, "-o", "json").json()
    assert (openstack.ids(), openstack.refused) == (others, [])
    assert result["unchecked"] == ["backup"]


@pytest.mark.parametrize(("installer", "name"), [(Kops, NAME), (Capo, "default-shop")])
@pytest.mark.parametrize("failing", ["loadbalancers", "security-groups", "routers", "networks"])
def test_a_second_run_needs_no_journal(khost, openstack, installer, name, failing):
    cluster = installer(openstack, name)
    openstack.intercept = lambda call: (403, None) if call.method == "DELETE" and failing in call.path else None
    run(khost, cluster, status=1)
    openstack.intercept, khost.env["HOME"] = lambda call: None, str(khost.home / "another")
    run(khost, cluster)
    assert openstack.ids() == set()


@pytest.mark.parametrize("project", [{}, {"project": "guest"}])
def test_a_strangers_server_keeps_its_network_group_and_routes(khost, openstack, project):
    cluster, people = Kops(openstack, NAME), Maker(openstack, **project)
    people.server("postgres", people.port(cluster.home, groups=[cluster.group], by_nova=True))
    run(khost, cluster, status=1)
    assert left(openstack, cluster) == network_of(cluster) | ids(cluster.group)
    assert cluster.interface["id"] in openstack.ids() and cluster.router["routes"]


@pytest.mark.parametrize("by_nova", [True, False])
def test_an_unnamed_port_of_a_node_is_left_to_nova(khost, openstack, by_nova):
    cluster = Kops(openstack, NAME)
    port = cluster.port(cluster.home, by_nova=by_nova, device_owner="compute:nova", device_id=cluster.node["id"])
    run(khost, cluster, status=0 if by_nova else 1)
    assert left(openstack, cluster) == (set() if by_nova else network_of(cluster))
    assert (port["id"] in openstack.ids()) != by_nova


def test_a_port_is_not_taken_from_another_projects_server(khost, openstack):
    cluster = Capo(openstack, "default-shop")
    port = cluster.port(cluster.home, "spare", description=cluster.nic["description"])
    server = Maker(openstack, "guest").server("theirs", port)
    assert server["id"] in run(khost, cluster, status=1).stdout
    assert ids(port, server) <= openstack.ids()


def test_a_locked_server_and_a_protected_image_are_held(khost, openstack):
    cluster = OpenShift(openstack, "shop-x7k2p")
    cluster.node["locked"] = cluster.image["protected"] = True
    said = run(khost, cluster, status=1).stdout
    assert "it is locked" in said and "it is a protected image" in said
    needed = network_of(cluster) | ids(cluster.nic, cluster.group, cluster.data)
    assert left(openstack, cluster) == needed | ids(cluster.node, cluster.image)


def test_a_shared_balancer_loses_only_the_clusters_listener(khost, openstack):
    people = Maker(openstack)
    shared = people.balancer("front", people.subnet("team", people.add("networks")))
    people.listener("front", shared, [])
    others, cluster = openstack.ids(), Kops(openstack, NAME)
    cluster.serve(shared)
    run(khost, cluster)
    assert openstack.ids() == others


@pytest.mark.parametrize("is_late", [False, True])
def test_a_strangers_listener_holds_the_balancer(khost, openstack, is_late):
    cluster, theirs = Kops(openstack, NAME), []

    def listen():
        theirs.append(Maker(openstack).listener("metrics", cluster.service, []))

    at_first(openstack, "GET", f"/v2/lbaas/loadbalancers/{cluster.service['id']}", listen) if is_late else listen()
    run(khost, cluster, status=1)
    assert left(openstack, cluster) == network_of(cluster) | ids(cluster.service, cluster.public)
    assert ids(*openstack.all("listeners")) == ids(*theirs)


def test_what_people_take_over_during_the_run_stays(khost, openstack):
    cluster, people = Kops(openstack, NAME), Maker(openstack)
    elsewhere = people.port(people.subnet("team", people.add("networks")), "gateway")

    def take_over():
        cluster.door["port_id"] = elsewhere["id"]
        people.subnet("late", cluster.network, "10.9.0")

    at_first(openstack, "DELETE", "/servers", take_over)
    run(khost, cluster, status=1)
    assert left(openstack, cluster) == ids(cluster.network, cluster.door)


def test_a_busy_balancer_is_waited_for_and_a_failed_deletion_is_tried_again(khost, openstack):
    cluster = Capo(openstack, "default-shop", "kubernetes")
    cluster.service["provisioning_status"] = "PENDING_UPDATE"
    openstack.failing[cluster.service["id"]] = {"provisioning_status": "ERROR"}
    openstack.failing[cluster.node["id"]] = {"status": "ERROR", "OS-EXT-STS:task_state": None}

    def settle(_):
        if openstack.refused and cluster.service["provisioning_status"] == "PENDING_UPDATE":
            cluster.service["provisioning_status"] = "ACTIVE"

    openstack.intercept = settle
    run(khost, cluster)
    assert openstack.ids() == set() and not openstack.failing


def test_a_volume_that_cinder_cannot_delete_ends_the_run(khost, openstack):
    cluster = Capo(openstack, "default-shop", "kubernetes")
    openstack.failing[cluster.data["id"]] = {"status": "error_deleting"}
    assert "resets its state" in run(khost, cluster, status=1).stdout
    assert left(openstack, cluster) == ids(cluster.data)


def test_a_cloud_may_lack_services_and_extensions(khost, openstack):
    cluster = Kops(openstack, NAME)
    openstack._end("loadbalancers", cluster.service)
    openstack.records["volumes"].clear()
    for service in ("load-balancer", "block-storage", "image"):
        del openstack.keystone.services[service]
    openstack.keystone.services["dns"] = None
    no_trunks = 404, {"NeutronError": {"type": "HTTPNotFound"}}
    openstack.intercept = lambda call: no_trunks if "trunks" in call.path else None
    assert run(khost, cluster, "-o", "json").json()["unchecked"] == ["dns-record"]
    assert openstack.ids() == set()


@pytest.mark.parametrize(("newest", "status"), [(20, 0), (2, 1)])
def test_an_old_nova_is_asked_in_its_own_version(khost, openstack, newest, status):
    cluster, openstack.newest_nova = Capo(openstack, "default-shop"), newest
    assert ("too old to say" in run(khost, cluster, status=status).stdout) == bool(status)
    assert (cluster.node["id"] in openstack.ids()) == bool(status)


@pytest.mark.parametrize("path", ["/v2.0/ports", "/servers/detail", "/members"])
def test_nothing_goes_while_users_are_unknown(khost, openstack, path):
    cluster = Kops(openstack, NAME)
    openstack.intercept = lambda call: (403, None) if call.path.endswith(path) else None
    run(khost, cluster, status=1)
    assert openstack.writes() == []


@pytest.mark.parametrize(("description", "status"), [("Pool {} not found.", 0), ("No such route.", 1)])
def test_a_pool_may_go_between_its_list_and_its_members(khost, openstack, description, status):
    cluster = Kops(openstack, NAME)

    def end_the_pool(call):
        if call.path.endswith("/members"):
            pool = call.path.split("/")[-2]
            openstack.records["pools"].pop(pool, None)
            return 404, {"code": 404, "title": "Bad Request", "description": description.format(pool)}

    openstack.intercept = end_the_pool
    run(khost, cluster, status=status)
    assert openstack.ids() == set() if status == 0 else openstack.writes() == []


@pytest.mark.parametrize("command", [("run", "--cluster", NAME), ("sweep", "--match", NAME, "--older-than", "1s")])
def test_a_run_that_resumes_lists_again_if_a_pages_marker_has_gone(khost, openstack, command):
    cluster = Kops(openstack, NAME)
    openstack.intercept = lambda call: (403, None) if call.method == "DELETE" and "networks" in call.path else None
    run(khost, cluster, status=1)
    refusals = [(404, {"NeutronError": {"type": "NetworkNotFound", "message": "No."}})]

    def refuse_once(call):
        return refusals.pop() if refusals and "networks" in call.path and "marker" in call.query else None

    openstack.page_size, openstack.intercept = 1, refuse_once
    khost(*command, "--plugin", "openstack", "--delete-data", "--yes")
    assert (openstack.ids(), refusals) == (set(), [])


def test_a_server_that_says_deleted_is_gone_only_at_its_404(khost, openstack):
    cluster = Kops(openstack, NAME)
    server = openstack.all("servers")[0]
    openstack.failing[server["id"]] = {"status": "DELETED", "OS-EXT-STS:task_state": None}
    looks = []

    def linger(call):
        if server["status"] == "DELETED" and call.path.endswith(server["id"]):
            looks.append(call)
            if len(looks) == 4:
                openstack.ending[server["id"]] = True

    openstack.intercept = linger
    run(khost, cluster)
    assert (openstack.ids(), openstack.refused) == (set(), [])
