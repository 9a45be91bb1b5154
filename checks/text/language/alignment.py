"""Lays a sentence beside a claim word by word, to find the one difference in a near copy."""

from itertools import pairwise

from evidence_ledger.checks.text.language.claim_terms import ClaimTerms
from evidence_ledger.checks.text.language.lexicon import entries, word_set
from evidence_ledger.checks.text.language.terms import MUTUAL, STAND_INS, TERMS, VAGUE


def _contrasts() -> dict[str, tuple[frozenset[str], frozenset[str]]]:
    """For each small word: those that mean the same, and those that mean something else in its place."""
    found: dict[str, tuple[frozenset[str], frozenset[str]]] = {}
    for entry in entries("support", "contrasts"):
        groups = [frozenset(group.split(",")) for group in entry.split("|")]
        for group in groups:
            others = frozenset[str]().union(*groups) - group
            for word in group:
                alike, unlike = found.get(word, (frozenset(), frozenset()))
                found[word] = (alike | group, unlike | others)
    return found


_CONTRASTS = _contrasts()
_ARTICLES = word_set("support", "articles")
_SYMMETRIC = frozenset(["and", "or", "with", "is", "are", "was", "were", "s"])
_PASSIVE = [("is",), ("are",), ("was",), ("were",)]
_NEAR_COPY_SHARE = 0.7

# A term, and the small words between it and the term before.
Link = tuple[str, tuple[str, ...]]


def links_of(words: list[str]) -> list[Link]:
    links = []
    small: list[str] = []
    for word in words:
        term = TERMS[word]
        if term and word not in _CONTRASTS:
            links.append((term, tuple(small)))
            small = []
        elif word not in _ARTICLES:
            small.append(word)
    links.append(("", tuple(small)))
    return links


def is_near_copy(claim_terms: ClaimTerms, words: list[str], missing: set[str]) -> bool:
    """Whether the claim's words, but for the missing ones, stand side by side in the sentence too."""
    theirs = set(pairwise(map(_key, words)))
    ours = [pair for pair in pairwise(map(_key, claim_terms.words)) if missing.isdisjoint(pair)]
    return sum(pair in theirs for pair in ours) >= _NEAR_COPY_SHARE * len(ours)


def has_word_replaced(claim_terms: ClaimTerms, words: list[str], missing: set[str]) -> bool:
    """Whether another word stands between the two neighbours of a missing one.

    A vague word may stand for another.
    """
    theirs = ["", *map(_key, words), ""]
    between = {(left, right): key for left, key, right in zip(theirs, theirs[1:], theirs[2:], strict=False)}
    ours = ["", *map(_key, claim_terms.words), ""]
    for left, key, right in zip(ours, ours[1:], ours[2:], strict=False):
        other = between.get((left, right))
        if key in missing and other and other not in STAND_INS and not VAGUE.issuperset([key, other]):
            return True
    return False


def _key(word: str) -> str:
    return TERMS[word] or word


def has_other_small_word(claim_terms: ClaimTerms, words: list[str]) -> bool:
    """Whether "before the vote" meets "after the vote", or "must sign" meets "may sign"."""
    contrasted = [word for word in claim_terms.words if word in _CONTRASTS]
    if all(_CONTRASTS[word][1].isdisjoint(words) for word in contrasted):
        return False
    leading: dict[str, set[str]] = {}
    for term, small in links_of(words):
        leading.setdefault(term, set()).update(small)
    for term, small in links_of(claim_terms.words):
        theirs = leading.get(term, set())
        for word in _CONTRASTS.keys() & small:
            alike, unlike = _CONTRASTS[word]
            if alike.isdisjoint(theirs) and not unlike.isdisjoint(theirs.difference(small)):
                return True
    return False


def has_sides_swapped(claim_terms: ClaimTerms, words: list[str], found: list[str]) -> bool:
    """Whether "A is faster than B" meets "B is faster than A": the same middle, with its two sides exchanged.

    `found` are the claim's terms in the order of the sentence.
    """
    if found == claim_terms.sequence or not _has_crossing(claim_terms.sequence, words):
        return False
    ours = links_of(claim_terms.words)[:-1]
    theirs = links_of(words)[:-1]
    our_places = _first_places(ours)
    their_places = _first_places(theirs)
    if _has_subject_as_object(claim_terms, ours, theirs):
        return True
    for term, start in our_places.items():
        their_start = their_places.get(term, 0)
        if not start or not their_start or ours[start][1] != theirs[their_start][1] or term in MUTUAL:
            continue
        if "of" in ours[start][1] or term in claim_terms.name_terms:
            continue
        came_from = our_places.get(theirs[their_start - 1][0], -1)
        if came_from > start and _is_middle(ours, theirs, start, their_start, our_places):
            return True
    return False


def _has_crossing(sequence: list[str], words: list[str]) -> bool:
    """A cheap test for any swap: an inner term follows a later one, or comes right before the first."""
    places = {term: place for place, term in enumerate(sequence)}
    order = [places.get(term, -1) for term in map(TERMS.__getitem__, words) if term]
    last = len(sequence) - 1
    return any(0 < second < first or (second == 0 and 0 < first < last) for first, second in pairwise(order))


def _has_subject_as_object(claim_terms: ClaimTerms, ours: list[Link], theirs: list[Link]) -> bool:
    """Whether the claim's verb is followed, in the sentence, by its subject and nowhere by its object."""
    verbs = (word for word in claim_terms.words[1:] if TERMS[word] and word.endswith(("s", "ed")))
    verb = next(map(TERMS.__getitem__, verbs), "")
    terms = [term for term, _ in ours]
    if verb in MUTUAL or verb not in terms[1:-1]:
        return False
    place = terms.index(verb)
    found = [term for term, _ in theirs]
    if found.count(verb) != 1 or ours[place][1] or ours[place + 1][1]:
        return False
    after = theirs[found.index(verb) + 1 :]
    if not after or after[0] != (terms[0], ()) or theirs[found.index(verb)][1][-1:] in _PASSIVE:
        return False
    return terms[-1] in found and all(term != terms[-1] for term, _ in after)


def _first_places(links: list[Link]) -> dict[str, int]:
    places: dict[str, int] = {}
    for place, (term, _) in enumerate(links):
        places.setdefault(term, place)
    return places


def _is_middle(
    ours: list[Link],
    theirs: list[Link],
    start: int,
    their_start: int,
    places: dict[str, int],
) -> bool:
    """Whether the shared run from these places is followed, in the sentence, by what the claim has before it."""
    following = zip(ours[start + 1 : start + 8], theirs[their_start + 1 : their_start + 8], strict=False)
    for (our_term, our_small), (their_term, their_small) in following:
        if our_small != their_small:
            return False
        if our_term != their_term:
            return places.get(their_term, start) < start and _SYMMETRIC.isdisjoint(our_small)
    return False
