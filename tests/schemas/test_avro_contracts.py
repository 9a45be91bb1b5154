"""The `.avsc` files, judged by Apache's reference library."""

import io
import json
from itertools import pairwise

import avro.io
import avro.schema
import fastavro
import msgspec
import pytest
from avro.compatibility import ReaderWriterCompatibilityChecker, SchemaCompatibilityType
from hypothesis import given, settings
from msgspec import inspect

from evidence_ledger.schemas import codec
from evidence_ledger.schemas.printing import plain
from tests.support.shapes import records

each_schema = pytest.mark.parametrize("name", codec.KINDS)


def breaks(versions):
    """The pairs of versions, reader and writer, of which the later cannot read the earlier."""
    parsed = [avro.schema.parse(text) for text in versions]
    return [
        (new + 1, old + 1)
        for new, reader in enumerate(parsed)
        for old, writer in enumerate(parsed[:new])
        if ReaderWriterCompatibilityChecker().get_compatibility(reader, writer).compatibility
        is not SchemaCompatibilityType.compatible
    ]


def changed(text, **fields):
    """With these fields added or replaced; None removes one."""
    schema = json.loads(text)
    by_name = {field["name"]: field for field in schema["fields"]} | fields
    return json.dumps({**schema, "fields": [{**field, "name": name} for name, field in by_name.items() if field]})


@each_schema
def test_each_version_reads_all_earlier_ones(name):
    versions = codec.schema_texts(name)
    assert breaks([*versions, changed(versions[-1], later={"type": "int", "default": 0})]) == []


@each_schema
def test_a_version_only_adds_fields_with_defaults_at_the_end(name):
    for earlier, later in pairwise(json.loads(text)["fields"] for text in codec.schema_texts(name)):
        assert later[: len(earlier)] == earlier, "nested records and enums cannot change either"
        assert later[len(earlier) :]
        assert all("default" in field for field in later[len(earlier) :])


@pytest.mark.parametrize(
    "field",
    [
        {"later": {"type": "string"}},
        {"run_id": {"type": "long"}},
        {"agent": {"type": "string"}},
        {"status": {"type": {"type": "enum", "name": "Status", "symbols": ["succeeded"]}}},
    ],
    ids=["no default", "another type", "no longer nullable", "fewer symbols"],
)
def test_a_breaking_change_is_found(field):
    first = codec.schema_texts("attempt")[0]
    assert breaks([first, changed(first, **field)]) == [(2, 1)]


def test_a_break_across_two_versions_is_found():
    first = codec.schema_texts("attempt")[0]
    assert breaks([first, changed(first, agent=None), changed(first, agent={"type": "int", "default": 0})]) == [(3, 1)]


@each_schema
def test_the_header_is_the_fingerprint_that_apache_computes(name):
    # The specification drops logical types first. Apache's Java library does, but its Python library forgets to.
    text = codec.schema_texts(name)[-1].replace('{"type": "long", "logicalType": "timestamp-micros"}', '"long"')
    fingerprint = avro.schema.parse(text).fingerprint("CRC-64-AVRO")
    assert codec.current(codec.KINDS[name]).header == b"\xc3\x01" + fingerprint


@each_schema
def test_apache_fastavro_and_our_codec_read_what_each_other_write(name):
    kind, text = codec.KINDS[name], codec.schema_texts(name)[-1]
    reference, header = avro.schema.parse(text), codec.current(kind).header

    @settings(max_examples=12)
    @given(records(kind))
    def check(record):
        by_fastavro, by_apache = io.BytesIO(), io.BytesIO()
        fastavro.schemaless_writer(by_fastavro, codec.current(kind).schema, plain(record))
        avro.io.DatumWriter(reference).write(plain(record), avro.io.BinaryEncoder(by_apache))
        for body in (by_fastavro.getvalue(), codec.encode(record).removeprefix(header)):
            assert avro.io.DatumReader(reference).read(avro.io.BinaryDecoder(io.BytesIO(body))) == plain(record)
        assert codec.decode(header + by_apache.getvalue()) == record

    check()


_PRIMITIVES = {
    inspect.StrType: ("string",),
    inspect.BytesType: ("bytes",),
    inspect.IntType: ("int", "long"),
    inspect.FloatType: ("float", "double"),
    inspect.BoolType: ("boolean",),
    inspect.NoneType: ("null",),
}


def check_agreement(typed, schema):
    match typed:
        case inspect.StructType():
            assert schema.doc, schema.name
            assert [field.name for field in schema.fields] == [field.name for field in typed.fields]
            for ours, theirs in zip(typed.fields, schema.fields, strict=True):
                assert theirs.doc, f"{schema.name}.{theirs.name} is not documented"
                check_default(ours, theirs)
                check_agreement(ours.type, theirs.type)
        case inspect.UnionType():
            assert [branch.type == "null" for branch in schema.schemas] == [True, False]
            check_agreement(typed.types[0], schema.schemas[1])
        case inspect.ListType():
            check_agreement(typed.item_type, schema.items)
        case inspect.DictType():
            check_agreement(typed.value_type, schema.values)
        case inspect.LiteralType():
            assert schema.type == "string" or sorted(schema.symbols) == sorted(typed.values)
        case inspect.DateTimeType():
            assert schema.logical_type == "timestamp-micros"
        case _:
            assert schema.type in _PRIMITIVES[type(typed)]


def check_default(ours, theirs):
    assert theirs.has_default != ours.required, ours.name
    if not ours.required:
        default = ours.default if ours.default_factory is msgspec.NODEFAULT else ours.default_factory()
        if isinstance(ours.type, inspect.DateTimeType):
            default = default.timestamp() * 10**6
        assert theirs.default == msgspec.to_builtins(default), ours.name


@each_schema
def test_the_schema_matches_the_typed_record_and_documents_every_field(name):
    check_agreement(inspect.type_info(codec.KINDS[name]), avro.schema.parse(codec.schema_texts(name)[-1]))
