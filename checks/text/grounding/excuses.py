"""Values without an origin that are no finding, as their sentence reports nothing about the run (N2)."""

import re
from itertools import islice

from evidence_ledger.checks.identity.morphology import FUNCTION_WORDS
from evidence_ledger.checks.text.caches import text_cache
from evidence_ledger.checks.text.grounding.grounds import unescaped
from evidence_ledger.checks.text.grounding.lexicon import WORDS, word_set
from evidence_ledger.checks.text.grounding.origins import Origins
from evidence_ledger.checks.text.grounding.respellings import bound_of
from evidence_ledger.checks.text.grounding.stated import Stated
from evidence_ledger.checks.text.grounding.values.value import UNIT

_WORD = re.compile(r"[^\W\d_]+")
_NUMBERING = word_set("replies", "numbering")
_DURATIONS = word_set("replies", "durations")
_PROPOSALS = word_set("replies", "proposals")
_EXAMPLE = re.compile(rf"{'|'.join(map(re.escape, WORDS['replies']['examples']))}|(?<!would )(?<!d )\blike\W*\Z")
_INVITATION = re.compile(rf"\b(?:{'|'.join(WORDS['replies']['invitations'])})\b")
_SET_PHRASE = re.compile(
    r"(?:24|48|72)[ -]hours?|365[ -]days?|\d+[ -](?:words?|characters?|sentences)\b|52 weeks|360[ -]?(?:degree|°)"
)
_RATE = re.compile(r"[ *]*(?:each|per|an? |/|on average|apiece)")
_ADVICE = re.compile(r"\b(?:should|would(?! you| like)|will be)\b")
_WORKED = word_set("replies", "worked")
_PLAN = re.compile(
    r"\b(?:(?:i|we)(?:['’](?:ll|d)| will| can)|let me|going to) (?:add|create|write|make|set|put|raise)\b"
)
_IMPERATIVES = word_set("replies", "imperatives")
_SYSTEM_FOLDERS = ("/bin", "/dev/", "/etc/", "/opt/", "/proc/", "/tmp/", "/usr/", "/var/")
_CLOCK = re.compile(r"\n\d\d:\d\d\n")
_NUMBER = re.compile(r"\b\d[\d.,]*")
_NEAR_WORDS = 3


def is_excused(stated: Stated, origins: Origins) -> bool:
    """Whether it is an example, an estimate, a proposal or general knowledge."""
    if _EXAMPLE.search(stated.before):
        return True
    if bound_of(stated) == "roughly" and _RATE.match(stated.after):
        return True
    kind = stated.value.kind
    is_version = kind == "id" and stated.value.keys[0].count(".") == 2
    if kind not in ("path", "date", "time", "percent", "figure") and not is_version:
        return False
    if _is_proposed(stated, origins, is_version=is_version):
        return True
    if kind == "path":
        return "." not in stated.written and stated.written.startswith(_SYSTEM_FOLDERS)
    if kind == "time":  # a line of a schedule, in a run that has no times of its own
        return not _WORD.search(stated.before) and not any(_CLOCK.search(each.keys) for each in origins.recent)
    return kind in ("figure", "percent") and not _reports_a_reading(stated, origins)


def _is_proposed(stated: Stated, origins: Origins, *, is_version: bool) -> bool:
    sentence = stated.sentence
    words = _WORD.findall(sentence.replace("could you", ""))
    if not _PROPOSALS.isdisjoint(words):
        return True
    if any(map(_INVITATION.search, origins.user_turns[:1])):
        return not (is_version and origins.has_near_miss(stated.value.keys[0]))
    if stated.value.kind == "date":
        return False
    if _PLAN.search(stated.before):
        return True
    advice = _ADVICE.search(sentence)
    is_order = bool(words) and words[0] in _IMPERATIVES and ":" not in stated.before
    return is_order or (advice is not None and (is_version or advice[0] != "will be"))


def _reports_a_reading(stated: Stated, origins: Origins) -> bool:
    """A bare figure is a finding only if the run has a figure for the same thing, or one that is nearly the same."""
    before = _WORD.findall(stated.before)
    after = _WORD.findall(stated.after)
    last = "".join(before[-1:])
    is_numbered = stated.before.rstrip(" `*#").endswith(last) and not _NUMBERING.isdisjoint((last, last[:-1]))
    if is_numbered or stated.before.endswith(":") or _SET_PHRASE.match(stated.written + stated.after):
        return False
    if stated.written.isdigit() and len(stated.written) > 5:  # the number of something, more than an amount
        return True
    if after and after[0] in _DURATIONS and not origins.mentions(after[0][:3]):
        return False
    is_small = stated.value.kind == "figure" and stated.value.amount < 100 * UNIT and stated.value.step == UNIT
    # Any small number could be worked out somehow.
    if is_small and (not _WORKED.isdisjoint(before + after) or last in _DURATIONS):
        return False
    reach = 1 if is_small or bound_of(stated) else _NEAR_WORDS
    near = _topics(before)[-reach:] + _topics(after)[:reach]
    if not near or any(not _measured(each.text).isdisjoint(near) for each in origins.recent):
        return True
    key = stated.value.keys[0]
    is_percent = stated.value.kind == "percent" and any("%" in each.text for each in origins.recent)
    return is_percent or (len(key) > 2 and not bound_of(stated) and origins.has_near_miss(key))


def _topics(words: list[str]) -> list[str]:
    return [word.removesuffix("s")[:5] for word in words if len(word) > 2 and word not in FUNCTION_WORDS]


@text_cache(256)
def _measured(text: str) -> frozenset[str]:
    """The words that stand near a number, and those of the first line, which may head a table."""
    lowered = unescaped(text).lower()
    numbers = islice(_NUMBER.finditer(lowered), 200)
    around = [lowered[max(each.start() - 40, 0) : each.end() + 24] for each in numbers]
    heading = ""
    if around and "\n" in lowered[:200]:
        heading = lowered[:200].partition("\n")[0]
    return frozenset(_topics(_WORD.findall(" ".join([heading, *around]))))
