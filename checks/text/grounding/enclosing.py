"""One call of a model is often recorded twice: by its SDK's span, and by a framework's span around that (N2)."""

import msgspec
from xxhash import xxh3_64_intdigest

from evidence_ledger.checks.text.grounding.grounds import RunNotes
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.limits import MAX_ID_LENGTH


def repeats_inner_step(attempt: Attempt, notes: RunNotes, *, is_step: bool) -> bool:
    """Whether it contains the step that was checked last, and says the same.

    Inner spans end, and so come, first.
    """
    parent = (attempt.parent_step_id or "")[:MAX_ID_LENGTH]
    is_around = attempt.step_id == notes.around_last_step
    if is_around:
        notes.around_last_step = parent
    if not (is_step and (is_around or parent)):
        return False
    said = xxh3_64_intdigest(msgspec.msgpack.encode([attempt.output, attempt.calls]))
    if is_around and said == notes.last_said:
        return True
    if attempt.input and (attempt.output or attempt.calls):
        notes.around_last_step = parent
        notes.last_said = said
    return False
