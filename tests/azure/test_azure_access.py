"""Signing in to Azure, the subscription, quotas and roles."""

import json
import time

import pytest
from azure_clusters import kops, platform, run
from fake_azure import CLIENT, SUBSCRIPTION, Refusal, azure  # noqa: F401

# ruff: noqa: F811
RUN = run("dev")
OTHER = "ffffffff-1111-4222-8333-444455556666"
NO_SECRET = {"AZURE_CLIENT_SECRET": None}


def fake_az(khost, script):
    (khost.home / "bin").mkdir()
    (khost.home / "bin/az").write_text(f"#!/bin/sh\n{script}\n")
    (khost.home / "bin/az").chmod(0o755)


def test_a_secret_asks_for_the_endpoints_scope(khost, azure):
    khost(*RUN)
    assert [(it["client_id"], it["scope"]) for it in azure.sign_ins] == [(CLIENT, f"{azure.url}/.default")]


def test_a_wrong_secret_is_named_by_its_code_and_never_shown(khost, azure):
    result = khost(*RUN, env={"AZURE_CLIENT_SECRET": "wrong-secret"}, status=2)
    assert "AADSTS7000215" in result.stderr and "wrong-secret" not in result.stderr
    assert len(azure.sign_ins) == 1


def test_a_busy_token_server_is_asked_again(khost, azure):
    outages = [(503, {"error": "temporarily_unavailable"}, {})] * 2
    azure.intercept = lambda method, path: path.endswith("/token") and outages and outages.pop()
    khost(*RUN)
    assert outages == []


def test_a_rotated_federated_token_is_read_anew_when_the_access_token_is_refused(khost, azure):
    file = khost.home / "federated"
    file.write_text("jwt-1\r\n")

    def rotate(method, path):
        if path.endswith("/resources") and len(azure.sign_ins) == 1:
            file.write_text("jwt-2")
            azure.tokens.clear()

    azure.intercept = rotate
    khost(*RUN, env=NO_SECRET | {"AZURE_FEDERATED_TOKEN_FILE": str(file)})
    assert [it["client_assertion"] for it in azure.sign_ins] == ["jwt-1", "jwt-2"]


def test_a_token_is_renewed_before_it_expires(khost, azure):
    azure.token_seconds = 2
    azure.intercept = lambda method, path: time.sleep(1.1) if path.endswith("/resources") else None
    khost(*RUN)
    assert len(azure.sign_ins) > 1


def test_a_managed_identity_is_picked_by_the_client_id(khost, azure):
    khost(*RUN, env=NO_SECRET | {"AZURE_POD_IDENTITY_AUTHORITY_HOST": azure.url})
    assert [(it["path"], it["client_id"]) for it in azure.sign_ins] == [("/metadata/identity/oauth2/token", CLIENT)]


def test_app_service_has_its_own_endpoint(khost, azure):
    khost(*RUN, env=NO_SECRET | {"IDENTITY_ENDPOINT": f"{azure.url}/msi/token", "IDENTITY_HEADER": "app-key"})
    assert [it["path"] for it in azure.sign_ins] == ["/msi/token"]


def test_the_azure_cli_is_asked_for_the_subscription(khost, azure):
    azure.tokens.add("from-az")
    answer = json.dumps({"accessToken": "from-az", "expires_on": int(time.time()) + 3600}, indent=2)
    fake_az(khost, f"echo \"$@\" >> asked; echo '{answer}'")
    khost(*RUN, env=NO_SECRET | {"AZURE_CLIENT_ID": None})
    (asked,) = (khost.home / "asked").read_text().splitlines()
    assert asked.startswith("account get-access-token") and asked.endswith(f"--subscription {SUBSCRIPTION}")


def test_with_no_credentials_each_way_is_named(khost, azure):
    fake_az(khost, "echo 'Please log in' >&2; exit 1")
    said = " ".join(khost(*RUN, env=NO_SECRET, status=2).stderr.split())
    assert all(part in said for part in ("Please log in", "no managed identity", "az login"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--subscription", "Sandbox"), "not a subscription's id"),
        (("--subscription", OTHER), "SubscriptionNotFound"),
        (("--account", OTHER), "allows only"),
    ],
)
def test_a_wrong_subscription_is_bad_input(khost, azure, flags, cause):
    assert cause in " ".join(khost(*RUN, *flags, status=2).stderr.split())
    assert len(azure.requests) <= 1


def test_a_subscription_is_taken_in_any_letter_case(khost, azure):
    khost(*RUN, "--project", SUBSCRIPTION.upper(), "--account", SUBSCRIPTION, env={"AZURE_SUBSCRIPTION_ID": OTHER})


@pytest.mark.parametrize("link", ["{url}/subscriptions/" + OTHER + "/resources", "http://127.0.0.1:9/resources"])
def test_a_link_out_of_the_subscription_is_not_followed(khost, azure, link):
    page = 200, {"value": [], "nextLink": link.format(url=azure.url) + "?api-version=1"}, {}
    azure.intercept = lambda method, path: path.endswith(f"{SUBSCRIPTION}/resources") and page
    assert "refused" in khost(*RUN, status=1).stderr
    assert all(SUBSCRIPTION in path for _, path in azure.requests)


def test_a_throttled_read_is_sent_again(khost, azure):
    throttles = [(429, None, {"Retry-After": "1"})]
    azure.intercept = lambda method, path: path.endswith("/resources") and throttles and throttles.pop()
    azure.headers["x-ms-ratelimit-remaining-subscription-reads"] = "7"
    log = khost(*RUN, "-v").stderr
    assert "wait=1s" in log and "wait=40ms" in log


def test_a_denied_list_fails_a_preview_and_an_unregistered_provider_does_not(khost, azure):
    kops(azure, "dev", platform(azure))
    for end, refusal, status in [
        ("/roleassignments", Refusal(403, "AuthorizationFailed"), 1),
        ("/prometheusrulegroups", Refusal(409, "MissingSubscriptionRegistration"), 0),
    ]:
        azure.intercept = lambda method, path, end=end, refusal=refusal: path.endswith(end) and refusal.answer
        khost(*RUN, status=status)


def test_the_policies_are_custom_roles(khost):
    roles = khost("plugin", "policy", "azure").json()
    assert roles["preview"]["Actions"] == ["*/read"]
    actions = set(roles["delete"]["Actions"])
    assert {"*/read", "Microsoft.Authorization/roleAssignments/delete", "Microsoft.Network/dnszones/A/delete"} < actions
    assert not [action for action in actions if "locks" in action]
