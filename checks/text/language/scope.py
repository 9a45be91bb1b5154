"""A sentence can hold all of a claim's words and still say less: under a condition, as hearsay, or of only some."""

import re

from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms
from evidence_ledger.checks.text.language.lexicon import word_set
from evidence_ledger.checks.text.language.swaps import has_opposite
from evidence_ledger.checks.text.language.terms import TERMS, terms_of

_CONDITIONS = word_set("scope", "conditions")
_CONDITION = re.compile(
    r"""\b(?: (?<!even\ )(?<!as\ )if(?!\ (?:any|not|necessary|needed|so|you\ (?:wonder|ask))\b)
            | unless | ^whether | provided\ that
            | (?<=,\ )provided(?!\ by) | (?:as|so)\ long\ as | assuming | suppose | on\ condition
            | ^should | ^had | in\ case | in\ the\ event
            | (?<!not\ )only\ (?:when|while|after|once|in|on|for|with|to|during|at|from|under) )\b
        (?P<terms>[^,;]{0,120})""",
    re.IGNORECASE | re.VERBOSE,
)
_HEARSAY = word_set("scope", "hearsay")
_REPORTED = re.compile(
    rf"""\b(?:{"|".join(sorted(_HEARSAY))})\b
         (?= \ (?:\w+\ )?that | \ of\ \w+ing | \ (?:to|the|it|its|a|an|he|she|they)\b | \ (?-i:[A-Z]) | , )""",
    re.IGNORECASE | re.VERBOSE,
)
_TAKING_BACK = word_set("scope", "taking_back")
_TAKEN_BACK = re.compile(
    rf"""(?:^|,\ |;\ |\ but\ )(?:but|which|though|although|however|yet|that|this|it|a\ claim|an?\ \w+\ that|such)\b
         [^;]{{0,60}}\b(?:{"|".join(sorted(_TAKING_BACK))}|not\ (?:true|so|the\ case))\W*(?:$|by\ |it\b|this\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_INTENTIONS = word_set("scope", "intentions")
_INTENDED = re.compile(
    rf"""\b(?: (?:{"|".join(sorted(_INTENTIONS))})\ (?:to|about|of)(?:\ be)? | considering | would\ have(?:\ been)?
             | almost | nearly | (?:propos|recommend|discuss|avoid|consider)(?:es|s|ed)?(?=\ \w+ing) )\ (\w+)""",
    re.IGNORECASE | re.VERBOSE,
)
_SELDOM = word_set("scope", "seldom")
_ONLY = word_set("scope", "only")
_ALL = frozenset(["all", "every", "each", "always"])
_ALL_OR_NO_EXCEPTION = _ALL | {"100", "0", "no", "none", "zero", "any", "both", "entire", "everyone"}
_PART = frozenset(["some", "most", "many", "few", "several", "half", "sometimes", "often", "usually"])
_ONLY_SOME = frozenset(["some", "few", "certain"])
_EXCEPTIONS = frozenset(["except", "excluding", "almost", "nearly"])
_DONE = frozenset(["was", "were", "has", "have", "had"])
_CUES = _CONDITIONS | _HEARSAY | _TAKING_BACK | _INTENTIONS | _SELDOM | {"will", "not"}
# In a longer claim, a tense seldom belongs to what is asserted.
_FEW_TERMS = 4


def says_less(
    claim_terms: ClaimTerms,
    sentence: str,
    words: list[str],
    shared: set[str],
) -> str | None:
    """The reason, if it does."""
    if _claims_more(claim_terms, words):
        return "not_all"
    cues = _CUES.intersection(words)
    if not cues:
        return None
    cues = cues.difference(claim_terms.words)
    if not cues.isdisjoint(_CONDITIONS) and _has_condition(claim_terms, sentence, shared):
        return "only_supposed"
    if not cues.isdisjoint(_HEARSAY) and _is_hearsay(claim_terms, sentence, shared):
        return "only_alleged"
    is_about_hearsay = not _HEARSAY.isdisjoint(claim_terms.words)
    if not is_about_hearsay and not cues.isdisjoint(_TAKING_BACK | {"not"}) and takes_back(sentence):
        return "only_alleged"
    if not cues.isdisjoint(_SELDOM) and _is_seldom(words, shared):
        return "not_all"
    if not cues.isdisjoint(_INTENTIONS) and _is_only_intended(claim_terms, sentence, shared):
        return "not_yet"
    is_future = "will" in cues and _DONE.isdisjoint(words) and len(claim_terms.terms) <= _FEW_TERMS
    if is_future and (claim_terms.is_past or not _DONE.isdisjoint(claim_terms.words)):
        return "not_yet"
    return None


def takes_back(sentence: str) -> bool:
    """Whether this calls what was said before it untrue."""
    return _TAKEN_BACK.search(sentence) is not None


def _terms_of(text: str) -> set[str]:
    return set(terms_of(split_words(text)))


def _has_condition(claim_terms: ClaimTerms, sentence: str, shared: set[str]) -> bool:
    """Whether the claim is itself the condition, or leaves out one that the sentence sets."""
    is_conditional = not {"if", "unless", "when", "whether", "provided"}.isdisjoint(claim_terms.words)
    for part in sentence.split("; "):
        if 2 * len(shared & _terms_of(part)) <= len(shared):
            continue
        for condition in _CONDITION.finditer(part):
            terms = _terms_of(condition["terms"])
            if shared <= terms and not is_conditional:
                return True
            if terms and 2 * len(terms & (claim_terms.terms | claim_terms.numerals)) < len(terms):
                return True
    return False


def _is_hearsay(claim_terms: ClaimTerms, sentence: str, shared: set[str]) -> bool:
    """Whether the end of the claim is only in what somebody alleges."""
    reported = _REPORTED.search(sentence)
    if reported is None or TERMS[reported[0].lower()] in claim_terms.terms:
        return False
    last = next((term for term in reversed(claim_terms.sequence) if term in shared), "")
    return last not in _terms_of(sentence[: reported.start()])


def _is_seldom(words: list[str], shared: set[str]) -> bool:
    following = (words[place + 1 : place + 3] for place, word in enumerate(words) if word in _SELDOM)
    return any(TERMS[word] in shared for pair in following for word in pair)


def _is_only_intended(claim_terms: ClaimTerms, sentence: str, shared: set[str]) -> bool:
    if "will" in claim_terms.words or _INTENDED.search(claim_terms.raw):
        return False
    verbs = (intent[1].lower() for intent in _INTENDED.finditer(sentence))
    return any(TERMS[verb] in shared and verb.isalpha() for verb in verbs)


def _claims_more(claim_terms: ClaimTerms, words: list[str]) -> bool:
    """Whether the claim has an "only" or an "all" that the sentence does not give."""
    claimed = claim_terms.words
    if not _ONLY.isdisjoint(claimed) and _ONLY.isdisjoint(words) and not claim_terms.asserted:
        return "not only" not in claim_terms.raw
    if words[0] in _ONLY_SOME and _PART.isdisjoint(claimed) and not claim_terms.quantities:
        return not set(map(TERMS.__getitem__, words[1:4])).isdisjoint(claim_terms.sequence[:1])
    if _ALL.isdisjoint(claimed):
        return False
    if not _EXCEPTIONS.isdisjoint(words) and _EXCEPTIONS.isdisjoint(claimed):
        return True
    if not _ALL_OR_NO_EXCEPTION.isdisjoint(words):
        return False
    if not _PART.isdisjoint(words) or has_opposite(claim_terms, claim_terms.terms, words):
        return True
    return not claim_terms.quantities and ("all" in claimed or "always" in claimed)
