"""Notices for whole clusters on each cloud: the command that keeps one, and nodes that are replaced."""

import shlex
import sys

from books import AREA, GRACE, let_pass, lines, notices, sweep, warn
from locations import ROOT

sys.path += [str(ROOT / "tests" / folder) for folder in ("aws", "azure", "gce", "hetzner", "openstack")]

from azure_clusters import kops, platform  # noqa: E402
from fake_azure import REGION as AZURE_REGION  # noqa: E402
from fake_azure import azure  # noqa: E402, F401
from fake_google import PROJECT, REGION  # noqa: E402
from fake_hetzner import hetzner  # noqa: E402, F401
from fake_openstack import openstack  # noqa: E402, F401
from gce_cluster import Cluster as GoogleCluster  # noqa: E402
from gce_cluster import google  # noqa: E402, F401
from moto_cloud import aws, moto_server  # noqa: E402, F401
from openstack_clusters import Kops  # noqa: E402
from scene import Cluster  # noqa: E402

# ruff: noqa: F811
NAME = "dev.k8s.local"
# moto dates what it makes by the real clock.
YOUNG = "--older-than", "0s"


def keep_command(khost, area, *flags):
    warn(khost, *flags, area=area)
    let_pass(khost, days=4)
    [notice] = notices(khost)
    return shlex.split(notice["keepCommand"])


def assert_kept(khost, area, *flags):
    assert f"has keep-until={notices(khost)[0]['keepUntil']}" in warn(khost, *flags, area=area)[NAME]["why"]
    assert lines(khost, "deleting") == []


def test_on_aws_new_nodes_change_nothing_and_the_command_keeps_the_cluster(khost, aws):
    cluster, ec2 = Cluster(aws, NAME), aws.client("ec2")
    claim = cluster.make.volume("pvc-1", {"kubernetes.io/created-for/pvc/name": "db"})
    words = keep_command(khost, AREA, *YOUNG)
    assert {it["id"]: it["size"] for it in notices(khost)[0]["resources"] if it["data"]} == {claim: 20 << 30}

    machines = aws.client("autoscaling").describe_auto_scaling_instances()["AutoScalingInstances"]
    ec2.terminate_instances(InstanceIds=[it["InstanceId"] for it in machines])
    assert sweep(khost, *GRACE, *YOUNG, "--delete-data")[NAME]["action"] == "delete"

    assert words[:4] == ["aws", "ec2", "create-tags", "--resources"] and words[7:] == ["--region", "eu-west-1"]
    ec2.create_tags(Resources=[words[4]], Tags=[dict(part.split("=") for part in words[6].split(","))])
    assert_kept(khost, AREA, *YOUNG)
    assert [line["event"] for line in lines(khost)] == ["first-seen", "notice", "grew", "shrank", "withdrawn"]

    ec2.delete_tags(Resources=[words[4]], Tags=[{"Key": "keep-until"}])
    row = sweep(khost, *YOUNG, "--delete-data", "--yes")[NAME]
    deleted = {f"{line['kind']}/{line['id']}": line["size"] for line in lines(khost, "deleted")}
    assert sorted(deleted) == sorted(row["deleted"]) and deleted[f"volume/{claim}"] == 20 << 30


def test_the_command_keeps_a_cluster_on_google_cloud(khost, google):
    GoogleCluster(google, NAME)
    area = "--plugin", "gce", "--project", PROJECT, "--region", REGION
    _, _, collection, verb, name, labels, zone, project = keep_command(khost, area)
    assert (verb, project) == ("add-labels", f"--project={PROJECT}")
    record = google.resources[f"zones/{zone.removeprefix('--zone=')}/{collection}/{name}"]
    record["labels"] = record["labels"] | dict([labels.removeprefix("--labels=").split("=")])
    assert collection == "disks"
    assert_kept(khost, area)


def test_the_command_keeps_a_cluster_on_azure(khost, azure):
    kops(azure, NAME, platform(azure))
    area = "--plugin", "azure", "--region", AZURE_REGION
    words = keep_command(khost, area)
    record = azure.get(words[words.index("--resource-id") + 1])
    record["tags"] = record.get("tags", {}) | dict([words[-1].split("=")])
    assert_kept(khost, area)


def test_the_command_keeps_a_cluster_on_hetzner(khost, hetzner):
    hetzner.cluster(NAME)
    area = "--plugin", "hetzner"
    _, kind, _, id_, label = (word for word in keep_command(khost, area) if word != "--overwrite")
    hetzner.records[f"{kind}s"][int(id_)]["labels"] |= dict([label.split("=")])
    assert_kept(khost, area)


def test_the_command_keeps_a_cluster_on_openstack(khost, openstack):
    Kops(openstack, NAME)
    area = "--plugin", "openstack"
    *_, kind, verb, flag, tag, id_ = keep_command(khost, area)
    assert (verb, flag) == ("set", "--tag")
    [record] = [it for it in openstack.all(f"{kind}s") if it["id"] == id_]
    record["tags"] = [*record["tags"], tag]
    assert_kept(khost, area)


def test_kept_data_that_names_no_cluster_is_still_there_for_the_next_sweep(khost, hetzner):
    server = hetzner.cluster(NAME)["servers"]
    claim = hetzner.add("volumes", "pvc-1", labels={"managed-by": "csi-driver", "pvc-name": "db"}, server=server["id"])
    area = "--plugin", "hetzner"
    for _ in range(2):
        assert len(sweep(khost, "--yes", area=area, status=1)[NAME]["keptData"]) == 1
        assert hetzner.ids() == {claim["id"]}
    sweep(khost, "--delete-data", "--yes", area=area)
    assert hetzner.ids() == set() and sweep(khost, area=area) == {}
