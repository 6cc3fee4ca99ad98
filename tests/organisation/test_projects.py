"""`--project`, repeated, against the fakes of Google Cloud and Azure."""

import json
import sys

import pytest
from locations import ROOT

sys.path += [str(ROOT / "tests/gce"), str(ROOT / "tests/azure")]

import fake_azure  # noqa: E402
from azure_clusters import group, put  # noqa: E402
from fake_azure import SUBSCRIPTION, azure  # noqa: E402, F401
from fake_google import PROJECT, REGION, Google, Refusal  # noqa: E402
from gce_cluster import Cluster, google  # noqa: E402, F401

SECOND = "other-project"
NAME = "e2e.example.com"
ALL = ("--match", "*", "--older-than", "0s", "--delete-data", "-o", "json")


@pytest.fixture
def second(google):  # noqa: F811
    """Another project behind the same endpoint."""
    other, own_answer = Google(), google.answer
    other.zones, other.tokens = dict(google.zones), google.tokens

    def answer(method, url, headers, body):
        if f"/projects/{SECOND}" not in url:
            return own_answer(method, url, headers, body)
        body = body and body.replace(SECOND.encode(), PROJECT.encode())
        try:
            said = other.answer(method, url.replace(SECOND, PROJECT), headers, body)
        except Refusal as refusal:
            refusal.body = json.loads(json.dumps(refusal.body).replace(PROJECT, SECOND))
            raise
        return json.loads(json.dumps(said).replace(PROJECT, SECOND))

    google.answer = answer
    yield other
    other.close()


def standings(result):
    return {account["id"]: account["status"] for account in result.json()["accounts"]}


def test_one_name_in_two_projects_beside_a_forbidden_and_a_missing_one(khost, google, second):  # noqa: F811
    Cluster(google, NAME), Cluster(second, NAME)
    (khost.home / "khost.toml").write_text('forbidden-accounts = ["prod-project"]')
    projects = [word for it in (PROJECT, SECOND, "prod-project", "lost-project") for word in ("--project", it)]
    result = khost("sweep", "--plugin", "gce", "--region", REGION, *projects, *ALL, "--out", "plans", status=1)
    assert standings(result) == {PROJECT: "read", SECOND: "read", "prod-project": "skipped", "lost-project": "failed"}
    assert [row["account"] for row in result.json()["clusters"]] == [PROJECT, SECOND]

    khost("run", "--plan", f"plans/{NAME}.{SECOND}.{REGION}.json", "--yes")
    assert not second.resources and not google.writes
    khost("sweep", "--plugin", "gce", "--region", REGION, *projects[:6], *ALL, "--yes")
    assert not google.resources


def test_a_subscription_that_is_not_there_stops_no_other(khost, azure):  # noqa: F811
    missing = "0a1b2c3d-0000-4000-8000-000000000000"
    disk = put(azure, group(azure, "Disks"), "Microsoft.Compute/disks", "etcd", tags={"KubernetesCluster": NAME})
    area = ("--plugin", "azure", "--region", fake_azure.REGION, "--project", missing, "--project", SUBSCRIPTION)
    result = khost("sweep", *area, *ALL, "--yes", status=1)
    assert standings(result) == {missing: "failed", SUBSCRIPTION: "read"} and disk.lower() not in azure.ids()
