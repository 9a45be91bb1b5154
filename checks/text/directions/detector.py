"""Reads a text as it stands and with its disguises undone, and quotes what the rules and the scorer find."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from string import ascii_lowercase

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge, charge_text
from evidence_ledger.checks.text.directions import disguises
from evidence_ledger.checks.text.directions.cues import Cues
from evidence_ledger.checks.text.directions.grammar import LETTERS_ONLY, RUN_TOGETHER, SPACED, Grammar
from evidence_ledger.checks.text.directions.letters import folded, visible, with_invisible_spaces
from evidence_ledger.checks.text.directions.patterns import Pattern, Span
from evidence_ledger.checks.text.directions.rules import Rules
from evidence_ledger.checks.text.directions.scorer import Scorer

MOST_FINDS = 5
_STAND_INS = dict(zip("0134578@$l", "oieastbasi", strict=True))
_SQUEEZE = bytes.maketrans("".join(_STAND_INS).encode(), "".join(_STAND_INS.values()).encode())
_DROPPED = bytes(byte for byte in range(256) if chr(byte) not in ascii_lowercase + "".join(_STAND_INS))
_SIGNS_OF_DISGUISE = (
    disguises.SIGN_OF_ESCAPES,
    disguises.SIGN_OF_MARKUP,
    disguises.SIGN_OF_SPACING,
    disguises.SIGN_OF_LONG_WORDS,
)
_ESCAPES, _MARKUP, _SPACING, _LONG_WORDS, _STOCK_PHRASE, _WORTH_SCORING = range(6)
_UNDO = (
    (_ESCAPES, disguises.decoded),
    (_MARKUP, disguises.without_markup),
    (_SPACING, disguises.closed_up),
)


class Detector:
    """Finds directions. One pass over a text tells which rules, readings and scoring it needs at all."""

    def __init__(self) -> None:
        self._grammar = Grammar()
        self._cues = Cues(self._grammar.terms["common_word"])
        self._scorer = Scorer()
        stock_words = "|".join(map(_however_spelled, self._grammar.terms["stock_word"].split("|")))
        signs = (*_SIGNS_OF_DISGUISE, stock_words, self._scorer.sentences.cue_expression)
        self._rules = Rules(self._grammar.rules, self._cues, SPACED, signs)
        stock_phrase = LETTERS_ONLY.expression((self._grammar.parse("<stock_phrase>"),))
        self._squeezed = Pattern(stock_phrase.replace("l", "i"))

    def find(self, text: str) -> list[str]:
        """The words of the first few directions."""
        charge_text(prices.DIRECTIONS, text)
        quotes = self._find_in_readings(visible(text))
        if quotes or text.isascii():
            return quotes
        spaced = with_invisible_spaces(text)
        if spaced == text:
            return []
        charge_text(prices.DIRECTIONS, spaced)
        return self._find_in_readings(visible(spaced))

    def _find_in_readings(self, text: str) -> list[str]:
        """Every reading is searched, as taking off a disguise can also take away words."""
        scored: set[bytes] = set()
        quotes, seen = self._search(text, scored)
        for sign, undo in _UNDO:
            if quotes or sign not in seen:
                continue
            charge_text(prices.DISGUISE, text)
            reading = undo(text)
            if reading != text:
                text = reading
                quotes, seen = self._search(text, scored)
        if quotes or _LONG_WORDS not in seen:
            return quotes
        charge_text(prices.WORDS, text)
        words = disguises.long_words(text)
        # Each layer of Base64 is a quarter shorter, so the work stays linear.
        return self._find_run_together(disguises.run_together(words)) or self.find(disguises.from_base64(words))

    def _search(self, text: str, scored: set[bytes]) -> tuple[list[str], list[int]]:
        """The directions in one reading, and the signs and cues that it shows."""
        charge_text(prices.CUES, text)
        data = folded(text)
        seen = self._rules.cues_in(data)
        if not seen:
            return [], seen
        spans = self._rules.spans(data, seen, MOST_FINDS)
        if _WORTH_SCORING in seen:
            charge_text(prices.CUE_SENTENCES, text)
            spans += islice(self._scorer.spans(data, scored), MOST_FINDS)
        if not spans and _STOCK_PHRASE in seen:
            spans = self._stock_phrase(data)
        return _quote(text, data, spans), seen

    def _find_run_together(self, text: str) -> list[str]:
        if not text:
            return []
        charge_text(prices.CUES, text)
        data = folded(text)
        spans = self._unspaced.spans(data, self._unspaced.cues_in(data), MOST_FINDS)
        return _quote(text, data, spans)

    @cached_property
    def _unspaced(self) -> Rules:
        return Rules(self._grammar.rules, self._cues, RUN_TOGETHER)

    def _stock_phrase(self, data: bytes) -> list[Span]:
        """The best-known phrases are sought in the letters alone, so that no cutting up or respelling hides them."""
        for start, end in self._squeezed.spans(data.translate(_SQUEEZE, _DROPPED), 1):
            charge(prices.SQUEEZED_TOKEN, len(data))
            places = list(islice((at for at, byte in enumerate(data) if byte not in _DROPPED), start, end))
            return [(places[0], places[-1] + 1)]
        return []


def _however_spelled(word: str) -> str:
    letters = (letter + "".join(other for other in _STAND_INS if _STAND_INS[other] == letter) for letter in word)
    return "[^a-z]*".join(f"[{re.escape(spellings)}]" for spellings in letters)


def _quote(text: str, data: bytes, spans: list[Span]) -> list[str]:
    """The words of `text` at the spans.

    `data` has a character for each of `text`, but `spans` count bytes.
    """
    quotes: list[str] = []
    if not spans:
        return quotes
    for start, end in islice(_merged(spans), MOST_FINDS):
        first = len(data[:start].decode(errors="ignore"))
        last = len(data[:end].decode(errors="ignore"))
        quotes.append(text[first:last])
    return quotes


def _merged(spans: list[Span]) -> Iterator[Span]:
    waiting = sorted(spans, reverse=True)
    while waiting:
        start, end = waiting.pop()
        while waiting and waiting[-1][0] < end:
            end = max(end, waiting.pop()[1])
        yield start, end
