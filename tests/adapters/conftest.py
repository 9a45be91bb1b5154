"""A ledger under the recommended policy, and frameworks that can reach nothing."""

import socket

import pytest
from agents import set_tracing_disabled

from evidence_ledger.app.policies import recommended_policy
from tests.support.recording import recording


@pytest.fixture
def log():
    with recording() as made:
        made.ledger.apply_policy(recommended_policy(acts=["refund"], outside=["fetch", "search"]))
        yield made


@pytest.fixture(autouse=True)
def _offline(monkeypatch):
    """Tracing is off whatever the environment says, and a test fails if anything tries to connect."""
    set_tracing_disabled(True)
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")
    monkeypatch.setattr("pydantic_ai.models.ALLOW_MODEL_REQUESTS", False)
    tried = []

    def refuse(*arguments, **_):
        tried.append(arguments)
        raise OSError("these tests reach no server")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    yield
    assert not tried
