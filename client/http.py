"""The transport over HTTP. A thread of its own posts one batch after another, so events keep their order.

The server sends its status once Kafka has a batch, and the answers when they come. So the next
batch need not wait for verdicts.
"""

import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

import msgspec
from urllib3 import BaseHTTPResponse

from evidence_ledger.client.endpoint import Endpoint
from evidence_ledger.client.errors import DeliveryFailed, DeliveryRefused, is_final
from evidence_ledger.client.transport import Sourced
from evidence_ledger.schemas.answers import Answer
from evidence_ledger.schemas.codec import Event
from evidence_ledger.schemas.errors import LedgerError, Unreachable
from evidence_ledger.schemas.events import Attempt, Unreadable
from evidence_ledger.schemas.json_form import unreadable
from evidence_ledger.schemas.limits import InvalidEvent, check_size
from evidence_ledger.schemas.printing import read_answer

_BUFFER_BYTES = 16 * 2**20
_BATCH_BYTES = 2**20
_BATCH_EVENTS = 500
_WAIT_SECONDS = 30
_CONNECT_SECONDS = 3


class _Line(NamedTuple):
    """One event as a line of a request's body, with the future for its answer if one is awaited."""

    path: str
    kind: object
    """A batch is refused as a whole, so only what needs the same rights travels together."""
    json: bytes
    answer: Future[Answer] | None


class HttpTransport:
    """Sends events to `evidence serve` in batches, and reads their answers."""

    def __init__(self, url: str, token: str | None, delivery_timeout: float = 60) -> None:
        self._endpoint = Endpoint(url, token, 2 * _WAIT_SECONDS)
        self._patience = delivery_timeout
        about = self._endpoint.open("GET", "/v1/token", None, _CONNECT_SECONDS)
        self.tenant: str = self._endpoint.field(about, "tenant")
        """The one that the token is bound to."""
        self._changed = threading.Condition()
        self._closing = False
        self._awaited: set[Future[Answer]] = set()
        self._begin_gathering()
        self._sender = threading.Thread(target=self._keep_sending, name="evidence", daemon=True)
        self._sender.start()

    @property
    def has_room(self) -> bool:
        return self._bytes < _BUFFER_BYTES

    def send(self, events: Sequence[Sourced]) -> Future[None]:
        return self._gather([_line(event, None) for _, event in events])

    def ask(self, events: Sequence[Sourced]) -> list[Future[Answer]]:
        futures: list[Future[Answer]] = [Future() for _ in events]
        self._awaited.update(futures)
        for future in futures:
            future.add_done_callback(self._awaited.discard)
        self._gather([_line(event, future) for (_, event), future in zip(events, futures, strict=True)])
        return futures

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._sender.join()
        _settle(self._awaited.copy(), LedgerError("the connection was closed before the answer came"))
        self._endpoint.close()

    def _begin_gathering(self) -> None:
        self._lines: list[_Line] = []
        self._bytes = 0
        self._delivered: Future[None] = Future()
        self._delivered.set_running_or_notify_cancel()

    def _gather(self, lines: list[_Line]) -> Future[None]:
        with self._changed:
            self._changed.wait_for(lambda: self.has_room or self._closing)
            if self._closing:
                raise LedgerError("the connection is closed")
            self._lines += lines
            self._bytes += 1 + sum(len(line.json) for line in lines)
            self._changed.notify_all()
            return self._delivered

    def _keep_sending(self) -> None:
        last = False
        while not last:
            with self._changed:
                self._changed.wait_for(lambda: self._bytes or self._closing)
                lines = self._lines
                delivered = self._delivered
                last = self._closing
                self._begin_gathering()
                self._changed.notify_all()
            _settle([delivered], _failure(self._post_all(lines)))

    def _post_all(self, lines: list[_Line]) -> list[Exception]:
        """Why emitted events did not arrive.

        Those that were asked about fail by their own futures.
        """
        causes = []
        outage = None
        for batch in _batches(lines):
            error: Exception | None = outage or self._post(batch)
            if isinstance(error, Unreachable | DeliveryFailed):
                error = outage = DeliveryFailed(str(error))
            if error and batch[0].answer is None:
                causes.append(error)
            elif error:
                _settle((line.answer for line in batch), error)
        return causes

    def _post(self, batch: list[_Line]) -> Exception | None:
        asking = batch[0].answer is not None
        path = f"{batch[0].path}?wait={_WAIT_SECONDS * asking}"
        body = b"\n".join(line.json for line in batch)
        try:
            response = self._endpoint.open("POST", path, body, self._patience)
            if asking:
                threading.Thread(target=self._await_answers, args=[response, batch], daemon=True).start()
            else:
                response.drain_conn()
        except Exception as error:  # whatever it is, a caller must hear of it, and this thread must go on
            return error
        return None

    def _await_answers(self, response: BaseHTTPResponse, batch: list[_Line]) -> None:
        try:
            with suppress(Unreachable):
                for line, fields in zip(batch, self._endpoint.field(response, "answers"), strict=True):
                    if fields["type"] != "accepted":
                        _settle([line.answer], read_answer(fields))
            # An event that is sent again changes nothing, and gets its first answer.
            unanswered = [line for line in batch if line.answer and not line.answer.done()]
            if unanswered:
                self._gather(unanswered)
        except Exception as error:
            _settle((line.answer for line in batch), error)


def _line(event: Event, answer: Future[Answer] | None) -> _Line:
    json = msgspec.json.encode({**msgspec.to_builtins(event), "tenant": event.tenant})
    if isinstance(event, Unreadable):
        return _Line("/v1/rejections", None, json, answer)
    try:
        check_size(len(json))
    except InvalidEvent as error:
        return _line(unreadable(error, json, event.tenant), answer)
    if isinstance(event, Attempt):
        return _Line("/v1/attempts", None, json, answer)
    return _Line("/v1/requests", (event.kind, event.tenant), json, answer)


def _batches(lines: list[_Line]) -> Iterator[list[_Line]]:
    for _, alike in groupby(lines, lambda line: (line.path, line.kind, line.answer is None)):
        batch: list[_Line] = []
        size = 0
        for line in alike:
            if size >= _BATCH_BYTES or len(batch) == _BATCH_EVENTS:
                yield batch
                batch = []
                size = 0
            batch.append(line)
            size += len(line.json)
        yield batch


def _failure(causes: list[Exception]) -> DeliveryFailed | None:
    if not causes:
        return None
    message = "; ".join(dict.fromkeys(map(str, causes)))
    if all(map(is_final, causes)):
        return DeliveryRefused(message)
    return DeliveryFailed(message)


def _settle(futures: Iterable[Future[Any] | None], result: object) -> None:
    for future in filter(None, futures):
        with suppress(InvalidStateError):  # the caller has stopped waiting
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)
