"""Bad input ends with its cause and the next step, and changes nothing."""

import pytest
from instant_aws import error
from words import AREA, NAME, NO_KEYS, RUN


@pytest.mark.parametrize(
    "words, message",
    [
        (("run", "--plugin", "aws", "--cluster", NAME, "--region", "eu-wset-1"), "Did you mean `eu-west-1`?"),
        (("run", "--plugin", "aws", "--cluster", NAME), "Give --region"),
        (("run", *AREA, "--cluster", ""), "is empty"),
        (("run", *AREA, "--cluster", "*.example.com"), "khost sweep --match"),
        (("run", *AREA), "Give --cluster"),
        (("run", "--cluster", NAME), "Give --plugin"),
        (("run", "--plugin", "asw", "--cluster", NAME), "Did you mean `aws`?"),
        (("run", "--plugin", "absent.wasm", "--cluster", NAME), "cannot read the plugin absent.wasm"),
        (("run", "--plugin", "notes.wasm", "--cluster", NAME), "not a WebAssembly component"),
        ((*RUN, "--set", "vcp=vpc-1"), "Did you mean `vpc`?"),
        ((*RUN, "--set", "account=1"), "no plugin has that setting"),
        ((*RUN, "--skip-kind", "volumes"), "Did you mean `volume`?"),
        ((*RUN, "--protect", "volume"), "kind:KIND"),
        ((*RUN, "--timeout", "10"), "90s"),
        ((*RUN, "--report", "absent/page.html"), "cannot write absent/page.html"),
        ((*RUN, "--audit", "absent/audit.jsonl"), "cannot write the audit log"),
        ((*RUN, "--config", "notes.wasm"), "notes.wasm, line 1"),
        ((*RUN, "--profile", "absent"), "absent"),
        (("run", "--plugin", "aws", "--cluster", NAME, "--region", ""), "--region is empty"),
        (("sweep", "--plugin", "aws", "--region", "eu-west-1,", "--match", "*", "--older-than", "1h"), "is empty"),
        (("sweep", *AREA, "--match", "*", "--exclude", " ", "--older-than", "1h"), "--exclude is empty"),
        *(((*RUN, flag, ""), f"{flag} is empty") for flag in ["--profile", "--account", "--skip-kind", "--also"]),
        ((*RUN, "--set", "vpc="), "is empty"),
        ((*RUN, "--also", "volume/"), "write KIND/ID"),
        (("sweep", *AREA, "--older-than", "1h"), "--match"),
    ],
)
def test_bad_usage_is_refused_before_any_request(khost, cloud, words, message):
    (khost.home / "notes.wasm").write_text("not a component")
    assert message in khost(*words, "--yes", status=2).stderr
    assert cloud.calls == []


@pytest.mark.parametrize(
    "words",
    [
        ("--plan", "p", "--report", "p"),
        ("--plan", "p", "--audit", "link"),
        ("--replay", "p", "--out", "hard"),
        ("--config", "p", "--record", "./p"),
        ("--out", "new", "--audit", "folder/../new"),
        ("--out", "new", "--report", "dangling"),
        ("--plugin", "p.wasm", "--out", "p.wasm"),
        ("--report", "khost.toml"),
        ("--out", "khost.lock"),
    ],
)
def test_one_file_cannot_serve_two_purposes(khost, cloud, words):
    file = khost.home / "p"
    file.write_text("precious")
    (khost.home / "link").symlink_to("p"), (khost.home / "dangling").symlink_to("new")
    (khost.home / "hard").hardlink_to(file), (khost.home / "folder").mkdir()
    assert "name the same file" in khost(*RUN, *words, "--yes", status=2).stderr
    assert file.read_text() == "precious" and cloud.calls == [] and not (khost.home / "new").exists()


@pytest.mark.parametrize("env", [NO_KEYS, {"AWS_SESSION_TOKEN": "two\nlines"}])
def test_unusable_credentials_say_how_to_sign_in(khost, cloud, env):
    assert "aws sso login" in khost(*RUN, env=env, status=2).stderr
    assert cloud.calls == []


def test_expired_credentials_are_named(khost, cloud):
    cloud.spoil = lambda action, answer: error(403, "ExpiredToken", "The token has expired")
    said = khost(*RUN, "--yes", status=2).stderr
    assert "ExpiredToken" in said and "Renew them" in said
    assert set(cloud.calls) == {"GetCallerIdentity"}


def test_an_unreachable_endpoint_is_named(khost):
    assert "cannot reach http://127.0.0.1:9" in khost(*RUN, status=1).stderr


def test_a_denied_listing_deletes_nothing_until_the_kind_is_skipped(khost, cloud):
    volume = cloud.add("vol", NAME)
    denial = 400, '{"__type": "AccessDeniedException", "message": "no"}'
    cloud.spoil = lambda action, answer: denial if action.endswith("ListQueues") else answer()
    assert khost(*RUN, "-o", "json", status=1).json()["complete"] is False
    said = khost(*RUN, "--yes", status=1).stderr
    assert "sqs:ListQueues" in said and "--skip-kind sqs" in said
    assert volume in cloud.things
    khost(*RUN, "--yes", "--skip-kind", "SQS")
    assert volume not in cloud.things


@pytest.mark.parametrize("real, typed", [(NAME, "Dev.Example.COM"), ("Dev.Example.COM", NAME)])
def test_a_name_in_the_wrong_case_is_neither_deleted_nor_passed_over(khost, cloud, real, typed):
    volume = cloud.add("vol", real)
    assert f"give --cluster {real}" in khost("run", *AREA, "--cluster", typed, "--yes", status=2).stderr
    assert volume in cloud.things
    khost("run", *AREA, "--cluster", real, "--delete-data", "--yes")
    assert volume not in cloud.things


@pytest.mark.parametrize(
    "words, env",
    [(("--cluster", f"{NAME}."), {}), (("--name", NAME), {}), ((), {"KOPS_CLUSTER_NAME": NAME})],
)
def test_other_ways_to_name_the_cluster(khost, cloud, words, env):
    cloud.add("vol", NAME)
    khost("run", "--plugin", "aws", "--region", "EU-West-1", "--project", "", *words, "--delete-data", "--yes", env=env)
    assert cloud.things == {}


def test_an_absent_cluster_succeeds_and_names_a_near_one(khost, cloud):
    cloud.add("vol", NAME)
    assert f"Did you mean `{NAME}`?" in khost("run", *AREA, "--cluster", "dve.example.com", "--yes").stderr
    assert cloud.writes() == []
