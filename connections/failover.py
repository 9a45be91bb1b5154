"""aiokafka's network client, taught to leave a broker that hangs. It relies on private names of the pinned version.

As it comes, aiokafka waits 40 s for a silent broker, may then ask that same broker who the leaders are, and opens
no other connection meanwhile. This client instead:

- asks the other brokers as soon as one is silent, and hangs up on it once Kafka has dropped it from the cluster;
- hangs up in any case after a few seconds without a byte, as the link may be cut, and waits longer the next time;
- connects to each broker on its own, and takes metadata from whichever answers first.

Hanging up fails the open requests with an error that aiokafka retries. Our producers are idempotent, so that is safe.
"""

import asyncio
import logging
import math
import random
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from aiokafka.client import AIOKafkaClient, ConnectionGroup
from aiokafka.conn import CloseReason
from aiokafka.errors import KafkaConnectionError, KafkaError, NodeNotReadyError, UnknownError
from aiokafka.protocol.admin import AlterConfigsRequest, CreateTopicsRequest
from aiokafka.protocol.group import JoinGroupRequest, SyncGroupRequest
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.protocol.transaction import EndTxnRequest

from evidence_ledger.connections.oauth import Connection
from evidence_ledger.schemas.errors import LedgerError

log = logging.getLogger(__name__)

T = TypeVar("T")
Link = tuple[int, ConnectionGroup]
"""A broker's id, and which of the connections to it."""

_HEAD_START_SECONDS = 0.5
_FENCING_SECONDS = 0.5
_FIRST_PATIENCE_SECONDS = 5
_FORGIVEN_AFTER_SECONDS = 10
_REPORTED_AFTER_SECONDS = 3
_SLOW_BY_DESIGN = {
    request.API_KEY for request in (JoinGroupRequest, SyncGroupRequest, CreateTopicsRequest, AlterConfigsRequest)
}
"""These wait for other members or for the controller, so only aiokafka's own timeout ends them."""
_FAILURES = (KafkaError, OSError, LedgerError)

_silent: dict["FailoverClient", list[str]] = {}


def silent_brokers() -> list[str]:
    """The addresses of the brokers that have kept some client of this process waiting for seconds."""
    return sorted({address for addresses in list(_silent.values()) for address in addresses})


@dataclass
class _Silence:
    """How long one broker has kept us waiting.

    Seconds are ticks of the event loop, so that a long computation of our own is not held against the broker.
    """

    seconds: int = 0
    seconds_since_hang_up: int = 0
    good_seconds: int = 0
    patience_seconds: int = _FIRST_PATIENCE_SECONDS

    def note_silence(self) -> bool:
        """Returns whether it is time to hang up."""
        self.seconds += 1
        self.seconds_since_hang_up += 1
        self.good_seconds = 0
        if self.seconds_since_hang_up < self.patience_seconds:
            return False
        self.seconds_since_hang_up = 0
        self.patience_seconds = min(2 * self.patience_seconds, 40)  # it may only be slow, or throttle us
        return True

    def note_progress(self) -> None:
        self.seconds = 0
        self.seconds_since_hang_up = 0
        self.good_seconds += 1
        if self.good_seconds >= _FORGIVEN_AFTER_SECONDS:
            self.patience_seconds = _FIRST_PATIENCE_SECONDS


class FailoverClient(AIOKafkaClient):  # type: ignore[misc]
    """The connections and the cluster metadata of one producer, consumer or admin client."""

    @classmethod
    def adopt(cls, client: Any, connection: dict[str, Any]) -> None:
        """aiokafka makes its client itself and takes no other, so this changes the class of one not yet started."""
        client.__class__ = cls
        client._prepare(connection)

    def _prepare(self, connection: dict[str, Any]) -> None:
        self._security = {name: value for name, value in connection.items() if name != "bootstrap_servers"}
        self._connecting: dict[Link, asyncio.Task[None]] = {}
        self._unreachable: set[int] = set()
        self._silences: dict[int, _Silence] = defaultdict(_Silence)
        self._suspect_after = math.inf
        self._is_closed = False
        self._turn = random.randrange(1000)
        self._watcher: asyncio.Task[None] | None = None
        self._sync_task: asyncio.Task[None] | None = None
        self._md_update_fut: asyncio.Future[bool] | None = None
        self.cluster.add_listener(self._leave_departed)

    async def bootstrap(self) -> None:
        """Unlike aiokafka's, raises the cause of a failure, such as a wrong password."""
        self.cluster.update_metadata(await self._ask_bootstrap_servers(MetadataRequest([])))
        if self._watcher is None:
            self._sync_task = asyncio.create_task(self._md_synchronizer())
            self._watcher = asyncio.create_task(self._watch())

    async def close(self) -> None:
        for task in (self._watcher, *self._connecting.values()):
            if task:
                task.cancel()
        self._is_closed = True
        _silent.pop(self, None)
        for connection in list(self._conns.values()):
            if connection._requests:
                _abort(connection, CloseReason.SHUTDOWN)
        await super().close()
        update = self._md_update_fut = self._md_update_fut or self._loop.create_future()
        if not update.done():  # those who wait for metadata, now or later, will get none
            update.set_result(False)

    async def send(self, node_id: int, request: Any, *, group: ConnectionGroup = ConnectionGroup.DEFAULT) -> Any:
        """A coordinator that is just fencing a producer fails its commit without a cause. Asked again, it gives one."""
        response = await super().send(node_id, request, group=group)
        if isinstance(request, EndTxnRequest) and response.error_code == UnknownError.errno:
            await asyncio.sleep(_FENCING_SECONDS)
            response = await super().send(node_id, request, group=group)
        return response

    async def send_to_any(self, request: Any) -> Any:
        """For a request that every broker can answer, and that may be repeated."""
        return await _first_answer(partial(self.send, node_id, request) for node_id in self._brokers_in_turn())

    @contextmanager
    def suspecting_stale_metadata(self) -> Iterator[None]:
        """While the calls inside take long, ask who leads. A coordinator that is cut off says "try again" for ever."""
        self._suspect_after = time.monotonic() + 1
        try:
            yield
        finally:
            self._suspect_after = math.inf

    async def coordinator_lookup(self, coordinator_type: int, coordinator_key: str) -> Any:
        try:
            return await super().coordinator_lookup(coordinator_type, coordinator_key)
        except KafkaConnectionError as error:  # which a transactional producer would take as fatal
            raise NodeNotReadyError from error

    def _brokers_in_turn(self) -> list[int]:
        """Another is first each time, because one that is cut off from its peers goes on telling old news."""
        node_ids = sorted(broker.nodeId for broker in self.cluster.brokers())
        self._turn += 1
        first = self._turn % len(node_ids)
        return node_ids[first:] + node_ids[:first]

    async def _metadata_update(self, cluster_metadata: Any, topics: Iterable[str] | None) -> bool:
        request = MetadataRequest(list(topics) if topics else None)
        try:
            try:
                metadata = await self.send_to_any(request)
            except KafkaError:  # all brokers that we knew may have been replaced
                metadata = await self._ask_bootstrap_servers(request)
        except _FAILURES as error:
            log.debug("no broker gave metadata: %r", error)
            await asyncio.sleep(self._retry_backoff)
            return False
        cluster_metadata.update_metadata(metadata)
        return bool(metadata.brokers)

    async def _ask_bootstrap_servers(self, request: Any) -> Any:
        async def ask(host: str, port: int) -> Any:
            connection = await self._open(host, port)
            try:
                metadata = await connection.send(request)
            finally:
                connection.close()
            if not metadata.brokers:
                raise NodeNotReadyError(f"{host}:{port} knows of no broker yet")
            return metadata

        return await _first_answer(partial(ask, host, port) for host, port, _ in self.hosts)

    async def _open(self, host: str, port: int, **options: Any) -> Any:
        connection = Connection(
            host,
            port,
            client_id=self._client_id,
            request_timeout_ms=self._request_timeout_ms,
            max_idle_ms=self._connections_max_idle_ms,
            **self._security,
            **options,
        )
        await connection.connect()
        return connection

    async def _get_conn(self, node_id: int, *, group: ConnectionGroup = ConnectionGroup.DEFAULT, **_: Any) -> Any:
        link = (node_id, group)
        if self._is_closed:  # or a request that is being retried would connect again
            return None
        if not self._is_open(link):
            if link not in self._connecting:
                self._connecting[link] = asyncio.create_task(self._connect(link))
                self._connecting[link].add_done_callback(lambda _: self._connecting.pop(link))
            await asyncio.wait([self._connecting[link]])
        return self._conns[link] if self._is_open(link) else None

    def _is_open(self, link: Link) -> bool:
        return link in self._conns and self._conns[link].connected()

    async def _connect(self, link: Link) -> None:
        node_id, _ = link
        broker = self.cluster.broker_metadata(node_id)
        if broker is None:
            self.force_metadata_update()
            return
        try:
            self._conns[link] = await self._open(broker.host, broker.port, on_close=self._on_connection_closed)
            self._unreachable.discard(node_id)
        except _FAILURES as error:
            if node_id not in self._unreachable:
                log.warning("cannot connect to Kafka at %s:%d: %r", broker.host, broker.port, error)
            self._unreachable.add(node_id)
            self.force_metadata_update()

    async def _watch(self) -> None:
        before: dict[Link, object] = {}
        while True:
            await asyncio.sleep(1)
            now = self._awaited()
            silent = {node_id for (node_id, group), state in now.items() if before.get((node_id, group)) == state}
            silent |= self._unreachable
            before = now
            waits_long = time.monotonic() > self._suspect_after or any(map(_is_slow_by_design, self._conns.values()))
            if silent or waits_long:
                self.force_metadata_update()
            self._count_silence(silent)

    def _awaited(self) -> dict[Link, object]:
        """For each connection that we wait on, something that changes whenever a byte moves."""
        awaited: dict[Link, object] = dict(self._connecting.items())
        for link, connection in self._conns.items():
            if connection._requests and not _is_slow_by_design(connection):
                _, _, answer = connection._requests[0]
                unsent = connection._writer.transport.get_write_buffer_size()
                awaited[link] = (answer, unsent, len(connection._reader._buffer))
        return awaited

    def _count_silence(self, silent: set[int]) -> None:
        reported = []
        for broker in self.cluster.brokers():
            silence = self._silences[broker.nodeId]
            if broker.nodeId not in silent:
                silence.note_progress()
            elif silence.note_silence():
                self._hang_up(broker.nodeId)
                self._unreachable.add(broker.nodeId)
            if silence.seconds >= _REPORTED_AFTER_SECONDS:
                reported.append(f"{broker.host}:{broker.port}")
        _silent[self] = reported

    def _leave_departed(self, cluster: Any) -> None:
        known = {node_id for node_id, _ in (*self._conns, *self._connecting)} | self._unreachable
        for node_id in known - {broker.nodeId for broker in cluster.brokers()}:
            self._hang_up(node_id)
            self._unreachable.discard(node_id)
            self._silences.pop(node_id, None)

    def _hang_up(self, node_id: int) -> None:
        for group in ConnectionGroup:
            link = (node_id, group)
            if link in self._connecting:
                self._connecting[link].cancel()
            if self._is_open(link):
                _abort(self._conns[link], CloseReason.CONNECTION_TIMEOUT)


def _is_slow_by_design(connection: Any) -> bool:
    if not connection._requests:
        return False
    _, request, _ = connection._requests[0]
    return request.API_KEY in _SLOW_BY_DESIGN


def _abort(connection: Any, reason: CloseReason) -> None:
    """An orderly close would wait until the broker had read what is unsent."""
    transport = connection._writer.transport
    connection.close(reason)
    transport.abort()


async def _first_answer(calls: Iterable[Callable[[], Awaitable[T]]]) -> T:
    """Makes each call when the one before has failed or had its head start. If all fail, raises the first error."""
    waiting = list(calls)
    running: set[asyncio.Future[T]] = set()
    errors: list[BaseException] = []
    try:
        while waiting or running:
            if waiting:
                running.add(asyncio.ensure_future(waiting.pop(0)()))
            head_start = _HEAD_START_SECONDS if waiting else None
            done, running = await asyncio.wait(running, timeout=head_start, return_when=asyncio.FIRST_COMPLETED)
            errors += filter(None, [call.exception() for call in done])
            for call in done:
                if not call.exception():
                    return call.result()
        raise errors[0]
    finally:
        for call in running:
            call.cancel()
