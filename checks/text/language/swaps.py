"""Notices a sentence that reads like the claim but for one word: another name, thing or direction."""

from itertools import takewhile

from evidence_ledger.checks.identity.tokens import tokenize
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms, name_runs
from evidence_ledger.checks.text.language.terms import ACTIONS, OPPOSITES, STAND_INS, TERMS


def has_opposite(claim_terms: ClaimTerms, missing: set[str], words: list[str]) -> bool:
    """Whether the sentence has the opposite of a term that it lacks."""
    if OPPOSITES.keys().isdisjoint(missing):
        return False
    terms = set(map(TERMS.__getitem__, words))
    opposites = (OPPOSITES[term] - claim_terms.terms for term in missing if term in OPPOSITES)
    return any(not each.isdisjoint(terms) for each in opposites)


def is_converse(claim_terms: ClaimTerms, term: str, words: list[str]) -> bool:
    """Whether the opposite of `term` has another subject, and so may agree: "A sold it to B", "B bought it from A"."""
    subject = set(takewhile(term.__ne__, claim_terms.sequence))
    their_subject: set[str] = set()
    for word in words:
        if TERMS[word] in OPPOSITES[term]:
            same_voice = _is_passive(words, TERMS[word]) == _is_passive(claim_terms.tokens, term)
            return same_voice and bool(subject) and subject.isdisjoint(their_subject)
        their_subject.add(TERMS[word])
    return False


def replacements(claim_terms: ClaimTerms, missing: set[str], words: list[str]) -> list[tuple[str, str]]:
    """Each missing term with the word that stands between the same neighbours in the sentence."""
    theirs = ["", *filter(None, map(TERMS.__getitem__, words)), ""]
    theirs = [term for term in theirs if term in claim_terms.terms or not term.isdigit()]
    ours = ["", *claim_terms.sequence, ""]
    # By its neighbours. At either end of the claim, one neighbour has to do.
    others: dict[tuple[str, str], str] = {}
    for left, term, right in zip(theirs, theirs[1:], theirs[2:], strict=False):
        if term not in claim_terms.terms and term not in STAND_INS:
            others.update(dict.fromkeys([(left, right), (left, ""), ("", right)], term))
    found = []
    for left, term, right in zip(ours, ours[1:], ours[2:], strict=False):
        if term in missing and (left, right) in others and (left or right):
            found.append((term, others[left, right]))
    return found


def has_other_name(claim_terms: ClaimTerms, missing: set[str], sentence: str, words: list[str]) -> bool:
    """Whether another name stands where one of the claim's should."""
    ours = claim_terms.name_terms
    if ours.isdisjoint(missing):
        return False
    theirs = set[str]().union(*name_runs(sentence.split()))
    return any(term in ours and other in theirs for term, other in replacements(claim_terms, missing, words))


def lacks_signed_name(claim_terms: ClaimTerms, sentence: str) -> bool:
    """C++ and C# are the same term."""
    if "+" not in claim_terms.raw and "#" not in claim_terms.raw:
        return False
    signed = {token for token in claim_terms.tokens if token[0].isalpha() and token[-1] in "+#"}
    return bool(signed) and not signed.issubset(tokenize(sentence))


def has_roles_reversed(claim_terms: ClaimTerms, words: list[str]) -> bool:
    """Whether "Acme bought Borealis" meets "Borealis bought Acme" or "Acme was bought by Borealis"."""
    ours = claim_terms.sequence[:3]
    if len(ours) < 3 or ours[1] not in ACTIONS:
        return False
    theirs = f" {' '.join(filter(None, map(TERMS.__getitem__, words)))} "
    same = f" {' '.join(ours)} " in theirs
    reverse = f" {' '.join(ours[::-1])} " in theirs
    if same == reverse or (same and "by" not in words and "by" not in claim_terms.tokens):
        return False
    if claim_terms.name_terms.intersection(ours) != {ours[0], ours[2]}:
        return False
    return reverse != (_is_passive(claim_terms.tokens, ours[1]) != _is_passive(words, ours[1]))


def _is_passive(words: list[str], verb: str) -> bool:
    return any(word == "by" and TERMS[words[at - 1]] == verb for at, word in enumerate(words))
