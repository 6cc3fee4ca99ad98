"""Users' data stays unless it is asked to go."""

import pytest
from moto.ec2.models.instances import Instance
from moto_cloud import aws, moto_server  # noqa: F401
from scene import NAME, OWNED, Cluster, Maker, by_id, delete, inventory, pairs, run, scope

# ruff: noqa: F811
CLAIM = {"kubernetes.io/created-for/pvc/namespace": "shop", "kubernetes.io/created-for/pvc/name": "db-0"}


def test_a_cluster_with_no_claims_goes_whole(aws, khost):
    before = inventory(aws)
    Cluster(aws, NAME)

    run(khost)

    assert inventory(aws) == before


def test_a_claims_volume_stays_and_its_snapshot_even_on_request(aws, khost):
    before, make = inventory(aws), Maker(aws, OWNED)
    make.vpc(NAME)
    volume = make.volume("pvc", CLAIM)
    snapshot = make.tag(make.ec2.create_snapshot(VolumeId=volume)["SnapshotId"])

    kept = by_id(run(khost, status=1))[volume]

    assert kept["data"] == {"bytes": 20 << 30, "served": "claim shop/db-0"}
    assert inventory(aws) == before | {volume}
    assert [one["action"] for key, one in delete(khost).items() if key.endswith(snapshot)] == ["keep"] * 2
    assert inventory(aws) == before


def test_a_claims_volume_that_ends_with_its_machine_holds_that_and_its_way_out(aws, khost):
    make = Maker(aws, OWNED)
    disk = {"DeviceName": "/dev/sdf", "Ebs": {"VolumeSize": 8, "DeleteOnTermination": True}}
    make.instance("node", make.network(NAME).private, BlockDeviceMappings=[disk])
    [volume] = make.ec2.describe_volumes(Filters=[{"Name": "attachment.device", "Values": ["/dev/sdf"]}])["Volumes"]
    make.ec2.create_tags(Resources=[volume["VolumeId"]], Tags=pairs(CLAIM))
    before = inventory(aws)

    run(khost, "--keep-data")

    assert inventory(aws) == before


def test_a_nodes_disk_that_people_save_during_the_run_stays(aws, khost, monkeypatch):
    make = Maker(aws, OWNED)
    make.instance("node", make.subnet("a", make.vpc(NAME), 0))
    [disk] = [volume["VolumeId"] for volume in make.ec2.describe_volumes()["Volumes"]]
    terminate = Instance.terminate

    def after_a_change_of_mind(instance):
        for device in instance.block_device_mapping.values():
            device.delete_on_termination = False
        terminate(instance)

    monkeypatch.setattr(Instance, "terminate", after_a_change_of_mind)
    khost.start("run", *scope(), "--yes", "--timeout", "60s").communicate()

    assert [(it["VolumeId"], it["State"]) for it in make.ec2.describe_volumes()["Volumes"]] == [(disk, "available")]


@pytest.mark.parametrize("tags", [CLAIM, {"khost-keep": "true"}], ids=["claim", "kept"])
def test_also_takes_no_machine_whose_disk_must_stay(aws, khost, tags):
    make = Maker(aws, OWNED)
    machine = Maker(aws).instance("", make.subnet("a", make.vpc(NAME), 0))
    [disk] = [volume["VolumeId"] for volume in make.ec2.describe_volumes()["Volumes"]]
    make.ec2.create_tags(Resources=[disk], Tags=pairs(tags))

    khost.start("run", *scope(), "--yes", "--timeout", "60s", "--also", f"instance/{machine}").communicate()

    assert {machine, disk} <= inventory(aws)
