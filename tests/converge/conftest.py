import moto_gaps
import pytest
from aws_proxy import Proxy
from converge_site import Site
from moto_cloud import aws, moto_server  # noqa: F401


@pytest.fixture
def plain_site(aws, khost):  # noqa: F811
    """moto as it comes."""
    with Proxy(aws.url) as proxy:
        yield Site(aws, khost, proxy)
        proxy.shutdown()


@pytest.fixture
def site(plain_site, monkeypatch):
    moto_gaps.fill(monkeypatch, plain_site.aws)
    return plain_site
