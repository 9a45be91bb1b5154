"""Tells the formats apart by their shape, one JSON text at a time."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from evidence_ledger.app.files import event_of
from evidence_ledger.app.files.texts import Text
from evidence_ledger.app.importers import console, jaeger, otlp
from evidence_ledger.app.importers.agent_logs import AgentLog
from evidence_ledger.app.importers.conversations import (
    Conversation,
    LooseMessages,
    conversation_in,
    is_loose_message,
    run_named_by,
)
from evidence_ledger.app.importers.steps import attempts_of
from evidence_ledger.app.importers.traces import events_of
from evidence_ledger.client.messages.decoding import mended
from evidence_ledger.client.messages.values import Object, as_object
from evidence_ledger.client.transport import Sourced
from evidence_ledger.schemas.json_form import parse_json, read_attempt, refused
from evidence_ledger.schemas.limits import InvalidEvent

_TRACES = (otlp, jaeger, console)
_UNKNOWN = "is none of OTLP JSON, Jaeger JSON, a chat log or an event"
# A string that is never closed takes the rest, or each quote mark in it would begin a new search.
_STRING_OR_NAN = re.compile(rb'(?P<string>"(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity', re.DOTALL)


class Import:
    """The reading of one file."""

    def __init__(self, tenant: str) -> None:
        self._tenant = tenant
        self.other_spans = 0
        """How many spans were no step of an agent."""

    def read(self, texts: Iterable[Text], name: str) -> Iterator[Sourced]:
        for _, together in groupby(texts, key=lambda text: text.array):
            yield from self._read_together(together, name)

    def _read_together(self, texts: Iterable[Text], name: str) -> Iterator[Sourced]:
        """Messages that stand alone make a conversation with the others of their array, or else of their file."""
        loose: dict[str | None, LooseMessages] = {}
        log = AgentLog()
        before_session: list[Object] = []
        for written in texts:
            text = _mended(written)
            origin = text.origin(name)
            try:
                lines = log.read(text.value)
            except InvalidEvent as error:
                yield origin, text.unreadable(error, self._tenant)
                continue
            if lines:
                for session, message in lines:
                    before_session.append(message)
                    if session is not None:
                        gathered = loose.setdefault(session, LooseMessages(origin, {"run_id": session}))
                        for each in before_session:
                            gathered.add(each, as_written=False)
                        before_session = []
            elif is_loose_message(text.value):
                gathered = loose.setdefault(run_named_by(text.value), LooseMessages(origin))
                gathered.add(text.value, as_written=text is written)
            elif _is_event(text.value):
                yield origin, event_of(written, self._tenant)
            else:
                yield from self._read_text(text, origin)
        if before_session:
            yield from self._read_conversation(Conversation(before_session, {}), name)
        for gathered in loose.values():
            yield from self._read_conversation(gathered.conversation(), gathered.origin)

    def _read_text(self, text: Text, origin: str) -> Iterator[Sourced]:
        try:
            if text.fault:
                raise text.fault
            yield from self._read_value(text.value, origin)
        except InvalidEvent as error:
            yield origin, text.unreadable(error, self._tenant)

    def _read_value(self, value: Any, origin: str) -> Iterator[Sourced]:
        if trace := next((each for each in _TRACES if each.recognizes(as_object(value))), None):
            spans = list(trace.find_spans(value))
            events = events_of(spans, self._tenant, origin)
            self.other_spans += len(spans) - len(events)
            yield from events
        elif conversation := conversation_in(value):
            yield from self._read_conversation(conversation, origin)
        elif entries := _wrapped(value):
            for number, entry in enumerate(entries, 1):
                try:
                    yield from self._read_value(entry, f"{origin}, entry {number}")
                except InvalidEvent as error:
                    yield f"{origin}, entry {number}", refused(error, entry, self._tenant)
        else:
            fields = f"; its fields are {', '.join(map(ascii, value))[:200]}" if as_object(value) else ""
            raise InvalidEvent("invalid_field", _UNKNOWN + fields)

    def _read_conversation(self, conversation: Conversation, origin: str) -> Iterator[Sourced]:
        try:
            attempts = list(attempts_of(conversation, self._tenant))
        except InvalidEvent as error:
            yield origin, refused(error, [conversation.messages, conversation.details], self._tenant)
            return
        for number, fields in attempts:
            where = f"{origin}, message {number}"
            try:
                yield where, read_attempt(fields, self._tenant)
            except InvalidEvent as error:
                yield where, refused(error, fields, self._tenant)


def _mended(text: Text) -> Text:
    """The very same text, unless all that was wrong with it is half an emoji, or a NaN as Python writes one."""
    if text.fault and len(text.original) == text.size:
        whole = _STRING_OR_NAN.sub(lambda found: found["string"] or b"null", mended(text.original))
        if whole != text.original:
            with suppress(InvalidEvent):
                return text._replace(value=parse_json(whole), fault=None)
    return text


def _is_event(value: object) -> bool:
    """An event's own input may be a list of messages."""
    fields = as_object(value)
    return ("step_id" in fields and "messages" not in fields) or ("run_id" in fields and not _is_known(fields))


def _wrapped(value: Any) -> list[Any]:
    """The entries of such a wrapper as `{"conversations": [...]}`."""
    lists = [each for each in (value, *as_object(value).values()) if isinstance(each, list)]
    return [entry for each in lists if any(map(_is_known, each)) for entry in each]


def _is_known(value: Any) -> bool:
    return bool(conversation_in(value) or any(each.recognizes(as_object(value)) for each in _TRACES))
