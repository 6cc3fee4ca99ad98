"""Runs the real binary, cut off from the developer's own credentials, files and network."""

import json
import os
import signal
import subprocess

import pytest
from locations import BINARY, NOWHERE, ROOT

# Under `nohup`, khost would inherit an ignored SIGHUP, and rightly go on ignoring it.
signal.signal(signal.SIGHUP, signal.SIG_DFL)


class Result(subprocess.CompletedProcess):
    def json(self):
        return json.loads(self.stdout)


class Khost:
    """`khost("run", ...)` runs in `khost.home` with `khost.env`, and checks the exit status."""

    def __init__(self, home):
        self.home, self.binary = home, BINARY
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            # Shared, so that each component is compiled once.
            "XDG_CACHE_HOME": str(ROOT / "target/test-cache"),
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing-secret",
            "AWS_ENDPOINT_URL": NOWHERE,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AZURE_AUTHORITY_HOST": NOWHERE,
            "AZURE_POD_IDENTITY_AUTHORITY_HOST": NOWHERE,
            "AZURE_RESOURCE_MANAGER_ENDPOINT": NOWHERE,
            "GCE_METADATA_HOST": NOWHERE.removeprefix("http://"),
            "HCLOUD_ENDPOINT": NOWHERE,
            # Named, so that /etc/openstack is not searched.
            "OS_CLIENT_CONFIG_FILE": os.devnull,
            "OS_CLIENT_SECURE_FILE": os.devnull,
            "SPOTINST_ENDPOINT_URL": NOWHERE,
        }
        for service in ("COMPUTE", "CONTAINER", "DNS", "IAM", "CLOUDRESOURCEMANAGER", "FILE", "STORAGE"):
            self.env[f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{service}"] = f"{NOWHERE}/"

    def start(self, *args, env=None):
        """`env` adds variables; a value of None removes one."""
        variables = {name: value for name, value in (self.env | (env or {})).items() if value is not None}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([self.binary, *map(str, args)], env=variables, cwd=self.home, text=True, **pipes)

    def __call__(self, *args, status=0, env=None):
        with self.start(*args, env=env) as child:
            try:
                stdout, stderr = child.communicate(timeout=600)
            finally:
                child.kill()
        assert "panicked" not in stderr, stderr
        assert child.returncode == status, f"{stdout}\n{stderr}"
        return Result(args, child.returncode, stdout, stderr)


@pytest.fixture
def khost(tmp_path):
    return Khost(tmp_path)
