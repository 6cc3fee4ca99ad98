"""The simulated clouds of the plugins' own tests."""

import sys

from locations import ROOT

sys.path += [str(ROOT / "tests/aws"), str(ROOT / "tests/gce")]

import gce_cluster  # noqa: E402
import scene  # noqa: E402

__all__ = ["gce_cluster", "scene"]
google = gce_cluster.google
