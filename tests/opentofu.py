"""OpenTofu and the AWS provider, as tests/converge/install-tools leaves them."""

import os
import subprocess

import pytest
from locations import ROOT

TOFU = ROOT / "target/tools/bin/tofu"
PROVIDERS = ROOT / "target/tools/plugins/registry.terraform.io"


def is_installed():
    return TOFU.exists() and PROVIDERS.exists()


def offline(folder):
    """Variables that leave tofu only a local mirror to install from, so that no registry is asked."""
    for build in PROVIDERS.glob("hashicorp/aws/*/*"):
        link = folder / "mirror/registry.opentofu.org" / build.relative_to(PROVIDERS)
        link.parent.mkdir(parents=True)
        link.symlink_to(build)
    (folder / "tofurc").write_text(f'provider_installation {{\n filesystem_mirror {{ path = "{folder}/mirror" }}\n}}\n')
    return {"TF_CLI_CONFIG_FILE": str(folder / "tofurc"), "CHECKPOINT_DISABLE": "1"}


def runner(env, scratch, folder):
    """A function that runs tofu offline in `folder`, checks its exit status, and returns what it printed."""
    if not is_installed():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("OpenTofu and its AWS provider are missing; run tests/converge/install-tools")
    env = env | offline(scratch)

    def run(*args, status=0):
        done = subprocess.run([TOFU, *args, "-no-color"], cwd=folder, env=env, text=True, capture_output=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status else done.stdout

    return run
