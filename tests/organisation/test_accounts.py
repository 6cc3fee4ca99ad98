"""`--org`, `--role` and `--account`, against moto."""

import json
import re
import shlex
from datetime import UTC, datetime, timedelta

import pytest
from members import ACCOUNT, REGION, ROLE, refusal
from remnants import AREA, role, roles, rows, volume, volumes

NAME = "e2e.example.com"
ORG = (*AREA, "--org", "--role", ROLE)
ALL = ("--match", "*", "--older-than", "0s")


def with_volumes(organisation, count):
    """Member accounts with one volume of the cluster each, and the words that name them."""
    accounts = [organisation.add(f"team-{number}") for number in range(count)]
    made = {account: volume(organisation.client(account, "ec2"), NAME) for account in accounts}
    return made, (*AREA, "--role", ROLE, "--account", ",".join(accounts))


def left(organisation, accounts):
    return {account for account in accounts if volumes(organisation.client(account, "ec2"))}


def standings(result):
    return {account["id"]: account["status"] for account in result.json()["accounts"]}


def test_one_name_in_four_accounts_beside_a_forbidden_a_suspended_and_a_closed_off_one(khost, organisation):
    made, _ = with_volumes(organisation, 6)
    first, second, spared, forbidden, suspended, closed_off = made
    made[ACCOUNT] = volume(organisation.client(ACCOUNT, "ec2"), NAME)
    for account in (ACCOUNT, first, second, spared):
        role(organisation.client(account, "iam"), NAME)
    volume(organisation.client(spared, "ec2"), NAME, **{"keep-until": "2999-01-01"})
    organisation.moto.client("organizations").close_account(AccountId=suspended)
    organisation.without_role = {ACCOUNT, closed_off}
    (khost.home / "khost.toml").write_text(f'forbidden-accounts = ["{forbidden}"]')

    logs = ("--audit", "audit.jsonl", "--report", "sweep.html", "-o", "json")
    result = khost("sweep", *ORG, *ALL, "--delete-data", "--yes", *logs, status=1)

    taken = {ACCOUNT, first, second}
    assert left(organisation, made) == set(made) - taken
    assert {it for it in (*taken, spared) if roles(organisation.client(it, "iam"))} == {spared}
    assert not {forbidden, suspended} & set(organisation.entered())
    odd = {forbidden: "skipped", suspended: "skipped", closed_off: "failed"}
    assert standings(result) == dict.fromkeys(made, "read") | odd
    (problem,) = result.json()["problems"]
    assert closed_off in problem and "AccessDenied" in problem
    assert datetime.now(UTC) - datetime.fromisoformat(result.json()["time"]) < timedelta(hours=1)

    clusters, page = rows(result, "account"), (khost.home / "sweep.html").read_text()
    audit = [json.loads(line) for line in (khost.home / "audit.jsonl").read_text().splitlines()]
    assert set(clusters) == taken | {spared} and clusters[spared]["deleted"] == []
    assert all(line["account"] and line["region"] for line in audit)
    for account in taken:
        key = f"volume/{made[account]}"
        assert key in clusters[account]["deleted"] and len(clusters[account]["deleted"]) == 2
        assert f"{account} {REGION}  deleted {key}" in result.stderr and f"<td>{account}</td>" in page
        assert {(line["account"], line["region"]) for line in audit if key in line["items"]} == {(account, REGION)}


def test_a_forbidden_management_account_and_one_that_is_not_allowed_fail_nothing(khost, organisation):
    allowed, other = with_volumes(organisation, 2)[0]
    rules = f'forbidden-accounts = ["{ACCOUNT}"]\nallowed-accounts = ["{allowed}", "{ACCOUNT}"]'
    (khost.home / "khost.toml").write_text(rules)
    result = khost("clusters", *ORG)
    assert [line.split()[:3] for line in result.stdout.splitlines()[1:]] == [[NAME, REGION, allowed]]
    assert organisation.entered() == [allowed] and f"account {other} is skipped" in result.stderr

    (khost.home / "khost.toml").write_text('allowed-accounts = ["999999999999"]')
    assert "no account of this organisation" in khost("clusters", *ORG, status=2).stderr


def test_every_page_of_accounts_is_read(khost, organisation):
    made, _ = with_volumes(organisation, 1)
    (last,) = made
    pages = {None: ([("111111111111", "SUSPENDED")], "a"), "a": ([], "b"), "b": ([(last, "ACTIVE")], None)}

    def paged(call):
        if call.action.endswith(".ListAccounts"):
            accounts, token = pages[call.form.get("NextToken")]
            listed = [{"Id": account, "Status": status} for account, status in accounts]
            return 200, json.dumps({"Accounts": listed, "NextToken": token})

    organisation.refuse = paged
    assert standings(khost("clusters", *ORG, "-o", "json")) == {"111111111111": "skipped", last: "read"}
    pages["b"] = ([], "a")
    assert "circle" in khost("clusters", *ORG, status=1).stderr


def test_the_limit_and_the_rules_are_for_the_whole_sweep(khost, organisation):
    made, area = with_volumes(organisation, 3)
    sweep = ("sweep", *area, *ALL, "--delete-data", "--yes")
    assert "3 deletions are more than --max-deletes 2" in khost(*sweep, "--max-deletes", 2, status=1).stderr
    assert "matches nothing" in khost(*sweep, "--protect", "id:vol-0", status=2).stderr
    assert organisation.writes() == []
    kept = next(iter(made))
    result = khost(*sweep, "--max-deletes", 2, "--protect", f"id:{made[kept]}")
    assert left(organisation, made) == {kept}
    # The user's shell has not assumed the role.
    assert "aws ec2" not in result.stdout and "khost.toml: protect" in result.stdout
    assert not any(call.action.endswith("ListAccounts") for call in organisation.calls)


def test_saved_plans_and_offered_commands_lead_to_their_own_accounts(khost, organisation):
    made, area = with_volumes(organisation, 3)
    by_plan, by_command, untouched = made
    khost("sweep", *area, "--org", *ALL, "--delete-data", "--out", "plans")
    assert {path.name for path in (khost.home / "plans").iterdir()} == {f"{NAME}.{it}.{REGION}.json" for it in made}
    khost("run", "--plan", f"plans/{NAME}.{by_plan}.{REGION}.json", "--yes")
    assert left(organisation, made) == {by_command, untouched}

    offered = [line for line in khost("sweep", *area, "--org", *ALL).stdout.splitlines() if "--delete-data" in line]
    (command,) = [shlex.split(line) for line in offered if "khost run" in line and by_command in line]
    khost(*command[1:], "--yes")
    assert left(organisation, made) == {untouched}

    (khost.home / "khost.toml").write_text(f'forbidden-accounts = ["{untouched}"]')
    organisation.calls.clear()
    khost("run", "--plan", f"plans/{NAME}.{untouched}.{REGION}.json", "--yes", status=2)
    assert organisation.calls == []


def test_credentials_that_fail_in_one_account_stop_no_other(khost, organisation):
    made, area = with_volumes(organisation, 4)
    expired, late, misled, sound = made

    def expire(call):
        is_over = call.account == expired or call.account == late and call.action == "DeleteVolume"
        return refusal("ExpiredToken") if is_over and call.action != "GetCallerIdentity" else None

    organisation.refuse = expire
    organisation.rewrite = lambda call, body: body.replace(f"<Account>{misled}<", f"<Account>{sound}<")
    result = khost("sweep", *area, *ALL, "--delete-data", "--yes", "-o", "json", status=1)
    assert left(organisation, made) == {expired, late, misled}
    why = {account["id"]: account["why"] for account in result.json()["accounts"]}
    assert "expired" in why[expired] and "expired" in why[late] and f"led to the account {sound}" in why[misled]
    assert {call.action for call in organisation.calls if call.account == misled} == {"GetCallerIdentity"}


def test_a_role_is_assumed_again_when_its_credentials_run_out(khost, organisation):
    made, area = with_volumes(organisation, 1)

    def expire(call):
        is_first_session = len(organisation.entered()) == 1
        return refusal("ExpiredToken") if call.action == "DeleteVolume" and is_first_session else None

    organisation.refuse = expire
    khost("sweep", *area, *ALL, "--delete-data", "--yes")
    assert left(organisation, made) == set() and len(organisation.entered()) == 2


def test_a_role_that_is_withdrawn_is_not_replaced_by_the_callers_own_rights(khost, organisation):
    volume(organisation.client(ACCOUNT, "ec2"), NAME)

    def withdraw(call):
        if call.action == "DeleteVolume" and not organisation.without_role:
            organisation.without_role.add(ACCOUNT)
            return refusal("ExpiredToken")

    organisation.refuse = withdraw
    khost("sweep", *ORG, *ALL, "--delete-data", "--yes", status=1)
    assert left(organisation, [ACCOUNT]) == {ACCOUNT}


def test_the_role_is_in_the_callers_partition(khost, organisation):
    organisation.without_role = {"111111111111"}
    khost(
        "clusters", "--plugin", "aws", "--region", "cn-north-1", "--role", ROLE, "--account", "1111-1111-1111", status=1
    )
    arns = {call.form["RoleArn"] for call in organisation.calls if call.action == "AssumeRole"}
    assert arns == {f"arn:aws-cn:iam::111111111111:role/{ROLE}"}


def test_an_excluded_region_is_not_swept_and_a_forbidden_one_then_fails_nothing(khost, organisation):
    (account,), _ = with_volumes(organisation, 1)
    abroad = organisation.client(account, "ec2", "eu-west-2")
    kept = volume(abroad, "other.example.com")
    organisation.refuse = lambda call: (
        refusal("UnauthorizedOperation") if call.region == "eu-west-2" and call.action != "GetCallerIdentity" else None
    )
    sweep = ("sweep", "--plugin", "aws", "--all-regions", "--role", ROLE, "--account", account, *ALL, "--delete-data")
    assert re.search(f"account {account}: the region eu-west-2 was not read", khost(*sweep, status=1).stderr)
    khost(*sweep, "--exclude-region", "EU-*-2", "--yes", env={"AWS_REGION": "eu-west-2"})
    assert left(organisation, [account]) == set() and volumes(abroad) == {kept}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("clusters", *AREA, "--org"), "--role"),
        (("clusters", *AREA, "--role", ROLE), "Give --org"),
        (("clusters", *ORG, "--account", "999999999999"), "not in the organisation"),
        (("clusters", *ORG, "--account", "12345"), "lost digit"),
        (("clusters", *AREA, "--org", "--role", "arn:aws:iam::1:role/a"), "not its ARN"),
        (("clusters", *ORG, "--record", "all.jsonl"), "holds one account"),
        (("clusters", *ORG, "--plugin", "spotinst"), "take one provider"),
        (("clusters", *ORG, "--exclude-region", "eu-*"), "leaves no region"),
        (("clusters", *ORG, "--exclude-region", "eu-[ab]"), "Only * and ?"),
        (("clusters", *AREA, "--project", "a", "--project", "b"), "has no projects"),
        (("clusters", "--plugin", "hetzner", "--org", "--role", ROLE), "has no roles"),
        (("run", *AREA, "--cluster", NAME, "--role", ROLE), "Name one account"),
        (("run", *AREA, "--cluster", NAME, "--project", "a", "--project", "b"), "several times"),
        (("sweep", *AREA, "--match", "*", "--state", "gone"), "--older-than is required"),
        (("sweep", *AREA, *ALL, "--tag", "team="), "the value is empty"),
        (("sweep", *AREA, *ALL, "--live"), "--leftovers"),
    ],
)
def test_bad_input_is_refused_before_any_account_is_entered(khost, organisation, words, cause):
    assert cause in khost(*words, status=2).stderr
    assert organisation.entered() == []


def test_a_caller_who_may_not_list_accounts_is_told_what_that_takes(khost, organisation):
    denied = (400, '{"__type": "AccessDeniedException", "Message": "No."}')
    organisation.refuse = lambda call: denied if call.action.endswith("ListAccounts") else None
    said = khost("clusters", *ORG, status=2).stderr
    assert "AccessDeniedException" in said and "organizations:ListAccounts" in said
