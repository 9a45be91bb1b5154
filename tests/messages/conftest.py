import pytest

from evidence_ledger.app.engine import Engine
from evidence_ledger.app.policies import put_in_force


@pytest.fixture
def answered():
    """Gives attempts to one in-process engine that reads citations, and returns its answers."""
    engine = Engine(None)
    put_in_force(engine, "[claims]\nfrom_citations = true\n", None)
    yield lambda attempts: engine.answer([("", attempt) for attempt in attempts])
    engine.close()
