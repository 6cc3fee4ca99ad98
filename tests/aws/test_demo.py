import os
import subprocess
import sys

from locations import BINARY, ROOT


def test_the_demo_deletes_both_clusters_and_checks_that_itself(khost):
    env = {"PATH": os.environ["PATH"], "HOME": str(khost.home), "XDG_CACHE_HOME": khost.env["XDG_CACHE_HOME"]}
    done = subprocess.run([sys.executable, ROOT / "demo/demo.py", BINARY], env=env, text=True, capture_output=True)

    assert done.returncode == 0, done.stdout + done.stderr
    assert "eks-nodegroup" in done.stdout and "Checked without khost" in done.stdout
