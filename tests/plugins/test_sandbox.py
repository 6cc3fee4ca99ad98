"""What a plugin can reach besides `cloud`, and what it can use up."""

import json

import pytest

from .conftest import TOKEN
from .rogue import ITEMS, call, send

ESCAPES = "\x1b[2J\x1b]0;title\x07\x9b1m\r\u202e"


def limit(khost, line):
    with (khost.home / "khost.toml").open("a") as config:
        config.write(f"[limits]\n{line}\n")


def test_files_are_out_of_reach(khost, rogue):
    (khost.home / "private.txt").write_text("private words")
    paths = ["private.txt", str(khost.home / "private.txt")]
    learned = rogue.while_listing(*[{action: path} for action in ("read-file", "write-file") for path in paths])
    assert learned.count("Err(") == 4
    assert "private words" not in learned
    assert (khost.home / "private.txt").read_text() == "private words"


def test_variables_are_out_of_reach(khost, rogue):
    assert khost.env["WIDGETS_TOKEN"] == TOKEN
    assert "variables []" in rogue.while_listing("read-variables")


def test_no_call_sees_what_an_earlier_one_left_in_memory(rogue):
    report = rogue.run("--yes", "-o", "json", status=1, items=ITEMS, discover=["stain"], delete=["stain"] * 2).json()
    [item] = report["resources"]
    assert item["why"] == ["outcomes: found 0 stains"]
    # The second look is within one call, and shows that a stain would be seen.
    assert item["reason"].endswith("found 0 stains | found 8 stains")


def test_sockets_are_out_of_reach(rogue, fake, elsewhere):
    learned = rogue.while_listing({"connect": elsewhere.address}, {"connect": fake.address})
    assert learned.count("PermissionDenied") == 2
    assert (fake.connections, elsewhere.connections) == (0, 0)


@pytest.mark.parametrize(
    ("step", "setting", "message"),
    [
        ("spin", "seconds = 2", "time limit of 2 s"),
        ("sleep", "seconds = 2", "time limit of 2 s"),
        ("allocate", "memory-mib = 32", "memory limit of 32 MiB"),
        ("allocate", "", "memory limit of 256 MiB"),
        ("recurse", "", "crashed"),
        ("trap", "", "crashed"),
        ("exit", "", "crashed"),
    ],
)
def test_a_runaway_listing_fails_with_its_cause(khost, rogue, step, setting, message):
    limit(khost, setting)
    result = rogue.run(status=1, items=ITEMS, discover=[step])
    assert message in result.stdout + result.stderr


def test_a_flood_stops_at_the_request_limit(khost, rogue, fake):
    limit(khost, "requests = 7")
    result = rogue.run(status=1, items=ITEMS, discover=[{"flood": call("widgets", "GET /widgets")}])
    assert "limit of 7 requests" in result.stdout + result.stderr
    assert len(fake.seen) == 7


def test_a_huge_result_is_refused(khost, rogue):
    limit(khost, "result-mib = 1")
    result = rogue.run(status=1, items=ITEMS, flaw="huge-result")
    assert "result size limit of 1 MiB" in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ({"delete": ["trap"]}, "crashed"),
        ({"flaw": "too-few-answers"}, "one answer per item"),
        ({"flaw": "too-many-answers"}, "one answer per item"),
    ],
)
def test_a_broken_delete_fails_its_items_and_the_run_reports(rogue, script, message):
    report = rogue.run("--yes", "-o", "json", status=1, items=[*ITEMS, {"id": "w-2"}], **script).json()
    assert report["outcome"] == "incomplete"
    assert [(each["status"], message in each["reason"]) for each in report["resources"]] == [("remains", True)] * 2


@pytest.mark.parametrize(
    ("script", "message"),
    [({"flaw": "no-evidence"}, "no evidence"), ({"items": [{"id": "w-1", "kind": "vpc"}]}, "does not yield")],
)
def test_a_listing_that_breaks_the_contract_deletes_nothing(rogue, fake, script, message):
    result = rogue.run("--yes", status=1, **script)
    assert message in result.stdout + result.stderr
    assert len(fake.widgets) == 3


def test_a_false_claim_of_deletion_is_found_out(rogue):
    report = rogue.run("--yes", "-o", "json", "--timeout", "5s", status=1, flaw="lies-about-deleting").json()
    assert report["outcome"] != "done"


@pytest.mark.parametrize("mode", [[], ["--yes"]])
@pytest.mark.parametrize("output", ["table", "json", "yaml"])
def test_terminal_escapes_in_a_name_stay_text(rogue, output, mode):
    items = [{"id": f"odd{ESCAPES}id", "label": f"odd{ESCAPES}name"}]
    result = rogue.run(*mode, "-o", output, status=len(mode), items=items, discover=[{"print": ESCAPES}])
    assert "odd" in result.stdout
    assert not set("\x1b\x07\x9b\u202e") & set(result.stdout + result.stderr)


def test_what_shows_that_a_cluster_runs_reaches_the_user_as_text(rogue, fake):
    items, steps = [{"id": "w-1", "leftover": True}], [send("widgets", "DELETE /widgets/w-1")]
    result = rogue.run("--leftovers", "--yes", status=1, items=items, delete=steps, running=f"the pump{ESCAPES}")
    assert "the pump" in result.stdout + result.stderr
    assert not set("\x1b\x07\x9b\u202e") & set(result.stdout + result.stderr)
    assert fake.lines() == []


def test_a_plugin_cannot_print(rogue):
    result = rogue.run("-o", "json", items=ITEMS, discover=[{"print": "forged line"}])
    assert json.loads(result.stdout)["resources"][0]["id"] == "w-1"
    assert "forged line" not in result.stderr


def test_a_crashing_plugins_last_words_are_cleaned(rogue):
    result = rogue.run(status=1, items=ITEMS, discover=[{"print": f"last{ESCAPES}words"}, "trap"])
    assert "words" in result.stdout + result.stderr
    assert not set("\x1b\x07\x9b\u202e") & set(result.stdout + result.stderr)
