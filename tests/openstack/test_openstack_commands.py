"""The flags and commands that every cloud has."""

import json
from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest
from fake_keystone import PROJECT_NAME, Keystone, serving
from fake_openstack import openstack  # noqa: F401
from openstack_clusters import Capo, Kops, Maker

# ruff: noqa: F811
NAME = "shop.example.com"
PLUGIN = "--plugin", "openstack"
RUN = "run", *PLUGIN, "--cluster", NAME


def test_a_preview_writes_nothing_and_a_run_leaves_a_report(khost, openstack):
    Kops(openstack, NAME)
    assert PROJECT_NAME in khost(*RUN).stdout
    assert openstack.writes() == []
    khost(*RUN, "--yes", "--delete-data", "--report", "report.html")
    assert f"nodes.{NAME}" in (khost.home / "report.html").read_text()


def test_users_data_stays_and_etcds_does_not(khost, openstack):
    cluster = Kops(openstack, NAME, "kubernetes")
    assert "claim web/data" in khost(*RUN, "--yes", status=1).stdout
    assert openstack.ids() == {cluster.data["id"]}


def test_the_command_that_keeps_a_resource_is_printed(khost, openstack):
    volume = Kops(openstack, NAME).etcd["id"]
    result = khost(*RUN, "--yes", "--delete-data", "--protect", f"volume/{volume}")
    assert f"volume set --property 'khost-keep=true' {volume}" in result.stdout + result.stderr
    assert openstack.ids() == {volume}


@pytest.mark.parametrize(
    ("which", "change"),
    [
        ("etcd", {"metadata": {"KubernetesCluster": NAME, "khost-keep": "true"}}),
        ("door", {"tags": ["khost-keep"]}),
        ("public", {"tags": ["keep-until=2999-01-31"]}),
        ("group", {"tags": ["khost-keep=true"]}),
    ],
)
def test_a_tag_or_metadata_keeps_one_thing(khost, openstack, which, change):
    record = getattr(Kops(openstack, NAME, "kubernetes"), which)
    record |= change
    khost(*RUN, "--yes", "--delete-data")
    assert openstack.ids() == {record["id"]}


def test_terraform_keeps_a_server_with_all_that_it_needs(khost, openstack):
    cluster = Kops(openstack, NAME)
    instances = [{"attributes": {"id": cluster.node["id"]}}]
    server = {"mode": "managed", "type": "openstack_compute_instance_v2", "name": "node", "instances": instances}
    (khost.home / "state").write_text(json.dumps({"version": 4, "resources": [server]}))
    khost(*RUN, "--yes", "--delete-data", "--protect", "terraform:state")
    needed = cluster.node, cluster.nic, cluster.door, cluster.data, cluster.group, cluster.interface, cluster.router
    assert {record["id"] for record in needed} <= openstack.ids() and cluster.router["routes"]
    assert openstack.all("loadbalancers") == []


def test_the_clusters_own_api_proves_some_things_and_retains_one(khost, openstack):
    cluster = Kops(openstack, NAME, "kubernetes")
    detached = cluster.claim()
    openstack.all("pools")[0]["members"].clear()

    def volume(record, policy):
        driver = "cinder.csi.openstack.org"
        about = {"name": "pv", "annotations": {"pv.kubernetes.io/provisioned-by": driver}}
        spec = {"persistentVolumeReclaimPolicy": policy, "csi": {"driver": driver, "volumeHandle": record["id"]}}
        return {"metadata": about, "spec": spec}

    status = {"loadBalancer": {"ingress": [{"ip": cluster.public["floating_ip_address"]}]}}
    objects = {
        "nodes": [{"spec": {"providerID": f"openstack://RegionOne/{cluster.node['id']}"}}],
        "persistentvolumes": [volume(detached, "Delete"), volume(cluster.data, "Retain")],
        "services": [{"metadata": {"namespace": "web", "name": "site"}, "status": status}],
    }
    api = Keystone()
    api.answer = lambda _, path, *__: (
        200,
        {"metadata": {}, "items": objects.get(urlsplit(path).path.split("/")[-1], [])},
        {},
    )
    with serving(api):
        config = {
            "current-context": "shop",
            "contexts": [{"name": "shop", "context": {"cluster": "shop", "user": "shop"}}],
            "clusters": [{"name": "shop", "cluster": {"server": api.url}}],
            "users": [{"name": "shop", "user": {"token": "fake"}}],
        }
        (khost.home / "kubeconfig").write_text(json.dumps(config))
        khost(*RUN, "--yes", "--delete-data", "--kubeconfig", "kubeconfig")
    assert openstack.ids() == {cluster.data["id"]}


def test_leftovers_are_what_controllers_made(khost, openstack):
    cluster = Kops(openstack, NAME)
    result = khost(*RUN, "--leftovers", "--yes", status=1)
    assert "still running" in result.stdout + result.stderr and openstack.writes() == []
    khost(*RUN, "--leftovers", "--live", "--yes")
    assert (openstack.all("loadbalancers"), cluster.router["routes"]) == ([], [])
    assert openstack.all("floatingips") == [cluster.door] and openstack.all("servers") == [cluster.node]


def test_clusters_tells_of_each_and_sweep_takes_the_old_ones(khost, openstack):
    young, gone = Capo(openstack, "ci-young", "young"), Kops(openstack, NAME)
    young.node |= {"created": datetime.now(UTC).isoformat(), "metadata": {"owner": "alice"}}
    openstack._end("servers", gone.node)
    others = openstack.ids()
    Capo(openstack, "ci-old", "kubernetes")
    listed = {row["name"]: row for row in khost("clusters", *PLUGIN, "-o", "json").json()["clusters"]}
    assert {name: row["state"] for name, row in listed.items()} == {
        "ci-young": "running",
        "ci-old": "running",
        NAME: "gone",
    }
    assert (listed["ci-young"]["owner"], listed[NAME]["networks"]) == ("alice", [gone.network["id"]])
    khost("sweep", *PLUGIN, "--match", "ci-*", "--older-than", "6h", "--delete-data", "--yes")
    assert openstack.ids() == others


def test_dump_has_the_clouds_records(khost, openstack):
    cluster = Kops(openstack, NAME)
    dumped = {it["id"]: it for it in khost("dump", *PLUGIN, "--cluster", NAME, "-o", "json").json()["resources"]}
    assert dumped[cluster.home["id"]]["raw"] == cluster.home
    assert dumped[cluster.interface["id"]]["type"] == "router-interface"


def test_why_names_what_holds_a_subnet_or_a_group(khost, openstack):
    cluster, people = Kops(openstack, NAME), Maker(openstack)
    people.server("postgres", people.port(cluster.home, groups=[cluster.group], by_nova=True))

    def holders(record):
        told = khost("why", record["id"].upper(), *PLUGIN, "-o", "json").json()
        return {(it["what"], it["cluster"]) for it in told["holders"]}

    users = {("the server postgres", None), ("the port port-nodes-1 of the server nodes-1", NAME)}
    assert holders(cluster.group) == users
    assert holders(cluster.home) > users | {(f"the load-balancer {cluster.service['name']}", NAME)}
    assert (f"the subnet nova.{NAME}", NAME) in holders(cluster.network)
    assert "is not the id of" in khost("why", "nodes", *PLUGIN, status=2).stderr
