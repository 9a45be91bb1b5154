"""Support from a quote, seen in the text that it was cut from.

What it leaves out may change what it says.
"""

from evidence_ledger.checks.text.language.cells import Rows, has_layout, keys_of
from evidence_ledger.checks.text.language.record_support import judge_rows
from evidence_ledger.checks.text.language.stance import UNRELATED, Support
from evidence_ledger.checks.text.language.statements import Statement
from evidence_ledger.checks.text.language.support import assess_support
from evidence_ledger.checks.text.language.text import Text

_TURNED = ("opposite_polarity", "other_quantity", "only_supposed", "only_alleged", "former_state", "set_aside")
_SENTENCE_ENDS = (".", "!", "?", "。", '."', ".”", ".)")


def assess_quote(
    statement: Statement,
    quote: Text,
    whole: Text,
    threshold: float,
    *,
    is_critical: bool,
) -> Support:
    """With `is_critical`, the whole text is read even when the quote looks complete."""
    support = assess_support(statement, quote, threshold)
    if quote.raw == whole.raw:
        return support
    is_sentence = quote.raw.rstrip().endswith(_SENTENCE_ENDS)
    if (not is_sentence or "|" in quote.raw) and whole.view(has_layout) and whole.view(Rows).rows:
        # A row or field that is quoted alone has lost its header, or the row that it belongs to.
        by_rows = judge_rows(statement.claim_terms, whole.view(Rows))
        if by_rows.stance == "supports" and _shows_the_value(statement, quote):
            return by_rows
        if by_rows is not UNRELATED and by_rows.stance != "supports":
            in_whole = assess_support(statement, whole, threshold)
            return support if in_whole.stance == "supports" else in_whole
    is_cut = "..." in quote.raw or "…" in quote.raw or not is_sentence or quote.raw[:1].islower()
    if support.stance == "supports" and (is_cut or is_critical):
        in_whole = assess_support(statement, whole, threshold)
        if (in_whole.stance == "supports" and in_whole.hedged) or in_whole.reason in _TURNED:
            return in_whole
    return support


def _shows_the_value(statement: Statement, quote: Text) -> bool:
    """Whether the quote has anything of the claim, so that the rest of the table only explains it."""
    claim_terms = statement.claim_terms
    return not (claim_terms.terms | claim_terms.numerals).isdisjoint(keys_of(quote.words))
