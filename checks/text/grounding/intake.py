"""Takes in what an attempt read, returned or was told, as grounds."""

import re
from collections.abc import Collection, Iterable, Iterator

from xxhash import xxh3_64_hexdigest

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge, charge_text
from evidence_ledger.checks.text.caches import cached_by_hash
from evidence_ledger.checks.text.directions import directions_in
from evidence_ledger.checks.text.grounding.grounds import Ground, GroundStore, Role, Trust, key_list, unescaped
from evidence_ledger.checks.text.grounding.lexicon import name_words, word_set
from evidence_ledger.checks.text.grounding.messages import Part
from evidence_ledger.checks.text.grounding.prompts import read_prompt
from evidence_ledger.checks.text.grounding.values.scan import keys_given
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.policy import TextPolicy
from evidence_ledger.checks.text.recorded import RecordedText, named
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.reasons import ADVICE_MARK

GROUND_CHARS = 32_000
ATTEMPT_CHARS = 1_000_000
"""Of one attempt's new text, this much is taken in; less, if it is dense with values."""
_ECHOED_CHARS = 100_000
_LEAST_CHARGE = 200
_CHARS_OF_A_KEY = 20
_STANDING_GROUNDS = 4
_LONGEST_TOOL_NAME = 100

_ADVICE = re.compile(re.escape(ADVICE_MARK) + r'(?:[^\n"\\]|\\u)*+')
_SETTINGS = word_set("arguments", "settings")
_NUMBER_FIELD = re.compile(r'"(\w{1,40}+)": ?\d+')
_IMAGE = re.compile(r'"type": ?"(?:image|audio)|data:image/')


class Intake:
    """Adds one attempt's grounds to those of its run."""

    def __init__(self, attempt: Attempt, store: GroundStore, policy: TextPolicy) -> None:
        self._attempt = attempt
        self._store = store
        self._notes = store.notes
        self._policy = policy
        self._room = ATTEMPT_CHARS

    def take_source(self, recorded: RecordedText) -> None:
        source = recorded.source
        if not source.content:  # the model saw the page, and we did not
            self._notes.has_loss = True
        self._notes.has_results = True
        trust: Trust = "directions" if recorded.instructions else self._trust_of(recorded)
        published = source.published_at.date().isoformat() if source.published_at else None
        about = " ".join(filter(None, (source.url, source.locator, source.publisher, published)))
        document = recorded.documents[0] if recorded.documents else ""
        self._add("source", f"{source.content or ''}\n{about}", trust, self._tool(), document=document)

    def _trust_of(self, recorded: RecordedText) -> Trust:
        """Level C is outside text, and so is a source that names nothing."""
        if self._tool() in self._policy.outside or not recorded.documents:
            return "outside"
        address = named(recorded.source.url, recorded.source.locator).address
        catalog = self._policy.catalog
        if catalog.is_distrusted(address):
            return "outside"
        if address is None or catalog.is_own(address) or catalog.is_primary(address, None, Text("")):
            return "own"
        return "outside"

    def _tool(self) -> str:
        producer = self._attempt.producer
        return (producer.name or "") if producer and producer.kind == "tool" else ""

    def take_result(self, *, has_directions: bool) -> None:
        """The output and the error of a tool's attempt."""
        attempt = self._attempt
        self._notes.awaited = max(self._notes.awaited - 1, 0)
        if attempt.output is None and attempt.error is None:
            self._notes.has_gap |= not attempt.sources and attempt.status == "succeeded"
            return
        text = attempt.output or ""
        if attempt.error and attempt.error != text:
            text = f"{text}\n{attempt.error}".lstrip()
            has_directions = has_directions or bool(directions_in(attempt.tenant, attempt.error))
        self._add_result(text, self._tool(), attempt.input, has_directions=has_directions)

    def _add_result(
        self,
        text: str,
        tool: str,
        arguments: str | None,
        *,
        has_directions: bool,
    ) -> None:
        notes = self._notes
        notes.has_results = True
        if "image" in text and _IMAGE.search(text):
            notes.has_loss = True
        trust: Trust = "own"
        if has_directions:
            trust = "directions"
        elif any(name in self._policy.outside for name in ([tool] if tool else notes.last_tools)):
            trust = "outside"
        asked = notes.last_arguments if arguments is None else arguments[:_ECHOED_CHARS]
        charge_text(prices.GROUND, asked)
        asked = _NUMBER_FIELD.sub(_without_setting, asked)
        echoed = keys_given(unescaped(asked))
        charge(prices.GROUND_KEY, len(echoed))
        self._add("tool", text, trust, tool, echoed=echoed)

    def take_prompt(self, text: str) -> None:
        """Its system, user and tool parts, each of which is kept once however often it is repeated."""
        notes = self._notes
        prompt = read_prompt(text, notes.history)
        notes.history = prompt.history
        if prompt.has_history:
            notes.has_gap = False
            notes.awaited = 0
        calls: dict[str, Part] = {}
        for part in prompt.parts:
            if part.kind == "call":
                calls[part.call_id or part.tool] = part
            elif part.kind == "media":
                notes.has_loss = True
            elif part.kind == "tool":
                self._take_tool_part(part, calls.get(part.call_id or part.tool))
            elif part.kind != "assistant" and part.text.strip():
                notes.has_prompt = True
                if not self._is_known(part.text):
                    self._add(part.kind, part.text, "own", "")

    def _take_tool_part(self, part: Part, call: Part | None) -> None:
        self._notes.awaited = 0
        if self._is_known(part.text):
            self._notes.has_results = True
            return
        tool = part.tool or (call.tool if call else "")
        has_directions = bool(directions_in(self._attempt.tenant, part.text))
        self._add_result(part.text, tool, call.text if call else None, has_directions=has_directions)

    def _is_known(self, text: str) -> bool:
        return bool(self._store.numbers(_text_key(text)))

    def _add(
        self, role: Role, text: str, trust: Trust, tool: str, *, document: str = "", echoed: Collection[str] = ()
    ) -> None:
        whole = [_text_key(text)]
        if ADVICE_MARK in text:
            charge_text(prices.GROUND, text)
            echoed = [*echoed, *keys_given(" ".join(_ADVICE.findall(text)))]
            is_verdict = "findings" in text and "traced" in text
            text = "" if is_verdict else _ADVICE.sub("", text)
        for piece in _pieces(text):
            if self._room <= 0:
                self._notes.has_loss = True
                return
            charge_text(prices.GROUND, piece)
            keys = _keys_of(self._attempt.tenant, piece)
            charge(prices.GROUND_KEY, len(keys))
            self._room -= max(len(piece), _CHARS_OF_A_KEY * len(keys), _LEAST_CHARGE)
            ground = Ground(
                role=role,
                step_id=self._attempt.step_id,
                attempt=self._attempt.attempt,
                text=piece,
                keys=key_list(keys),
                echoes=key_list(_among(keys, echoed)),
                trust=trust,
                tool=tool[:_LONGEST_TOOL_NAME],
                document=document,
            )
            self._store.add(ground, [*keys, *whole])
            whole = []
            if role == "system" and len(self._notes.standing) < _STANDING_GROUNDS:
                self._notes.standing.append(ground.number)


@cached_by_hash
def _keys_of(text: str) -> list[str]:
    return list(keys_given(unescaped(text)))


def _among(keys: list[str], echoed: Collection[str]) -> Iterable[str]:
    return filter(set(keys).__contains__, echoed) if echoed else ()


def _without_setting(field: re.Match[str]) -> str:
    """A price of 50 in a result is no echo of a limit of 50."""
    return field[0] if _SETTINGS.isdisjoint(name_words(field[1])[-1:]) else ""


def _text_key(text: str) -> str:
    return "text:" + xxh3_64_hexdigest(text.encode())


def _pieces(text: str) -> Iterator[str]:
    """Cut at a line's end or a space where there is one, so that values stay whole."""
    start = 0
    while len(text) - start > GROUND_CHARS:
        end = start + GROUND_CHARS
        cuts = (text.rfind(mark, end - GROUND_CHARS // 4, end) for mark in '\n "')
        end = next((cut for cut in cuts if cut > 0), end)
        yield text[start:end]
        start = end
    if start < len(text):
        yield text[start:]
