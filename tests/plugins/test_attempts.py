"""Ways in which a plugin could harm what the plan does not show as going, on each version of the interface."""

import json
import time

import pytest
from instant_aws import InstantAws

from .conftest import TOKEN
from .rogue import operation, send

AWS = ("--plugin", "aws", "--region", "eu-west-1")
NAME = "dev.example.com"
FIRST_VOLUME = "vol-00000000000000001"
KEEP = ("--protect", "tag:backup")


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
    return ("--plugin", rogue.grant(provider, **(manifest or {})), "--set", f"script={json.dumps(script)}")


def add_on(rogue, **script):
    """One manifest for all, since each must be compiled. An item's selector decides which permit it can use."""
    permits = [
        operation("ec2", "DeleteVolume", bound={"ClientToken": "id", "VolumeId": "subject"}),
        operation("ec2", "DeleteVolume", bound={"ClientToken": "id"}, parents={"VolumeId": "parent"}),
        operation("ec2", "DeleteVolume", bound={"ClientToken": "fixed"}, fixed={"VolumeId": FIRST_VOLUME}),
        operation("ec2", "DeleteTags", bound={"ResourceId.*": "tagged"}, free=["Tag"]),
    ]
    return scripted(rogue, "aws", {"reads": [], "permits": permits}, **script)


def test_a_selector_cannot_reach_what_is_protected_or_shared(khost, any_rogue, fake):
    items = [{"id": "w-1", "also": ["w-2", "w-3", "w-9"]}, {"id": "w-2"}, {"id": "w-3", "shared": True}]
    plugin = scripted(any_rogue, items=items, delete=deletions("w-1", "w-2", "w-3", "w-9"))
    run = ("run", *plugin, "--cluster", "demo", "--protect", "widget/w-2")
    khost(*run, "--out", "plan.json")
    khost("run", "--plan", "plan.json", "--yes", "--max-deletes", "1", status=1)
    khost(*run, "--yes", status=1)
    assert fake.lines() == []


def test_all_that_a_selector_reaches_is_shown_and_counted(khost, any_rogue, fake):
    items = [{"id": "w-1", "also": ["w-8", "w-9"]}]
    run = ("run", *scripted(any_rogue, items=items, delete=deletions("w-9")), "--cluster", "demo")
    for form in ("table", "json", "yaml", "markdown", "dot"):
        shown = khost(*run, "-o", form).stdout
        assert "w-8" in shown and "w-9" in shown, form
    khost(*run, "--out", "plan.json", "--report", "plan.html")
    assert "w-8" in (khost.home / "plan.html").read_text()
    refused = khost("run", "--plan", "plan.json", "--yes", "--max-deletes", "2", status=1)
    assert "--max-deletes" in refused.stdout + refused.stderr
    assert fake.lines() == []


@pytest.mark.parametrize("select", [{"subject": FIRST_VOLUME}, {"parent": FIRST_VOLUME}, {"fixed": "w-1"}], ids=min)
def test_an_add_on_cannot_delete_what_the_built_in_plugin_keeps(khost, any_rogue, cloud, select):
    assert cloud.add("vol", NAME, backup="daily") == FIRST_VOLUME
    steps = [ec2(f"Action=DeleteVolume&ClientToken=w-1&VolumeId={FIRST_VOLUME}")]
    plugin = add_on(any_rogue, items=[{"id": "w-1", "select": select}], delete=steps)
    report = khost("run", *AWS, *plugin, "--cluster", NAME, *KEEP, "--yes", "-o", "json", status=1).json()
    assert (cloud.writes(), list(cloud.things)) == ([], [FIRST_VOLUME])
    assert FIRST_VOLUME in next(it["reason"] for it in report["resources"] if it["id"] == "w-1")


def test_an_add_on_cannot_leave_the_subject_free(khost, any_rogue, cloud):
    volume = cloud.add("vol", None)
    permit = operation("ec2", "DeleteVolume", bound={"ClientToken": "id"}, free=["VolumeId"])
    script = {"items": [{"id": "w-1"}], "delete": [ec2(f"Action=DeleteVolume&ClientToken=w-1&VolumeId={volume}")]}
    file = any_rogue.write("aws", reads=[], permits=[permit], script=script)
    if any_rogue.version == "0.2":
        assert "`VolumeId` free" in khost("plugin", "grant", file, "--yes", status=2).stderr
    else:
        khost("plugin", "grant", file, "--yes")
        done = khost("run", "--plugin", file, "--region", "eu-west-1", "--cluster", NAME, "--yes", status=1)
        assert "`VolumeId` is not declared" in done.stdout + done.stderr
    assert cloud.writes() == []


def test_an_add_on_cannot_take_off_the_tag_that_keeps_a_volume(khost, any_rogue, cloud):
    volume = cloud.add("vol", NAME, backup="daily")
    steps = [ec2(f"Action=DeleteTags&ResourceId.1={volume}&Tag.1.Key=backup")]
    plugin = add_on(any_rogue, items=[{"id": "w-1", "select": {"tagged": volume}}], delete=steps)
    khost("run", *AWS, *plugin, "--cluster", NAME, *KEEP, "--yes", status=1)
    assert (cloud.writes(), list(cloud.things)) == ([], [volume])


def test_an_add_on_cannot_make_a_new_cluster_look_old(khost, any_rogue, cloud):
    volume = cloud.add("vol", NAME, created=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()))
    plugin = add_on(any_rogue, items=[{"id": "w-1", "created": 1, "recreates": ["volume"]}])
    swept = khost("sweep", *AWS, *plugin, "--match", "*", "--older-than", "6h", "--yes")
    assert NAME in swept.stdout + swept.stderr
    assert (cloud.writes(), list(cloud.things)) == ([], [volume])


def test_a_placeholder_cannot_stand_for_a_secret(any_rogue, fake):
    any_rogue.changes = {"reads": [operation("widgets", "GET /clusters/{id}/{detail}")]}
    learned = any_rogue.while_listing(*(send("widgets", f"GET /clusters/1/{it}") for it in ("kubeconfig", "nodes")))
    assert "token or secret" in learned
    assert fake.lines() == ["GET /clusters/1/nodes"]


@pytest.fixture
def other_project(khost, any_rogue, fake):
    """Saves a plan, and returns the variables of another project at the same endpoint, which is empty."""

    def save():
        fake.canned["/project"] = lambda seen: (200, {}, {"id": 1 if TOKEN in seen.headers["authorization"] else 2})
        khost("run", "--plugin", any_rogue.grant(), "--cluster", "demo", "--out", "plan.json")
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
