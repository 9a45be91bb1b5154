"""The sentences of a reply that state a fact.

Greetings, questions, offers and refusals state nothing.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

import msgspec

from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.text.grounding.replies import Reply
from evidence_ledger.checks.text.grounding.sentences.words import FILLER, NEGATIONS, word_set
from evidence_ledger.checks.text.grounding.stated import Stated
from evidence_ledger.checks.text.language.sentences import sentence_ends
from evidence_ledger.checks.text.language.terms import terms_of

LONGEST_STATEMENT = 1_000

_OPENINGS = word_set("openings")
_STANCES = word_set("stances")
_TELLING = word_set("telling")
_NOT_KNOWING = word_set("not_knowing")

_LEAD = re.compile(r"[\s>*+•-]*+(?:\d{1,3}[.)](?:\s++|\Z))?")
_UNDERLINE = re.compile(r" {0,8}\r?\n[ |:]{0,8}(?:-{3,}+ ?:? ?\||===)")  # of a table's header or a title
_CITATION = re.compile(r"\[\^?\d{1,3}\]")
_QUESTION = re.compile(r"[?？؟]\W{0,4}\Z")
_OFFER = re.compile(
    r"\b(?:let (?:me|us) know|feel free|(?:do not|don.t) hesitate|if you(?:.d| would)? (?:like|wish|prefer)"
    r"|(?:could|would|can) you|you.re welcome|please (?!note|be aware))"
    r"|\A(?:have an?|good (?:morning|afternoon|evening|luck|day)|safe|take care)\b.{0,30}\Z",
    re.IGNORECASE,
)
# What a courtesy leads up to may be a fact: "I am sorry, but the order has shipped."
_PREAMBLE = re.compile(
    r"(?:please (?:note|be aware)(?: that|:|,)"
    r"|(?:I|we)(?: can|.m| am| are|.re)? (?:see|confirm|(?:happy|glad|pleased|sorry|afraid) to \w++(?: you)?) that"
    r"|(?:(?:I|we)(?:.m| am| are|.re)? )?(?:sorry|apologi[sz]e|understand)\b[^,]{0,80}+, (?:but|however,?)"
    r"|(?:hello|hi|thanks|thank you|sorry|sure|certainly|absolutely|okay|great|good news)\b[^,:—]{0,30}+[,:—]) ++",
    re.IGNORECASE,
)


class Statement(msgspec.Struct, eq=False, gc=False):
    """One sentence, or one item of a list, at its place in a reply."""

    text: str
    where: str
    start: int
    words: list[str]
    values: list[Stated]

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def read_statements(reply: Reply) -> Iterator[Statement]:
    values = reply.stated
    taken = 0
    for start, end in _sentences(reply.prose):
        first = taken
        while taken < len(values) and values[taken].start < end:
            taken += 1
        text = reply.prose[start:end]
        words = split_words(_CITATION.sub(" ", text))
        if _states_a_fact(text, words) and not _UNDERLINE.match(reply.prose, end):
            within = [each for each in values[first:taken] if each.start >= start]
            yield Statement(text, reply.where, start, words, within)


def _sentences(prose: str) -> Iterator[tuple[int, int]]:
    """Without list marks and courtesies at the start. One that is too long comes in pieces."""
    start = 0
    for end in sentence_ends(prose):
        for lead in (_LEAD, _PREAMBLE):
            skipped = lead.match(prose, start, end)
            if skipped:
                start = skipped.end()
        while end - start > LONGEST_STATEMENT:
            cut = prose.rfind(" ", start + LONGEST_STATEMENT // 2, start + LONGEST_STATEMENT)
            cut = cut + 1 if cut > 0 else start + LONGEST_STATEMENT
            yield start, cut
            start = cut
        yield start, start + len(prose[start:end].rstrip())
        start = end


def _states_a_fact(text: str, words: list[str]) -> bool:
    if len(words) < 2 or FILLER.issuperset(terms_of(words)):
        return False
    is_heading = text.startswith("#") or text.rstrip("*_").endswith(":")
    if is_heading or _QUESTION.search(text[-6:]) or _OFFER.search(text) or words[0] in _OPENINGS:
        return False
    return not (_is_about_the_speaker(words) or _says_it_cannot_tell(words))


def _is_about_the_speaker(words: list[str]) -> bool:
    """As "I will look" and "I cannot help" are, and "I have cancelled it" is not."""
    speakers = ["i"]
    if words[0] == "we" and words[1] not in ("are", "re", "do", "don"):
        speakers.append("we")
    return any(word in speakers and after in _STANCES for word, after in pairwise(words))


def _says_it_cannot_tell(words: list[str]) -> bool:
    lacks_information = "information" in words[:2] and not NEGATIONS.isdisjoint(words)
    if lacks_information or not _NOT_KNOWING.isdisjoint(words[:4]):
        return True
    negations = (at for at, word in enumerate(words) if word in NEGATIONS)
    return any(not _TELLING.isdisjoint(words[at : at + 5]) for at in negations)
