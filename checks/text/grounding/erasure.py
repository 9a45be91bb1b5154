"""Which other grounds hold text of those that are erased (E1)."""

import re

from evidence_ledger.checks.text.grounding.grounds import Ground, unescaped

_WORD = re.compile(r"[^\W_]+")
_COPIED_WORDS = 6


def drawn_from(erased: list[Ground], grounds: list[Ground]) -> list[int]:
    """The numbers of the model's own words, of prompts and results that copy a passage, and of echoes of a value."""
    if not erased:
        return []
    passages = set().union(*(_passages(ground.text) for ground in erased))
    keys = {key for ground in erased for key in ground.keys.split()}
    short = [ground.text.partition("\n")[0] for ground in erased if ground.text.count(" ") < 2 * _COPIED_WORDS]
    return [
        ground.number
        for ground in grounds
        if ground.role == "model"
        or not keys.isdisjoint(ground.echoes.split())
        or not passages.isdisjoint(_passages(ground.text))
        or any(text and text in ground.text for text in short[:100])
    ]


def _passages(text: str) -> set[str]:
    words = _WORD.findall(unescaped(text).lower())
    return {" ".join(words[at : at + _COPIED_WORDS]) for at in range(len(words) - _COPIED_WORDS + 1)}
