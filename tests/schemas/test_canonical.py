"""The canonical form, held against the words of `docs/reference/compatibility.md`."""

import base64
import json
from datetime import UTC, datetime
from hashlib import sha256

import msgspec
import pytest
from hypothesis import given, settings

from evidence_ledger.schemas import Attempt, Verdict, codec
from evidence_ledger.schemas.canonical import canonical
from evidence_ledger.schemas.digests import content_hash
from evidence_ledger.schemas.events import Record
from evidence_ledger.schemas.json_form import read_attempt
from evidence_ledger.schemas.printing import plain
from evidence_ledger.schemas.requests import Request
from tests.support.docs import blocks
from tests.support.shapes import records


def as_specified(value):
    """With Python's own `json`, and nothing of the product's."""
    if isinstance(value, Record):
        members = []
        for field in msgspec.structs.fields(value):
            default = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
            if field.name == "tenant" or getattr(value, field.name) != default:
                members.append(f'"{field.name}":{as_specified(getattr(value, field.name))}')
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(as_specified, value)) + "]"
    if isinstance(value, float):
        return msgspec.json.encode(value).decode()  # held to the specification by the table below
    if isinstance(value, datetime):
        value = value.isoformat().replace("+00:00", "Z")
    if isinstance(value, bytes):
        value = base64.b64encode(value).decode()
    return json.dumps(value, ensure_ascii=False)


@pytest.mark.parametrize("name", codec.KINDS)
def test_any_record_has_the_form_that_is_specified(name):
    @settings(max_examples=12)
    @given(records(codec.KINDS[name]))
    def check(record):
        assert canonical(record).decode() == as_specified(record)

    check()


def test_text_is_escaped_only_where_json_requires_it():
    attempt = Attempt(run_id="r", step_id="s", output="".join(map(chr, range(256))) + "\u2028𝄞")
    assert canonical(attempt).decode() == as_specified(attempt)


@pytest.mark.parametrize(
    "written", ["10.0", "0.1", "0.30000000000000004", "0.00001", "1e-6", "1.5e-7", "1000000000000000.0", "1e16"]
)
def test_a_double_has_one_spelling(written):
    assert canonical(Request(request_id="q", kind="due", seconds=float(written))).endswith(f":{written}}}".encode())


@pytest.mark.parametrize("default", [0, 1000, 0.0, 0.5, "", "1", "longer", False, True])
def test_a_field_added_later_changes_no_hash_until_it_leaves_its_default(default):
    now = datetime(2026, 3, 1, tzinfo=UTC)
    old = Verdict(tenant="t", run_id="r", step_id="s", attempt=1, verdict="passed", recorded_at=now)
    later = msgspec.defstruct("Later", [("added", type(default), default)], bases=(Verdict,), kw_only=True)

    def from_row(added):
        return msgspec.json.decode(msgspec.json.encode(plain(old) | {"added": added}), type=later)

    assert canonical(from_row(default)) == canonical(old)
    assert canonical(from_row(type(default)(not default))) != canonical(old)


def test_a_default_that_is_spelt_out_is_the_same_content():
    bare = {"run_id": "r", "step_id": "s", "claims": [{"text": "It is so."}]}
    spelt = {**bare, "status": "Succeeded", "claims": [{"text": "It is so.", "use": "note"}]}
    assert content_hash(read_attempt(spelt)) == content_hash(read_attempt(bare))


def test_the_example_in_the_docs():
    [example] = blocks("reference/compatibility.md", "text")
    form, hashed = example.splitlines()
    assert content_hash(read_attempt(json.loads(form))) == hashed == sha256(form.encode()).hexdigest()[:32]
