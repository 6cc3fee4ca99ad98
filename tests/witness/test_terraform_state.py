"""`--protect terraform:FILE`."""

import json
import shlex
import shutil
from pathlib import Path

import opentofu
import pytest
from clouds import gce_cluster, google, plan, scene  # noqa: F401
from moto_cloud import aws, moto_server  # noqa: F401

# ruff: noqa: F811
FLAG = ("--protect", "terraform:terraform.tfstate")
RUN = ("run", *scene.scope(), *FLAG)
SECRET = "hunter2"
MANAGED = "managed by Terraform as "


def state(**attributes):
    """Of one resource of each type."""
    resources = [
        {"mode": "managed", "type": sort, "name": "it", "instances": [{"attributes": values | {"password": SECRET}}]}
        for sort, values in attributes.items()
    ]
    return json.dumps({"version": 4, "resources": resources})


def save(khost, text, **how):
    (khost.home / "terraform.tfstate").write_text(text, **how)


def addresses(planned):
    reasons = {one["why"][0] for one in planned.values() if one["action"] == "keep"}
    return {reason.removeprefix(MANAGED) for reason in reasons if reason.startswith(MANAGED)}


@pytest.fixture
def volume(aws, khost):
    made = scene.Maker(aws, scene.OWNED).volume("managed")
    save(khost, state(aws_ebs_volume={"id": made}))
    return made


def test_all_that_opentofu_manages_stays_and_the_rest_goes(khost, aws, tmp_path):
    shutil.copytree(Path(__file__).with_name("state"), tmp_path, dirs_exist_ok=True)
    tofu, ours = opentofu.runner(khost.env, tmp_path, tmp_path), scene.Maker(aws, scene.OWNED)
    looked_up = ours.volume("looked-up")
    tofu("init")
    tofu("apply", "-auto-approve", "-var", f"looked_up={looked_up}")
    (tmp_path / "shown.json").write_text(tofu("show", "-json"))
    managed = scene.inventory(aws) - {looked_up}
    made = {
        one["type"]: one["instances"][0]["attributes"]["id"] for one in json.loads(tofu("state", "pull"))["resources"]
    }
    ours.instance("node", made["aws_subnet"])
    ours.security_group("nodes", made["aws_vpc"])
    ours.key_pair("nodes.dev.example.com")
    scene.add_record(aws, made["aws_route53_zone"], "api.dev.example.com")

    expected = {"aws_vpc.main", "aws_subnet.nodes[0]", "aws_subnet.nodes[1]", "aws_iam_role.nodes"}
    expected |= {"aws_route53_record.controller", 'module.disks["web"].aws_ebs_volume.data["db"]'}
    assert addresses(plan(khost, *FLAG)) == expected
    assert addresses(plan(khost, "--protect", "terraform:shown.json")) == expected

    result = khost(*RUN, "--delete-data", "--verbose", "--out", "plan.json", "--report", "report.html")
    for written in (
        result.stdout,
        result.stderr,
        *((tmp_path / file).read_text() for file in ("plan.json", "report.html")),
    ):
        assert SECRET not in written and made["terraform_data"] not in written and "terraform_data" not in written
    (tmp_path / "terraform.tfstate").unlink()
    khost("run", "--plan", "plan.json", "--yes")
    assert scene.inventory(aws) == managed


def test_a_sweep_keeps_it_too(khost, aws, volume):
    other = scene.Maker(aws, scene.OWNED).volume("other")
    sweep = "sweep", "--plugin", "aws", "--region", scene.REGION, "--match", "*", "--older-than", "0s"
    khost(*sweep, *FLAG, "--delete-data", "--yes")
    assert scene.inventory(aws) & {volume, other} == {volume}


def test_the_offered_command_names_the_state_again(khost, aws, volume):
    scene.Maker(aws, scene.OWNED).volume("data")
    lines = khost(*RUN).stdout.replace("\\\n", "").splitlines()
    commands = [shlex.split(line) for line in lines if line.strip().startswith("khost ") and "--delete-data" in line]
    assert [FLAG[1] in command for command in commands] == [True]


def test_on_google_cloud_a_namesake_of_another_kind_still_goes(khost, google):
    cluster = gce_cluster.Cluster(google, scene.NAME)
    disk = cluster.volume("pvc-1", cluster.instances[1], description=gce_cluster.claim("web", "db"))
    namesake = cluster.instances[1].replace("/instances/", "/snapshots/")
    kept = {"google_compute_disk": disk, "google_compute_network": cluster.network, "google_compute_snapshot": namesake}
    save(khost, state(**{sort: {"id": url[url.index("projects/") :], "self_link": url} for sort, url in kept.items()}))
    khost("run", *gce_cluster.scope(scene.NAME), *FLAG, "--delete-data", "--yes")
    left = set(google.resources)
    assert {gce_cluster.path(disk), gce_cluster.path(cluster.network)} <= left
    assert not left & {gce_cluster.path(instance) for instance in cluster.instances}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_powershell_saves_it_reads_the_same(khost, volume, encoding):
    odd = {"id": 7, "type": ["a list"], "arn": None, "fqdn": {"of": "objects"}}
    text = json.dumps(json.loads(state(aws_ebs_volume={"id": volume}, another_providers=odd)), indent=2)
    save(khost, text, encoding=encoding, newline="\r\n")
    assert addresses(plan(khost, *FLAG)) == {"aws_ebs_volume.it"}


def test_what_is_no_state_is_refused_and_never_quoted(khost, aws, volume):
    whole = state(aws_ebs_volume={"id": volume})
    for text, cause in [
        ("", "empty"),
        (whole[:-20], "cut short"),
        (whole + whole, "not a state"),
        (json.dumps({"version": SECRET}), "line 1"),
        (json.dumps({"version": 4, "resources": [SECRET]}), "not a state"),
        (json.dumps({"version": 4, "password": SECRET}), "another sort"),
        (json.dumps({"version": 3, "modules": []}), "version 3"),
        (json.dumps({"version": 3, "backend": {"secret_key": SECRET}}), "where the state is stored"),
        (json.dumps({"encrypted_data": SECRET}), "encrypted"),
        (json.dumps({"format_version": "1.2", "planned_values": {}}), "a plan"),
        ('{"values": {"root_module": ' + '{"child_modules": [' * 1000, "not a state"),
    ]:
        save(khost, text)
        refusal = khost(*RUN, "--delete-data", "--yes", status=2).stderr
        assert cause in refusal and "terraform state pull" in refusal and SECRET not in refusal
    with (khost.home / "terraform.tfstate").open("w") as file:
        file.truncate((512 << 20) + 1)
    assert "limit of 512 MiB" in khost(*RUN, status=2).stderr
    assert "same file" in khost(*RUN, "--out", "terraform.tfstate", status=2).stderr
    assert "cannot read" in khost("run", *scene.scope(), "--protect", "terraform:absent", status=2).stderr
    assert volume in scene.inventory(aws)


def test_a_state_that_manages_nothing_gets_a_warning(khost, volume):
    for text in (state(), '{"format_version": "1.0"}'):
        save(khost, text)
        assert "manages nothing" in khost(*RUN).stderr
