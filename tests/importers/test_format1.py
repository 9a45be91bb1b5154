"""Importing again what the release of format 1 imported.

That release made `format1/ledgered.jsonl` from `format1/logs.jsonl`: each attempt, and the hash that it stored.
"""

import json
from contextlib import closing
from pathlib import Path

import pytest

from evidence_ledger.app.engine import Engine
from evidence_ledger.app.importers.otlp import read_export
from evidence_ledger.schemas import Rejection
from evidence_ledger.schemas.json_form import read_attempt
from tests.importers.exports import ANSWER, QUESTION, calling, result
from tests.messages.dialects import FAILURE

FOLDER = Path(__file__).with_name("format1")
LOGS = (FOLDER / "logs.jsonl").read_text()
LEDGERED = [json.loads(line) for line in (FOLDER / "ledgered.jsonl").read_text().splitlines()]
OLD_HASHES = {each["content_hash"] for each in LEDGERED}


@pytest.fixture
def new_ledger():
    with closing(Engine(None)) as engine:
        yield lambda events: engine.answer([("", event) for event in events])


@pytest.fixture
def old_ledger(new_ledger):
    first = new_ledger(read_attempt(each["attempt"]) for each in LEDGERED)
    assert {verdict.content_hash for verdict in first} == OLD_HASHES
    return new_ledger


def conflicts(answers):
    return [each.code for each in answers if isinstance(each, Rejection)]


def test_every_answer_is_a_first_verdict_though_more_is_read(imported, old_ledger):
    events = imported(LOGS)
    assert len(events) > len(LEDGERED)
    assert {verdict.content_hash for verdict in old_ledger(events)} == OLD_HASHES


def test_an_export_that_is_sent_again_is_a_repeat(old_ledger):
    (body,) = (line for line in LOGS.splitlines() if "resourceSpans" in line)
    events = [event for _, event in read_export(body.encode(), "default", protobuf=False)]
    hashes = [verdict.content_hash for verdict in old_ledger(events)]
    assert len(hashes) == 6
    assert set(hashes) <= OLD_HASHES


@pytest.mark.parametrize(("word", "named_runs"), [(FAILURE, 8), ('\\"success\\": false', 1)])
@pytest.mark.parametrize("first_import", ["old_ledger", "new_ledger"])
def test_changed_content_still_conflicts(imported, request, first_import, word, named_runs):
    ledger = request.getfixturevalue(first_import)
    assert conflicts(ledger(imported(LOGS))) == []
    named = "\n".join(line for line in LOGS.splitlines() if not line.startswith("["))
    events = imported(named.replace(word, word.replace("s", "z")))
    answers = ledger(events)
    refused = {event.run_id for event, answer in zip(events, answers, strict=True) if isinstance(answer, Rejection)}
    assert (set(conflicts(answers)), len(refused)) == ({"identity_conflict"}, named_runs)


@pytest.mark.parametrize("first_import", ["old_ledger", "new_ledger"])
def test_a_log_that_has_grown_adds_only_its_new_steps(imported, request, first_import):
    ledger = request.getfixturevalue(first_import)
    known = {verdict.content_hash for verdict in ledger(imported(LOGS))}
    records = [json.loads(line) for line in LOGS.splitlines() if line.startswith('{"conversation_id"')]
    answers = ledger(imported(*(each | {"messages": [*each["messages"], QUESTION, ANSWER]} for each in records)))
    added = [verdict.run_id for verdict in answers if verdict.content_hash not in known]
    assert added == [each["conversation_id"] for each in records]


def test_later_steps_of_an_old_run_are_not_blamed_for_what_its_start_gave(imported, old_ledger):
    later = [QUESTION, calling(("z", "find", {})), result("z", '{"fee": 3}'), ANSWER | {"content": "Use card_7781."}]
    record = json.loads(LOGS.splitlines()[0])
    grown = record | {"messages": record["messages"] + later}
    continued, fresh = (old_ledger(imported(each))[-1] for each in (grown, grown | {"conversation_id": "fresh"}))
    assert (continued.reasons, fresh.reasons) == ([], ["ungrounded_value"])
