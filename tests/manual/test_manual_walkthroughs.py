"""The walk-throughs, in the shell that demo/practice.py opens. What they show must be what khost prints."""

import re

from locations import ROOT
from manual_accounts import CLUSTER, CONTROLLERS, DATA, names
from manual_pages import PAGES
from manual_reader import follows, reader  # noqa: F401
from moto_cloud import Aws

# ruff: noqa: F811
PAGE = "docs/walkthroughs.md"
# What differs from run to run: ids, durations and ages.
PASSING = re.compile(r"(?<=-)[0-9a-f]{17}\b|\b\d+\.\d s\b|\b(\d+m )?\d+[sm](?= old)")


def lasting(text):
    return " ".join(PASSING.sub("", text).split())


def assert_shows(printed, shown):
    pieces = re.split(r"^\.\.\.$", shown, flags=re.MULTILINE)
    assert re.fullmatch(".*".join(re.escape(lasting(piece)) for piece in pieces), lasting(printed)), printed


def practise(reader):
    """Returns the greeting."""
    greeting = reader.open(reader.waiting.pop(0).text, cwd=ROOT)
    account = Aws(reader.type("export COLUMNS=100; echo $AWS_ENDPOINT_URL").stdout.strip())
    reader.inventory = lambda: names(account)
    return greeting


def step(reader, status=0):
    done = reader.run(status)
    assert_shows(done.stdout, done.shown)
    return done


def copy_id(reader, prefix, printed):
    """Into the next command, as a reader would."""
    shown, real = (re.search(rf"\b{prefix}-[0-9a-f]{{17}}", text)[0] for text in (reader.waiting[0].text, printed))
    reader.real[shown] = real


@follows(PAGE, "A stuck terraform destroy")
def test_a_stuck_destroy(reader):
    greeting = practise(reader)
    [error] = PAGES[PAGE].written_in("text")
    assert_shows(greeting, f"{error}...")
    copy_id(reader, "subnet", greeting)
    step(reader)
    assert step(reader).gone == CONTROLLERS


@follows(PAGE, "A whole cluster")
def test_a_whole_cluster(reader):
    practise(reader)
    step(reader)
    assert step(reader).gone == CLUSTER | CONTROLLERS | {"volume pvc-cache-0"}


@follows(PAGE, "Something in the way")
def test_something_in_the_way(reader):
    practise(reader)
    stuck = step(reader, status=1)
    assert stuck.gone == (CLUSTER | CONTROLLERS | DATA) - {"group shop-node"}
    copy_id(reader, "i", stuck.stdout)
    assert step(reader).gone == {"group shop-node", "instance debug-box"}
