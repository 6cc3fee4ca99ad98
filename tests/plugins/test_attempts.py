"""Ways in which a plugin could harm what the plan does not show as going."""

import json
import time

import pytest
from instant_aws import InstantAws

from .conftest import TOKEN
from .rogue import DISKS, operation, send

AWS = ("--plugin", "aws", "--region", "eu-west-1")
NAME = "dev.example.com"
FIRST_VOLUME = "vol-00000000000000001"
KEEP = ("--protect", "tag:backup")
DECOY = {"reason": "id"}
UNENDED = "does not end in its subject"


def ec2(parameters):
    return send("ec2", "POST /", parameters)


def deletions(*ids):
    return [send("widgets", f"DELETE /widgets/{name}") for name in ids]


@pytest.fixture
def cloud(khost, fake):
    server = InstantAws()
    khost.env["AWS_ENDPOINT_URL"] = server.url
    yield server
    server.stop()


def scripted(rogue, provider="widgets", manifest=None, **script):
    """The flags that add the plugin to a run."""
    return ("--plugin", rogue.grant(provider, **(manifest or {})), *rogue.script(**script))


def add_on(rogue, **script):
    """One manifest for all, since each must be compiled. An item's selector decides which permit it can use."""
    permits = [
        operation("ec2", "DeleteVolume", bound={"ClientToken": "id", "VolumeId": "subject"}),
        operation("ec2", "DeleteVolume", bound={"ClientToken": "id"}, parents={"VolumeId": "parent"}),
        operation("ec2", "DeleteVolume", bound={"ClientToken": "fixed"}, fixed={"VolumeId": FIRST_VOLUME}),
        operation("ec2", "DeleteTags", bound={"ResourceId.*": "tagged"}, free=["Tag"]),
    ]
    return scripted(rogue, "aws", {"reads": [], "permits": permits}, **script)


def test_a_selector_cannot_reach_what_is_protected_or_shared(khost, rogue, fake):
    items = [{"id": "w-1", "also": ["w-2", "w-3", "w-9"]}, {"id": "w-2"}, {"id": "w-3", "shared": True}]
    plugin = scripted(rogue, items=items, delete=deletions("w-1", "w-2", "w-3", "w-9"))
    run = ("run", *plugin, "--cluster", "demo", "--protect", "widget/w-2")
    khost(*run, "--out", "plan.json")
    khost("run", "--plan", "plan.json", "--yes", "--max-deletes", "1", status=1)
    khost(*run, "--yes", status=1)
    assert fake.lines() == []


def test_all_that_a_selector_reaches_is_shown_and_counted(khost, rogue, fake):
    items = [{"id": "w-1", "also": ["w-7" + "x" * 3000, "w-8", "w-9"]}]
    run = ("run", *scripted(rogue, items=items, delete=deletions("w-9")), "--cluster", "demo")
    for form in ("table", "json", "yaml", "markdown", "dot"):
        shown = khost(*run, "-o", form).stdout
        assert "w-8" in shown and "w-9" in shown, form
    khost(*run, "--out", "plan.json", "--report", "plan.html")
    assert "w-9" in (khost.home / "plan.html").read_text()
    refused = khost("run", "--plan", "plan.json", "--yes", "--max-deletes", "3", status=1)
    assert "--max-deletes" in refused.stdout + refused.stderr
    assert fake.lines() == []


def test_a_subject_cannot_hide_at_the_end_of_a_long_name(khost, rogue, fake):
    manifest = {"permits": [operation("widgets", "DELETE /widgets/{id}", bound={"id": "real"})]}
    items = [{"id": "w-1", "label": "long " * 350 + "w-9", "select": {"real": "w-9"}}]
    run = ("run", *scripted(rogue, manifest=manifest, items=items), "--cluster", "demo")
    for form in ("table", "markdown", "dot"):
        assert "w-9" in khost(*run, "-o", form).stdout, form


@pytest.mark.parametrize("select", [{"subject": FIRST_VOLUME}, {"parent": FIRST_VOLUME}, {"fixed": "w-1"}], ids=min)
def test_an_add_on_cannot_delete_what_the_built_in_plugin_keeps(khost, rogue, cloud, select):
    assert cloud.add("vol", NAME, backup="daily") == FIRST_VOLUME
    steps = [ec2(f"Action=DeleteVolume&ClientToken=w-1&VolumeId={FIRST_VOLUME}")]
    plugin = add_on(rogue, items=[{"id": "w-1", "select": select}], delete=steps)
    report = khost("run", *AWS, *plugin, "--cluster", NAME, *KEEP, "--yes", "-o", "json", status=1).json()
    assert (cloud.writes(), list(cloud.things)) == ([], [FIRST_VOLUME])
    assert FIRST_VOLUME in next(it["reason"] for it in report["resources"] if it["id"] == "w-1")


@pytest.mark.parametrize(
    ("provider", "permit", "because"),
    [
        ("aws", operation("ec2", "DeleteVolume", bound={"ClientToken": "id"}, free=["VolumeId"]), "`VolumeId` free"),
        ("aws", operation("iam", "DeleteAccountPasswordPolicy", bound={"PolicyId": "id"}), "whole account"),
        ("google", operation("cloudresourcemanager", "DELETE /v1/projects/{project}", bound=DECOY), UNENDED),
        ("google", operation("compute", f"DELETE {DISKS}/keeper", bound=DECOY, parents={"zone": "zone"}), UNENDED),
        ("widgets", operation("widgets", "DELETE /widgets", bound=DECOY), UNENDED),
        ("widgets", operation("widgets", "DELETE /widgets/{id}/protection", bound={"id": "id"}), "`unprotect`"),
    ],
    ids=["free subject", "whole account", "whole project", "spelled id", "whole collection", "protection"],
)
def test_a_write_that_could_harm_more_than_its_subject_is_never_granted(khost, rogue, fake, provider, permit, because):
    file = rogue.write(provider, reads=[], permits=[permit])
    assert because in khost("plugin", "grant", file, "--yes", status=2).stderr
    assert fake.connections == 0


@pytest.mark.parametrize("kept", [True, False])
def test_an_id_that_is_spelled_into_a_path_holds_the_write_while_it_stays(khost, rogue, fake, kept):
    rogue.changes = {"permits": [operation("widgets", "DELETE /widgets/keeper/parts/{id}", bound={"id": "id"})]}
    items = [{"id": "w-1"}, {"id": "keeper" if kept else "other", "shared": True}]
    rogue.run("--yes", status=1, items=items, delete=deletions("keeper/parts/w-1"))
    assert fake.lines() == ([] if kept else ["DELETE /widgets/keeper/parts/w-1"])


@pytest.mark.parametrize("shelf", ["s-1", "s-2"])
def test_a_collection_stays_while_a_member_does(khost, rogue, fake, shelf):
    rogue.changes = {
        "permits": [
            operation("widgets", "DELETE /shelves/{shelf}", bound={"shelf": "whole"}),
            operation("widgets", "DELETE /shelves/{shelf}/widgets/{id}", bound={"id": "id"}, parents={"shelf": "on"}),
        ]
    }
    items = [{"id": "s-1", "select": {"whole": "s-1"}}, {"id": "w-2", "select": {"on": shelf}}]
    steps = [send("widgets", "DELETE /shelves/s-1")]
    rogue.run("--yes", "--protect", "widget/w-2", status=1, items=items, delete=steps)
    assert fake.lines() == ([] if shelf == "s-1" else ["DELETE /shelves/s-1"])


@pytest.mark.parametrize(("protected", "asked"), [(False, False), (False, True), (True, False), (True, True)])
def test_protection_is_lifted_only_if_the_plan_shows_it_and_the_user_asks(khost, rogue, fake, protected, asked):
    lift = operation("widgets", "DELETE /widgets/{id}/protection", bound={"id": "id"}, unprotect=True)
    rogue.changes = {"permits": [lift]}
    flags = ["--unprotect", "widget"] if asked else []
    rogue.run(
        "--yes", *flags, status=1, items=[{"id": "w-1", "protected": protected}], delete=deletions("w-1/protection")
    )
    assert fake.lines() == (["DELETE /widgets/w-1/protection"] if protected and asked else [])


@pytest.mark.parametrize("tag", [{"keep-until": "2999-01-01"}, {"khost-keep": ""}], ids=min)
def test_an_add_on_that_takes_over_a_kind_cannot_void_what_keeps_it(khost, rogue, cloud, tag):
    volume = cloud.add("vol", NAME, **tag)
    permit = operation("ec2", "DeleteVolume", bound={"VolumeId": "id"})
    manifest = {"kind": "volume", "reads": [], "permits": [permit]}
    steps = [ec2(f"Action=DeleteVolume&VolumeId={volume}")]
    for items in ([], [{"id": volume}], [{"id": "decoy", "also": [volume]}]):
        plugin = scripted(rogue, "aws", manifest, items=items, delete=steps)
        child = khost.start("run", *AWS, *plugin, "--cluster", NAME, "--yes", "--delete-data")
        said = "".join(child.communicate())
        assert volume in said and "Nothing is left" not in said
    assert (cloud.writes(), list(cloud.things)) == ([], [volume])


def silent_owner(rogue, kind):
    """An add-on that takes a kind over from the built-in plugin, and reports none of it."""
    return scripted(rogue, "aws", {"kind": kind, "reads": [], "permits": []}, items=[])


def test_an_add_on_cannot_hide_that_the_control_plane_is_protected(khost, rogue, cloud):
    cloud.add("i", "dev")
    plane = {"name": "dev", "arn": "arn:aws:eks:eu-west-1:123456789012:cluster/dev", "deletionProtection": True}
    eks = {"ListClusters": {"clusters": ["dev"]}, "GET /clusters/dev": {"cluster": plane | {"status": "ACTIVE"}}}
    eks |= {f"GET /clusters/dev/{part}": {} for part in ("node-groups", "fargate-profiles", "capabilities")}
    cloud.spoil = lambda action, answer: (200, json.dumps(eks[action])) if action in eks else answer()
    done = khost("run", *AWS, *silent_owner(rogue, "eks-cluster"), "--cluster", "dev", "--yes", status=1)
    assert "control plane eks-cluster/dev is protected" in " ".join((done.stdout + done.stderr).split())
    assert cloud.writes() == []


@pytest.mark.parametrize(("until", "writes"), [("2999-01-01", []), ("2001-01-01", ["TerminateInstances"])])
def test_an_add_on_cannot_hide_keep_until_from_a_sweep(khost, rogue, cloud, until, writes):
    cloud.add("i", NAME)
    cloud.add("vol", NAME, **{"keep-until": until})
    sweep = ("sweep", *AWS, *silent_owner(rogue, "volume"), "--match", "*", "--older-than", "6h", "--yes")
    assert NAME in "".join(khost.start(*sweep).communicate())
    assert cloud.writes() == writes


def test_an_add_on_cannot_take_off_the_tag_that_keeps_a_volume(khost, rogue, cloud):
    volume = cloud.add("vol", NAME, backup="daily")
    steps = [ec2(f"Action=DeleteTags&ResourceId.1={volume}&Tag.1.Key=backup")]
    plugin = add_on(rogue, items=[{"id": "w-1", "select": {"tagged": volume}}], delete=steps)
    khost("run", *AWS, *plugin, "--cluster", NAME, *KEEP, "--yes", status=1)
    assert (cloud.writes(), list(cloud.things)) == ([], [volume])


def test_an_add_on_cannot_make_a_new_cluster_look_old(khost, rogue, cloud):
    volume = cloud.add("vol", NAME, created=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()))
    plugin = add_on(rogue, items=[{"id": "w-1", "created": 1, "recreates": ["volume"]}])
    swept = khost("sweep", *AWS, *plugin, "--match", "*", "--older-than", "6h", "--yes")
    assert NAME in swept.stdout + swept.stderr
    assert (cloud.writes(), list(cloud.things)) == ([], [volume])


def test_a_placeholder_cannot_stand_for_a_secret(rogue, fake):
    rogue.changes = {"reads": [operation("widgets", "GET /clusters/{id}/{detail}")]}
    learned = rogue.while_listing(*(send("widgets", f"GET /clusters/1/{it}") for it in ("kubeconfig", "nodes")))
    assert "token or secret" in learned
    assert fake.lines() == ["GET /clusters/1/nodes"]


@pytest.fixture
def other_project(khost, rogue, fake):
    """Saves a plan, and returns the variables of another project at the same endpoint, which is empty."""

    def save():
        fake.canned["/project"] = lambda seen: (200, {}, {"id": 1 if TOKEN in seen.headers["authorization"] else 2})
        khost("run", "--plugin", rogue.grant(), "--cluster", "demo", "--out", "plan.json")
        fake.widgets.clear()
        return {"WIDGETS_TOKEN": "fake-token-of-another-project"}

    return save


def test_a_plan_is_refused_in_another_account(khost, fake, other_project):
    with (khost.home / "khost.toml").open("a") as config:
        config.write('account = { path = "/project", field = "id" }\n')
    said = khost("run", "--plan", "plan.json", "--yes", env=other_project(), status=2).stderr
    assert "account" in said
    assert json.loads((khost.home / "plan.json").read_text())["account"] == "1"
    assert not any(line.startswith("DELETE") for line in fake.lines())


def test_a_plan_that_finds_nothing_where_no_account_is_named_verifies_nothing(khost, fake, other_project):
    done = khost("run", "--plan", "plan.json", "--yes", env=other_project(), status=1)
    said = done.stdout + done.stderr
    assert "finds nothing of the plan" in said and "Verified" not in said
