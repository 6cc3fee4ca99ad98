"""The account of each provider, at the start of a run and whenever its credential changes."""

import time

import pytest

from .rogue import ITEMS, send

GET = send("widgets", "GET /widgets/w-1")
DELETE = send("widgets", "DELETE /widgets/w-1")
ACCOUNT_READ = 'account = { path = "/account", field = "id" }'


def tokens(fake, method):
    return {seen.headers["authorization"].removeprefix("Bearer ") for seen in fake.seen if seen.method == method}


@pytest.fixture
def switch(khost, fake):
    """The token's file gets another token during the first listing. A token is `fake-ACCOUNT-NUMBER`."""

    def arrange(token, more="", provider="widgets"):
        def list_slowly(seen):
            if (khost.home / "token").read_text() != token:
                (khost.home / "token").write_text(token)
                time.sleep(1.1)
            return 200, {}, {}

        (khost.home / "token").write_text("fake-ours-1")
        table = f'[providers.{provider}]\nendpoint = "{fake.url}"\ntoken-file = "token"\ntoken-seconds = 1\n{more}'
        (khost.home / "khost.toml").write_text(table)
        fake.canned["/widgets"] = list_slowly
        fake.canned["/account"] = lambda seen: (200, {}, {"id": seen.headers["authorization"].split("-")[1]})
        return {"items": ITEMS, "discover": [send("widgets", "GET /widgets")], "delete": [DELETE]}

    return arrange


def test_another_accounts_token_halts_the_run_before_it_is_used(rogue, fake, switch):
    done = rogue.run("--yes", "--account", "ours", status=1, **switch("fake-theirs-1", ACCOUNT_READ))
    assert "from the account ours to theirs" in done.stdout + done.stderr
    assert [seen.path for seen in fake.seen if "theirs" in seen.headers["authorization"]] == ["/account"]


def test_the_same_accounts_next_token_is_used(rogue, fake, switch):
    rogue.run("--yes", "--account", "ours", status=1, **switch("fake-ours-2", ACCOUNT_READ))
    assert tokens(fake, "DELETE") == {"fake-ours-2"}


def test_where_no_read_names_the_account_the_first_token_serves(rogue, fake, switch):
    rogue.run("--yes", status=1, **switch("fake-theirs-1"))
    assert tokens(fake, "DELETE") == {"fake-ours-1"}


@pytest.mark.parametrize(
    ("provider", "read", "used"),
    [
        ("hetzner", "", {"fake-ours-1"}),
        ("widgets", "", {"fake-ours-1"}),
        ("widgets", ACCOUNT_READ, {"fake-ours-1", "fake-ours-2"}),
    ],
)
def test_a_refused_token_is_replaced_only_if_a_read_names_the_account(khost, rogue, fake, switch, provider, read, used):
    switch("fake-ours-2", read, provider)
    config = khost.home / "khost.toml"
    config.write_text(config.read_text().replace("token-seconds = 1", ""))
    fake.canned["/widgets/w-1"] = lambda seen: (401 if seen.headers["authorization"].endswith("-1") else 200, {}, {})
    plugin = rogue.grant(provider, script={"items": ITEMS, "discover": [send("widgets", "GET /widgets"), GET]})
    words = ["run", "--plugin", plugin, "--cluster", "demo"]
    said = khost(*words, env={"HCLOUD_ENDPOINT": fake.url}, status=0 if read else 1).stderr
    assert ("refused the token" in said) != bool(read) and tokens(fake, "GET") == used


def test_what_a_failing_token_command_prints_reaches_the_user_and_no_plugin(khost, rogue, fake, switch):
    script = switch("fake-ours-1", ACCOUNT_READ)
    (khost.home / "issue").write_text("test -e ran && echo fake-client-secret >&2 && exit 1; touch ran; cat token")
    config = khost.home / "khost.toml"
    config.write_text(config.read_text().replace('token-file = "token"', 'token-command = "sh issue"'))
    fake.canned["/widgets"] = (401, {}, {})
    done = rogue.run(status=1, **script)
    # The audit log has each failure in the words that the plugin got.
    told = rogue.audit()[-1]["reason"]
    assert "cannot be renewed" in told and "fake-client-secret" not in told
    assert done.stderr.count("fake-client-secret") == 1


def test_a_401_is_the_plugins_to_read_unless_an_earlier_read_now_gets_one_too(rogue, fake):
    fake.canned["/widgets/w-2"] = (401, {}, {})
    steps = [GET, send("widgets", "GET /widgets/w-2")]
    assert "status 401" in rogue.while_listing(*steps)
    answers = [(200, {}, {})]
    fake.canned["/widgets/w-1"] = lambda seen: answers.pop() if answers else (401, {}, {})
    done = rogue.run(status=1, items=ITEMS, discover=steps)
    assert (done.stdout + done.stderr).count("refused the token") == 1


@pytest.mark.parametrize(
    ("project", "rule", "status"),
    [
        ("42", 'forbidden-accounts = ["prod"]', 2),
        ("prod", 'forbidden-accounts = ["42"]', 2),
        ("prod", 'forbidden-accounts = ["43"]', 0),
        ("42", 'allowed-accounts = ["prod"]', 0),
        ("42", 'allowed-accounts = ["dev"]', 2),
        ("unreadable", 'forbidden-accounts = ["42"]', 2),
        ("unreadable", 'forbidden-accounts = ["prod"]', 0),
    ],
)
def test_a_google_project_is_known_by_its_id_and_its_number(khost, rogue, fake, project, rule, status):
    both = (200, {}, {"projectId": "prod", "projectNumber": "42"})
    fake.canned = {"/v1/projects/42": both, "/v1/projects/prod": both, "/v1/projects/unreadable": (403, {}, {})}
    (khost.home / "khost.toml").write_text(rule)
    khost.env["CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDRESOURCEMANAGER"] = fake.url
    scope = ["--cluster", "demo", "--region", "us-east1", "--project", project]
    said = khost("run", "--plugin", rogue.grant("google", script={"items": ITEMS}), *scope, status=status).stderr
    assert ("resourcemanager.projects.get" if project == "unreadable" else "-accounts in") in said or status == 0


def test_every_provider_of_a_run_must_pass_the_account(khost, rogue, fake, widgets):
    khost("plugin", "grant", widgets, "--yes")
    words = ["run", "--plugin", "aws", "--plugin", widgets, "--cluster", "demo", "--region", "eu-west-1"]
    assert "`widgets` does not say which account" in khost(*words, "--account", "123456789012", status=2).stderr
    with (khost.home / "khost.toml").open("a") as config:
        config.write(ACCOUNT_READ)
    fake.canned["/account"] = (200, {}, {"id": "w"})
    assert "this is w," in khost(*words, "--account", "123456789012", status=2).stderr
    assert fake.lines() == ["GET /account"]


@pytest.mark.parametrize(("accounts", "status"), [(["act-1"], 0), (["act-1", "act-2"], 2), ([], 2)])
def test_spot_with_no_account_goes_on_only_if_the_token_has_one(khost, rogue, fake, accounts, status):
    fake.canned["/setup/account"] = (200, {}, {"response": {"items": [{"accountId": it} for it in accounts]}})
    khost.env |= {"SPOTINST_TOKEN": "fake-spot-token", "SPOTINST_ENDPOINT_URL": fake.url}
    plugin = rogue.grant("spotinst", script={"items": ITEMS, "discover": [GET]})
    said = khost("run", "--plugin", plugin, "--cluster", "demo", status=status).stderr
    assert ("SPOTINST_ACCOUNT" in said) == bool(status)
    assert fake.lines()[1:] == ([] if status else ["GET /widgets/w-1?accountId=act-1"])
