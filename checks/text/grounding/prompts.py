"""What is new in a prompt. One that repeats the last and adds to it is parsed only from where that ended."""

from typing import Any

import msgspec
from xxhash import xxh3_64_intdigest

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge_text
from evidence_ledger.checks.text.grounding.grounds import History
from evidence_ledger.checks.text.grounding.messages import Part, as_text, read_parts, role_of
from evidence_ledger.schemas.json_texts import parse_json
from evidence_ledger.schemas.limits import InvalidEvent

_MESSAGE_LISTS = ("messages", "contents", "input", "prompt", "history", "chat_history")
_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class Prompt(msgspec.Struct, gc=False):
    """The parts of a prompt, without those that it shares with the start of the last one."""

    parts: list[Part]
    history: History
    continues: bool = False

    @property
    def has_history(self) -> bool:
        """Whether it holds earlier turns, and so all that the model saw."""
        if self.continues:
            return True
        kinds = [part.kind for part in self.parts]
        return "user" in kinds and not {"assistant", "call"}.isdisjoint(kinds[kinds.index("user") :])


def read_prompt(text: str, last: History) -> Prompt:
    if not text.startswith(("[", "{")):
        return Prompt([Part("user", text)], last)
    encoded = text.encode()
    continues = _continues(encoded, last)
    rest = encoded
    if continues:
        opening = b"[" if text[0] == "[" else b'{"messages":['
        rest = opening + encoded[last.size :].lstrip().removeprefix(b",")
    charge_text(prices.PROMPT, rest.decode(errors="ignore"))
    try:
        parts, end = _read(rest)
    except (InvalidEvent, msgspec.DecodeError, RecursionError):
        return Prompt([Part("user", text)], last)
    if not end:
        return Prompt(parts, last)
    size = len(encoded) - len(rest) + end
    return Prompt(parts, History(size, xxh3_64_intdigest(memoryview(encoded)[:size])), continues)


def _continues(encoded: bytes, last: History) -> bool:
    return 0 < last.size < len(encoded) and xxh3_64_intdigest(memoryview(encoded)[: last.size]) == last.digest


def _read(encoded: bytes) -> tuple[list[Part], int]:
    """The parts, and the offset at which the last message ends, or 0 if there is no list of them."""
    value = parse_json(encoded)
    if isinstance(value, list):
        end = _end_of_list(encoded) if value else 0
        return list(read_parts(value, "user")), end
    name = next((name for name in _MESSAGE_LISTS if _is_message_list(value.get(name))), None)
    if name is None or role_of(value):
        return list(read_parts(value, "user")), 0
    listed = bytes(_fields(encoded)[name])
    messages = value.pop(name)
    parts = [Part("system", as_text(each)) for each in value.values() if isinstance(each, str | list | dict)]
    return [*parts, *read_parts(messages, "user")], encoded.find(listed) + _end_of_list(listed)


def _is_message_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict | list)


def _end_of_list(encoded: bytes) -> int:
    return len(encoded.rstrip()[:-1].rstrip())
