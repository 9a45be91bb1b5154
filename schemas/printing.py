"""Records as plain JSON, every field spelt out."""

from datetime import datetime
from typing import Any

import msgspec

from evidence_ledger.schemas.answers import Answer, Ledgered, Outcome, Rejection, Verdict
from evidence_ledger.schemas.events import Attempt, Record
from evidence_ledger.schemas.json_form import parse_json
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.reasons import advice_for

_NESTED = (list, Record)
_ANSWERS: dict[str, type[Answer]] = {"verdict": Verdict, "outcome": Outcome, "rejection": Rejection}


def plain(value: Any) -> Any:
    """A record as dicts and lists, defaults included."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, Record):
        fields = msgspec.structs.asdict(value)
        return {name: plain(item) if isinstance(item, _NESTED) else item for name, item in fields.items()}
    return value


def attempt_json(attempt: Attempt) -> dict[str, Any]:
    """The JSON form of an attempt, as it could be sent again."""
    fields: dict[str, Any] = msgspec.to_builtins(attempt, builtin_types=(datetime,))
    for name in ("input", "output"):
        if fields.get(f"{name}_is_json") and name in fields:
            try:
                fields[name] = parse_json(fields[name])
                del fields[f"{name}_is_json"]
            except InvalidEvent:  # a producer's mistake: it stays the text that it is
                pass
    return fields


def answer_json(answer: Answer) -> dict[str, Any]:
    """An answer without its place in the log, so that both engines print the same for the same input."""
    fields: dict[str, Any] = {"type": type(answer).__name__.lower(), **plain(answer)}
    for name in Ledgered.__struct_fields__:
        if name != "recorded_at" or not isinstance(answer, Outcome):
            del fields[name]
    if isinstance(answer, Rejection):
        del fields["original"]
    if isinstance(answer, Verdict):
        del fields["received_at"], fields["later_places"]
        fields["advice"] = advice_for(answer)
        for claim in fields["claims"]:
            del claim["place"]
    return fields


def read_answer(fields: dict[str, Any]) -> Answer:
    """The reverse of `answer_json`."""
    answer: Answer = msgspec.convert(fields, _ANSWERS[fields["type"]])
    return answer
