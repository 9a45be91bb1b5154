import pytest

from tests.support.chat_server import ChatServer


@pytest.fixture
def server():
    with ChatServer() as running:
        yield running


@pytest.fixture
def configure(monkeypatch):
    """Sets the operator's variables for this test."""

    def set_all(variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return set_all
