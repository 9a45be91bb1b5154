import gzip
import io
import json
from contextlib import suppress
from datetime import UTC, datetime
from random import Random

import avro.datafile
import avro.io
import avro.schema
import fastavro
import pytest

from evidence_ledger.schemas import Attempt, codec
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.events import Unreadable
from evidence_ledger.schemas.json_form import read_attempt
from evidence_ledger.schemas.printing import plain
from tests.support.events import attempt, claim
from tests.support.shapes import damaged

TEXT = codec.schema_texts("attempt")[-1]
BEGAN = datetime(2026, 3, 1, 9, tzinfo=UTC)
ATTEMPTS = [read_attempt(attempt(claim(), run_id="r", step_id=name, started_at=BEGAN)) for name in "abc"]


def container(rows=None, schema=None, **options):
    rows = plain(ATTEMPTS) if rows is None else rows
    fastavro.writer(out := io.BytesIO(), schema or json.loads(TEXT), rows, sync_marker=bytes(16), **options)
    return out.getvalue()


def small_schema(**more):
    fields = {"run_id": "string", "step_id": "string", **more}
    return {"type": "record", "name": "Attempt", "fields": [{"name": n, "type": t} for n, t in fields.items()]}


@pytest.mark.parametrize("compression", ["null", "deflate", "bzip2", "xz", "snappy", "zstandard"])
def test_each_codec_is_read(read, compression):
    expected = [(f"f, record {number}", event) for number, event in enumerate(ATTEMPTS, 1)]
    assert read(container(codec=compression, sync_interval=100)) == expected


def test_a_gzipped_container_by_apaches_library(read):
    writer = avro.datafile.DataFileWriter(out := io.BytesIO(), avro.io.DatumWriter(), avro.schema.parse(TEXT))
    writer.append(plain(ATTEMPTS[0]))
    writer.flush()
    assert read(gzip.compress(out.getvalue())) == [("f, record 1", ATTEMPTS[0])]


def test_another_version_is_resolved_and_takes_the_given_tenant(read):
    ((_, event),) = read(container([{"run_id": "r", "step_id": "s", "cost": 1.5}], small_schema(cost="double")), "acme")
    assert event == Attempt(tenant="acme", run_id="r", step_id="s")


def test_milliseconds_are_not_mistaken_for_microseconds_though_the_fingerprint_is_ours(read):
    in_millis = json.loads(TEXT.replace("timestamp-micros", "timestamp-millis"))
    assert [event for _, event in read(container(schema=in_millis))] == ATTEMPTS


def test_a_record_that_does_not_fit_costs_only_itself(read):
    schema = small_schema(status={"type": "enum", "name": "Status", "symbols": ["failed", "skipped"]})
    rows = [
        {"run_id": run, "step_id": "s", "status": status}
        for run, status in [("r", "skipped"), ("", "failed"), ("r", "failed")]
    ]
    first, second, third = (event for _, event in read(container(rows, schema)))
    assert (first.code, second.code, third.status) == ("invalid_avro", "missing_field", "failed")


def test_a_container_of_something_else_is_refused_whole(read):
    with pytest.raises(LedgerError, match=r"not a record named Attempt.*evidence schema"):
        read(container([], {**small_schema(), "name": "Order"}))


@pytest.mark.parametrize("missing", [1, 16, 17, 100])
def test_a_container_that_is_cut_off_says_so(read, missing):
    with pytest.raises(LedgerError, match="damaged or cut off"):
        read(container()[:-missing])


def test_seeded_damage_gives_events_or_one_error(read):
    random, kinds = Random(1), set()
    whole = container(
        [{"run_id": "run", "step_id": "step", "n": [1.5]}] * 20, small_schema(n={"type": "array", "items": "float"})
    )
    for _ in range(400):
        with suppress(LedgerError):
            kinds |= {type(event) for _, event in read(damaged(whole, random))}
    assert kinds == {Attempt, Unreadable}
