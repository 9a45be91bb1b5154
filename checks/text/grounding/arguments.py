"""The values in the arguments of a proposed call, and which of them need an origin (N5)."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any, Literal

from msgspec.structs import replace

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge_text
from evidence_ledger.checks.text.caches import text_cache
from evidence_ledger.checks.text.grounding.lexicon import name_words, word_set
from evidence_ledger.checks.text.grounding.policy import ToolNames
from evidence_ledger.checks.text.grounding.stated import Stated
from evidence_ledger.checks.text.grounding.values.scan import find_values
from evidence_ledger.checks.text.grounding.values.value import FIGURES, UNIT, Mention, Value, is_small_count
from evidence_ledger.schemas.events import Call
from evidence_ledger.schemas.json_texts import parse_json
from evidence_ledger.schemas.limits import MAX_JSON_DEPTH, InvalidEvent

Use = Literal["amount", "identifier", "party", "setting", "free_text", "code", "new_name", "other"]

_LISTS = {
    name: word_set("arguments", name)
    for name in ("settings", "free_text", "code", "file_contents", "files", "amounts", "identifiers", "parties")
}
_CREATING = word_set("arguments", "creating")
_NAMES = word_set("arguments", "names")
ARGUMENT_CHARS = 200_000
"""This much of the arguments of one step is checked."""
UNREAD = Value("name", ("(unread)",), ())
"""Stands for the rest."""
_LEAST_CHARGE = 10
_LONGEST_PHRASE = 8
_LONGEST_PLACE = 200
_LONG_NUMBER = 100_000 * UNIT


class Arguments:
    """One call's arguments, sorted by what is asked of them."""

    def __init__(
        self,
        tool: str,
        arguments: str | None,
        where: str,
        *,
        act: bool,
        room: int,
    ) -> None:
        self._act = act
        self.stated: list[Stated] = []
        self.counts: list[int] = []
        self.made_up: list[str] = []
        """Code and new names, which need no origin now or later."""
        self.names: list[Stated] = []
        """Those of people and accounts, which hold no value but may still have an untrusted origin."""
        parsed = parse_or_text(arguments or "")
        fields = parsed if isinstance(parsed, dict) else {}
        has_file = any(not _LISTS["files"].isdisjoint(name_words(name)) for name in fields)
        creates = not _CREATING.isdisjoint(name_words(tool))
        self.counts += [len(each) * UNIT for each in fields.values() if isinstance(each, list)]
        self.chars = 0
        """How much was read."""
        for place, name, text in leaves(parsed, where):
            use = _use_of(name, has_file=has_file, creates=creates)
            if use == "code":
                text = text[: room // 4]
            self.chars += len(text) + _LEAST_CHARGE
            if self.chars > room:
                self._add_unread(text, place)
                break
            self._add(text, place, use)

    def _add_unread(self, text: str, where: str) -> None:
        """An act must not get past the gate by its size."""
        if self._act:
            end = min(len(text), _LONGEST_PLACE)
            self.stated.append(self._stated(Mention(UNREAD, 0, end), text, where, required=True))

    def _add(self, text: str, where: str, use: Use) -> None:
        charge_text(prices.ARGUMENT, text)
        if use == "other" and (text.count(" ") > _LONGEST_PHRASE or "\n" in text):
            use = "free_text"
        if use in ("code", "new_name"):
            self.made_up.append(text)
        mentions = find_values(text)
        for mention in mentions:
            value = mention.value
            if use == "amount" and value.kind == "figure":
                value = replace(value, kind="money", keys=value.keys[:1])
            if is_small_count(value) and use != "identifier":
                if use == "other":
                    self.counts.append(value.amount)
            elif self._is_traced(value, use):
                is_whole = mention.end - mention.start >= len(text) - 1
                required = self._is_required(value, use, is_whole=is_whole)
                placed = Mention(value, mention.start, mention.end)
                self.stated.append(self._stated(placed, text, where, required=required))
        if not mentions and use in ("party", "identifier") and 2 < len(text) <= _LONGEST_PLACE:
            name = Value("name", (" ".join(text.lower().split()),), ())
            self.names.append(self._stated(Mention(name, 0, len(text)), text, where, required=False))

    def _stated(self, mention: Mention, text: str, where: str, *, required: bool) -> Stated:
        return Stated(
            value=mention.value,
            text=text,
            start=mention.start,
            end=mention.end,
            where=where,
            required=required,
            act=self._act,
            is_argument=True,
        )

    def _is_traced(self, value: Value, use: Use) -> bool:
        if value.kind in FIGURES and not value.amount:
            return False
        if use in ("free_text", "code", "new_name"):
            return _is_address(value) and (use != "code" or value.kind != "path")
        if use == "setting":
            return value.kind in ("date", "time", "email", "url")
        return value.kind != "name" or use != "other" or len(value.keys[0]) > 4

    def _is_required(self, value: Value, use: Use, *, is_whole: bool) -> bool:
        if use in ("code", "new_name"):
            return False
        if use == "free_text":
            return self._act and value.kind != "path"
        if use == "identifier" and is_whole and value.kind == "id":
            return True
        if use in ("identifier", "party") and is_whole and value.kind == "name":
            return self._act and use == "identifier"
        if value.kind == "figure" and use == "other":
            return self._act or value.amount >= _LONG_NUMBER or not is_whole
        return value.specific


def _is_address(value: Value) -> bool:
    """An identifier or address, as against a word or a figure."""
    if value.kind == "figure":
        return value.amount >= _LONG_NUMBER and value.step == UNIT and len(value.keys) > 1
    return value.specific and value.kind in ("id", "email", "url", "path")


def read_calls(calls: list[Call], acts: ToolNames) -> list[Arguments]:
    room = ARGUMENT_CHARS
    read = []
    for index, call in enumerate(calls):
        act = call.name in acts
        read.append(Arguments(call.name, call.arguments, f"calls[{index}].arguments", act=act, room=room))
        room = max(room - read[-1].chars, 0)
    return read


@text_cache(4096)
def _use_of(name: str, *, has_file: bool, creates: bool) -> Use:
    """The last word of a name says most: order_id is an id, and page_size a setting."""
    words = name_words(name)
    if not words:
        return "other"
    last = words[-1]
    if last in _LISTS["code"] or (has_file and last in _LISTS["file_contents"]):
        return "code"
    if last in _NAMES and (creates or words[0] == "new"):
        return "new_name"
    if last in _LISTS["identifiers"]:
        return "setting" if words[0] in ("page", "line") else "identifier"
    if last in _LISTS["parties"] or (last == "name" and words[0] in _LISTS["parties"]):
        return "party"
    if last in _LISTS["free_text"]:
        return "free_text"
    if last in _LISTS["settings"] or words[0] in ("max", "min", "num", "timeout"):
        return "setting"
    is_amount = last in _LISTS["amounts"] or words[0] == "amount"
    return "amount" if is_amount else "other"


def parse_or_text(text: str) -> Any:
    charge_text(prices.PROMPT, text)
    try:
        return parse_json(text)
    except InvalidEvent:
        return text


def leaves(node: Any, where: str, name: str = "", depth: int = 0) -> Iterator[tuple[str, str, str]]:
    """Each string and number in a JSON value: its place, its field's name and its text."""
    if isinstance(node, str):
        yield where, name, node
    elif isinstance(node, int | Decimal) and not isinstance(node, bool):
        is_plain = isinstance(node, int) or abs(node.adjusted()) < 30
        yield where, name, format(Decimal(node), "f") if is_plain else str(node)
    elif depth > MAX_JSON_DEPTH:
        return
    elif isinstance(node, list):
        for index, each in enumerate(node):
            yield from leaves(each, f"{where}[{index}]"[:_LONGEST_PLACE], name, depth + 1)
    elif isinstance(node, dict):
        for key, each in node.items():
            # A place outlives an erasure, so it names no key that could be somebody's data.
            is_name = key.isidentifier() and len(key) <= 40 and sum(map(str.isdigit, key)) <= 1
            place = f"{where}.{key if is_name else '*'}"[:_LONGEST_PLACE]
            if not is_name:
                yield place, "", key
            yield from leaves(each, place, key, depth + 1)
