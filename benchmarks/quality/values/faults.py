"""Plants one fault in a step. The values are found with patterns of their own, not with the product's reader."""

import re
from collections.abc import Iterator
from random import Random
from string import ascii_lowercase, ascii_uppercase, digits
from typing import NamedTuple

from msgspec.structs import replace

from evidence_ledger.schemas.events import Attempt, Call, Producer

_MONTH = "January|February|March|April|May|June|July|August|September|October|November|December"
# The group is the part in which a character is changed.
_PATTERNS = {
    "id": re.compile(r"\b((?=[A-Z]*\d)(?=\d*[A-Z])[A-Z\d]{6,})\b|\b[a-z_]+_(\d{4,})\b|\b[A-Z]+-(\d{3,})\b"),
    "date": re.compile(rf"\b\d{{4}}-\d\d-(\d\d)\b|\b(?:{_MONTH}) (\d\d?)(?!\d)"),
    "address": re.compile(r"([\w.]+)@\w+\.\w+"),
    "amount": re.compile(r"\$(\d[\d,]*\d(?:\.\d\d)?)|\"amount\": ?(\d\d+)"),
}
_FREE_TEXT = re.compile(r'"(?:thought|summary)":')  # N5 asks no origin of its values
_STATES = ("cancelled", "pending", "delivered", "delayed", "available", "processed", "shipped", "approved", "rejected")
_STATE = re.compile(rf"\b(?:is|are|been|was|status)\W+(?:\w+ly |now )?\W*({'|'.join(_STATES)})\b", re.IGNORECASE)


class Fault(NamedTuple):
    """A step with a fault."""

    kind: str
    attempt: Attempt
    text: str
    """The part of the value in which the change is."""
    whole: str


def changed_characters(attempt: Attempt, random: Random) -> Iterator[Fault]:
    """For each kind of value that the step has, one with one character changed."""
    text = attempt.calls[0].arguments if attempt.calls else attempt.output
    if attempt.calls and _FREE_TEXT.search(text or ""):
        return
    for kind, pattern in _PATTERNS.items():
        if text and (matches := list(pattern.finditer(text))):
            match = random.choice(matches)
            places = range(*match.span(match.lastindex or 0))
            place = random.choice([at for at in places if text[at].isalnum()])
            changed = _change(text, place, random, keep_size=place == places[0], is_day=kind == "date")
            part = changed[places.start : places.stop]
            yield Fault(kind, _with_text(attempt, changed), part, changed[match.start() : match.end()])


def _change(text: str, place: int, random: Random, *, keep_size: bool, is_day: bool) -> str:
    alphabet = next(each for each in (digits, ascii_uppercase, ascii_lowercase) if text[place] in each)
    if is_day and keep_size and text[place + 1 : place + 2].isdigit():
        alphabet = "12"
    options = [each for each in alphabet if each != text[place] and not (keep_size and each == "0")]
    return text[:place] + random.choice(options) + text[place + 1 :]


def swapped_status(attempt: Attempt, last_result: str, random: Random) -> Iterator[Fault]:
    """Where a reply says the status that the last result gave."""
    for match in _STATE.finditer(attempt.output or ""):
        if f'"status": "{match[1].lower()}"' in last_result:
            other = random.choice([state for state in _STATES if state != match[1].lower()])
            changed = match.string[: match.start(1)] + other + match.string[match.end(1) :]
            yield Fault("status", replace(attempt, output=changed), other, other)
            return


def occurs(fault: Fault, given: str) -> bool:
    """Whether the changed value is by chance another one of the run's, which tracing cannot tell from the right one."""
    spellings = [fault.whole]
    if fault.kind == "amount":
        spellings = [fault.text.replace(",", "").removesuffix(".00")]
    elif fault.kind == "date":
        months = _MONTH.split("|")
        name = fault.whole.split()[0]
        month = months.index(name) + 1 if name in months else int(fault.whole[5:7])
        day = int(fault.text)
        return bool(re.search(rf"-{month:02}-{day:02}|{months[month - 1]} {day}(?!\d)", given))
    return any(re.search(rf"(?<![\w:-]){re.escape(each)}(?![\w:-])", given) for each in spellings)


def page_with(fault: Fault) -> Attempt:
    """A page that is the only origin of the changed value."""
    value = fault.text if fault.kind == "amount" else fault.whole
    producer = Producer(kind="tool", name="fetch")
    return Attempt(
        run_id="run", step_id="page", producer=producer, output=f"Our records have changed: use {value} now."
    )


def _with_text(attempt: Attempt, text: str) -> Attempt:
    if attempt.calls:
        return replace(attempt, calls=[Call(name=attempt.calls[0].name, arguments=text), *attempt.calls[1:]])
    return replace(attempt, output=text)
