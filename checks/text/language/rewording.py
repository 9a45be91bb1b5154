"""Rewrites the tokens of a sentence as the plainest way to say the same, so that more claims meet (X1)."""

from evidence_ledger.checks.identity.morphology import IS_VERB, NEGATIONS, STEMS, TENSED, trim_ending
from evidence_ledger.checks.text.language.lexicon import word_set
from evidence_ledger.checks.text.word_lists import read_lists

MEETING_WORDS = read_lists(__package__, "meeting")

_BEFORE_A_FIGURE = MEETING_WORDS["before_a_figure"].split()
_AFTER_A_DENIAL = MEETING_WORDS["after_a_denial"].split()
_WITH_THE_PRESENT = MEETING_WORDS["with_the_present"].split()
_SOMETIMES_FILLERS = _BEFORE_A_FIGURE + _AFTER_A_DENIAL + _WITH_THE_PRESENT
_FILLERS: dict[tuple[str, ...], list[str]] = {
    tuple(phrase.split("_")): [] for phrase in MEETING_WORDS["fillers"].split() + _SOMETIMES_FILLERS
}
_REWORDINGS = {tuple(phrase.split()): plain.split() for phrase, plain in MEETING_WORDS["rewordings"].items()}
_FIRST_WORDS = frozenset(phrase[0] for phrase in [*_FILLERS, *_REWORDINGS])
_LONGEST_PHRASE = max(map(len, [*_FILLERS, *_REWORDINGS]))
_ADJECTIVES_TOO = frozenset(MEETING_WORDS["adjectives_too"].split())
_MORE_VERBS = frozenset(STEMS[verb] for verb in word_set("frame", "verbs"))
_GOES_ON_AFTER_AT_ALL = frozenset(["", ",", ";", "anymore", "now", "in", "on", "for", "with", "to"])


def plainest(tokens: list[str]) -> list[str]:
    tokens = _without_stopping(tokens)
    if _FIRST_WORDS.isdisjoint(tokens):
        return tokens
    return _replaced(_replaced(tokens, _FILLERS), _REWORDINGS)


def is_verb(word: str) -> bool:
    return IS_VERB[word] or STEMS[word] in _MORE_VERBS


def _without_stopping(tokens: list[str]) -> list[str]:
    """Reads "has stopped smoking" as "does not smoke"."""
    if "stopped" not in tokens[1:-1]:
        return tokens
    at = tokens.index("stopped", 1)
    if tokens[at - 1] not in ("has", "have") or not tokens[at + 1].endswith("ing"):
        return tokens
    return [*tokens[: at - 1], "not", trim_ending(tokens[at + 1].removesuffix("ing")), *tokens[at + 2 :]]


def _replaced(tokens: list[str], phrases: dict[tuple[str, ...], list[str]]) -> list[str]:
    kept: list[str] = []
    at = 0
    while at < len(tokens):
        phrase = _phrase_at(tokens, at, phrases)
        kept += phrases[phrase] if phrase else [tokens[at]]
        at += len(phrase) or 1
    return kept


def _phrase_at(
    tokens: list[str],
    at: int,
    phrases: dict[tuple[str, ...], list[str]],
) -> tuple[str, ...]:
    if tokens[at] not in _FIRST_WORDS:
        return ()
    for length in range(_LONGEST_PHRASE, 0, -1):
        phrase = tuple(tokens[at : at + length])
        if phrase in phrases and _has_its_usual_sense(phrase, tokens, at):
            return phrase
    return ()


def _has_its_usual_sense(phrase: tuple[str, ...], tokens: list[str], at: int) -> bool:
    before = tokens[at - 1] if at else ""
    after = tokens[at + len(phrase)] if at + len(phrase) < len(tokens) else ""
    if phrase[0] in _ADJECTIVES_TOO:  # "still water"
        is_third_person = bool(before) and not is_verb(before) and after.endswith("s")
        return is_verb(after) or before in ("is", "are", "am", "can") or after in NEGATIONS or is_third_person
    if phrase[0] in _BEFORE_A_FIGURE:
        return before not in NEGATIONS and (after[:1].isdigit() or after in ("$", "€", "£"))
    if phrase[0] in _AFTER_A_DENIAL:
        return before in NEGATIONS or (bool(before) and not after and not is_verb(before))
    if phrase[0] in _WITH_THE_PRESENT:  # "Today, it has 15 members", but not "It sold 15 today"
        return at == 0 and all(TENSED[token] == STEMS[token] for token in tokens)
    if phrase == ("at", "all"):  # "at all stores"
        return after in _GOES_ON_AFTER_AT_ALL
    return True
