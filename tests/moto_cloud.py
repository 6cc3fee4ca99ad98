"""A simulated AWS account on loopback. Import the fixtures: `from moto_cloud import aws, moto_server`."""

import logging
import urllib.request

import boto3
import pytest
from botocore.config import Config
from moto.ec2.models.availability_zones_and_regions import RegionsAndZonesBackend
from moto.server import ThreadedMotoServer

REGION = "eu-west-1"
ACCOUNT = "123456789012"
# khost looks at every enabled region, and moto is slow to set one up.
ENABLED_REGIONS = (REGION, "eu-west-2", "us-east-1")


class Aws:
    """`aws.client("ec2")` is a boto3 client, and `aws.env` points khost at the same account."""

    def __init__(self, url, region=REGION):
        self.url = url
        self.env = {"AWS_ENDPOINT_URL": url}
        self._session = boto3.Session("testing", "testing-secret", region_name=region)
        self._clients = {}

    def client(self, service):
        if service not in self._clients:
            config = Config(retries={"total_max_attempts": 1}, proxies={})
            self._clients[service] = self._session.client(service, endpoint_url=self.url, config=config)
        return self._clients[service]

    def reset(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        opener.open(urllib.request.Request(f"{self.url}/moto-api/reset", method="POST")).close()


@pytest.fixture(scope="session")
def moto_server():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_CONFIG_FILE", "/dev/null")
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null")
        patch.delenv("AWS_PROFILE", raising=False)
        # Loading moto's catalogue of images takes seconds for each fresh account.
        patch.setenv("MOTO_EC2_LOAD_DEFAULT_AMIS", "false")
        enabled = [region for region in RegionsAndZonesBackend.regions if region.name in ENABLED_REGIONS]
        patch.setattr(RegionsAndZonesBackend, "regions", enabled)
        # For every request, moto would inspect all of a service's methods, and log a line that says little.
        patch.setattr("moto.core.responses.method_names_from_class", dir)
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        server.start()
        yield Aws("http://{}:{}".format(*server.get_host_and_port()))
        server.stop()


@pytest.fixture
def aws(moto_server, khost):
    """An empty account, which the `khost` fixture now talks to."""
    moto_server.reset()
    khost.env |= moto_server.env
    return moto_server
