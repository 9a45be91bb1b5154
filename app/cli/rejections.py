"""`rejections`."""

import sys
from base64 import b64encode
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.answers import Report
from evidence_ledger.app.cli.output import Progress, print_json, print_table
from evidence_ledger.app.formatting import counted, safe
from evidence_ledger.app.operations import resending
from evidence_ledger.app.rejection_text import as_sent, fault_of, readable
from evidence_ledger.app.target import Target
from evidence_ledger.client.connecting import DEFAULT_TIMEOUT
from evidence_ledger.client.connection import no_answer
from evidence_ledger.schemas.answers import Answer
from evidence_ledger.schemas.codec import Event
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.events import Attempt, Unreadable
from evidence_ledger.schemas.printing import answer_json
from evidence_ledger.sinks.queries import rejections as rejected
from evidence_ledger.sinks.tenancy import scoped
from evidence_ledger.streams.registry import Registry

_ID_SHOWN = 12
_CHARACTERS_SHOWN = 2_000
_BATCH = 50

_code = click.option("--code", help="Only those with this code, such as unknown_schema.")
_run = click.option("--run", help="Only those of this run.")
_since = click.option("--since", type=options.TIME, help="Only those from this time on.")


class _ListsByDefault(click.Group):
    """Runs `list` when no subcommand is named."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_bare = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        return super().parse_args(ctx, ["list", *args] if is_bare else args)


@click.group(cls=_ListsByDefault)
def rejections() -> None:
    """List, show and resend rejected records. With no command, it lists them."""


@rejections.command("list")
@_code
@_run
@_since
@click.option("--limit", type=click.IntRange(1, 2**63), default=100, show_default=True, help="How many at most.")
@options.data_dir
@options.any_tenant
@options.as_json
def list_(
    code: str | None,
    run: str | None,
    since: datetime | None,
    limit: int,
    data_dir: Path | None,
    tenant: str | None,
    as_json: bool,
) -> None:
    """List rejections, newest first."""
    selection = rejected.Selection(code, run, since)
    with Target(data_dir) as target, target.database() as database:
        visible = scoped(database, tenant)
        rows = rejected.newest(visible, selection, limit)
        counts = rejected.count_by_code(visible, selection)
    if as_json:
        for row in rows:
            print_json({"type": "rejection", **row})
    elif rows:
        _print_list(rows, counts)
    else:
        click.echo("No rejections.")


def _print_list(rows: list[dict[str, Any]], counts: dict[str, int]) -> None:
    print_table(
        ("id", "time (UTC)", "tenant", "code", "message"),
        (
            (row["rejection_id"][:_ID_SHOWN], row["recorded_at"][:19], row["tenant"], row["code"], row["message"])
            for row in rows
        ),
        limit=160,
    )
    total = sum(counts.values())
    tally = ", ".join(f"{count:,} {code}" for code, count in counts.items())
    if total > len(rows):
        more = f". These are the newest {len(rows):,}; --limit shows more"
    else:
        more = ""
    click.echo("\n" + safe(f"{counted(total, 'rejection')}: {tally}{more}"))


@rejections.command()
@click.argument("rejection_id", metavar="ID")
@click.option("--original", is_flag=True, help="Write only the record, in the form in which it was sent.")
@options.data_dir
@options.any_tenant
@options.as_json
def show(rejection_id: str, original: bool, data_dir: Path | None, tenant: str | None, as_json: bool) -> None:
    """Show one rejection and the record that was kept. The beginning of its id is enough.

    To mend a record, write it to a file with --original, edit that, and send it like any other.
    """
    if original and sys.stdout.isatty():
        raise LedgerError("--original writes bytes from outside as they are; send them to a file or a pipe")
    with Target(data_dir) as target, target.database() as database:
        (rejection,) = rejected.load(database, [rejected.key_of(scoped(database, tenant), rejection_id)])
    if original:
        sys.stdout.buffer.write(as_sent(rejection))
        return
    fields = {**answer_json(rejection), "recorded_at": rejection.recorded_at.isoformat()}
    if as_json:
        kept = {"original": readable(rejection), "original_base64": b64encode(rejection.original).decode()}
        print_json(fields | kept)
        return
    for name, value in fields.items():
        if name != "type" and value != "":
            click.echo(f"{name:<15}{safe(value)}")
    fault = fault_of(rejection)
    if fault:
        click.echo(f"{'at fault':<15}{safe(f'{fault.where}: {fault.text}', _CHARACTERS_SHOWN)}")
    text = readable(rejection)
    click.echo(f"{'original':<15}{safe(text, _CHARACTERS_SHOWN) or '(nothing is kept)'}")
    if len(text) > _CHARACTERS_SHOWN:
        click.echo(f"{'':15}That is the beginning of {len(text):,} characters; --original writes them all.")


@rejections.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@_code
@_run
@_since
@options.data_dir
@options.any_tenant
@options.as_json
def resend(
    ids: tuple[str, ...],
    code: str | None,
    run: str | None,
    since: datetime | None,
    data_dir: Path | None,
    tenant: str | None,
    as_json: bool,
) -> None:
    """Send rejected attempts again, once the cause is mended: a schema registered, say, or the workers upgraded.

    Name them by id, or select them with --code, --run and --since. It prints what `verify` prints, and resending twice
    changes nothing. The rejections stay in the ledger.

    Exit status: 0 all were taken; 1 some are still rejected; 2 nothing could be done.
    """
    if bool(ids) == any((code, run, since)):
        raise click.UsageError("give either ids, or some of --code, --run and --since")
    report = Report(as_json=as_json)
    progress = Progress("record")
    with Target(data_dir) as target:
        with target.database() as database:
            visible = scoped(database, tenant)
            keys = [rejected.key_of(visible, each) for each in ids]
            keys = keys or rejected.keys_in_order(visible, rejected.Selection(code, run, since))
        registry = Registry(None if target.in_process else target.streams().schema_registry)
        for start in range(0, len(keys), _BATCH):
            for event, answer in _resend(target, keys[start : start + _BATCH], registry):
                report.add(event, answer)
            progress.show(report.counts.total())
    report.sum_up()
    sys.exit(1 if report.counts["rejected"] else 0)


def _resend(target: Target, keys: list[rejected.Key], registry: Registry) -> Iterator[tuple[Event, Answer]]:
    """What is sure to be rejected again is answered here, so that the ledger does not keep its bytes twice."""
    with target.database() as database:
        batch = rejected.load(database, keys)
    events = [(f"rejection {each.rejection_id[:_ID_SHOWN]}", resending.read_again(each, registry)) for each in batch]
    sent = [(origin, event) for origin, event in events if isinstance(event, Attempt)]
    answers = iter(target.transport().ask(sent) if sent else ())
    for rejection, (origin, event) in zip(batch, events, strict=True):
        if isinstance(event, Unreadable):
            yield event, replace(rejection, code=event.code, message=f"{origin}: {event.message}")
            continue
        try:
            yield event, next(answers).result(DEFAULT_TIMEOUT)
        except TimeoutError:
            raise no_answer(DEFAULT_TIMEOUT) from None
