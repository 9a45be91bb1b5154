"""Which terms a clause negates, and which clauses of a sentence speak of a claim."""

import re

from evidence_ledger.checks.identity.morphology import NEGATIONS
from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.text.language.lexicon import word_set
from evidence_ledger.checks.text.language.terms import TERMS

_DENIALS = word_set("support", "denials")
_IMPLIED = word_set("support", "implied_negations")
_BEFORE_TO = word_set("support", "negations_before_to")
_NOT_NEGATED = frozenset(["only", "just", "doubt", "matter", "surprisingly", "least"])
_COMPARATIVES = frozenset(["more", "less", "fewer", "later"])
_CLAUSE_BREAK = re.compile(
    r"""[;，；()] | ,(?!\d) | \ [-–—]\x20 | \ (?:but|although|though|while|whereas|because)\x20
      | \ and\ (?=(?:is|was|has|it|does|did|will|may|might|could|not|no)\ )""",
    re.VERBOSE,
)
# A negation reaches this many terms ahead: "does not plan to close".
_REACH = 2


def is_negated(sentence: str, terms: set[str]) -> bool:
    """Whether the clauses that hold these terms negate any of them."""
    return any(not terms.isdisjoint(_negated_terms(clause)) for clause in bearing_clauses(sentence, terms))


def _negated_terms(words: list[str]) -> set[str]:
    """The terms in the reach of a negation. A denial reaches to the end of its clause."""
    terms = [(at, term) for at, term in enumerate(map(TERMS.__getitem__, words)) if term]
    negated: set[str] = set()
    padded = [*words, "", ""]
    passed = 0
    denied = False
    for at, word in enumerate(words):
        while passed < len(terms) and terms[passed][0] <= at:
            passed += 1
        if not denied and _denies(word, padded[at + 1], padded[at + 2]):
            negated |= {term for _, term in terms[passed:]}
            denied = True
        elif _negates(padded[at - 1], word, padded[at + 1], padded[at + 2]):
            # At the end of a clause it looks back: "enabled: false".
            reach = terms[passed : passed + _REACH] or terms[max(passed - _REACH, 0) : passed]
            negated.update(term for _, term in reach)
    return negated


def _denies(word: str, after: str, then: str) -> bool:
    if word in _DENIALS:
        return after == "that" or (word.startswith("den") and bool(after))
    if word not in ("no", "not", "t") or not then:
        return False
    return after in ("true", "evidence", "proof", "sign", "indication")


def _negates(before: str, word: str, after: str, then: str) -> bool:
    if after in _NOT_NEGATED or (after in _COMPARATIVES and then == "than"):
        return False
    if word == "t":
        return before.endswith("n")
    if word in _BEFORE_TO:
        return after == "to"
    if word in _DENIALS:
        return not after
    return word in _IMPLIED or (word in NEGATIONS and not (word == "no" and after.isdigit()))


def bearing_clauses(sentence: str, terms: set[str]) -> list[list[str]]:
    """The words of the fewest clauses that hold these terms, the fullest first."""
    clauses = [split_words(clause) for clause in _CLAUSE_BREAK.split(sentence)]
    shares = [terms.intersection(map(TERMS.__getitem__, words)) for words in clauses]
    chosen = []
    seen: set[str] = set()
    for place in sorted(range(len(clauses)), key=lambda place: -len(shares[place])):
        if not shares[place] <= seen:
            chosen.append(clauses[place])
            seen |= shares[place]
    return chosen
