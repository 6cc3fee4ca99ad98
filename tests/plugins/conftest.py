import functools
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from .fake import Fake
from .rogue import Rogue

ROOT = Path(__file__).resolve().parents[2]
TOKEN = "fake-widgets-bearer-token"
GOOGLE = ("COMPUTE", "CONTAINER", "DNS", "IAM")


@functools.cache
def built(package):
    """Shares a target folder with the small built-in plugins, so that the SDK is compiled once."""
    folder = ROOT / "target/components"
    flags = ["--target", "wasm32-wasip2", "--profile", "plugin", "--target-dir", folder]
    subprocess.run(["cargo", "build", "--quiet", "--package", package, *flags], cwd=ROOT, check=True)
    return folder / f"wasm32-wasip2/plugin/{package.replace('-', '_')}.wasm"


@pytest.fixture
def fake(khost):
    """Every provider's endpoint, with made-up credentials for each."""
    server = Fake()
    provider = f'[providers.widgets]\nendpoint = "{server.url}"\ntoken-env = "WIDGETS_TOKEN"\n'
    (khost.home / "khost.toml").write_text(provider)
    user = {"type": "authorized_user", "client_id": "fake", "client_secret": "fake", "refresh_token": "fake"}
    (khost.home / "google.json").write_text(json.dumps(user | {"token_uri": f"{server.url}/sign-in"}))
    khost.env |= {
        "KHOST_CONFIG": "khost.toml",
        "WIDGETS_TOKEN": TOKEN,
        "AWS_ENDPOINT_URL": server.url,
        "GOOGLE_APPLICATION_CREDENTIALS": str(khost.home / "google.json"),
        **{f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{service}": f"{server.url}/" for service in GOOGLE},
    }
    yield server
    server.stop()


@pytest.fixture
def elsewhere():
    """A second server, which khost is never told of."""
    server = Fake()
    yield server
    server.stop()


@pytest.fixture(params=["exchange", "send"])
def rogue(request, khost, fake):
    """The misbehaving plugin, sending by each function of `cloud` in turn."""
    return Rogue(khost, built("rogue").read_bytes(), request.param)


@pytest.fixture
def widgets(khost):
    """The template's plugin, not yet granted."""
    return shutil.copy(built("widgets"), khost.home / "widgets.wasm")
