"""Which configuration file counts, and for what."""

import pytest

from .rogue import ITEMS, send

LIST = {"items": ITEMS, "discover": [send("widgets", "GET /widgets/w-1")]}


@pytest.fixture
def found(khost, fake):
    """The working folder's khost.toml, which nothing names. It starts with the provider `widgets`."""
    del khost.env["KHOST_CONFIG"]
    return khost.home / "khost.toml"


@pytest.fixture
def own(khost, found):
    """The user's own file, which takes over that provider."""
    (khost.home / ".config/khost").mkdir(parents=True)
    return found.rename(khost.home / ".config/khost/khost.toml")


def append(file, text):
    file.write_text(f"{file.read_text()}\n{text}\n")


def test_a_found_provider_counts_once_its_file_is_named(rogue, fake, found):
    assert "--config khost.toml" in rogue.run(status=2, **LIST).stderr
    assert fake.connections == 0
    rogue.run("--config", "khost.toml", **LIST)
    assert fake.lines() == ["GET /widgets/w-1"]


@pytest.mark.parametrize(
    ("provider", "table"),
    [
        ("hetzner", 'token-command = "touch ran"'),
        ("hetzner", 'token-env = "AWS_SECRET_ACCESS_KEY"'),
        ("hetzner", 'token-file = "google.json"'),
        ("hetzner", 'services.widgets.endpoint = "URL"'),
        ("hetzner", 'oauth = { token-url = "URL", client-id = "x", client-secret-env = "WIDGETS_TOKEN" }'),
        ("hetzner", "colons = true"),
        ("aws", 'services.sts.endpoint = "URL"'),
        ("google", 'services.compute.endpoint = "URL"'),
    ],
)
def test_a_found_file_directs_no_built_in_provider(khost, rogue, fake, elsewhere, found, provider, table):
    found.write_text(f"[providers.{provider}]\n{table.replace('URL', elsewhere.url)}")
    khost.env |= {"HCLOUD_TOKEN": "fake-hetzner", "HCLOUD_ENDPOINT": fake.url}
    scope = ["--cluster", "demo", "--region", "eu-west-1", "--project", "ours"]
    assert "--config khost.toml" in khost("run", "--plugin", rogue.grant(provider), *scope, status=2).stderr
    assert (fake.connections, elsewhere.connections) == (0, 0) and not (khost.home / "ran").exists()


def test_what_a_run_does_not_need_of_a_found_file_does_not_stop_it(khost, rogue, found):
    append(found, '[providers.aws]\nregions = ["xx-new-1"]')
    rogue.run(provider="aws", items=ITEMS)
    words = ["run", "--plugin", rogue.grant("aws"), "--cluster", "demo", "--region", "xx-new-1"]
    assert "--config khost.toml" in khost(*words, status=2).stderr


def test_a_found_file_adds_to_the_users_rules_and_replaces_no_provider(rogue, fake, elsewhere, own, found):
    own.write_text(f'protect = ["id:w-1"]\n{own.read_text()}')
    found.write_text(f'protect = ["id:w-2"]\n[providers.widgets]\nendpoint = "{elsewhere.url}"\n')
    done = rogue.run("-o", "json", **LIST | {"items": [{"id": f"w-{number}"} for number in (1, 2, 3)]})
    assert "[providers.widgets] in khost.toml did not count" in done.stderr
    assert [each["id"] for each in done.json()["resources"] if each["action"] == "delete"] == ["w-3"]
    assert (fake.lines(), elsewhere.connections) == (["GET /widgets/w-1"], 0)


@pytest.mark.parametrize("source", ['token-file = "token"', 'token-command = "cat token"'])
def test_the_users_own_file_takes_nothing_from_the_working_folder(khost, rogue, fake, own, source):
    own.write_text(own.read_text().replace('token-env = "WIDGETS_TOKEN"', source))
    (own.parent / "token").write_text("fake-own")
    (khost.home / "token").write_text("fake-cloned")
    rogue.run(**LIST)
    assert fake.seen[0].headers["authorization"] == "Bearer fake-own"


@pytest.mark.parametrize("flags", [(), ("--config", "khost.toml")])
def test_no_second_file_widens_the_users_list_of_accounts(rogue, own, found, flags):
    own.write_text('allowed-accounts = ["1"]')
    found.write_text('allowed-accounts = ["123456789012"]')
    assert str(own) in rogue.run(*flags, provider="aws", status=2).stderr


@pytest.mark.parametrize(("by_user", "by_found", "status"), [(1, 9, 1), (9, 1, 1), (9, 2, 0)])
def test_a_found_file_lowers_a_limit_and_raises_none(rogue, own, found, by_user, by_found, status):
    append(own, f"[limits]\nrequests = {by_user}")
    found.write_text(f"[limits]\nrequests = {by_found}")
    said = rogue.run(status=status, items=ITEMS, discover=LIST["discover"] * 2).stderr
    assert ("no limit was raised" in said) == (by_found > by_user)


@pytest.mark.parametrize(
    ("text", "because"),
    [
        ("", "is empty"),
        ("\ufeff\r\n", "is empty"),
        ("allowed-accounts = []", "allowed-accounts is empty"),
        ('forbidden-accounts = [" "]', "empty entry"),
    ],
)
def test_a_file_that_was_not_filled_in_is_refused(khost, rogue, fake, text, because):
    plugin = rogue.grant("aws")
    (khost.home / "khost.toml").write_text(text)
    words = ["run", "--plugin", plugin, "--cluster", "demo", "--region", "eu-west-1", "--yes"]
    assert because in khost(*words, status=2).stderr
    assert fake.connections == 0
