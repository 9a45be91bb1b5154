"""What a rejection kept, in words for people, as the command and the console share them."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from evidence_ledger.schemas import codec
from evidence_ledger.schemas.answers import Rejection
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.json_texts import json_text, parse_json
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.printing import attempt_json, plain

_PATH = re.compile(r"[^\s:.\[]+(?:\[\d+\]|\.[^\s:.\[]+)*(?=: )")
_PATH_STEP = re.compile(r"\[(\d+)\]|([^.\[]+)")
_BYTE = re.compile(r"\(byte (\d+)\)")
_BYTES_AROUND = 120
_FROM_A_KAFKA_PRODUCER = re.compile(r"partition \d+, offset \d+")


class Fault(NamedTuple):
    """The part of a record that its rejection names."""

    where: str
    text: str


def readable(rejection: Rejection) -> str:
    """Text as it came. An event that was kept as Avro is given in its JSON form."""
    return _as_json(rejection) or rejection.original.decode(errors="backslashreplace")


def as_sent(rejection: Rejection) -> bytes:
    """JSON that the ledger took in is kept as Avro. Only what a producer put on Kafka itself came that way."""
    if _FROM_A_KAFKA_PRODUCER.fullmatch(rejection.origin):
        return rejection.original
    text = _as_json(rejection)
    if text is None:
        return rejection.original
    return f"{text}\n".encode()


def _as_json(rejection: Rejection) -> str | None:
    with suppress(InvalidEvent):
        event = codec.decode(rejection.original)
        return json_text(attempt_json(event) if isinstance(event, Attempt) else plain(event))
    return None


def fault_of(rejection: Rejection) -> Fault | None:
    """The field that the message names, or the nearest that holds it; in broken JSON, the bytes around the break."""
    cause = rejection.message.removeprefix(f"{rejection.origin}: ")
    byte = _BYTE.search(cause)
    if byte and rejection.code == "invalid_json":
        place = int(byte[1])
        around = rejection.original[max(0, place - _BYTES_AROUND) : place + _BYTES_AROUND]
        return Fault(f"around byte {place:,}", around.decode(errors="replace")) if around else None
    path = _PATH.match(cause)
    if path is None:
        return None
    try:
        return _follow(parse_json(readable(rejection)), path[0])
    except InvalidEvent:
        return None


def _follow(value: Any, path: str) -> Fault | None:
    reached = ""
    for step in _PATH_STEP.finditer(path):
        if step[1] and isinstance(value, list) and int(step[1]) < len(value):
            value = value[int(step[1])]
        elif step[2] and isinstance(value, dict) and step[2] in value:
            value = value[step[2]]
        else:
            break
        reached = path[: step.end()]
    if not reached:
        return None
    return Fault(reached, json_text(value))
