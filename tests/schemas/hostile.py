"""Run as a program: caps its own memory and CPU time, then prints how each outsized input is refused."""

import io
import json
import resource
import sys
from pathlib import Path

import fastavro

from evidence_ledger.app.files import read_events
from evidence_ledger.app.importers import read_import
from evidence_ledger.app.importers.otlp import read_export
from evidence_ledger.checks.stages.policy import InvalidPolicy, Policy
from evidence_ledger.schemas import Attempt, codec
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.json_form import read_line
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.writers import foreign_writer

SPARE_BYTES = 400 * 2**20
CPU_SECONDS = 60
DEEP = 200_000


def long(number):
    fastavro.schemaless_writer(out := io.BytesIO(), "long", number)
    return out.getvalue()


HUGE = long(2**60)


def schema_with(kind, name="extra"):
    ids = [{"name": each, "type": "string"} for each in ("run_id", "step_id")]
    return {"type": "record", "name": "Attempt", "fields": [*ids, {"name": name, "type": kind}]}


def array(items):
    return {"type": "array", "items": items}


def framed(schema, rest):
    return codec.decode(bytes(5) + b"\2r\2s" + rest, {0: foreign_writer(schema, [Attempt])})


def container(schema, rest, records=1, size=None):
    fastavro.writer(out := io.BytesIO(), schema, [], sync_marker=bytes(16))
    record = b"\2r\2s" + rest
    return file(out.getvalue() + long(records) + long(size or len(record)) + record + bytes(16))


def file(data, read=read_events):
    path = Path(sys.argv[1]) / "input"
    path.write_bytes(data)
    return [*read(str(path), "default")][-1][1]


def ours(rest):
    """Our own schema, up to the length of `claims`."""
    event = codec.encode(Attempt(run_id="r", step_id="s"))
    fields = Attempt.__struct_fields__
    return codec.decode(event[: fields.index("claims") - len(fields)] + rest)


def deep_span():
    value = b'{"arrayValue":{"values":[' * 150 + b"]}}" * 150
    span = b'{"traceId":"1","spanId":"1","attributes":[{"key":"k","value":%b}]}' % value
    return read_export(b'{"resourceSpans":[{"scopeSpans":[{"spans":[%b]}]}]}' % span, "t", protobuf=False)[0][1]


BARE_CLAIM = {"type": "record", "name": "Claim", "fields": [{"name": "text", "type": "string"}]}
CASES = {
    "claims declared": lambda: ours(HUGE),
    "string declared": lambda: codec.decode(codec.current(Attempt).header + HUGE),
    "one-byte claims": lambda: framed(schema_with(array(BARE_CLAIM), "claims"), long(8 * 10**6) + bytes(8 * 10**6 + 1)),
    "skipped doubles": lambda: framed(schema_with(array("double")), HUGE),
    "skipped booleans": lambda: framed(schema_with(array("boolean")), HUGE),
    "skipped nulls": lambda: framed(schema_with(array("null")), HUGE),
    "recursive record": lambda: framed(schema_with(["null", "Attempt"]), b"\2\2r\2s" * DEEP),
    "container of doubles": lambda: container(schema_with(array("double")), HUGE),
    "container of nulls": lambda: container(schema_with(array("null")), HUGE),
    "records declared": lambda: container(schema_with("int"), b"\0", records=2**60),
    "block declared": lambda: container(schema_with("int"), b"\0", size=2**60),
    "deep line": lambda: read_line(b'{"input":' + b"[" * DEEP + b"]" * DEEP + b"}"),
    "deep file": lambda: file(b'{"a":' * DEEP + b"1" + b"}" * DEEP),
    "deep import": lambda: file(b"[" * DEEP + b"{}" + b"]" * DEEP, read_import),
    "deep chat": lambda: file(b'{"messages":[{"role":"user","content":%b}]}' % (b"[" * 500 + b"]" * 500), read_import),
    "deep span": deep_span,
    "deep policy": lambda: Policy("a = " + "[" * DEEP + "]" * DEEP),
    "long number": lambda: read_line(b'{"run_id":"r","step_id":"s","attempt":1e999999999}'),
    "long time": lambda: read_line(b'{"run_id":"r","step_id":"s","started_at":1e999999999}'),
}


def main():
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + SPARE_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
    for name, case in CASES.items():
        try:
            code = case().code
        except InvalidEvent as error:
            code = error.code
        except (LedgerError, InvalidPolicy) as error:
            code = type(error).__name__
        print(json.dumps([name, code]), flush=True)


if __name__ == "__main__":
    main()
