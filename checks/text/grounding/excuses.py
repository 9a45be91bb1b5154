"""Values without an origin that are no finding, as their sentence reports nothing about the run (N2)."""

import re

from evidence_ledger.checks.identity.morphology import FUNCTION_WORDS
from evidence_ledger.checks.text.grounding.lexicon import WORDS, word_set
from evidence_ledger.checks.text.grounding.origins import Origins
from evidence_ledger.checks.text.grounding.respellings import bound_of
from evidence_ledger.checks.text.grounding.stated import Stated

_WORD = re.compile(r"[^\W\d_]+")
_NUMBERING = word_set("replies", "numbering")
_DURATIONS = word_set("replies", "durations")
_PROPOSALS = word_set("replies", "proposals")
_EXAMPLE = re.compile(rf"{'|'.join(map(re.escape, WORDS['replies']['examples']))}|(?<!would )(?<!d )\blike\W*\Z")
_INVITATION = re.compile(rf"\b(?:{'|'.join(WORDS['replies']['invitations'])})\b")
_SET_PHRASE = re.compile(r"(?:24|48|72)[ -]hours?|365[ -]days?|52 weeks|360[ -]?(?:degree|°)")
_RATE = re.compile(r"[ *]*(?:each|per|an? |/|on average|apiece)")
_FREE_KINDS = ("path", "date", "time", "percent", "figure")


def is_excused(stated: Stated, origins: Origins) -> bool:
    """Whether it is an example, a proposal, an estimate or general knowledge."""
    kind = stated.value.kind
    before = stated.before
    if _EXAMPLE.search(before):
        return True
    if bound_of(stated) == "roughly" and _RATE.match(stated.after):
        return True
    if kind not in _FREE_KINDS:
        return False
    is_proposal = not _PROPOSALS.isdisjoint(_WORD.findall(stated.sentence.replace("could you", "")))
    if is_proposal or any(map(_INVITATION.search, origins.user_turns[:1])):
        return True
    return kind in ("figure", "percent") and _is_general(stated, origins)


def _is_general(stated: Stated, origins: Origins) -> bool:
    """A bare figure is a finding only in a sentence about something that the run has read of."""
    before = stated.before
    last = "".join(_WORD.findall(before)[-1:])
    is_numbered = before.rstrip(" `*#").endswith(last) and (last in _NUMBERING or last[:-1] in _NUMBERING)
    if is_numbered or before.endswith(":") or _SET_PHRASE.match(stated.written + stated.after):
        return True
    unit = "".join(_WORD.findall(stated.after[:12])[:1])
    if unit in _DURATIONS and not origins.mentions(unit[:3]):
        return True
    topics = [word[:5] for word in _WORD.findall(stated.sentence) if len(word) > 2 and word not in FUNCTION_WORDS]
    shared = sum(map(origins.mentions, topics))
    return shared == 0 < len(topics) or 4 * shared < len(topics) - 4
