"""The simulated clouds of the plugins' own tests."""

import sys

from locations import ROOT

sys.path += [str(ROOT / "tests/aws"), str(ROOT / "tests/gce")]

import gce_cluster  # noqa: E402
import scene  # noqa: E402

google = gce_cluster.google


def plan(khost, *more):
    return scene.by_id(khost("run", *scene.scope(), "-o", "json", *more))


def delete(khost, *more):
    khost("run", *scene.scope(), "--yes", "--timeout", "90s", *more)
