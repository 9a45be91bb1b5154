"""Reads a claim: what it is about (X1), what it asserts, whether that goes stale (T8) or is hedged (T9)."""

import msgspec

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge_text
from evidence_ledger.checks.identity.claims import parse_claim
from evidence_ledger.checks.identity.numbers import CURRENCIES
from evidence_ledger.checks.identity.quantity import Quantity
from evidence_ledger.checks.identity.values import Value
from evidence_ledger.checks.text.caches import text_cache
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms
from evidence_ledger.checks.text.language.lexicon import word_set
from evidence_ledger.checks.text.language.terms import hedge_places
from evidence_ledger.checks.text.language.text import Text

_PERISHABLE = {kind: word_set("perishable", kind) for kind in ("version", "price", "api")}
_PERISHABLE_CUES = frozenset[str]().union(*_PERISHABLE.values())
_MONEY = frozenset(unit.base for unit in CURRENCIES.values())
_OFFERS = word_set("perishable", "offers")
_ACCOUNTS = word_set("perishable", "accounts")
_PRICE_WITHOUT_MONEY = word_set("perishable", "price_without_money")
_LONGEST_REMEMBERED = 500
_DEAREST_OFFER = 1_000_000


class Statement(msgspec.Struct):
    """A claim as the rules read it. `subject`, `slot` and `value` make its id."""

    text: Text
    subject: str
    slot: str
    value: Value
    perishable: str | None  # "version", "price" or "api"
    hedged: bool
    claim_terms: ClaimTerms


def read_statement(
    text: str,
    subject: str | None,
    predicate: str | None,
    value: str | None,
) -> Statement:
    """Read a claim. Statements are shared between callers, which must not change them."""
    whole = text + (subject or "") + (predicate or "") + (value or "")
    charge_text(prices.STATEMENT, whole)
    if len(whole) <= _LONGEST_REMEMBERED:
        return _read_recent(text, subject, predicate, value)
    return _read(text, subject, predicate, value)


def _read(text: str, subject: str | None, predicate: str | None, value: str | None) -> Statement:
    parsed = parse_claim(text, subject, predicate, value)
    claim_terms = ClaimTerms(
        raw=text,
        subject=parsed.subject,
        tokens=parsed.tokens,
        mentions=parsed.mentions,
        quantities=parsed.quantities,
        asserted=parsed.asserted,
    )
    if value and not parsed.is_sentence:
        claim_terms.require(value, parsed.value)
    return Statement(
        text=Text(text),
        subject=parsed.subject,
        slot=parsed.slot,
        value=parsed.value,
        perishable=_perishable({*parsed.tokens, *parsed.predicate_words}, claim_terms.quantities),
        hedged=bool(hedge_places(parsed.tokens)),
        claim_terms=claim_terms,
    )


# Retries and corroboration bring the same claim again.
_read_recent = text_cache(256)(_read)


def content_terms(sentence: str) -> set[str]:
    """The terms by which a claim is compared with others."""
    return read_statement(sentence, None, None, None).claim_terms.terms


def _perishable(words: set[str], quantities: list[Quantity]) -> str | None:
    for quantity in quantities:
        if quantity.unit in _MONEY and _is_price(words, quantity):
            return "price"
        # One part is an identifier and four are an address.
        if quantity.kind == "version" and 2 <= len(quantity.parts) - 1 <= 3:
            return "version"
    if _PERISHABLE_CUES.isdisjoint(words):
        return None
    if quantities and not _PERISHABLE["version"].isdisjoint(words):
        return "version"
    if not _PERISHABLE["api"].isdisjoint(words):
        return "api"
    if not _PRICE_WITHOUT_MONEY.isdisjoint(words) and (quantities or "free" in words):
        return "price"
    return None


def _is_price(words: set[str], money: Quantity) -> bool:
    if not _PERISHABLE["price"].isdisjoint(words):
        return True
    return money.low < _DEAREST_OFFER and not _OFFERS.isdisjoint(words) and _ACCOUNTS.isdisjoint(words)
