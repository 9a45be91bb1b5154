import pytest

from tests.webhooks.receiver import Receiver


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as running:
        yield running
