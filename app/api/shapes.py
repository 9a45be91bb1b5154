"""JSON Schemas of what the API takes and gives: types from the records, descriptions from the Avro contracts."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec

from evidence_ledger.app.api.bodies import READER_CODES
from evidence_ledger.app.api.turns import Turn
from evidence_ledger.app.web.access import kinds_by_scope
from evidence_ledger.app.web.problems import ERRORS
from evidence_ledger.app.web.tokens import Token
from evidence_ledger.schemas import codec
from evidence_ledger.schemas.answers import Ledgered

Schema = dict[str, Any]

_RECORDS = ("attempt", "request", "unreadable", "verdict", "outcome", "rejection")
_PLACE = [name for name in Ledgered.__struct_fields__ if name != "recorded_at"]
_NOT_SHOWN = {
    "Verdict": [*_PLACE, "later_places"],
    "ClaimVerdict": ["place"],
    "Outcome": [*_PLACE, "places", "marks"],
    "Rejection": [*_PLACE, "recorded_at", "original"],
    "Request": ["token_id"],
    "Token": ["hash"],
}
_TEXT = {"type": "string"}


def ref(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def shapes() -> dict[str, Schema]:
    kinds = [*(codec.KINDS[name] for name in _RECORDS), Token, Turn]
    _, found = msgspec.json.schema_components(kinds, ref_template=ref("{name}")["$ref"])
    for name in _RECORDS:
        _describe(found, json.loads(codec.schema_texts(name)[-1]))
    for name, fields in _NOT_SHOWN.items():
        for field in fields:
            del found[name]["properties"][field]
    del found["Mark"]
    _as_taken(found)
    _as_given(found)
    return found


def _describe(found: dict[str, Schema], avro: Any) -> None:
    for record in _records_in(avro):
        shape = found.get(record["name"], {"properties": {}})
        shape["description"] = record.get("doc", "")
        for field in record["fields"]:
            shape["properties"].get(field["name"], {})["description"] = field.get("doc", "")


def _records_in(avro: Any) -> Iterator[dict[str, Any]]:
    if isinstance(avro, dict) and avro.get("type") == "record":
        yield avro
    if isinstance(avro, dict | list):
        for part in avro.values() if isinstance(avro, dict) else avro:
            yield from _records_in(part)


def _as_taken(found: dict[str, Schema]) -> None:
    for name in ("Attempt", "Request", "Unreadable"):
        found[name]["properties"]["tenant"] = _TEXT | {"description": "The token's tenant. Best left out."}
    for name, field in (("Attempt", "input"), ("Attempt", "output"), ("Request", "arguments")):
        found[name]["properties"][field] = {"description": "Text, or any JSON."}
    found["Request"]["required"] = ["kind"]
    found["Request"]["properties"]["kind"]["enum"] = [kind for kinds in kinds_by_scope().values() for kind in kinds]
    found["Unreadable"]["properties"]["code"]["enum"] = list(READER_CODES)


def _as_given(found: dict[str, Schema]) -> None:
    found["Token"]["required"].remove("hash")
    found["Verdict"]["properties"]["advice"] = {
        "type": "object",
        "additionalProperties": _TEXT,
        "description": "What would mend each reason and flag.",
    }
    found["Accepted"] = _object("Kafka has the event. Its answer was not waited for, or did not come in time.")
    for name in ("Accepted", "Verdict", "Outcome", "Rejection"):
        found[name]["properties"]["type"] = _TEXT | {"const": name.lower()}
        found[name]["required"].append("type")
    found["CheckedTurn"] = _object(
        "Go on only if may_proceed. Otherwise the feedback may be handed to the model, as it is, for another try.",
        may_proceed={"type": "boolean"},
        feedback=_TEXT,
        verdict=ref("Verdict"),
    )
    found["Error"] = _object("The request as a whole failed.", error={"enum": list(ERRORS.values())}, message=_TEXT)


def answers(*names: str) -> Schema:
    each = {"oneOf": [ref(name) for name in ("Accepted", *names, "Rejection")]}
    return _object("One answer for each event, in the order of the body.", answers={"type": "array", "items": each})


def _object(description: str, **properties: Schema) -> Schema:
    return {"type": "object", "description": description, "properties": properties, "required": list(properties)}
