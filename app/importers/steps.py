"""A conversation as a run: an attempt for each reply of the model and for each result of a tool."""

from collections.abc import Iterator
from typing import Any

from evidence_ledger.app.importers.conversations import Conversation
from evidence_ledger.app.importers.format1 import FormerSteps
from evidence_ledger.app.importers.format1.conversations import RUN_NAMES
from evidence_ledger.client.messages.attempts import (
    fingerprint_of,
    name_in_step_id,
    prompt_of,
    reply_fields,
    result_fields,
)
from evidence_ledger.client.messages.entries import PendingCalls, Reply, Result, Said
from evidence_ledger.client.messages.exchanges import read_preamble
from evidence_ledger.client.messages.reading import read_message
from evidence_ledger.client.messages.values import Object, as_object, first_text, first_time, without


def attempts_of(conversation: Conversation, tenant: str) -> Iterator[tuple[int, Object]]:
    """Each attempt in its JSON form, behind the number of its message."""
    run = _Run(conversation)
    former = FormerSteps(conversation.former, tenant)
    for number, message in enumerate(conversation.messages, 1):
        for fields in run.read(number, message):
            yield number, fields | {"formerly": former.holding(conversation.former_number(number), fields["step_id"])}
    count = len(conversation.messages)
    ending = run.ending(count)
    if ending:
        yield count, ending | {"formerly": former.last()}


class _Run:
    """Numbers the steps by their messages, and gives each reply what was said since the last one."""

    def __init__(self, conversation: Conversation) -> None:
        self._details = conversation.details
        self._model = first_text(self._details, "model", "modelId")
        self._labels = {
            "agent": first_text(self._details, "agent", "agent_name"),
            "agent_version": first_text(self._details, "agent_version"),
        }
        self._run_id = conversation.run_id()
        self._said = read_preamble(self._details)
        self._said_in: list[Any] = [prompt_of(self._said)]
        self._pending = PendingCalls()
        self._replies: list[str] = []

    def read(self, number: int, message: Any) -> Iterator[Object]:
        entries = read_message(message)
        steps = [entry for entry in entries if not isinstance(entry, Said)]
        last_reply = next((step for step in reversed(steps) if isinstance(step, Reply)), None)
        finished = first_time(as_object(message), "timestamp", "created_at") if steps else None
        read_from = fingerprint_of(message) if steps else None
        for index, step in enumerate(steps, 1):
            place = f"{number:03}" if len(steps) == 1 or step is last_reply else f"{number:03}.{index}"
            if isinstance(step, Reply):
                yield self._reply(f"{place}-assistant", step, read_from) | {"finished_at": finished}
            else:
                yield self._result(place, step, read_from) | {"finished_at": finished}
        if len(steps) < len(entries):
            self._said += [entry for entry in entries if isinstance(entry, Said)]
            self._said_in.append(message)

    def _reply(self, step_id: str, reply: Reply, read_from: str | None) -> Object:
        self._pending.add(reply.calls, len(self._replies))
        self._replies.append(step_id)
        prompt = prompt_of(self._said) or None
        identity = self._identity(step_id, read_from, self._said_in, self._model)
        self._said = []
        self._said_in = []
        return reply_fields(reply, prompt, self._model) | identity

    def _result(self, place: str, result: Result, read_from: str | None) -> Object:
        caller = self._pending.complete(result)
        step_id = f"{place}-{name_in_step_id(result)}"
        parent = None if caller is None else self._replies[caller]
        identity = self._identity(step_id, read_from, result.call.arguments)
        return result_fields(result) | identity | {"parent_step_id": parent}

    def ending(self, count: int) -> Object | None:
        """What was said after the last reply, and the rest of the record, so that nothing is lost."""
        details = without(self._details, *RUN_NAMES)
        if not self._said and not details:
            return None
        identity = self._identity(f"{count:03}-end", self._said_in, details)
        return identity | {"input": prompt_of(self._said) or None, "metadata": details or None}

    def _identity(self, step_id: str, *read_from: Any) -> Object:
        fingerprint = fingerprint_of(self._labels, *read_from)
        return {"run_id": self._run_id, "step_id": step_id, "fingerprint": fingerprint, **self._labels}
