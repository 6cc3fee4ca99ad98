"""The page on sweeps."""

from manual_accounts import CONTROLLERS, add_test_clusters, stage  # noqa: F401
from manual_reader import follows, reader  # noqa: F401
from moto.ec2.models import ec2_backends
from moto_cloud import REGION, aws, moto_server  # noqa: F401

# isort: split
from books import let_pass, notices

# ruff: noqa: F811
PAGE = "docs/janitor.md"


@follows(PAGE, "Sweeping many clusters")
def test_leftovers_and_then_old_test_clusters(reader, stage):
    add_test_clusters(stage("leftovers"))
    assert reader.run().gone == CONTROLLERS
    assert "e2e-2" in reader.run().stdout
    assert reader.run().gone == {"volume e2e-1"}


@follows(PAGE, "Accounts and regions")
def test_an_organisation(reader, aws, stage):
    stage("leftovers")
    organisation = aws.client("organizations")
    organisation.create_organization(FeatureSet="ALL")
    member = organisation.create_account(AccountName="ci", Email="ci@example.com")["CreateAccountStatus"]["AccountId"]
    volume = ec2_backends[member][REGION].create_volume(1, f"{REGION}a")
    volume.add_tags({"kubernetes.io/cluster/e2e-9": "owned", "CSIVolumeName": "pvc-1"})
    preview = reader.run().stdout
    assert all(word in preview for word in ("shop", member, "e2e-9"))


@follows(PAGE, "Warn, then delete")
def test_a_notice_comes_before_the_deletion(reader, khost, stage):
    shop = stage("leftovers")
    add_test_clusters(shop)
    shop.group("e2e-1", {"kubernetes.io/cluster/e2e-1": "owned"})
    reader.waiting *= 2
    assert not reader.run().gone
    assert [notice["cluster"] for notice in notices(khost)] == ["e2e-1"]
    let_pass(khost, days=4)
    assert reader.run().gone == {"group e2e-1"}


@follows(PAGE, "Output")
def test_a_sweeps_plans_and_report(reader, khost, stage):
    stage("first")
    reader.run()
    assert "k8s-shop-web" in (khost.home / "sweep.html").read_text()
    assert "7 to delete" in reader.run().stdout
