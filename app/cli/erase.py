"""`erase`."""

import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

import click

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json, say
from evidence_ledger.app.formatting import counted, safe
from evidence_ledger.app.target import Target
from evidence_ledger.checks.identity.ids import document_of
from evidence_ledger.client.connecting import DEFAULT_TIMEOUT
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.sinks.erasure.apply import is_finished
from evidence_ledger.sinks.erasure.sweep import Sweep

_NOUNS = {
    topics.ADMITTED.name: "attempt",
    topics.VERDICTS.name: "verdict",
    topics.REQUESTS.name: "request",
    topics.REJECTIONS.name: "rejection",
}
_MOST_RUNS_SHOWN = 10


@click.command()
@click.option("--source", metavar="URL", help="A page, under any of its addresses, or a locator.")
@click.option("--claim", metavar="ID", help="A claim, in every run that made it.")
@click.option("--run", metavar="ID", help="All that a run sent.")
@click.option("--by", help="Who erases, for the record.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--timeout", type=click.FloatRange(0), default=600, show_default=True, help="Seconds to wait.")
@options.data_dir
@options.tenant
@options.as_json
def erase(
    by: str | None, yes: bool, timeout: float, data_dir: Path | None, tenant: str, as_json: bool, **names: str | None
) -> None:
    """Remove the text of one source, claim or run for good, and refuse it from then on.

    It shows what will go, asks, and returns when that has left the workers' state and ClickHouse. Ids, times,
    verdicts and hashes stay, so the integrity check still passes.
    """
    given = {what: name for what, name in names.items() if name}
    if len(given) != 1:
        raise click.UsageError("give exactly one of --source, --claim and --run")
    [(what, name)] = given.items()
    with Target(data_dir) as target:
        with target.tenant_database(tenant) as database:
            preview = _preview(Sweep(database, what, document_of(name) if what == "source" else name))
        if not (as_json and yes):
            _show(what, preview, to_stderr=as_json)
        if not yes:
            _ask()
        ledger = target.ledger(tenant, timeout=max(timeout, DEFAULT_TIMEOUT))
        request_id = ledger.erase(**given, by=by)
        _wait(target, tenant, request_id, timeout)
    if as_json:
        print_json({"type": "erasure", "tenant": tenant, "request_id": request_id, "erased": what, **preview})
    else:
        click.echo(f"Erased, as request {request_id}.")


def _preview(sweep: Sweep) -> dict[str, Any]:
    counts: Counter[str] = Counter()
    runs = set()
    for stream, row in sweep.changes():
        counts[stream] += 1
        runs.add((row.event or row.record).run_id)
    rows = {f"{noun}s": counts[stream] for stream, noun in _NOUNS.items()}
    return {**rows, "claims": sorted(sweep.claims), "runs": sorted(filter(None, runs))}


def _show(what: str, preview: dict[str, Any], *, to_stderr: bool) -> None:
    """Counts and ids only: the text itself should not be left in a terminal or its log."""
    parts = [counted(count, noun) for noun in _NOUNS.values() if (count := preview[f"{noun}s"])]
    lines = [f"Text will go from {', '.join(parts)}." if parts else f"The ledger holds no text of this {what}."]
    if parts and preview["claims"]:
        lines.append(f"The wording of {counted(len(preview['claims']), 'claim')} goes with it.")
    runs = preview["runs"]
    if runs:
        if len(runs) > _MOST_RUNS_SHOWN:
            more = f" and {len(runs) - _MOST_RUNS_SHOWN:,} more"
        else:
            more = ""
        lines.append(f"Runs: {', '.join(runs[:_MOST_RUNS_SHOWN])}{more}")
    for line in [*lines, f"Events that would bring this {what} back will be refused."]:
        click.echo(safe(line), err=to_stderr)


def _ask() -> None:
    click.echo("This cannot be undone. Erase? [y/N] ", nl=False, err=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise LedgerError("nothing was erased; answer y, or give --yes")


def _wait(target: Target, tenant: str, request_id: str, timeout: float) -> None:
    began = time.monotonic()
    told = False
    with target.tenant_database(tenant) as database:
        while not is_finished(database, request_id):
            waited = time.monotonic() - began
            if waited >= timeout:
                rest = "it goes on once a sink has caught up; see `evidence lag`"
                raise LedgerError(f"erasure {request_id} is ledgered, but ClickHouse still holds the text; {rest}")
            if waited > 5 and not told:
                told = True
                say("the workers have erased it; waiting for ClickHouse")
            time.sleep(0.2)
