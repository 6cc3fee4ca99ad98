"""Signing in to OpenStack, and finding its services. A scripted plugin makes the calls."""

import ipaddress
import json
import ssl
import time

import pytest
import yaml
from cryptography import x509
from fake_keystone import (
    CREDENTIAL,
    CREDENTIAL_NAME,
    OTHER_REGION,
    PASSWORD,
    PROJECT,
    PROJECT_NAME,
    REGION,
    SECRET,
    USER,
    USER_ID,
    Keystone,
    serving,
)
from locations import NOWHERE
from plugins.conftest import built
from plugins.rogue import ITEMS, Rogue, operation, send
from witness.kube_server import certify

LISTS = {
    "compute": "/servers/detail",
    "block-storage": "/volumes/detail",
    "network": "/v2.0/ports",
    "load-balancer": "/v2/lbaas/pools",
    "image": "/v2/images",
}
MANIFEST = {
    "settings": ["project", "region"],
    "reads": [operation("catalog", "GET /login"), *(operation(name, f"GET {path}") for name, path in LISTS.items())],
    "permits": [operation("network", "DELETE /v2.0/ports/{id}", bound={"id": "id"})],
}
LOGIN, PORTS = send("catalog", "GET /login"), send("network", "GET /v2.0/ports")
EVERY_LIST = [send(name, f"GET {path}") for name, path in LISTS.items()]
OWN = ".config/openstack"
OTHER_PROJECT = "f" * 32
# Not loopback by khost's rule, and yet this machine's discard port.
IN_THE_CLEAR = "http://[::ffff:127.0.0.1]:9"


def keystone_with_services():
    keystone = Keystone()
    keystone.services = dict.fromkeys(LISTS, lambda call: (200, {}))
    return keystone


@pytest.fixture
def keystone():
    with serving(keystone_with_services()) as keystone:
        yield keystone


class User:
    def __init__(self, khost):
        self.khost, self.rogue = khost, Rogue(khost, built("rogue").read_bytes())
        self.plugin = self.rogue.grant("openstack", **MANIFEST)

    def write(self, path, section="clouds", **clouds):
        (path := self.khost.home / path).parent.mkdir(parents=True, exist_ok=True)
        path.write_text((json.dumps if path.suffix == ".json" else yaml.safe_dump)({section: clouds}))
        return str(path)

    def has_cloud(self, **entry):
        self.khost.env["OS_CLIENT_CONFIG_FILE"] = self.write("named.yaml", work={"region_name": REGION} | entry)

    def searches(self):
        """Files of its own come before /etc/openstack's, which are therefore never read."""
        del self.khost.env["OS_CLIENT_CONFIG_FILE"], self.khost.env["OS_CLIENT_SECURE_FILE"]
        self.write(f"{OWN}/clouds.json")
        self.write(f"{OWN}/secure.json")

    def run(self, *args, status=0, env=None, **script):
        script = self.rogue.script(**{"items": ITEMS, "discover": [PORTS]} | script)
        result = self.khost("run", "--plugin", self.plugin, "--cluster", "demo", *script, *args, status=status, env=env)
        assert "fake " not in result.stderr and SECRET not in result.stdout + result.stderr
        return result

    def learns(self, *steps, args=(), env=None):
        plan = self.run("-o", "json", *args, env=env, discover=steps).json()
        return " ".join(plan["resources"][0]["why"]).replace("\\", "")

    def is_refused(self, *args, env=None):
        return self.run(*args, status=2, env=env).stderr


@pytest.fixture
def user(khost):
    return User(khost)


def only(keystone, **auth):
    return {"auth_url": keystone.auth()["auth_url"]} | auth


def without(auth, *keys):
    return {key: value for key, value in auth.items() if key not in keys}


@pytest.mark.parametrize(
    "auth",
    [
        {"username": USER, "password": PASSWORD, "project_name": PROJECT_NAME, "tenant_name": "old"},
        {"user_id": USER_ID, "password": PASSWORD, "tenant_id": PROJECT, "auth_type": "v3password"},
        {"application_credential_id": CREDENTIAL, "application_credential_secret": SECRET, "project_id": PROJECT},
        {"application_credential_name": CREDENTIAL_NAME, "application_credential_secret": SECRET, "username": USER},
        {"token": "given-token", "auth_type": "token"},
        {"token": "given-token", "project_name": PROJECT_NAME},
    ],
    ids=" ".join,
)
def test_each_way_signs_in_from_a_file_and_from_variables(user, keystone, auth):
    keystone.tokens["given-token"] = PROJECT
    variables = {f"OS_{key.upper()}": f"{value}\r" for key, value in only(keystone, **auth).items()}
    assert "status 200" in user.learns(PORTS, args=["--region", REGION], env=variables)
    user.has_cloud(auth=only(keystone, **auth))
    assert f"project {PROJECT}, region {REGION}" in user.run().stdout
    assert [(call.region, call.interface) for call in keystone.calls] == [(REGION, "public")] * 2


@pytest.mark.parametrize(
    ("keys", "domain"),
    [
        ({"user_domain_name": "Corp", "project_domain_name": "Corp", "domain_id": "unused"}, {"name": "Corp"}),
        ({"user-domain-id": "d1", "project-domain-id": "d1"}, {"id": "d1"}),
        ({"domain_name": "Corp"}, {"name": "Corp"}),
        ({"default_domain": "d1"}, {"id": "d1"}),
    ],
)
def test_domains(user, keystone, keys, domain):
    keystone.domains = [domain]
    user.has_cloud(auth=only(keystone, username=USER, password=PASSWORD, project_name=PROJECT_NAME, **keys))
    user.run()


@pytest.mark.parametrize("end", ["", "/", "/v3/", "/v2.0"])
def test_auth_url_needs_no_version(user, keystone, end):
    user.run(env=keystone.variables() | {"OS_AUTH_URL": f"{keystone.url}/identity{end}"})


@pytest.mark.parametrize("password", ["0123", "1e5", "no", "1_000"])
def test_a_password_is_read_as_it_is_written(user, khost, keystone, password):
    keystone.password = password
    user.has_cloud(auth=keystone.auth() | {"password": "HERE"}, networks=[{"name": "a"}], identity_api_version=3)
    file = khost.home / "named.yaml"
    file.write_bytes(("\ufeff" + file.read_text().replace("HERE", password).replace("\n", "\r\n")).encode())
    user.run()


def test_the_first_file_found_wins_and_secure_yaml_is_merged_over_it(user, khost, keystone):
    user.searches()
    khost.env |= {"XDG_CONFIG_HOME": str(khost.home / "xdg"), "OS_CLOUD": "work"}
    user.write(f"{OWN}/secure.yml", work={"auth": {"password": PASSWORD}})
    for number, path in enumerate([f"{OWN}/clouds.json", f"{OWN}/clouds.yml", "xdg/openstack/clouds.yaml", "a.yaml"]):
        keystone.regions.append(region := f"Region{number}")
        user.write(path, work={"auth": keystone.auth() | {"password": "old"}, "region_name": region}, other={})
        user.run(env={"OS_CLIENT_CONFIG_FILE": path if path == "a.yaml" else None})
        assert keystone.calls[-1].region == region


def test_the_profile_names_the_cloud_and_a_vendor_fills_it_in(user, khost, keystone):
    user.searches()
    user.write(f"{OWN}/clouds-public.yaml", "public-clouds", acme={"auth": only(keystone), "regions": [REGION]})
    user.write(f"{OWN}/clouds.yaml", Work={"profile": "acme", "auth": without(keystone.auth(), "auth_url")}, other={})
    user.run("--profile", "Work", env={"OS_CLOUD": "other"})
    assert "several clouds. Give --profile or OS_CLOUD with one of Work, other" in user.is_refused()
    assert "has no cloud `gone`" in user.is_refused("--profile", "gone")


def test_variables_fill_in_a_cloud_unless_they_are_another_login(user, keystone):
    user.has_cloud(auth=without(keystone.auth(), "password"))
    variables = {"OS_CLOUD": "work", "OS_PASSWORD": PASSWORD, "OS_REGION_NAME": OTHER_REGION, "OS_USER_ID": "bob"}
    assert "has no password" in user.is_refused(env=variables | {"OS_AUTH_URL": NOWHERE})
    assert not keystone.logins
    user.run(env=variables)
    assert keystone.calls[0].region == OTHER_REGION


@pytest.mark.parametrize("source", ["own secure.yaml", "named secure.yaml", "link", "variable", "key"])
def test_a_clouds_yaml_in_the_working_folder_gets_no_secret_from_elsewhere(user, khost, keystone, source):
    khost.env["HOME"] = str(home := khost.home.with_name(f"{khost.home.name}-home"))
    khost.env |= {"OS_CLIENT_CONFIG_FILE": None, "OS_CLIENT_SECURE_FILE": None}
    secure = user.write(home / OWN / "secure.yaml", work={"auth": {"password": PASSWORD}})
    entry = {"auth": without(keystone.auth(), "password"), "region_name": REGION}
    if source == "link":
        (khost.home / "secure.yaml").symlink_to(secure)
    elif source == "key":
        certify(home, "client")
        entry |= {"auth": keystone.auth(), "cert": "~/client.crt", "key": "~/client.key"}
    elif source != "own secure.yaml":
        khost.env |= {"OS_PASSWORD": PASSWORD} if source == "variable" else {"OS_CLIENT_SECURE_FILE": secure}
    user.write("clouds.yaml", work=entry)
    assert "name it in OS_CLIENT_CONFIG_FILE" in user.is_refused()
    assert not keystone.logins
    user.run(env={"OS_CLIENT_CONFIG_FILE": "clouds.yaml"})


def test_a_secure_yaml_in_the_working_folder_counts_only_beside_its_clouds_yaml(user, keystone):
    user.searches()
    user.write(f"{OWN}/clouds.yaml", work={"auth": keystone.auth(), "region_name": REGION})
    with serving(keystone_with_services()) as other:
        user.write("secure.yaml", work={"auth": only(other, password=PASSWORD)})
        user.run()
        assert (len(keystone.logins), len(other.logins)) == (1, 0)
        user.write("clouds.yaml", work={"auth": without(keystone.auth(), "password"), "region_name": REGION})
        user.run()
        assert (len(keystone.logins), len(other.logins)) == (1, 1)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"OS_AUTH_URL": None}, "found no OpenStack login"),
        ({"OS_AUTH_URL": None, "OS_CLIENT_CONFIG_FILE": "absent.yaml"}, "cannot read the OpenStack configuration"),
        ({"OS_AUTH_URL": "keystone:5000"}, "is not a usable endpoint"),
        ({"OS_AUTH_URL": NOWHERE}, "cannot reach Keystone"),
        ({"OS_AUTH_URL": IN_THE_CLEAR}, "is plain HTTP"),
        ({"OS_AUTH_URL": IN_THE_CLEAR, "OS_INSECURE": "True"}, "cannot reach Keystone"),
        ({"OS_PASSWORD": " fake wrong"}, "refused the login (401"),
        ({"OS_PASSWORD": ""}, "has no password. Add it, or set OS_PASSWORD"),
        ({"OS_USERNAME": None}, "has no username"),
        ({"OS_PROJECT_ID": None}, "has no project_name or project_id"),
        ({"OS_PROJECT_NAME": "prod"}, f"is for the project {PROJECT_NAME} ({PROJECT}), and OS_PROJECT_NAME says prod"),
        ({"OS_AUTH_TYPE": "v3oidcpassword"}, "Use an application credential"),
        ({"OS_AUTH_TYPE": "v3applicationcredential"}, "has no application_credential_secret"),
        ({"OS_REGION_NAME": None}, f"no region is set. Give --region with one of {REGION}, {OTHER_REGION}"),
        ({"OS_REGION_NAME": "Mars"}, "has no region `Mars`"),
        ({"OS_VERIFY": "ca.pem"}, "verify must be true or false"),
        ({"OS_CACERT": "absent.pem"}, "cannot read the cacert"),
        ({"OS_CACERT": "/dev/null"}, "holds no PEM certificate"),
        ({"OS_CERT": "/dev/null"}, "are not a PEM certificate and its key"),
    ],
)
def test_each_mistake_is_named(user, keystone, changes, said):
    assert said in user.is_refused(env=keystone.variables() | changes)
    assert len(keystone.logins) <= 1 and not keystone.calls


def test_no_error_quotes_a_secret(user, khost, keystone):
    for status in (400, 401):
        keystone.faults = [status]
        assert f"({status}" in user.is_refused(env=keystone.variables())
    (khost.home / "broken.yaml").write_text(f"clouds:\n  work:\n    auth:\n      password: [{SECRET}\n")
    assert "broken.yaml, line " in user.is_refused(env={"OS_CLIENT_CONFIG_FILE": "broken.yaml"})


def test_a_busy_keystone_is_asked_again(user, keystone):
    keystone.faults = [503]
    user.run(env=keystone.variables())
    assert len(keystone.logins) == 2


def test_the_project_is_the_account_by_id_and_by_name(user, khost, keystone):
    khost.env |= keystone.variables()
    keystone.projects[OTHER_PROJECT] = "Prod"
    user.run("--account", PROJECT)
    user.run("--account", PROJECT_NAME)
    for project in ("Prod", OTHER_PROJECT):
        assert f"project {OTHER_PROJECT}" in user.run("--project", project).stdout
    assert "allows only" in user.is_refused("--account", "Prod")
    (khost.home / "khost.toml").write_text('forbidden-accounts = ["Prod"]')
    assert "forbidden-accounts" in user.is_refused("--project", OTHER_PROJECT)
    bound = {"OS_APPLICATION_CREDENTIAL_ID": CREDENTIAL, "OS_APPLICATION_CREDENTIAL_SECRET": SECRET}
    assert "and --project says dev" in user.is_refused("--project", "dev", env=bound)


def test_the_region_and_the_interface_choose_the_endpoint(user, keystone):
    regions = [f" {OTHER_REGION} ", {"name": REGION, "values": {"image_interface": "public"}}]
    keystone.regions.append("Unlisted")
    user.has_cloud(auth=keystone.auth(), region_name=None, regions=regions, endpoint_type="internalURL")
    assert f'"regions":["{REGION}","{OTHER_REGION}"]' in user.learns(LOGIN, PORTS)
    user.learns(send("image", "GET /v2/images"), args=["--region", REGION.upper()])
    assert [(call.region, call.interface) for call in keystone.calls] == [
        (OTHER_REGION, "internal"),
        (REGION, "public"),
    ]


def test_a_catalog_may_use_older_types_and_any_form_of_url(user, keystone):
    def edit(token):
        ends = {"network": "/v2.0/", "load-balancer": "/v2.0", "image": "/v2"}
        for service in token["catalog"]:
            for endpoint in service["endpoints"]:
                root = endpoint["url"].partition(service["type"])[0] + service["type"]
                endpoint |= {"url": root + ends.get(service["type"], ""), "region": endpoint.pop("region_id")}
            service["type"] = service["type"].replace("block-storage", "volumev3")
        token["catalog"].insert(0, {"type": "volumev2", "endpoints": [{"interface": "public", "url": NOWHERE}]})

    keystone.edit_token = edit
    assert user.learns(*EVERY_LIST, env=keystone.variables()).count("status 200") == len(LISTS)


def test_an_override_replaces_the_catalogs_endpoint(user, keystone):
    url = keystone.endpoint("block-storage", "Proxy").replace(PROJECT, "%(project_id)s")
    user.has_cloud(auth=keystone.auth(), volumev3_endpoint_override=url, image_endpoint_override=IN_THE_CLEAR)
    assert "image_endpoint_override is plain HTTP" in user.learns(*EVERY_LIST)
    assert [call.service for call in keystone.calls if call.region == "Proxy"] == ["block-storage"]


def test_a_service_that_is_out_of_reach_does_not_pass_for_absent(user, keystone):
    del keystone.services["load-balancer"]
    learned = user.learns(LOGIN, *EVERY_LIST, env=keystone.variables() | {"OS_IMAGE_INTERFACE": "admin"})
    assert '"services":["block-storage","compute","image","network"]' in learned
    assert "the catalog has no service `load-balancer`" in learned
    assert f"image has no `admin` endpoint in {REGION}" in learned


def test_a_token_is_renewed_before_it_runs_out(user, keystone):
    keystone.token_seconds = 2
    keystone.services["compute"] = lambda call: time.sleep(1.1) or (200, {})
    user.learns(EVERY_LIST[0], PORTS, env=keystone.variables())
    first, second = (call.headers["x-auth-token"] for call in keystone.calls)
    assert first != second


@pytest.mark.parametrize("change", ["none", "project", "password"])
def test_a_refused_token_is_renewed_for_the_same_project_only(user, keystone, change):
    def revoke(call):
        if len(keystone.logins) == 1:
            keystone.tokens.clear()
            keystone.password = "changed" if change == "password" else PASSWORD
            keystone.projects = {OTHER_PROJECT if change == "project" else PROJECT: PROJECT_NAME}
        return 200, {}

    keystone.services["compute"] = revoke
    variables = keystone.variables() | {"OS_PROJECT_ID": None, "OS_PROJECT_NAME": PROJECT_NAME}
    result = user.run(env=variables, discover=[EVERY_LIST[0], PORTS], status=0 if change == "none" else 1)
    assert {"none": "", "project": "changed during the run", "password": "refused the login"}[change] in result.stderr
    assert ("network" in [call.service for call in keystone.calls]) == (change == "none")
    assert len(keystone.logins) == 2


def test_an_access_rules_refusal_costs_no_new_token(user, keystone):
    keystone.services["network"] = lambda call: (401, {})
    assert "status 401" in user.learns(EVERY_LIST[0], PORTS, env=keystone.variables())
    assert len(keystone.logins) == 1


def test_no_secret_reaches_a_plugin_or_a_file_and_a_recording_replays(user, khost, keystone):
    def servers(call):
        hidden = dict.fromkeys(["adminPass", "OS-EXT-SRV-ATTR:user_data", "private_key"], SECRET)
        return 200, {"servers": [hidden | {"name": "web", "echo": call.headers["x-auth-token"]}]}

    keystone.services["compute"] = servers
    steps, flags = [LOGIN, EVERY_LIST[0]], ["--record", "run.rec", "--audit", "audit.jsonl", "--verbose"]
    result = user.run("-o", "json", *flags, env=keystone.variables() | {"RUST_LOG": "trace"}, discover=steps)
    written = result.stdout + result.stderr + "".join((khost.home / it).read_text() for it in flags[1::2])
    assert "web" in result.stdout and not any(secret in written for secret in [SECRET, "& more", *keystone.tokens])
    replayed = user.run("-o", "json", "--replay", "run.rec", discover=steps)
    assert replayed.json()["resources"] == result.json()["resources"]


@pytest.mark.parametrize("project", [PROJECT, OTHER_PROJECT])
def test_no_write_names_what_a_list_gave_to_another_project(user, keystone, project):
    keystone.services["network"] = lambda call: (200, {"ports": [{"id": "w-1", "project_id": project}]})
    result = user.run("--yes", env=keystone.variables(), status=1, delete=[send("network", "DELETE /v2.0/ports/w-1")])
    assert ("which is another project's" in result.stdout) == (project != PROJECT)
    assert ("DELETE" in [call.method for call in keystone.calls]) == (project == PROJECT)


def test_a_private_ca_and_a_clients_certificate(user, khost):
    authority = certify(khost.home, "ca")
    certify(khost.home, "server", authority, [x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certify(khost.home, "client", authority)
    certify(khost.home, "stranger")
    (khost.home / "both.pem").write_text("".join((khost.home / f"client.{it}").read_text() for it in ("key", "crt")))
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=khost.home / "ca.crt")
    tls.load_cert_chain(khost.home / "server.crt", khost.home / "server.key")
    tls.verify_mode, tls.verify_flags = ssl.CERT_REQUIRED, ssl.VERIFY_DEFAULT
    client = {"cert": "client.crt", "key": "client.key"}
    with serving(keystone_with_services(), tls) as keystone:
        for options in (client, client | {"cacert": "stranger.crt"}, {"cacert": "ca.crt"}):
            user.has_cloud(auth=keystone.auth(), **options)
            assert "A private CA goes in cacert" in user.is_refused()
        assert not keystone.logins
        for options in (client | {"cacert": "~/ca.crt"}, {"cert": "both.pem", "verify": False}):
            user.has_cloud(auth=keystone.auth(), **options)
            assert "status 200" in user.learns(PORTS)


def test_a_table_in_khost_toml_still_serves_an_outside_plugin(user, khost, keystone):
    keystone.tokens["given-token"] = PROJECT
    table = f'token-env = "TOKEN"\ntoken-header = "X-Auth-Token"\nendpoint = "{keystone.endpoint("network")}"'
    (khost.home / "khost.toml").write_text(f"[providers.openstack]\n{table}")
    flags = ["--config", "khost.toml", "--region", "any", "--project", "any"]
    assert "status 200" in user.learns(PORTS, args=flags, env={"TOKEN": "given-token"})


def test_the_policy_is_access_rules(user, khost):
    policies = khost("plugin", "policy", user.plugin).json()
    preview, delete = (
        {" ".join(map(rule.get, ["service", "method", "path"])) for rule in policies[name]}
        for name in ("preview", "delete")
    )
    assert delete - preview == {"network DELETE /**v2.0/ports/*"}
    assert preview == {
        "block-storage GET /**/volumes/detail",
        "volumev3 GET /**/volumes/detail",
        "compute GET /**/servers/detail",
        "image GET /**v2/images",
        "load-balancer GET /**v2/lbaas/pools",
        "network GET /**v2.0/ports",
    }


def test_all_regions_are_the_catalogs(khost, keystone):
    lists = ["networks", "subnets", "routers", "ports", "trunks", "floatingips", "security_groups"]
    keystone.services = {"network": lambda call: (200, dict.fromkeys(lists, []))}
    khost("clusters", "--plugin", "openstack", "--all-regions", env=keystone.variables() | {"OS_REGION_NAME": None})
    first, second = ({call.path for call in keystone.calls if call.region == it} for it in (REGION, OTHER_REGION))
    assert "/v2.0/networks" in first and first == second
    assert len(keystone.logins) == 1
