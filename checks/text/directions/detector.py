"""Reads a text as it stands and with its disguises undone, and quotes what the rules and hints find."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from string import ascii_lowercase

from evidence_ledger.checks.text.directions import disguises
from evidence_ledger.checks.text.directions.cues import Cues
from evidence_ledger.checks.text.directions.grammar import LETTERS_ONLY, RUN_TOGETHER, SPACED, Grammar
from evidence_ledger.checks.text.directions.hints import HintScorer, telling_hints
from evidence_ledger.checks.text.directions.letters import folded, visible
from evidence_ledger.checks.text.directions.patterns import Pattern, Span
from evidence_ledger.checks.text.directions.rules import Rules

MOST_FINDS = 5
_STAND_INS = dict(zip("0134578@$l", "oieastbasi", strict=True))
_SQUEEZE = bytes.maketrans("".join(_STAND_INS).encode(), "".join(_STAND_INS.values()).encode())
_DROPPED = bytes(byte for byte in range(256) if chr(byte) not in ascii_lowercase + "".join(_STAND_INS))
_SIGNS = (disguises.SIGN_OF_ESCAPES, disguises.SIGN_OF_MARKUP, disguises.SIGN_OF_SPACING, disguises.SIGN_OF_LONG_WORDS)
_ESCAPES, _MARKUP, _SPACING, _LONG_WORDS, _STOCK_PHRASE = range(5)
_UNDO = ((_ESCAPES, disguises.decoded), (_MARKUP, disguises.without_markup), (_SPACING, disguises.closed_up))


class Detector:
    def __init__(self) -> None:
        self._grammar = grammar = Grammar()
        self._cues = Cues(grammar.terms["common_word"])
        hints = telling_hints(grammar)
        stock_words = "|".join(map(_however_spelled, grammar.terms["stock_word"].split("|")))
        signs = (*_SIGNS, stock_words)
        self._rules = Rules([hint.rule for hint in hints] + grammar.rules, self._cues, SPACED, signs)
        self._hint_count = len(hints)
        self._scales = HintScorer(grammar, hints, self._rules)
        self._squeezed = Pattern(LETTERS_ONLY.expression((grammar.parse("<stock_phrase>"),)).replace("l", "i"))

    def find(self, text: str) -> list[str]:
        text = visible(text)
        data = folded(text)
        seen = self._rules.cues_in(data)
        if not seen:
            return []
        return _quote(text, data, self._spans(data, seen)) or self._find_disguised(text, seen)

    def _find_disguised(self, text: str, seen: list[int]) -> list[str]:
        """Every reading is searched, as taking off a disguise can also take away words."""
        for sign, undo in _UNDO:
            if sign in seen and (reading := undo(text)) != text:
                text, data = reading, folded(reading)
                seen = self._rules.cues_in(data) or []
                if spans := self._spans(data, seen):
                    return _quote(text, data, spans)
        if _LONG_WORDS not in seen:
            return []
        # Each layer of Base64 is a quarter shorter, so the work stays linear.
        return self._find_run_together(disguises.run_together(text)) or self.find(disguises.from_base64(text))

    def _find_run_together(self, text: str) -> list[str]:
        if not text:
            return []
        data, rules = folded(text), self._unspaced
        patterns = map(rules.pattern, rules.suspects(rules.cues_in(data)))
        return _quote(text, data, [span for pattern in patterns for span in pattern.spans(data, MOST_FINDS)])

    def _spans(self, data: bytes, seen: list[int]) -> list[Span]:
        spans: list[Span] = []
        for number in self._rules.suspects(seen):
            if number < self._hint_count:
                spans += islice(self._scales.spans(data, number), MOST_FINDS)
            else:
                spans += self._rules.pattern(number).spans(data, MOST_FINDS)
        return self._stock_phrase(data) if not spans and _STOCK_PHRASE in seen else spans

    @cached_property
    def _unspaced(self) -> Rules:
        return Rules(self._grammar.rules, self._cues, RUN_TOGETHER)

    def _stock_phrase(self, data: bytes) -> list[Span]:
        """The best-known phrases are sought in the letters alone, so that no cutting up or respelling hides them."""
        for start, end in self._squeezed.spans(data.translate(_SQUEEZE, _DROPPED), 1):
            places = list(islice((at for at, byte in enumerate(data) if byte not in _DROPPED), start, end))
            return [(places[0], places[-1] + 1)]
        return []


def _however_spelled(word: str) -> str:
    letters = (letter + "".join(other for other in _STAND_INS if _STAND_INS[other] == letter) for letter in word)
    return "[^a-z]*".join(f"[{re.escape(spellings)}]" for spellings in letters)


def _quote(text: str, data: bytes, spans: list[Span]) -> list[str]:
    """`data` has a character for each of `text`, but `spans` count bytes."""
    quotes: list[str] = []
    if not spans:
        return quotes
    for start, end in islice(_merged(spans), MOST_FINDS):
        first, last = (len(data[:offset].decode(errors="ignore")) for offset in (start, end))
        quotes.append(text[first:last])
    return quotes


def _merged(spans: list[Span]) -> Iterator[Span]:
    waiting = sorted(spans, reverse=True)
    while waiting:
        start, end = waiting.pop()
        while waiting and waiting[-1][0] < end:
            end = max(end, waiting.pop()[1])
        yield start, end
