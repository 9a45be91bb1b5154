"""`lag`."""

import asyncio
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click
import msgspec

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import complain, print_json, print_table, say
from evidence_ledger.app.formatting import counted
from evidence_ledger.app.logs import log_as_json
from evidence_ledger.app.target import Target
from evidence_ledger.schemas.errors import Unreachable
from evidence_ledger.streams.lag import LagMonitor, PartitionLag, StageLag, by_stage
from evidence_ledger.streams.settings import StreamSettings

_WATCH_SECONDS = 2
_SILENT_SECONDS = 4
_TOP = 5
_DELETION_WARNING_SECONDS = 86_400
_HEADER = ("stage", "topic", "partition", "status", "records", "behind", "per second", "catch up", "owner")
_ADVICE = {
    "falling_behind": "records come faster than it reads them. Add workers; --top shows who sends them",
    "stalled": "it has an owner, but does not move. Read that worker's log",
    "stopped": "records wait and nobody reads them. Start a worker",
}


@click.command()
@click.option("--watch", is_flag=True, help="Go on, every two seconds, until Ctrl-C.")
@click.option("--top", is_flag=True, help="Name the tenants, agents, runs and subjects that fill the backlog.")
@click.option("--metrics-port", type=click.IntRange(1, 65_535), help="Serve lag to Prometheus instead, until SIGTERM.")
@options.metrics_host
@options.data_dir
@options.as_json
def lag(
    watch: bool, top: bool, metrics_port: int | None, metrics_host: str, data_dir: Path | None, as_json: bool
) -> None:
    """Show how far behind each stage and partition is, as the broker sees it.

    A status comes from progress, not from a threshold: ok, falling behind, stalled or stopped. Telling a stall from a
    pause takes up to 15 seconds. An idle topic is ok, with or without workers.

    Exit status: 0 all is ok; 1 something is not; 2 Kafka could not be asked.
    """
    if metrics_port and (watch or top):
        raise click.UsageError("--metrics-port goes with neither --watch nor --top")
    settings = Target(data_dir).streams()
    if metrics_port:
        from evidence_ledger.app.operations.exporter import export_lag

        log_as_json()
        asyncio.run(export_lag(settings, metrics_host, metrics_port))
        return
    display = _Display(settings, top=top, as_json=as_json)
    if watch:
        with suppress(KeyboardInterrupt):
            asyncio.run(_watch(settings, display))
    else:
        asyncio.run(_once(settings, display))
    sys.exit(display.exit_status)


class _Display:
    """Prints each sample, and keeps the exit status that the last one calls for."""

    def __init__(self, settings: StreamSettings, *, top: bool, as_json: bool) -> None:
        self._settings = settings
        self._top = top
        self._as_json = as_json
        self.exit_status = 2

    async def show(self, lags: list[PartitionLag], *, afresh: bool = False) -> None:
        self.exit_status = int(any(each.status != "ok" for each in lags))
        top = await _top(self._settings) if self._top else []
        if self._as_json:
            for line in [*({"type": "lag", **msgspec.structs.asdict(each)} for each in lags), *top]:
                print_json(line)
        else:
            if afresh:
                click.clear()
                click.echo(time.strftime("%X"))
            _print_lags(lags, self._settings.topic_prefix)
            if self._top:
                _print_top(top)
        sys.stdout.flush()


async def _once(settings: StreamSettings, display: _Display) -> None:
    async with LagMonitor(settings) as monitor:
        await monitor.sample()
        notice = asyncio.get_running_loop().call_later(_SILENT_SECONDS, say, "records wait; watching for progress")
        lags = await monitor.conclude()
        notice.cancel()
    await display.show(lags)


async def _watch(settings: StreamSettings, display: _Display) -> None:
    async with LagMonitor(settings) as monitor:
        while True:
            try:
                await display.show(await monitor.sample(), afresh=True)
            except Unreachable as error:
                display.exit_status = 2
                complain(str(error))
            await asyncio.sleep(_WATCH_SECONDS)


def _print_lags(lags: list[PartitionLag], prefix: str) -> None:
    print_table(_HEADER, (_row(each, prefix) for each in lags))
    findings = [line for stage in by_stage(lags) for line in _findings(stage)]
    idle = ": nothing waits, though no worker is running"
    if any(each.owner for each in lags):
        idle = ""
    click.echo("\n" + "\n".join(findings or [f"Every stage is ok{idle}."]))


def _row(lag: PartitionLag, prefix: str) -> tuple[object, ...]:
    return (
        lag.stage,
        lag.topic.removeprefix(f"{prefix}."),
        lag.partition,
        lag.status.replace("_", " "),
        f"{lag.records_behind:,}",
        _duration(lag.seconds_behind),
        "-" if lag.records_per_second is None else f"{lag.records_per_second:,.1f}",
        "-" if lag.seconds_to_catch_up is None else _duration(lag.seconds_to_catch_up),
        lag.owner or "-",
    )


def _findings(stage: StageLag) -> Iterator[str]:
    if stage.records_lost:
        lost = counted(stage.records_lost, "record")
        yield f"{stage.stage} is stopped: Kafka deleted {lost} unread. `evidence doctor` says how to go on."
        return
    if stage.status != "ok":
        yield f"{stage.stage} is {stage.status.replace('_', ' ')}: {_ADVICE[stage.status]}."
    left = stage.seconds_until_deletion
    if left is not None and (stage.status != "ok" or left < min(stage.seconds_behind, _DELETION_WARNING_SECONDS)):
        yield f"Kafka keeps the oldest unread record of {stage.stage} for another {_duration(left)}."


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.1f} s"


async def _top(settings: StreamSettings) -> list[dict[str, object]]:
    from evidence_ledger.streams.lag.backlog import survey_backlog

    return [
        {"type": "top", "stage": backlog.stage, "kind": kind, "name": name, "count": count, "of": backlog.events}
        for backlog in await survey_backlog(settings)
        for kind, counts in backlog.counts.items()
        for name, count in counts.most_common(_TOP)
    ]


def _print_top(top: list[dict[str, object]]) -> None:
    click.echo()
    if top:
        rows = ((each["stage"], each["kind"], each["name"], f"{each['count']:,} of {each['of']:,}") for each in top)
        print_table(("stage", "kind", "name", "events looked at"), rows)
    else:
        click.echo("There is no backlog to look into.")
