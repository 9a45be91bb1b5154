"""`verify`, `send` and `import`: files of events in, answers out, in the order of the input."""

import os
import select
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

import click

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.answers import Report
from evidence_ledger.app.cli.output import Progress, complain, print_json, say
from evidence_ledger.app.cli.policy import warn_if_tracing_is_off
from evidence_ledger.app.files import read_events
from evidence_ledger.app.formatting import counted
from evidence_ledger.app.policies import put_in_force, read_policy
from evidence_ledger.app.target import Target
from evidence_ledger.client.connection import no_answer
from evidence_ledger.client.transport import Sourced, Transport
from evidence_ledger.schemas.answers import Answer
from evidence_ledger.schemas.codec import Event
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.events import DEFAULT_TENANT, Unreadable

_BATCH = 200
_MOST_AWAITED = 5_000

_files = click.argument("files", nargs=-1, required=True, metavar="FILE...")
_tenant = click.option("--tenant", envvar="EVIDENCE_TENANT", help="For events that name none.  [default: default]")
_timeout = click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), default=60, show_default=True, help="Seconds for each answer."
)


class _Files:
    """A file that cannot be read is reported, and the others go on."""

    def __init__(self, paths: Sequence[str], tenant: str | None, read: Callable[[str, str], Iterable[Sourced]]) -> None:
        self._paths = paths
        self._tenant = tenant or DEFAULT_TENANT
        self._read = read
        self.unreadable = 0

    def batches(self) -> Iterator[list[Sourced]]:
        for path in self._paths:
            events = self._events(path)
            # The next line of a pipe may be long in coming, and its writer may be waiting for this answer.
            size = _BATCH if os.path.isfile("/dev/stdin" if path == "-" else path) else 1
            while batch := list(islice(events, size)):
                yield batch

    @property
    def pipe_is_idle(self) -> bool:
        return "-" in self._paths and not select.select([sys.stdin], [], [], 0)[0]

    def _events(self, path: str) -> Iterator[Sourced]:
        try:
            events = iter(self._read(path, self._tenant))
            first = next(events, None)
            if first:
                yield first
                yield from events
            else:
                say(f"{'standard input' if path == '-' else path} holds no events")
        except LedgerError as error:
            complain(str(error))
            self.unreadable += 1

    def exit(self, events: int, rejected: int) -> None:
        if self.unreadable and not events:
            sys.exit(2)
        sys.exit(1 if self.unreadable or rejected else 0)


def _answer_all(transport: Transport, files: _Files, timeout: float, *, as_json: bool) -> None:
    report = Report(as_json=as_json)
    progress = Progress("event")
    awaited: deque[tuple[Event, Future[Answer]]] = deque()

    def print_ready(most_awaited: int) -> None:
        while awaited and (len(awaited) > most_awaited or awaited[0][1].done()):
            event, future = awaited.popleft()
            try:
                report.add(event, future.result(timeout))
            except TimeoutError:
                raise no_answer(timeout) from None
            progress.show(report.counts.total())
        sys.stdout.flush()

    for batch in files.batches():
        awaited += zip((event for _, event in batch), transport.ask(batch), strict=True)
        print_ready(0 if files.pipe_is_idle else _MOST_AWAITED)
    print_ready(0)
    if report.counts or not files.unreadable:
        report.sum_up()
    files.exit(report.counts.total(), report.counts["rejected"])


@click.command()
@_files
@options.policy
@options.data_dir
@_tenant
@options.as_json
def verify(
    files: tuple[str, ...], policy: str | None, data_dir: Path | None, tenant: str | None, as_json: bool
) -> None:
    """Give a verdict on each event of each FILE (- is standard input).

    Files hold JSON Lines, a JSON array, or an Avro container, gzipped or not. With --data-dir the ledger remembers
    earlier calls and can be queried; without, nothing is kept.

    Exit status: 0 all were read, whatever the verdicts; 1 some were rejected; 2 nothing could be done.
    """
    from evidence_ledger.app.engine import Engine

    text = read_policy(policy) if policy else None
    with Target(data_dir) as target, closing(target.transport() if data_dir else Engine(None)) as transport:
        if text is not None:
            put_in_force(transport, text, tenant)
        _answer_all(transport, _Files(files, tenant, read_events), 60, as_json=as_json)


@click.command("import")
@_files
@options.policy
@_timeout
@options.data_dir
@_tenant
@options.as_json
def import_(
    files: tuple[str, ...], policy: str | None, timeout: float, data_dir: Path | None, tenant: str | None, as_json: bool
) -> None:
    """Take in traces and chat logs as attempts, and print what `verify` prints.

    The format is recognized by itself: OTLP JSON, Tempo, Jaeger, the messages of any common provider, or the log of
    Claude Code or Codex.
    Importing a file twice changes nothing.
    """
    from evidence_ledger.app.importers import read_import

    text = read_policy(policy) if policy else None
    with Target(data_dir) as target:
        if text is not None:
            put_in_force(target.transport(), text, tenant)
            warn_if_tracing_is_off(text)
        _answer_all(target.transport(), _Files(files, tenant, partial(read_import, say=say)), timeout, as_json=as_json)


@click.command()
@_files
@click.option("--wait", is_flag=True, help="Wait for the verdicts, and print what `verify` prints.")
@_timeout
@options.data_dir
@_tenant
@options.as_json
def send(
    files: tuple[str, ...], wait: bool, timeout: float, data_dir: Path | None, tenant: str | None, as_json: bool
) -> None:
    """Send the events of each FILE through Kafka (- is standard input). Exit status as for `verify`."""
    with Target(data_dir) as target:
        target.streams()
        events = _Files(files, tenant, read_events)
        if wait:
            _answer_all(target.transport(), events, timeout, as_json=as_json)
        else:
            _send_all(target.transport(), events, as_json=as_json)


def _send_all(transport: Transport, files: _Files, *, as_json: bool) -> None:
    progress = Progress("event")
    deliveries = set()
    sent = 0
    rejected = 0
    for batch in files.batches():
        deliveries.add(transport.send(batch))
        for delivery in [each for each in deliveries if each.done()]:
            deliveries.remove(delivery)
            delivery.result()
        for origin, event in batch:
            if isinstance(event, Unreadable):
                complain(f"{origin}: {event.message}")
                rejected += 1
        sent += len(batch)
        progress.show(sent)
    for delivery in deliveries:
        delivery.result()
    if as_json:
        print_json({"type": "sent", "events": sent, "rejected": rejected})
    else:
        click.echo(
            f"Kafka has {counted(sent, 'event')}" + (f", {rejected:,} of them as rejections" if rejected else "")
        )
    files.exit(sent, rejected)
