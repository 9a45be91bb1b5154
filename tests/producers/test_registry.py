import asyncio
import json

import pytest

from evidence_ledger.schemas import codec
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.streams.registry import Registry
from tests.producers.stand_in import PASSWORD
from tests.support.commands import evidence, json_lines

ATTEMPT = codec.schema_texts("attempt")[-1]


def framed(schema_id):
    return b"\0" + schema_id.to_bytes(4)


def test_a_schema_is_fetched_once(registry):
    schema_id, reader = registry.add(ATTEMPT), Registry(registry.url + "/")
    for _ in range(2):
        asyncio.run(reader.look_up([framed(schema_id), framed(schema_id), None, b"\xc3\x01"]))
    assert isinstance(reader.schemas[schema_id], codec.Writer)
    assert registry.fetched.count(schema_id) == 1


def test_an_id_that_was_unknown_is_asked_for_again(registry):
    upcoming, reader = len(registry.entries) + 1, Registry(registry.url)
    asyncio.run(reader.look_up([framed(upcoming)]))
    assert reader.schemas[upcoming] == "the registry has no such schema"
    registry.add(ATTEMPT + " ")
    asyncio.run(reader.look_up([framed(upcoming)]))
    assert isinstance(reader.schemas[upcoming], codec.Writer)


@pytest.mark.parametrize(
    "trouble",
    [
        (401, {"error_code": 401, "message": "Unauthorized"}),
        (404, {"error_code": 404, "message": "HTTP 404 Not Found"}),
        (429, {}),
        (502, b"<html>Bad \xff Gateway</html>"),
        (200, b"Please sign in"),
    ],
)
def test_any_answer_but_no_such_schema_means_wait(registry, monkeypatch, caplog, trouble):
    monkeypatch.setattr(registry, "trouble", trouble)
    reader = Registry(registry.url)

    async def until_it_waits():
        looking = asyncio.create_task(reader.look_up([framed(1)]))
        while not looking.done() and f"status {trouble[0]}; waiting" not in caplog.text:
            await asyncio.sleep(0.01)
        assert not looking.done()

    asyncio.run(asyncio.wait_for(until_it_waits(), 60))
    assert reader.schemas == {}


def test_an_address_that_can_never_work_is_refused_at_the_start():
    with pytest.raises(LedgerError, match="must start with http"):
        Registry("localhost:8081")


def test_the_command_prints_the_avsc():
    assert evidence("schema").stdout == ATTEMPT
    first, *_, newest = map(json.loads, codec.schema_texts("verdict"))
    assert json_lines(evidence("schema", "verdict", "--json")) == [first]
    assert json_lines(evidence("schema", "verdict", "--added-fields", "--json")) == [newest]


def test_the_command_registers_under_the_entry_topic(registry):
    done = evidence("schema", "--registry", registry.url, "--json", variables={"EVIDENCE_TOPIC_PREFIX": "fleet"})
    schema_id = registry.add(json.loads(ATTEMPT))
    assert json_lines(done) == [{"type": "registered", "subject": "fleet.attempts-value", "id": schema_id}]
    assert schema_id in registry.subjects["fleet.attempts-value"]


def test_a_refusal_is_told_without_the_password(registry, monkeypatch):
    monkeypatch.setattr(registry, "trouble", (409, {"error_code": 409, "message": "Incompatible schema"}))
    done = evidence("schema", "--register", variables={"EVIDENCE_SCHEMA_REGISTRY": registry.url}, status=2)
    assert "409: Incompatible schema" in done.stderr
    assert PASSWORD not in done.stderr
