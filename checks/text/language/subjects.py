"""A sentence may stand for the claim's subject with a surname, a pronoun or "the company"."""

import re
from itertools import takewhile

from evidence_ledger.checks.identity.morphology import IS_VERB
from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms
from evidence_ledger.checks.text.language.lexicon import word_set
from evidence_ledger.checks.text.language.passages import Passage
from evidence_ledger.checks.text.language.terms import STAND_INS, TERMS, terms_of

_PRONOUNS = word_set("support", "pronouns")
_OPENING_PHRASE = re.compile(r"(?:In|On|As|After|At|By|From|During|Following|Since|\w+ed)\b[^,]{0,80}+,(?: \d{4} ?,)? ")
_CAPITALIZED = re.compile(r"[A-Z][\w'’-]*+(?: [A-Z][\w'’-]*+)*+")


def implied_terms(claim_terms: ClaimTerms, page: Passage, place: int, shared: set[str]) -> set[str]:
    """The terms of the name that opens the claim, if the sentence means it without spelling it out."""
    name = claim_terms.opening_name
    if not name or shared.issuperset(name):
        return set()
    sentence = page.bare[place]
    if name[-1] in shared:
        return set(name) if _stands_alone(name[-1], sentence) else set()
    if len(shared) < 2 or not _opens_with_a_stand_in(sentence):
        return set()
    # What comes before says who is meant. A passage that starts here leaves it to its source.
    earlier = [word for words in page.words[max(place - 3, 0) : place] for word in words]
    if not earlier or name[-1] in map(TERMS.__getitem__, earlier):
        return set(name)
    return set()


def _stands_alone(surname: str, sentence: str) -> bool:
    """ "Ann Lee" may be called "Lee", but is not "Bo Lee"."""
    names = (terms_of(split_words(name)) for name in _CAPITALIZED.findall(sentence))
    return [surname] in names


def _opens_with_a_stand_in(sentence: str) -> bool:
    opening = _OPENING_PHRASE.match(sentence)
    words = split_words(sentence[opening.end() if opening else 0 :][:40])
    if len(words) < 2:
        return False
    return words[0] in _PRONOUNS or (words[0] == "the" and TERMS[words[1]] in STAND_INS)


def has_other_subject(claim_terms: ClaimTerms, sentence: str, words: list[str]) -> bool:
    """Whether "Acme has" meets only "Acme's rival Borealis has"."""
    size = len(claim_terms.opening_name)
    if not 0 < size < len(claim_terms.words):
        return False
    verb = claim_terms.words[size]
    if not IS_VERB[verb] or words.count(verb) != 1 or TERMS[words[words.index(verb) - 1]] in claim_terms.terms:
        return False
    before = sentence.partition(f" {verb} ")[0].split()
    name = list(takewhile(str.istitle, reversed(before)))
    if not name or len(name) == len(before) or not name[0].isalpha():
        return False
    terms = set(map(TERMS.__getitem__, split_words(" ".join(name))))
    is_linked = not TERMS[before[-len(name) - 1].lower()]  # "Acme of Oslo", "Acme and Borealis"
    return terms.isdisjoint(claim_terms.terms) and "" not in terms and not is_linked
