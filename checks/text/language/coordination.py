"""Sentences that say several things side by side, where a claim may mix up their parts."""

import re
from itertools import pairwise, permutations

from evidence_ledger.checks.identity.morphology import IS_VERB
from evidence_ledger.checks.identity.scanner import find_quantities
from evidence_ledger.checks.identity.tokens import tokenize
from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.text.language.agreement import establishes
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms
from evidence_ledger.checks.text.language.terms import ACTIONS, STAND_INS, TERMS, TOKEN_TERMS, terms_of

CONJUNCTIONS = frozenset(["and", "but", "while", "whereas"])
_JOINT = re.compile(r";|,? (?:and|but|while|whereas) |, ")
_REFERRING = frozenset(["which", "who", "it", "they", "he", "she", "that", "this"])
_INCLUDE = TERMS["including"]
_ITEM_TERMS = 3
_MOST_PARTS = 12
_LONGEST_CLAUSE = 10


def pairs_up(claim_terms: ClaimTerms, sentence: str) -> bool | None:
    """With "respectively": whether the claim takes the same place in each list.

    None if there are no such lists.
    """
    parts = _parts(claim_terms, sentence)
    closers = [place for place, (joint, _) in enumerate(parts) if joint == "and"]
    if len(closers) < 2 or len(parts) > _MOST_PARTS:
        return None
    length = closers[-1] - closers[-2] + 1
    chosen = []
    for closer in closers:
        if closer + 1 >= length:
            chosen.append(_claimed_items([units for _, units in parts[closer + 1 - length : closer + 1]]))
    taken = [places for places in chosen if places]
    return len(taken) > 1 and all(places == taken[0] for places in taken)


def _parts(claim_terms: ClaimTerms, sentence: str) -> list[tuple[str, list[tuple[str, bool]]]]:
    """The runs between commas and "and": the joint before each, its terms and figures, and which the claim has."""
    tokens = tokenize(sentence)
    figures = {start: (quantity, end) for quantity, start, end in find_quantities(tokens)}
    parts: list[tuple[str, list[tuple[str, bool]]]] = [("", [])]
    place = 0
    while place < len(tokens):
        token = tokens[place]
        if place in figures:
            quantity, place = figures[place]
            is_claimed = any(establishes(quantity, claimed) for claimed in claim_terms.quantities[:_MOST_PARTS])
            parts[-1][1].append((quantity.key, is_claimed))
            continue
        if token in (",", "and"):
            if not parts[-1][1]:
                parts.pop()
            parts.append((token, []))
        elif token != "respectively":
            parts[-1][1].extend((term, term in claim_terms.terms) for term in TOKEN_TERMS[token])
        place += 1
    return parts


def _claimed_items(items: list[list[tuple[str, bool]]]) -> set[int]:
    """The first item ends its run and the last begins its own.

    Words that both have tell nothing.
    """
    first = items[0][::-1][:_ITEM_TERMS]
    last = items[-1][:_ITEM_TERMS]
    common = set(first) & set(last)
    own = [[unit for unit in units if unit not in common] for units in [first, *items[1:-1], last]]
    claimed = {place for place, units in enumerate(own) if units and units[0][1]}
    return claimed or {place for place, units in enumerate(own) if len(units) > 1 and units[1][1]}


def mixes_clauses(claim_terms: ClaimTerms, sentence: str, shared: set[str]) -> bool:
    """Whether "tea is served cold" meets "tea is served hot and coffee is served cold"."""
    texts = _JOINT.split(sentence)
    if not 1 < len(texts) <= _MOST_PARTS:
        return False
    clauses = [split_words(text) for text in texts]
    holdings = [shared.intersection(map(TERMS.__getitem__, words)) for words in clauses]
    if shared in holdings:
        return False
    if _takes_another_verbs_object(claim_terms, clauses, holdings):
        return True
    for head, tail in permutations(range(len(clauses)), 2):
        is_split = holdings[head] | holdings[tail] == shared
        if is_split and _is_another_case(claim_terms, clauses[head], clauses[tail]):
            return True
    return False


def _takes_another_verbs_object(
    claim_terms: ClaimTerms,
    clauses: list[list[str]],
    holdings: list[set[str]],
) -> bool:
    """Whether "returns the original" meets "returns a copy and keeps the original"."""
    words = [word for word in claim_terms.words if TERMS[word]]
    verb, taken = next((pair for pair in pairwise(words[1:]) if TERMS[pair[0]] in ACTIONS), ("", ""))
    verb = TERMS[verb]
    taken = TERMS[taken]
    if not verb or any({verb, taken} <= held for held in holdings):
        return False
    has_own_object = False
    has_own_verb = False
    for clause, held in zip(clauses, holdings, strict=True):
        terms = terms_of(clause)
        if verb in held:
            has_own_object |= not claim_terms.terms.issuperset(terms[terms.index(verb) :][:2])
        elif taken in held:
            has_own_verb |= any(term in ACTIONS and term != _INCLUDE for term in terms[: terms.index(taken)])
    return has_own_object and has_own_verb


def _is_another_case(claim_terms: ClaimTerms, head_words: list[str], tail_words: list[str]) -> bool:
    """Whether the claim starts in one clause and ends in another that has a subject of its own."""
    head = terms_of(head_words)
    tail = terms_of(tail_words)
    in_one_only = [term for term in claim_terms.sequence if (term in head) != (term in tail)]
    if not in_one_only or in_one_only[0] not in head or in_one_only[-1] not in tail:
        return False
    if tail_words[0] in _REFERRING:
        return False
    harmless = STAND_INS.union(map(TERMS.__getitem__, claim_terms.words))
    if max(len(head), len(tail)) > _LONGEST_CLAUSE or harmless.issuperset(head[head.index(in_one_only[0]) :]):
        return False
    start = next(place for place, word in enumerate(tail_words) if TERMS[word] in in_one_only)
    others = [word for word in tail_words[:start] if TERMS[word] and TERMS[word] not in harmless]
    if not 0 < len(others) < _ITEM_TERMS or any(map(_is_no_subject, others)):
        return False
    is_parallel = not claim_terms.terms.isdisjoint(set(head) & set(tail))
    is_verb_next = claim_terms.sequence.index(TERMS[tail_words[start]]) == len(claim_terms.subject_terms - {""})
    return is_parallel or (is_verb_next and any(IS_VERB[word] for word in tail_words[1 : start + 1]))


def _is_no_subject(word: str) -> bool:
    return word.endswith(("ed", "ly")) or word in ("later", "soon") or word.isdigit()
