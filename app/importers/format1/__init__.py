"""How the release of format 1 read spans and chat logs. FROZEN: only the ids and hashes that it gives are used.

A ledger knows an attempt by a hash of its content, and today's reader makes more of the same record. So an imported
attempt names, in `formerly`, the one that this reader makes. If the ledger holds that one, the import is a repeat (L2).
Later readers need no such copy, as attempts now carry a `fingerprint` of the record itself.
"""

from bisect import bisect_left
from contextlib import suppress

from evidence_ledger.app.importers.format1 import conversations, spans
from evidence_ledger.app.importers.spans import Span
from evidence_ledger.client.messages.values import Object
from evidence_ledger.schemas.digests import content_hash
from evidence_ledger.schemas.json_form import read_attempt
from evidence_ledger.schemas.limits import InvalidEvent


def former_of_span(span: Span, tenant: str) -> Object | None:
    fields = spans.attempt_of(span)
    return _former(fields, tenant) if fields else None


class FormerSteps:
    """The steps that format 1 made of a conversation."""

    def __init__(self, conversation: conversations.Conversation | None, tenant: str) -> None:
        self._numbers: list[int] = []
        self._steps: list[Object] = []
        if conversation is not None:
            for number, fields in conversations.attempts_of(conversation):
                if former := _former(fields, tenant):
                    self._numbers.append(number)
                    first = self._steps[0] if self._steps else former
                    self._steps.append(former | {"first_step_id": first["step_id"]})
        self._by_id = {step["step_id"]: (number, step) for number, step in zip(self._numbers, self._steps, strict=True)}

    def holding(self, number: int, step_id: str) -> Object | None:
        """The step that took in that message: its own, else the next, whose input it was, else the last."""
        own_number, own = self._by_id.get(step_id, (None, None))
        if own_number == number:
            return own
        place = bisect_left(self._numbers, number)
        return self._steps[place] if place < len(self._steps) else self.last()

    def last(self) -> Object | None:
        return self._steps[-1] if self._steps else None


def _former(fields: Object, tenant: str) -> Object | None:
    with suppress(InvalidEvent):
        attempt = read_attempt(fields, tenant)
        return {"step_id": attempt.step_id, "content_hash": content_hash(attempt)}
    return None
