"""A reply that gives a record's field another value than its latest state has, or another row's value (N4)."""

from collections.abc import Iterator

from evidence_ledger.checks.text.grounding.misplaced import may_be_misplaced, misplaced_values
from evidence_ledger.checks.text.grounding.origins import Origins
from evidence_ledger.checks.text.grounding.replies import Reply
from evidence_ledger.checks.text.grounding.states import StateCheck, state_words
from evidence_ledger.checks.text.grounding.subjects import Mismatch, Subjects


def find_mismatches(reply: Reply, origins: Origins) -> Iterator[Mismatch]:
    words = state_words(reply)
    if not words and not any(map(may_be_misplaced, reply.stated)):
        return
    subjects = Subjects(reply, origins)
    if not subjects.readings:
        return
    sentences = list(subjects.sentences()) if words or subjects.is_any_named else []
    named = [handle for sentence in sentences for handle in sentence.named]
    states = StateCheck(reply, subjects, origins, named)
    for sentence in sentences:
        if sentence.text.endswith("?"):
            continue
        if words:
            yield from states.mismatches(sentence, words)
        if sentence.stated:
            yield from misplaced_values(sentence, subjects)
