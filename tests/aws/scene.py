"""The demo's cluster builder, and short ways to run the AWS plugin."""

import sys
from pathlib import Path

from moto.core.exceptions import AccessDeniedError

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "demo"))

from account import REGION, inventory  # noqa: E402
from cluster import POLICY, Cluster, Maker, add_record, hosted_zone, pairs, shorten  # noqa: E402
from eks_cluster import control_plane, controllers, inventory_with_eks, owned  # noqa: E402

__all__ = ["POLICY", "Cluster", "Maker", "add_record", "hosted_zone", "inventory", "pairs", "shorten"]
__all__ += ["control_plane", "controllers", "inventory_with_eks", "owned"]

NAME = "dev.example.com"
OWNED = {f"kubernetes.io/cluster/{NAME}": "owned"}
SHARED = {f"kubernetes.io/cluster/{NAME}": "shared"}


def scope(name=NAME):
    return "--plugin", "aws", "--cluster", name, "--region", REGION


def by_id(result):
    """Also by `kind/id`, since a role, its profile and a scaling group share a name."""
    resources = result.json()["resources"]
    return {key: one for one in resources for key in (one["id"], f"{one['kind']}/{one['id']}")}


def plan(khost, *more, name=NAME):
    return by_id(khost("run", *scope(name), "--delete-data", "-o", "json", *more))


def run(khost, *more, name=NAME, status=0, env=None):
    """With the defaults, under which users' data stays."""
    done = khost("run", *scope(name), "--yes", "--timeout", "90s", "-o", "json", *more, status=status, env=env)
    # A run that should fail would otherwise pass by hanging.
    assert "--timeout of 90s" not in done.stdout + done.stderr
    return done


def delete(khost, *more, name=NAME, status=0, env=None):
    return by_id(run(khost, "--delete-data", *more, name=name, status=status, env=env))


def denied(*_, **__):
    """Stands in for one of moto's operations."""
    raise AccessDeniedError("tester", "that")


def without_journal(khost):
    return {"XDG_STATE_HOME": str(khost.home / "another-machine")}
