"""The word lists in `data/words.toml` for comparing a statement with the grounds."""

import tomllib
from importlib.resources import files

from evidence_ledger.checks.text.language.terms import TERMS, VAGUE

_WORDS = tomllib.loads((files(__package__) / "data" / "words.toml").read_text(encoding="utf-8"))


def word_set(name: str) -> frozenset[str]:
    return frozenset(_WORDS[name].split())


FILLER = VAGUE | {TERMS[word] for word in word_set("filler")}
GENERAL = frozenset(TERMS[word] for word in word_set("general"))
NEGATIONS = word_set("negations")
CONTRASTS = word_set("contrasts")
