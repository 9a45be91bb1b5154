"""Avro schemas that others wrote with, as a registry or a container file gives them."""

import json
import re
from collections.abc import Sequence
from typing import Any

from evidence_ledger.schemas import codec
from evidence_ledger.schemas.events import Record
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.versions import by_header


def foreign_writer(schema: Any, kinds: Sequence[type[Record]]) -> codec.Writer:
    """Raises InvalidEvent unless the schema is a record named as one of `kinds`, and safe to read with."""
    by_name = {kind.__name__: kind for kind in kinds}
    name = str(schema.get("name")).rpartition(".")[2] if isinstance(schema, dict) else None
    if name not in by_name or schema.get("type") != "record":
        raise InvalidEvent("unknown_schema", f"the schema is not a record named {' or '.join(by_name)}")
    try:
        writer = codec.writer_for(by_name[name], schema)
        _takes_bytes(writer.schema, {})
    except Exception as error:  # fastavro reports a bad schema as exceptions of many kinds
        raise InvalidEvent("unknown_schema", f"the schema cannot be used ({str(error)[:200]})") from None
    # A fingerprint leaves out logical types, yet times in milliseconds must not be read as if they were ours.
    ours = by_header().get(writer.header)
    if ours and _logical_types(writer.schema) == _logical_types(ours.writer.schema):
        return writer
    return writer._replace(header=b"")


def _logical_types(schema: Any) -> list[str]:
    return re.findall(r'"logicalType": "[^"]*"', json.dumps(schema["fields"]))


def _takes_bytes(schema: Any, named: dict[str, bool | None]) -> bool:
    """Whether a value takes a byte at least.

    Raises ValueError where a few bytes could declare endless work.
    """
    if isinstance(schema, list):
        for branch in schema:
            _takes_bytes(branch, named)
        return True
    if isinstance(schema, str):
        if named.get(schema, True) is None:
            raise ValueError("it is recursive")
        return bool(named.get(schema, schema != "null"))
    kind = schema["type"]
    if kind in ("array", "map"):
        if not _takes_bytes(schema["items" if kind == "array" else "values"], named) and kind == "array":
            raise ValueError("it has an array whose items take no bytes")
        return True
    if kind in ("record", "error"):
        named[schema["name"]] = None
        if not sum(_takes_bytes(field["type"], named) for field in schema["fields"]):
            raise ValueError("it has a record that takes no bytes")
        named[schema["name"]] = True
    elif kind == "fixed":
        named[schema["name"]] = schema["size"] > 0
    return bool(named.get(schema.get("name"), kind != "null"))
