"""A conversation as a run: an attempt for each reply of the model and for each result of a tool.

No attempt names another in `inputs_from`. A model that reads a tool's error and recovers has not failed (G2).
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from evidence_ledger.app.importers.format1 import documents
from evidence_ledger.app.importers.format1.messages import Call, Result, calls_in, is_reply, results_in, role_of
from evidence_ledger.app.importers.format1.replies import prose_of
from evidence_ledger.client.messages.values import Object, as_object, first_text, first_time, objects_in, payload
from evidence_ledger.schemas.digests import digest
from evidence_ledger.schemas.json_form import json_text

RUN_NAMES = ("run_id", "conversation_id", "thread_id")
_LABELS = ("id", "session_id", "trace_id", "custom_id", "task_id", "trial")
_USUAL_LISTS = ("messages", "traj", "trajectory")
_ENVELOPES = ("request", "body")
_TIMES = ("timestamp", "created_at")
_LONGEST_NAME = 60


class Conversation(NamedTuple):
    messages: list[Any]
    details: Object
    """What else the record holds."""

    def run_id(self) -> str:
        """Such ids as `"id": 1` recur in other files, so the content has its part in the name."""
        if named := first_text(self.details, *RUN_NAMES):
            return named
        labels = [label[:_LONGEST_NAME] for name in _LABELS if (label := first_text(self.details, name))]
        content = [self.details, *self.messages]
        hashed = digest("".join(json_text(each, sort_keys=True) for each in content).encode())
        return "-".join(["chat", *labels, hashed[:16]])


def _message_key(record: Object) -> str | None:
    """A list of people has roles too, but they say nothing."""
    for key in (*_USUAL_LISTS, *record):
        listed = objects_in(record.get(key))
        if any(role_of(each) and ("content" in each or calls_in(each)) for each in listed):
            return key
    return next((key for key in _USUAL_LISTS if record.get(key) == []), None)  # a run that broke before it began


def conversation_in(record: Object) -> Conversation | None:
    """The messages of a record, or of a logged request followed by its response."""
    envelope = next((name for name in _ENVELOPES if _message_key(as_object(record.get(name)))), None)
    details = {**{k: v for k, v in record.items() if k != envelope}, **(record[envelope] if envelope else {})}
    if (key := _message_key(details)) is None:
        return None
    messages = details.pop(key)
    response = as_object(details.get("response")) or details
    response = as_object(response.get("body")) or response
    replies = [choice.get("message") for choice in objects_in(response.get("choices"))[:1]]
    replies += objects_in(response.get("output"))
    return Conversation([*messages, *filter(role_of, replies)], details)


def attempts_of(conversation: Conversation) -> Iterator[tuple[int, Object]]:
    """Each attempt in its JSON form, behind the number of its message."""
    run = _Run(conversation)
    for number, message in enumerate(conversation.messages, 1):
        for fields in run.read(number, message):
            yield number, fields
    if ending := run.ending(len(conversation.messages)):
        yield len(conversation.messages), ending


class _Run:
    def __init__(self, conversation: Conversation) -> None:
        self._details = conversation.details
        self._common = {"run_id": conversation.run_id(), "agent": first_text(self._details, "agent", "agent_name")}
        self._said: list[Any] = []
        self._awaited: list[tuple[Call, str]] = []

    def read(self, number: int, message: Any) -> Iterator[Object]:
        if is_reply(message):
            yield self._reply(f"{number:03}-assistant", message)
            return
        results, rest = results_in(message) if isinstance(message, dict) else ([], message)
        for index, result in enumerate(results, 1):
            place = f"{number:03}" if len(results) == 1 else f"{number:03}.{index}"
            yield self._result(place, result) | {"finished_at": first_time(message, *_TIMES)}
        if rest is not None:
            self._said.append(rest)

    def _reply(self, step_id: str, message: Object) -> Object:
        calls = calls_in(message)
        self._awaited += [(call, step_id) for call in calls]
        said, self._said = self._said, []
        prose = None if calls else prose_of(message)
        rest = {key: value for key, value in message.items() if value and value != prose and key != "role"}
        return self._common | {
            "step_id": step_id,
            "producer": {"kind": "model", "name": first_text(message, "model") or first_text(self._details, "model")},
            "finished_at": first_time(message, *_TIMES),
            "input": said or None,
            **payload("output", prose or message),
            "metadata": (rest or None) if prose else None,
        }

    def _result(self, place: str, result: Result) -> Object:
        call, caller = self._take_call(result)
        name = call.name or result.name
        return self._common | {
            "step_id": f"{place}-{(name or 'tool')[:_LONGEST_NAME]}",
            "parent_step_id": caller,
            "producer": {"kind": "tool", "name": name},
            "status": "failed" if result.failed else "succeeded",
            "error": result.content if result.failed else None,
            **payload("input", call.arguments),
            **payload("output", result.content),
            "metadata": result.rest or None,
            "sources": [] if result.failed else documents.read_by_tool(call.arguments, result.content),
        }

    def _take_call(self, result: Result) -> tuple[Call, str | None]:
        """Real logs reuse a call's id, or have none, so the latest reply's calls come first."""
        fitting = [
            (call, caller)
            for call, caller in self._awaited
            if (call.id == result.call_id if call.id and result.call_id else result.name in (None, call.name))
        ]
        if not fitting:
            return Call(None, None, None), None
        chosen = next(each for each in fitting if each[1] == fitting[-1][1])
        self._awaited.remove(chosen)
        return chosen

    def ending(self, count: int) -> Object | None:
        """What was said after the last reply, and the rest of the record, so that nothing is lost."""
        details = {key: value for key, value in self._details.items() if key not in RUN_NAMES}
        if not self._said and not details:
            return None
        return self._common | {"step_id": f"{count:03}-end", "input": self._said or None, "metadata": details or None}
