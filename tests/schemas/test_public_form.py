"""What lies on a public topic serves readers of the first release, of this one, and of those in between."""

import json
from io import BytesIO

import fastavro
import pytest
from hypothesis import given, settings
from msgspec.structs import replace

from evidence_ledger.schemas import Attempt, Verdict, codec, public_form
from evidence_ledger.schemas.limits import MAX_EVENT_BYTES, InvalidEvent
from evidence_ledger.schemas.printing import plain
from evidence_ledger.schemas.topics import ADDED_FIELDS_HEADER
from tests.support.shapes import records

FIRST = Verdict(tenant="t", run_id="r", step_id="s", attempt=1, verdict="passed")
LATER = replace(FIRST, rules="2", later_places=[7])


@pytest.mark.parametrize("name", codec.KINDS)
def test_the_value_is_in_the_first_version_and_the_header_holds_the_rest(name):
    kind = codec.KINDS[name]
    first = codec.writer_for(kind, json.loads(codec.schema_texts(name)[0]))

    @settings(max_examples=12)
    @given(records(kind))
    def check(record):
        value, headers = public_form.split(record)
        expected = BytesIO()
        fastavro.schemaless_writer(expected, first.schema, plain(record))
        assert value == first.header + expected.getvalue()
        assert public_form.read_known_fields(value, headers) == record
        whole = public_form.join(value, headers)
        assert codec.current_body(kind, whole) == codec.encode(record)[codec.HEADER_BYTES :]

    check()


def test_a_record_that_uses_no_added_field_has_no_header_and_reads_as_rules_1():
    value, headers = public_form.split(FIRST)
    assert not headers
    assert codec.decode(value).rules == "1"
    assert codec.current_body(Verdict, value) == codec.encode(FIRST)[codec.HEADER_BYTES :]


def test_a_client_takes_the_fields_that_it_knows_of_a_newer_writer_but_the_ledger_drops_none():
    value, [(name, added)] = public_form.split(LATER)
    newer = [(name, b"\xc3\x01version9" + added[codec.HEADER_BYTES :] + b"\x0amore!")]
    assert public_form.read_known_fields(value, newer) == LATER
    for read in (codec.decode, lambda whole: codec.current_body(Verdict, whole)):
        with pytest.raises(InvalidEvent, match="is the writer newer"):
            read(public_form.join(value, newer))


def test_a_whole_record_of_any_version_needs_no_header_and_ignores_a_stale_one():
    _, stale = public_form.split(replace(LATER, rules="3"))
    assert public_form.read_known_fields(codec.encode(LATER), stale) == LATER


@pytest.mark.parametrize("added", [b"x", bytes(40), codec.current(Verdict).header, codec.encode(LATER)])
def test_a_damaged_header_is_refused(added):
    value, _ = public_form.split(Attempt(run_id="r", step_id="s"))
    with pytest.raises(InvalidEvent):
        codec.decode(public_form.join(value, [(ADDED_FIELDS_HEADER, added)]))


def test_an_event_that_is_too_large_travels_as_the_reason_why():
    event, value, _ = public_form.split_event(Attempt(run_id="r", step_id="s", output="x" * MAX_EVENT_BYTES))
    assert event.code == codec.decode(value).code == "limit_exceeded"
