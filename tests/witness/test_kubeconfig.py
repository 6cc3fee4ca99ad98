"""`--kubeconfig`, against a real API server."""

import json
import shlex
import sys
from types import SimpleNamespace

import kube_server
import pytest
import yaml
from clouds import delete, gce_cluster, google, plan, scene  # noqa: F401
from kube_server import NOBODY, READER
from locations import NOWHERE
from moto.eks.models import eks_backends
from moto_cloud import aws, moto_server  # noqa: F401

# ruff: noqa: F811
FLAG = ("--kubeconfig", "kubeconfig")
RUN = ("run", *scene.scope(), *FLAG)
CLAIM = {"kubernetes.io/created-for/pvc/name": "data"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with kube_server.running(tmp_path_factory.mktemp("kube")) as kube:
        yield kube


@pytest.fixture
def kube(server, khost):
    save(khost, server.config())
    yield server
    server.clear()


@pytest.fixture
def site(aws, kube):
    """A cluster of one machine, in a network that it borrows."""
    anyone, ours = scene.Maker(aws), scene.Maker(aws, scene.OWNED)
    vpc = anyone.vpc("shared")
    subnet = anyone.subnet("shared", vpc, 0)
    machine = ours.instance("node", subnet)
    kube.node(f"aws:///eu-west-1a/{machine}")
    return SimpleNamespace(anyone=anyone, ours=ours, vpc=vpc, subnet=subnet, machine=machine)


def save(khost, config):
    (khost.home / "kubeconfig").write_text(yaml.safe_dump(config))


def volumes(aws):
    return {one["VolumeId"] for one in aws.client("ec2").describe_volumes()["Volumes"] if not one["Attachments"]}


def claims_volume(site):
    return site.ours.tag(site.ours.volume("data"), more=CLAIM)


def balancer(aws, site, name, tags=None):
    more = {"Tags": scene.pairs(tags)} if tags else {}
    made = aws.client("elbv2").create_load_balancer(Name=name, Type="network", Subnets=[site.subnet], **more)
    return made["LoadBalancers"][0]["LoadBalancerArn"], made["LoadBalancers"][0]["DNSName"]


def test_retained_and_imported_volumes_stay_and_fail_no_run(khost, aws, kube, site):
    retained, imported, provisioned = (claims_volume(site) for _ in range(3))
    kube.volume("db", retained, "Retain")
    kube.volume("old", imported, provisioned=False)
    kube.volume("cache", provisioned)
    planned = plan(khost, *FLAG, "--delete-data")
    assert planned[retained]["why"][0] == "the PersistentVolume pvc-db (claim web/db) has the policy Retain"
    assert "imported" in planned[imported]["why"][0]
    delete(khost, *FLAG, "--delete-data")
    assert volumes(aws) == {retained, imported}
    assert {request["verb"] for request in kube.requests()} == {"list"}


def test_a_retained_volume_needs_no_choice_about_data(khost, aws, kube, site):
    kube.volume("db", retained := claims_volume(site), "Retain")
    assert "khost-keep" in khost(*RUN, "--yes").stdout
    assert volumes(aws) == {retained}


def test_the_offered_command_does_as_the_cluster_said_though_that_is_gone(khost, aws, kube, site):
    kube.volume("db", retained := claims_volume(site), "Retain")
    kube.volume("cache", claims_volume(site))
    kube.volume("untagged", site.anyone.volume("untagged"))
    lines = khost(*RUN, "--yes", status=1).stdout.replace("\\\n", "").splitlines()
    (command,) = [shlex.split(line) for line in lines if line.strip().startswith("khost ") and "--delete-data" in line]
    (khost.home / "kubeconfig").unlink()
    khost(*command[1:])
    assert volumes(aws) == {retained}


def test_a_provisioned_volume_is_ours_with_no_tag_unless_a_mark_is_against_it(khost, aws, kube, site):
    untagged, strangers = site.anyone.volume("ours"), site.anyone.volume("theirs")
    neighbours = scene.Maker(aws, {"kubernetes.io/cluster/prod.example.com": "owned"}).volume("prod")
    kube.volume("cache", untagged)
    kube.volume("copied", neighbours)
    assert untagged not in plan(khost)
    planned = plan(khost, *FLAG)[untagged]
    assert (planned["claim"], planned["action"], planned["data"]["served"]) == ("owned", "keep", "claim web/cache")
    delete(khost, *FLAG, "--delete-data")
    assert volumes(aws) == {strangers, neighbours}


def test_a_balancer_in_a_status_is_ours_unless_a_mark_is_against_it(khost, aws, kube, site):
    (_, of_service), (of_ingress, host) = balancer(aws, site, "service"), balancer(aws, site, "ingress")
    shared, shared_host = balancer(aws, site, "shared", scene.SHARED)
    strangers, _ = balancer(aws, site, "stranger")
    kube.service("api", hostname=of_service)
    kube.service("borrowed", hostname=shared_host)
    kube.ingress("site", hostname=host)
    assert "the Ingress web/site" in plan(khost, *FLAG)[of_ingress]["why"][0]
    delete(khost, *FLAG)
    left = aws.client("elbv2").describe_load_balancers()["LoadBalancers"]
    assert {one["LoadBalancerArn"] for one in left} == {shared, strangers}


def test_a_saved_plan_keeps_what_was_said_and_no_token(khost, aws, kube, site):
    kube.volume("db", retained := claims_volume(site), "Retain")
    kube.volume("cache", site.anyone.volume("untagged"))
    files = {"--out": "plan.json", "--audit": "audit.jsonl", "--record": "run.jsonl", "--report": "report.html"}
    result = khost(*RUN, "--delete-data", "--verbose", *(word for pair in files.items() for word in pair))
    for written in (result.stdout, result.stderr, *((khost.home / file).read_text() for file in files.values())):
        assert READER not in written and kube.encoded("ca.crt") not in written
    (khost.home / "kubeconfig").unlink()
    assert "has the policy Retain" in scene.by_id(khost("run", "--plan", "plan.json", "-o", "json"))[retained]["why"][0]
    khost("run", "--plan", "plan.json", "--yes")
    assert volumes(aws) == {retained}


def test_on_google_cloud(khost, google, kube):
    cluster = gce_cluster.Cluster(google, scene.NAME)
    retained = cluster.volume("pvc-1", cluster.instances[1], description=gce_cluster.claim("web", "db"))
    untagged, strangers = (google.add(f"{cluster.zones[0]}/disks/{name}") for name in ("pvc-2", "pvc-3"))
    _, project, _, zone, _, machine = cluster.instances[1].split("/")[-6:]
    kube.node(f"gce://{project}/{zone}/{machine}")
    for name, link, policy in (("db", retained, "Retain"), ("cache", untagged, "Delete")):
        kube.volume(name, link[link.index("projects/") :], policy, driver="pd.csi.storage.gke.io")
    khost("run", *gce_cluster.scope(scene.NAME), *FLAG, "--delete-data", "--yes")
    assert set(google.resources) == {gce_cluster.path(retained), gce_cluster.path(strangers)}


def test_no_kubeconfig_is_read_by_default(khost, kube, site):
    (khost.home / ".kube").mkdir()
    (khost.home / ".kube/config").write_text((khost.home / "kubeconfig").read_text())
    before = len(kube.requests())
    khost("run", *scene.scope(), env={"KUBECONFIG": "kubeconfig"})
    assert len(kube.requests()) == before
    assert "--kubeconfig" in khost("run", *scene.scope(), "--context", "dev", status=2).stderr


def test_a_neighbours_context_changes_nothing(khost, aws, kube, site):
    kube.clear()
    theirs = scene.Maker(aws, {"kubernetes.io/cluster/prod.example.com": "owned"}).instance("prod", site.subnet)
    kube.node(f"aws:///eu-west-1a/{theirs}")
    kube.volume("cache", volume := site.anyone.volume("theirs"))
    before = scene.inventory(aws)
    for server in ({}, {"tls-server-name": "api.dev.example.com"}):
        save(khost, kube.config(**server))
        refusal = khost(*RUN, "--delete-data", "--yes", status=2).stderr
        assert theirs in refusal and "--context" in refusal
    assert scene.inventory(aws) == before and volumes(aws) == {volume}


def test_with_no_node_only_a_proven_endpoint_shows_the_cluster(khost, kube, site):
    kube.clear()
    assert "no node" in khost(*RUN, status=2).stderr
    named = {"tls-server-name": "api.dev.example.com"}
    save(khost, kube.config(**named))
    khost(*RUN)
    save(khost, kube.config(**named, **{"insecure-skip-tls-verify": True}))
    khost(*RUN, status=2)


def test_eks_is_known_by_its_endpoint(khost, aws, kube, site):
    kube.clear()
    kube.node("aws:///eu-west-1a/0123abcd/fargate-ip-172-20-0-7.eu-west-1.compute.internal")
    hosts = {}
    for name in ("shop", "other"):
        network = {"subnetIds": [site.subnet]}
        aws.client("eks").create_cluster(
            name=name, roleArn="arn:aws:iam::123456789012:role/eks", resourcesVpcConfig=network
        )
        hosts[name] = f"{name}.gr7.eu-west-1.eks.amazonaws.com"
        eks_backends["123456789012"]["eu-west-1"].clusters[name].endpoint = f"https://{hosts[name].upper()}"
    for name, status in (("shop", 0), ("other", 2)):
        save(khost, kube.config(**{"tls-server-name": hosts[name]}))
        khost("run", *scene.scope("shop"), *FLAG, status=status)


def test_leftovers_of_a_live_cluster_are_heard_of_too(khost, aws, kube, site):
    kube.volume("db", retained := claims_volume(site), "Retain")
    kube.volume("cache", site.anyone.volume("untagged"))
    delete(khost, *FLAG, "--leftovers", "--live", "--delete-data")
    assert volumes(aws) == {retained} and site.machine in scene.inventory(aws)


def test_an_api_that_does_not_answer_stops_the_run(khost, aws, kube, site):
    before = scene.inventory(aws)
    for config, cause in [
        (kube.config(server=NOWHERE.replace("http", "https")), "does not answer"),
        (kube.config(**{"certificate-authority-data": kube.encoded("other-ca.crt")}), "certificate"),
        (kube.config({"token": "expired"}), "refuses the credentials"),
        (kube.config({"token": NOBODY}), "Allow `list`"),
    ]:
        save(khost, config)
        assert cause in khost(*RUN, "--yes", status=1).stderr
    assert scene.inventory(aws) == before


def test_each_way_to_sign_in(khost, kube, site):
    (khost.home / "token").write_text(f"{READER}\r\n")
    program = khost.home / "sign in.py"
    program.write_text(
        f"#!{sys.executable}\nimport json, os, sys\nasked = json.loads(os.environ['KUBERNETES_EXEC_INFO'])\n"
        "assert sys.argv[1:] == ['a b'] and asked['spec']['cluster']['server'].startswith('https://127.0.0.1')\n"
        "print(json.dumps(asked | {'status': json.loads(os.environ['STATUS'])}))\n"
    )
    program.chmod(0o755)

    def by_program(**status):
        protocol = {"apiVersion": "client.authentication.k8s.io/v1", "provideClusterInfo": True, "args": ["a b"]}
        return {
            "exec": protocol
            | {"command": "./sign in.py", "env": [{"name": "STATUS", "value": json.dumps(status or None)}]}
        }

    certificate, key = kube.folder / "reader.crt", kube.folder / "reader.key"
    for user in [
        {"tokenFile": "token"},
        {"client-certificate": str(certificate), "client-key": str(key)},
        {"client-certificate-data": kube.encoded("reader.crt"), "client-key-data": kube.encoded("reader.key")},
        {"token": kube_server.ADMIN, "as": "reader"},
        by_program(token=READER),
        by_program(clientCertificateData=certificate.read_text(), clientKeyData=key.read_text()),
    ]:
        save(khost, kube.config(user))
        khost(*RUN)
    for user, cause in [
        (by_program(), "printed no ExecCredential"),
        ({"exec": {"apiVersion": "v1", "command": "./absent", "args": None, "env": None}}, "absent`"),
        ({"token": kube_server.ADMIN, "as": "nobody"}, "forbidden"),
    ]:
        save(khost, kube.config(user))
        assert cause in khost(*RUN, status=1).stderr


def test_a_context_is_chosen_from_a_file_as_windows_saves_it(khost, kube, site):
    config = kube.config() | {"current-context": "prod", "preferences": {}}
    config["contexts"].append({"name": "prod", "context": {"cluster": "prod", "namespace": "web"}})
    config["clusters"].append({"name": "prod", "cluster": {"server": NOWHERE}})
    (khost.home / "kubeconfig").write_text(yaml.safe_dump(config), encoding="utf-16", newline="\r\n")
    assert "context prod" in khost(*RUN, status=1).stderr
    assert "Did you mean `dev`" in khost(*RUN, "--context", "deva", status=2).stderr
    khost(*RUN, "--context", "dev")


def test_a_damaged_file_is_refused_and_never_quoted(khost, kube, site):
    for text, cause in [
        (f"users:\n- name: dev\n  user: {READER}\n", "line 3"),
        (f"users: [{{token: {READER}\n", "cannot be read"),
        ("kind: Config\nusers: null\n", "no current context"),
        (json.dumps(kube.config({"token": f"{READER}\u0007"})), "token of the context dev is damaged"),
        (
            json.dumps(
                kube.config({"client-certificate-data": kube.encoded("reader.crt"), "client-key-data": f"{READER}!"})
            ),
            "base64",
        ),
        (json.dumps(kube.config({"auth-provider": {"name": "oidc", "config": {"id-token": READER}}})), "auth-provider"),
        (json.dumps(kube.config() | {"users": []}), "lacks the user `dev`"),
    ]:
        (khost.home / "kubeconfig").write_text(text)
        refusal = khost(*RUN, status=2).stderr
        assert cause in refusal and READER not in refusal
    assert "same file" in khost(*RUN, "--out", "kubeconfig", status=2).stderr


def test_a_list_is_read_to_its_last_page(khost, kube, site):
    kube.clear()
    for _ in range(500):
        kube.node(None)
    kube.add("/api/v1/nodes", "the-last", {"providerID": f"aws:///eu-west-1a/{site.machine}"})
    khost(*RUN)
    assert any("continue=" in request["requestURI"] for request in kube.requests())
