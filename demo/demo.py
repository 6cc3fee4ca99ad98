"""Shows khost at work with no cloud account: python demo/demo.py PATH_TO_KHOST"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from account import KEY, REGION, SECRET, inventory, simulated
from cluster import Cluster, hosted_zone

CLUSTER, NEIGHBOUR = "demo.example.com", "eu.demo.example.com"


def say(text: str) -> None:
    print(f"\n== {text}", flush=True)


def khost(binary: Path, url: str, home: str, *more: str) -> None:
    """Runs with made-up credentials and an empty home, so that no real account is within reach."""
    words = ["run", "--plugin", "aws", "--cluster", CLUSTER, "--region", REGION, *more]
    say(" ".join(["khost", *words]))
    env = {name: os.environ[name] for name in ("PATH", "TERM", "NO_COLOR") if name in os.environ} | {
        "HOME": home,
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
        "AWS_ENDPOINT_URL": url,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    if status := subprocess.run([binary, *words], env=env, cwd=home).returncode:
        sys.exit(f"khost ended with status {status}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("khost", type=Path, help="the khost binary")
    binary = parser.parse_args().khost.resolve()
    if not binary.is_file():
        parser.error(f"there is no file {binary}; build it with: cargo build --release")

    with simulated() as account, tempfile.TemporaryDirectory() as home:
        say(f"Making {CLUSTER} and its neighbour {NEIGHBOUR} in a simulated account at {account.url}")
        zone = hosted_zone(account, "example.com")
        Cluster(account, NEIGHBOUR, zone)
        others = inventory(account)
        Cluster(account, CLUSTER, zone)
        everything = inventory(account)

        khost(binary, account.url, home)
        if inventory(account) != everything:
            sys.exit("the preview changed the account")
        khost(binary, account.url, home, "--yes")
        if wrong := inventory(account) ^ others:
            sys.exit(f"left behind or wrongly deleted: {', '.join(sorted(wrong))}")
        say(
            f"Checked without khost: the {len(everything - others)} resources of {CLUSTER} are gone, "
            f"and the {len(others)} of {NEIGHBOUR} and of the account itself are still there."
        )


if __name__ == "__main__":
    main()
