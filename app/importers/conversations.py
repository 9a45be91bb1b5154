"""Finds the conversations in a chat log: in records, or in messages that stand alone."""

from typing import Any, NamedTuple

from evidence_ledger.app.importers.format1 import conversations as format1
from evidence_ledger.app.importers.format1.conversations import RUN_NAMES
from evidence_ledger.app.importers.format1.messages import role_of as format1_role_of
from evidence_ledger.client.messages.exchanges import messages_in_response
from evidence_ledger.client.messages.reading import is_message
from evidence_ledger.client.messages.values import Object, as_list, as_object, first, first_text, objects_in, without

_USUAL_LISTS = ("messages", "traj", "trajectory", "contents", "input")
_ENVELOPES = ("request", "body")
_RESPONSE_FIELDS = ("choices", "candidates", "output")


class Conversation(NamedTuple):
    """The messages of one run."""

    messages: list[Any]
    details: Object
    """What else the record holds."""
    former: format1.Conversation | None = None
    """The same conversation as format 1 saw it, if it did."""
    former_numbers: list[int] | None = None
    """Where format 1 passed over some messages: for each, its number there, or that of the next one that it read."""

    def run_id(self) -> str:
        """A run keeps the name that format 1 gave it, and others are named in the same way."""
        return (self.former or format1.Conversation(self.messages, self.details)).run_id()

    def former_number(self, number: int) -> int:
        return self.former_numbers[number - 1] if self.former_numbers else number


def conversation_in(value: Any) -> Conversation | None:
    """The messages of a list, of a record, or of a logged request followed by its response."""
    if isinstance(value, list):
        former = format1.Conversation(value, {}) if any(map(_was_loose_message, value)) else None
        return Conversation(value, {}, former) if any(map(is_loose_message, value)) else None
    record = as_object(value)
    former = format1.conversation_in(record)
    details = _with_request_opened(record)
    key = _message_key(details)
    if key:
        details = dict(details)
        messages = details.pop(key)
        return Conversation([*messages, *_response_in(details)], details, former)
    if former:
        return Conversation(former.messages, former.details, former)
    question = first(details, "input", "contents", "prompt")
    if question and (replies := _response_in(details)):
        return Conversation([*as_list(question), *replies], details)
    return None


def _with_request_opened(record: Object) -> Object:
    for name in _ENVELOPES:
        request = as_object(record.get(name))
        if _message_key(request) or first(request, "input", "contents"):
            return without(record, name) | request
    return record


def _message_key(record: Object) -> str | None:
    for key in (*_USUAL_LISTS, *record):
        is_response = key == "output" and "input" in record
        if not is_response and any(map(is_message, objects_in(record.get(key)))):
            return key
    return None


def _response_in(details: Object) -> list[Any]:
    response = details.get("response")
    if not isinstance(response, dict | list):
        response = details if any(name in details for name in _RESPONSE_FIELDS) else None
    return [message for message in messages_in_response(response) if is_message(message)]


def is_loose_message(value: object) -> bool:
    """A message may have a list of others in a field, but then it is a record that happens to name a role."""
    return _was_loose_message(value) or (is_message(value) and format1.conversation_in(as_object(value)) is None)


def _was_loose_message(value: object) -> bool:
    return bool(format1_role_of(value)) and format1.conversation_in(as_object(value)) is None


def run_named_by(message: Object) -> str | None:
    return first_text(message, *RUN_NAMES, "session_id")


class LooseMessages:
    """Gathers the messages of one conversation that a file has one to a line, or as the items of an array."""

    def __init__(self, origin: str, details: Object | None = None) -> None:
        self.origin = origin
        self._details = details
        self._messages: list[Object] = []
        self._former: list[Object] = []
        self._former_numbers: list[int] = []

    def add(self, message: Object, *, as_written: bool) -> None:
        """One that had to be mended or unwrapped first is not `as_written`, and format 1 did not read it."""
        self._messages.append(message)
        self._former_numbers.append(len(self._former) + 1)
        if as_written and _was_loose_message(message):
            self._former.append(message)

    def conversation(self) -> Conversation:
        former = format1.Conversation(self._former, _run_names(self._former[0])) if self._former else None
        details = self._details or _run_names(self._messages[0])
        return Conversation(self._messages, details, former, self._former_numbers)


def _run_names(message: Object) -> Object:
    return {name: message[name] for name in RUN_NAMES if name in message}
