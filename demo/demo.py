"""Shows khost at work with no cloud account: python demo/demo.py PATH_TO_KHOST"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from account import KEY, REGION, SECRET, simulated
from cluster import Cluster, Maker, hosted_zone
from eks_cluster import control_plane, controllers, inventory_with_eks

EKS, KOPS = "shop", "shop.example.com"


def say(text: str) -> None:
    print(f"\n== {text}", flush=True)


def khost(binary: Path, url: str, home: str, command: str, *more: str, status: int = 0) -> None:
    """Runs with made-up credentials and an empty home, so that no real account is within reach."""
    words = [command, "--plugin", "aws", "--region", REGION, *more]
    say(" ".join(["khost", *words]))
    env = {name: os.environ[name] for name in ("PATH", "TERM", "NO_COLOR") if name in os.environ} | {
        "HOME": home,
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
        "AWS_ENDPOINT_URL": url,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    if (ended := subprocess.run([binary, *words], env=env, cwd=home).returncode) != status:
        sys.exit(f"khost ended with status {ended}, and not {status}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("khost", type=Path, help="the khost binary")
    binary = parser.parse_args().khost.resolve()
    if not binary.is_file():
        parser.error(f"there is no file {binary}; build it with: cargo build --release")

    with simulated() as account, tempfile.TemporaryDirectory() as home:
        say(f"Making the EKS cluster {EKS} and the kOps cluster {KOPS} in a simulated account at {account.url}")
        zone, network = hosted_zone(account, "example.com"), Maker(account).network("company")
        company = inventory_with_eks(account)
        Cluster(account, KOPS, zone)
        without_eks = inventory_with_eks(account)
        volume = controllers(account, EKS, network, control_plane(account, EKS, network))
        everything = inventory_with_eks(account)

        def step(expected: set[str], *words: str, status: int = 0) -> None:
            khost(binary, account.url, home, *words, status=status)
            if wrong := inventory_with_eks(account) ^ expected:
                sys.exit(f"left behind or wrongly deleted: {', '.join(sorted(wrong))}")

        step(everything, "clusters")
        step(everything, "run", "--cluster", EKS)
        data = {volume, f"/aws/eks/{EKS}/cluster"}
        step(without_eks | data, "run", "--cluster", EKS, "--yes", status=1)
        say("The cluster is gone. A claim's volume and the logs hold data, so they stayed, and khost exited with 1")
        step(without_eks, "run", "--cluster", EKS, "--delete-data", "--yes")
        step(company, "run", "--cluster", KOPS, "--delete-data", "--yes")
        say(
            f"Checked without khost after each command: the {len(everything - without_eks)} resources of {EKS} went, "
            f"then the {len(without_eks - company)} of {KOPS}, and the company's own {len(company)} are still there."
        )


if __name__ == "__main__":
    main()
