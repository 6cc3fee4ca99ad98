import pytest
from instant_aws import InstantAws


@pytest.fixture
def cloud(khost):
    fake = InstantAws()
    khost.env["AWS_ENDPOINT_URL"] = fake.url
    yield fake
    fake.stop()
