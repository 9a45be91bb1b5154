"""The word lists in `data/words.toml` for comparing a statement with the grounds."""

from evidence_ledger.checks.text.language.terms import TERMS, VAGUE
from evidence_ledger.checks.text.word_lists import read_lists

_WORDS = read_lists(__package__, "words")


def word_set(name: str) -> frozenset[str]:
    return frozenset(_WORDS[name].split())


FILLER = VAGUE | {TERMS[word] for word in word_set("filler")}
GENERAL = frozenset(TERMS[word] for word in word_set("general"))
NEGATIONS = word_set("negations")
CONTRASTS = word_set("contrasts")
