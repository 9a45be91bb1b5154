"""English word forms: enough to see that "owns", "owned" and "own" are one verb."""

from evidence_ledger.checks.identity.lexicon import WordCache, entries, word_set


def _lemmas(name: str) -> dict[str, str]:
    pairs = (entry.split(":") for entry in entries(name))
    return {form: lemma for lemma, forms in pairs for form in forms.split(",")}


_PAST = _lemmas("irregular")
_PAST_MARK = "<"
_LEMMAS = _PAST | _lemmas("irregular_present")


def _stem(word: str) -> str:
    word = _LEMMAS.get(word, word)
    if len(word) <= 3 or not word.isalpha():
        return word
    if word.endswith(("ies", "ied")) and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    elif _is_regular_past(word):
        word = word[:-2]
    return trim_ending(word)


def trim_ending(word: str) -> str:
    """Drop what a suffix would change: the e of "close", the second p of "shipp"."""
    if len(word) > 3 and word.endswith("e"):
        word = word[:-1]
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word


def _is_regular_past(word: str) -> bool:
    return len(word) > 4 and word.endswith("ed") and not word.endswith("eed")


def _tensed(word: str) -> str:
    return past_of(word) if word in _PAST or _is_regular_past(word) else STEMS[word]


def past_of(word: str) -> str:
    return STEMS[word] if word in _SAME_IN_THE_PAST else STEMS[word] + _PAST_MARK


STEMS = WordCache(_stem)
# Person and number do not show in these, but the past does: it is another period.
TENSED = WordCache(_tensed)
_SAME_IN_THE_PAST = word_set("same_in_the_past")
_AUXILIARIES = word_set("auxiliaries")
VERBS = entries("verbs")
_VERB_STEMS = frozenset(map(_stem, [*VERBS, "be", "have"]))
IS_VERB = WordCache(lambda word: word in _AUXILIARIES or STEMS[word].removesuffix(_PAST_MARK) in _VERB_STEMS)
NEGATIONS = word_set("negations")
FUNCTION_WORDS = word_set("function_words") | _AUXILIARIES
