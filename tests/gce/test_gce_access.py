"""Credentials, refusals and bad input."""

import json

import pytest
from fake_google import REGION, Refusal
from gce_cluster import Cluster, google, scope  # noqa: F401

# ruff: noqa: F811
NAME = "dev.example.com"
NO_KEY_FILE = {"GOOGLE_APPLICATION_CREDENTIALS": None}


def refuse(google, part, reason, message, times=None):
    refused = []

    def before(method, path):
        if part in f"{method} {path}" and len(refused) != times:
            refused.append(path)
            raise Refusal(403, reason, message)

    google.before = before
    return refused


def write_user_file(khost, contents):
    file = khost.home / ".config/gcloud/application_default_credentials.json"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps(contents))


def test_a_gcloud_users_file_gives_the_token(khost, google):
    Cluster(google, NAME)
    write_user_file(khost, google.user_file())
    khost("run", *scope(NAME), "--yes", env=NO_KEY_FILE)
    assert google.resources == {}
    assert google.tokens_used == google.tokens.keys()


def test_the_metadata_server_gives_the_token(khost, google):
    Cluster(google, NAME)
    khost("run", *scope(NAME), "--yes", env=NO_KEY_FILE | {"GCE_METADATA_HOST": google.host})
    assert google.resources == {}
    assert google.tokens_used == google.tokens.keys()


def test_a_token_is_renewed_in_a_long_run(khost, google):
    Cluster(google, NAME)
    write_user_file(khost, google.user_file())
    google.token_life, google.delay = 5, 2
    khost("run", *scope(NAME), "--yes", env=NO_KEY_FILE)
    assert google.resources == {}
    assert len(google.tokens_used) > 1


@pytest.mark.parametrize("damage", ["not JSON", "no key", "bad key", "no file"])
def test_a_broken_key_file_is_named(khost, google, damage):
    key, good = khost.home / "key.json", google.key_file()
    texts = {
        "not JSON": "{",
        "no key": '{"type": "service_account"}',
        "bad key": json.dumps(good | {"private_key": "x"}),
    }
    key.write_text(texts[damage]) if damage in texts else key.unlink()
    assert "GOOGLE_APPLICATION_CREDENTIALS" in khost("run", *scope(NAME), "--yes", status=2).stderr
    assert google.calls == []


def test_a_revoked_sign_in_says_how_to_sign_in(khost, google):
    write_user_file(khost, google.user_file() | {"refresh_token": "revoked"})
    assert "gcloud auth" in khost("run", *scope(NAME), "--yes", env=NO_KEY_FILE, status=2).stderr
    assert google.calls == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (scope(NAME, project="other-project"), "there is no project other-project"),
        (scope(NAME, region="europe-west99"), "has no region europe-west99"),
        (scope(NAME, region="asia-east1"), f"is in {REGION}, not asia-east1"),
        (scope("dev-example.com"), f"cannot be told from the cluster {NAME}"),
        (scope("dev..example.com"), "cluster name"),
    ],
)
def test_a_wrong_scope_is_named_and_changes_nothing(khost, google, arguments, message):
    Cluster(google, NAME)
    assert message in khost("run", *arguments, "--yes", status=2).stderr
    assert google.writes == []


def test_a_403_for_the_rate_is_waited_out(khost, google):
    Cluster(google, NAME)
    refused = refuse(google, "DELETE global/networks", "rateLimitExceeded", "Quota exceeded", times=3)
    khost("run", *scope(NAME), "--yes")
    assert (len(refused), google.resources) == (3, {})


def test_a_denied_deletion_is_not_repeated(khost, google):
    cluster = Cluster(google, NAME)
    refused = refuse(google, "/disks/", "forbidden", "Required 'compute.disks.delete' permission")
    result = khost("run", *scope(NAME), "--yes", "-o", "json", status=1).json()
    [disk] = [it for it in result["resources"] if it["status"] == "remains"]
    assert "compute.disks.delete" in disk["reason"]
    assert refused == list(cluster.left())


def test_a_denied_listing_is_named_and_can_be_skipped(khost, google):
    Cluster(google, NAME)
    refuse(google, "/routers", "forbidden", "Required 'compute.routers.list' permission")
    stderr = khost("run", *scope(NAME), status=1).stderr
    assert "compute.routers.list" in stderr and "--skip-kind Router" in stderr
    khost("run", *scope(NAME), "--yes", "--skip-kind", "Router")
    assert google.resources == {}


@pytest.mark.parametrize(
    ("part", "reason", "status", "message"),
    [
        ("managedZones", "accessNotConfigured", 0, ""),
        ("managedZones", "forbidden", 1, "DNSRecord"),
        ("serviceAccounts", "accessNotConfigured", 1, "iam.googleapis.com is disabled"),
        ("regions/", "accessNotConfigured", 1, "compute.googleapis.com is disabled"),
        ("regions/", "dailyLimitExceeded", 1, "a quota is used up"),
    ],
)
def test_only_a_disabled_dns_api_is_no_failure(khost, google, part, reason, status, message):
    Cluster(google, NAME)
    refused = refuse(google, part, reason, "Refused")
    assert message in khost("run", *scope(NAME), status=status).stderr
    assert refused


def test_an_unreachable_zone_of_the_region_fails_the_run(khost, google):
    Cluster(google, NAME)
    google.unreachable = [f"zones/{REGION}-b"]
    assert f"{REGION}-b" in khost("run", *scope(NAME), status=1).stderr


def test_one_of_another_region_leaves_its_instances_unchecked(khost, google):
    Cluster(google, NAME)
    google.unreachable = ["zones/asia-east1-a"]
    assert "Instance" in str(khost("run", *scope(NAME), "--yes", "-o", "json").json()["unchecked"])
    assert google.resources == {}
