"""The values that a reply states, and which of them need an origin (N1, N2)."""

import re

from msgspec.structs import replace

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge_text
from evidence_ledger.checks.identity.numbers import CURRENCIES
from evidence_ledger.checks.identity.words import ASCII_WORDS
from evidence_ledger.checks.text.grounding.stated import Stated
from evidence_ledger.checks.text.grounding.values.scan import find_values
from evidence_ledger.checks.text.grounding.values.value import FIGURES, Mention, Value, is_small_count

_MOST_VALUES = 1_000
_FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_INLINE_CODE = re.compile(r"`[^`\n]*+`")
_LIST_NUMBER = re.compile(r"(?:\A|\n)[ \t#*>|-]*\Z")
_CALLED_AN_ID = re.compile(
    r"\b(?:id|number|reference|(?:confirmation|booking|promo|discount) code)(?: is)?\W{1,6}\Z", re.I
)
_NEXT_WORD = re.compile(r"[ \u00a0-]?([^\W\d_]+|[%€£$])")


class Reply:
    """One text of a step's output, without the code in it."""

    def __init__(self, text: str, where: str) -> None:
        charge_text(prices.REPLY, text)
        self.where = where
        self.code: list[str] = []
        self.prose = text
        """The text with spaces in place of the code, so that offsets hold for both."""
        if "```" in text or "~~~" in text:
            self.prose = _FENCED.sub(self._set_aside, self.prose)
        if "`" in self.prose:
            self.prose = _INLINE_CODE.sub(self._set_aside_expression, self.prose)
        self.words = self.prose.lower().encode().translate(ASCII_WORDS).decode().split()
        self.stated: list[Stated] = []
        for mention in find_values(self.prose)[:_MOST_VALUES]:
            self._add(mention)

    def _set_aside(self, code: re.Match[str]) -> str:
        self.code.append(code[0])
        return " " * len(code[0])

    def _set_aside_expression(self, code: re.Match[str]) -> str:
        """Ids and paths are set in backticks too."""
        if any(mark in code[0] for mark in " =(") or code[0][1:2] == "-":
            return self._set_aside(code)
        return code[0]

    def _add(self, mention: Mention) -> None:
        value = mention.value
        if value.kind == "figure":
            value = self._with_unit(mention)
        if value.kind == "figure" and (is_small_count(value) or self._is_numbering(mention)):
            return
        if value.kind == "name" and mention.end - mention.start < 5:
            return
        required = value.specific and (value.kind not in FIGURES or value.amount > 0)
        if not required and value.kind in ("id", "name") and self.prose[mention.start : mention.end].isupper():
            required = bool(_CALLED_AN_ID.search(self.prose, max(mention.start - 32, 0), mention.start))
        self.stated.append(Stated(value, self.prose, mention.start, mention.end, self.where, required))

    def _with_unit(self, mention: Mention) -> Value:
        """48 dollars, USD 48 and 15 percent."""
        after = _NEXT_WORD.match(self.prose, mention.end)
        unit = after[1].lower() if after else ""
        if unit in ("%", "percent"):
            return replace(mention.value, kind="percent", keys=mention.value.keys[:1])
        before = self.prose[max(mention.start - 4, 0) : mention.start].strip().lower()
        if unit in CURRENCIES or before in CURRENCIES:
            return replace(mention.value, kind="money", keys=mention.value.keys[:1])
        return mention.value

    def _is_numbering(self, mention: Mention) -> bool:
        """The number of an item in a list, or of a reference."""
        if mention.end - mention.start > 3:
            return False
        before = self.prose[max(mention.start - 12, 0) : mention.start]
        after = self.prose[mention.end : mention.end + 1]
        if before.endswith(("[", "[^")):
            return True
        return after in (".", ")") and bool(_LIST_NUMBER.search(before))
