"""What stands between an operator and a mistake: the account, the question, the digest, the tag that lasts."""

import json
import shlex
import subprocess

import pytest
from instant_aws import error
from locations import BINARY
from words import AREA, NAME, NO_KEYS, RUN

SWEEP = ("sweep", *AREA, "--match", "*", "--older-than", "1h", "--delete-data")
OTHER = "999999999999"


def answering(cloud, **bodies):
    def spoil(action, answer):
        if action not in bodies:
            return answer()
        return 200, f"<{action}Response><{action}Result>{bodies[action]}</{action}Result></{action}Response>"

    cloud.spoil = spoil


@pytest.mark.parametrize("command", [RUN, SWEEP, ("apply", "-f", "spec.yaml", "--region", "eu-west-1")])
def test_another_account_is_refused_before_anything_is_listed(khost, cloud, command):
    cloud.add("vol", NAME)
    (khost.home / "spec.yaml").write_text(f"version: 1\ncluster: {NAME}\nresources: [{{kind: elastic-ip, name: a}}]\n")
    assert cloud.account in khost(*command, "--yes", "--account", OTHER, status=2).stderr
    for key, value in [("allowed-accounts", OTHER), ("forbidden-accounts", cloud.account)]:
        (khost.home / "khost.toml").write_text(f'{key} = ["{value}"]')
        assert f"{key} in khost.toml" in khost(*command, "--yes", "--account", cloud.account, status=2).stderr
    assert set(cloud.calls) == {"GetCallerIdentity"}


def test_the_heading_has_the_alias_and_the_configuration(khost, cloud):
    cloud.add("vol", NAME)
    answering(cloud, ListAccountAliases="<AccountAliases><member>staging</member></AccountAliases>")
    (khost.home / "khost.toml").write_text(f'allowed-accounts = ["{cloud.account}"]\nforbidden-accounts = ["{OTHER}"]')
    for command in [RUN, SWEEP]:
        shown = khost(*command, "--account", OTHER, "--account", "1234-5678-9012").stdout
        assert f"account {cloud.account} (staging)" in shown
        assert f"Configuration: {khost.home / 'khost.toml'}\n" in shown

    (khost.home / "khost.toml").unlink()
    cloud.spoil = lambda action, answer: error(403, "AccessDenied") if action == "ListAccountAliases" else answer()
    shown = khost(*RUN).stdout
    assert f"account {cloud.account}, " in shown and "Configuration: none loaded" in shown


def asking(khost, *args):
    """Returns once khost waits for the name."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    child = subprocess.Popen([BINARY, *args, "--confirm"], env=khost.env, cwd=khost.home, text=True, **pipes)
    assert any("type the cluster's name" in line for line in child.stderr)
    return child


@pytest.mark.parametrize("typed", ["", "yes\n", f"{NAME.upper()}\n"])
def test_confirm_deletes_nothing_without_the_name(khost, cloud, typed):
    volume = cloud.add("vol", NAME)
    child = asking(khost, *RUN)
    assert volume in child.communicate(typed)[0]
    assert (child.returncode, cloud.writes()) == (2, [])


def test_confirm_deletes_what_it_showed_and_no_newcomer(khost, cloud):
    cloud.add("vol", NAME)
    child = asking(khost, *RUN, "--max-deletes", "1", "-o", "json")
    newcomer = cloud.add("vol", NAME)
    result = json.loads(child.communicate(f"{NAME}\r\n")[0])
    assert (child.returncode, result["deleted"], list(cloud.things)) == (1, 1, [newcomer])

    khost(*RUN, "--out", "plan.json")
    child = asking(khost, "run", "--plan", "plan.json")
    child.communicate(f"{NAME}\n")
    assert (child.returncode, cloud.things) == (0, {})


def test_ctrl_c_ends_the_question(khost, cloud):
    cloud.add("vol", NAME)
    with asking(khost, *RUN) as child:
        child.terminate()
        assert (child.wait(timeout=600), cloud.writes()) == (1, [])


@pytest.mark.parametrize("command", [RUN, SWEEP])
def test_protecting_prints_the_command_that_makes_it_last(khost, cloud, command):
    saved = cloud.add("vol", NAME, backup="daily")
    tagged = cloud.add("vol", NAME, backup="daily", **{"khost-keep": ""})
    cloud.add("vol", NAME)
    printed = khost(*command, "--protect", "tag:backup", "--yes").stdout
    [words] = [shlex.split(line) for line in printed.splitlines() if line.startswith("  aws ")]
    assert saved in words and any("khost-keep" in word for word in words)
    assert shlex.join(words[:3]) in khost(*command, "--protect", "tag:backup", "-o", "json").stderr
    khost(*command, "--yes")
    assert list(cloud.things) == [tagged]


def test_a_saved_plan_shows_its_time_identity_and_digest(khost, cloud):
    cloud.add("vol", NAME)
    arn = f"arn:aws:sts::{cloud.account}:assumed-role/preview/ci"
    answering(cloud, GetCallerIdentity=f"<Account>{cloud.account}</Account><Arn>{arn}</Arn>")
    made = khost(*RUN, "--out", "plan.json").stdout
    plan = json.loads((khost.home / "plan.json").read_text())
    reviewed = khost("run", "--plan", "plan.json", env=NO_KEYS).stdout
    khost("run", "--plan", "plan.json", "--account", OTHER, status=2)
    for shown in [made, reviewed, khost("run", "--plan", "plan.json", "--yes").stdout]:
        assert f"Plan made {plan['created'].replace('T', ' ').removesuffix('Z')} UTC by {arn}" in shown
        assert plan["digest"] in shown


def test_a_name_that_finds_nothing_suggests_the_nearest(khost, cloud):
    for name in ["dev.example.com", "dev2.example.com", "zebra"]:
        cloud.add("vol", name)
    for typed in ["dve.example.com", "dev"]:
        said = khost("run", *AREA, "--cluster", typed).stderr
        assert "Did you mean `dev.example.com` or `dev2.example.com`?" in said


def test_a_sweep_excludes_saves_plans_and_totals_in_every_format(khost, cloud):
    for name in ["a", "a", "b"]:
        cloud.add("vol", name)
    soak = cloud.add("vol", "soak-1")
    command = (*SWEEP, "--exclude", "SOAK-*")
    totals = khost(*command, "--out", "plans", "--report", "sweep.html", "-o", "json").json()["totals"]
    assert (totals["clusters"], totals["resources"], totals["dataKinds"]) == ({"delete": 2}, 3, {"volume": 3})
    page = (khost.home / "sweep.html").read_text()
    for shown in [page, khost(*command).stdout, khost(*command, "-o", "markdown").stdout]:
        assert "2 clusters with 3 resources to delete" in shown and "3 volumes" in shown and "soak" not in shown

    assert sorted(path.name for path in (khost.home / "plans").iterdir()) == ["a.eu-west-1.json", "b.eu-west-1.json"]
    khost("run", "--plan", "plans/a.eu-west-1.json", "--yes")
    khost(*command, "--yes", "--report", "missing/sweep.html", status=2)
    assert "deleted 1 cluster and 1 resource" in khost(*command, "--yes").stdout
    assert list(cloud.things) == [soak]


def test_a_sweep_names_the_blocker_of_a_cluster_that_remains(khost, cloud):
    stranger = cloud.add("i", None)
    cloud.add("vol", NAME, instance=stranger)
    assert f"blocked by instance/{stranger}" in khost(*SWEEP).stdout
    result = khost(*SWEEP, "--yes", "-o", "json", status=1).json()
    assert (result["clusters"][0]["blockers"], result["totals"]["remaining"]) == ([f"instance/{stranger}"], 1)


@pytest.fixture
def regions(cloud):
    """The cluster is in eu-west-1. us-east-1 is empty, and ap-south-1 gives what the test puts in `refusal`."""
    refusal = []
    names = "".join(f"<item><regionName>{it}</regionName></item>" for it in ["ap-south-1", "eu-west-1", "us-east-1"])

    def spoil(action, answer):
        region, service = cloud.heads[0]["authorization"].split("/")[2:4]
        if action == "DescribeRegions":
            return 200, f"<DescribeRegionsResponse><regionInfo>{names}</regionInfo></DescribeRegionsResponse>"
        if service != "ec2" or region == "eu-west-1":
            return answer()
        return refusal[0] if refusal and region == "ap-south-1" else (200, f"<{action}Response/>")

    cloud.spoil = spoil
    cloud.add("vol", NAME)
    return refusal


def test_all_regions_reads_what_is_global_once(khost, cloud, regions):
    [cluster] = khost("clusters", "--plugin", "aws", "--all-regions", "-o", "json").json()["clusters"]
    assert (cluster["name"], cluster["region"]) == (NAME, "eu-west-1")
    assert cloud.calls.count("ListHostedZones") == 1 and cloud.calls.count("DescribeVolumes") >= 3


def test_a_forbidden_region_is_named_and_hides_no_other(khost, cloud, regions):
    sweep = (
        "sweep",
        "--plugin",
        "aws",
        "--all-regions",
        "--match",
        "*",
        "--older-than",
        "1h",
        "--delete-data",
        "--yes",
    )
    regions.append(error(400, "Unavailable.Today"))
    assert "ap-south-1" in khost(*sweep, status=1).stderr
    assert cloud.writes() == []

    regions[0] = error(403, "UnauthorizedOperation", "an explicit deny in a service control policy")
    listed = khost("clusters", "--plugin", "aws", "--all-regions", status=1)
    assert NAME in listed.stdout and "the region ap-south-1 was not read" in listed.stderr
    assert "the region ap-south-1 was not read" in khost(*sweep, status=1).stdout
    assert cloud.things == {}


@pytest.mark.parametrize("pattern", ["a,b", "[ab]", "a b"])
def test_an_exclusion_that_could_match_no_name_is_refused(khost, cloud, pattern):
    cloud.add("vol", "a")
    assert "repeat the flag" in khost(*SWEEP, "--exclude", pattern, "--yes", status=2).stderr
    assert cloud.writes() == []


def test_accounts_in_the_configuration_may_have_commas_between_them(khost, cloud):
    (khost.home / "khost.toml").write_text(f'forbidden-accounts = ["{OTHER}, {cloud.account}"]')
    assert "forbidden-accounts" in khost(*RUN, status=2).stderr


def test_a_near_miss_of_a_kind_is_pointed_out(khost, cloud):
    cloud.add("vol", NAME)
    (khost.home / "khost.toml").write_text('protect = ["kind:volumes", "kind:Disk", "kind:Subnet"]')
    [warning] = [line for line in khost(*RUN, "--out", "p.json").stderr.splitlines() if "warning" in line]
    assert "kind:volumes" in warning and "Did you mean `volume`?" in warning
    assert "Did you mean `volume`?" in khost("run", "--plan", "p.json", "--skip-kind", "volumes").stderr


def test_a_sweeps_old_plan_is_named_and_spares_a_cluster_that_was_claimed_since(khost, cloud):
    claimed, _ = cloud.add("vol", "a"), cloud.add("vol", "a")
    khost(*SWEEP, "--out", "plans")
    cloud.things[claimed]["tags"]["keep-until"] = "2999-01-01"

    assert "a.eu-west-1.json is not of this sweep" in khost(*SWEEP, "--out", "plans").stderr
    assert "keep-until" in khost("run", "--plan", "plans/a.eu-west-1.json", "--yes", status=1).stdout
    assert cloud.writes() == []


def test_a_sweep_does_not_call_a_protected_cluster_deleted(khost, cloud):
    cloud.add("vol", NAME, **{"khost-keep": ""})
    result = khost(*SWEEP, "--yes", "-o", "json").json()
    assert (result["clusters"][0]["action"], result["totals"]["clusters"]) == ("keep", {"keep": 1})


def test_a_sweep_shortens_the_list_of_what_one_blocker_holds(khost, cloud):
    stranger = cloud.add("i", None)
    for _ in range(20):
        cloud.add("vol", NAME, instance=stranger)
    shown = khost(*SWEEP).stdout
    assert shown.count("held by") == 8 and "and 12 more" in shown and "(20 more held)" in shown


@pytest.mark.parametrize("command", [SWEEP, ("clusters", *AREA)])
def test_a_table_of_clusters_fits_the_terminal(khost, cloud, command):
    cloud.add("vol", NAME)
    assert max(map(len, khost(*command, env={"COLUMNS": "50"}).stdout.splitlines())) <= 50


def test_a_plan_is_not_saved_under_its_report_and_its_command_can_be_pasted(khost, cloud):
    cloud.add("vol", NAME)
    khost(*RUN, "--out", "x", "--report", "x", status=2)
    assert "khost run --plan 'my plan.json' --yes" in khost(*RUN, "--out", "my plan.json").stderr


def test_leftovers_that_the_clusters_own_node_holds_are_no_reason_to_end_it(khost, cloud):
    node = cloud.add("i", NAME)
    assert f"Found no leftovers of {NAME}." in khost(*RUN, "--leftovers", "--live").stderr
    cloud.add("vol", NAME, instance=node, CSIVolumeName="pvc-1")

    shown = khost(*RUN, "--leftovers", "--live").stdout

    assert "it is the cluster's own" in shown and "--also" not in shown
    khost(*RUN, "--leftovers", "--live", "--also", f"instance/{node}", "--yes", status=2)
    assert cloud.writes() == []
