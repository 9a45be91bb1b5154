"""Seeded damage to the input of each decoder: it gives a result or its own error, and nothing else."""

import json
import warnings
from collections import Counter
from datetime import UTC
from random import Random

from evidence_ledger.checks.stages.policy import InvalidPolicy, Policy
from evidence_ledger.schemas import Attempt, codec
from evidence_ledger.schemas.json_form import read_attempt, read_line
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.times import parse_time
from evidence_ledger.schemas.writers import foreign_writer
from tests.support.events import attempt, claim
from tests.support.shapes import damaged, variations

EVENT = attempt(
    claim(valid_from="2026-01-01", depends_on=["c"], consequence="high"),
    run_id="r",
    tenant="t",
    attempt=2,
    producer={"kind": "tool", "name": "search"},
    started_at="2026-03-01T09:00:00Z",
    input={"q": [1.5]},
    metadata={"a": 1},
    inputs_from=[{"step_id": "plan"}],
    checks=[{"verifier": "v", "result": "pass"}],
    sources=[{"url": "a.example", "content": "é", "published_at": 1772355600}],
)
POLICY = b"""
[[sources.primary]]
url = "https://docs.acme.com/"
subjects = ["acme"]
[sources]
own_hosts = ["billing.corp.example"]
same_owner = [["a.example", "b.example"]]
[claims]
multi_valued = ["customer"]
from_citations = true
[runs]
idle_days = 7
"""
TIMES = [
    "2026-03-01T09:00:00.5+01:00",
    "Sun Mar 01 2026 10:00:00 GMT+0100 (CET)",
    "13/04/2025 9:00 PM",
    "1772355600.25",
]


def damage(data, times):
    random = Random(1)
    return (damaged(data, random) for _ in range(times))


def check_both_outcomes(read, inputs, error):
    """Any other exception fails the test, and so does damage that is always or never noticed."""
    outcomes = Counter()
    for each in inputs:
        try:
            read(each)
            outcomes["read"] += 1
        except error as raised:
            assert str(raised).encode(), each  # noqa: PT017
            outcomes["refused"] += 1
    assert min(outcomes["read"], outcomes["refused"]) > 10, outcomes


def check_travels(event):
    assert codec.decode(codec.encode(event)) == event


def test_damaged_avro():
    encoded = codec.encode(read_attempt(EVENT))
    check_both_outcomes(lambda data: check_travels(codec.decode(data)), damage(encoded, 3000), InvalidEvent)


def test_damaged_avro_from_another_writer():
    schema = json.loads(codec.schema_texts("attempt")[-1])
    schema["fields"][0]["name"] = "unknown_to_us"
    registered = {0: foreign_writer(schema, [Attempt])}
    encoded = bytes(5) + codec.encode(read_attempt(EVENT))[codec.HEADER_BYTES :]
    check_both_outcomes(lambda data: check_travels(codec.decode(data, registered)), damage(encoded, 1000), InvalidEvent)


def test_odd_writer_schemas():
    kinds = [{"type": "array", "items": ["null", "long"]}, {"type": "fixed", "name": "F", "size": 2}]
    schema = {
        "type": "record",
        "name": "Attempt",
        "fields": [{"name": f"f{n}", "type": t} for n, t in enumerate(kinds)],
    }
    check_both_outcomes(lambda each: foreign_writer(each, [Attempt]), variations(schema), InvalidEvent)


def test_odd_values_in_every_field():
    check_both_outcomes(lambda event: check_travels(read_attempt(event)), variations(EVENT), InvalidEvent)


def test_damaged_json_is_an_attempt_or_a_rejection_that_keeps_it():
    for line in damage(json.dumps(EVENT).encode(), 2000):
        event = read_line(line)
        check_travels(event)
        assert isinstance(event, Attempt) or event.original == line


def test_damaged_times():
    def read(data):
        assert parse_time(data.decode("latin-1")).tzinfo is UTC

    with warnings.catch_warnings(action="error"):
        check_both_outcomes(read, (each for time in TIMES for each in damage(time.encode(), 1000)), ValueError)


def test_damaged_policies():
    check_both_outcomes(lambda data: Policy(data.decode("latin-1")), damage(POLICY, 1000), InvalidPolicy)
