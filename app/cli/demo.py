"""`demo`."""

import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.answers import print_verdict
from evidence_ledger.app.cli.output import print_json, print_table, say
from evidence_ledger.app.demo import AUDIT_QUERY, POLICY_TENANT, STORY
from evidence_ledger.app.folder import DataFolder
from evidence_ledger.app.local.broker import missing_tool
from evidence_ledger.app.local.stack import Stack
from evidence_ledger.app.target import Target
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.events import DEFAULT_TENANT
from evidence_ledger.schemas.json_form import read_attempt
from evidence_ledger.schemas.printing import answer_json
from evidence_ledger.streams.settings import StreamSettings

_SINK_SECONDS = 60


@click.command()
@click.option("--in-process", is_flag=True, help="Do without Kafka, even where Java and Maven are present.")
@click.option("--data-dir", type=click.Path(file_okay=False, path_type=Path), help="Keep the ledger in this folder.")
@options.as_json
def demo(in_process: bool, data_dir: Path | None, as_json: bool) -> None:
    """Run a small, made-up fleet, show each verdict, and end with an audit query."""
    with ExitStack() as cleanup:
        folder = DataFolder(data_dir or cleanup.enter_context(tempfile.TemporaryDirectory(prefix="evidence-demo-")))
        engine = _choose_engine(folder, cleanup, in_process=in_process)
        (say if as_json else click.echo)(f"This demo runs {engine}.")
        with Target(folder.path) as target:
            _tell(target, as_json=as_json)
            _audit(target, as_json=as_json)


def _choose_engine(folder: DataFolder, cleanup: ExitStack, *, in_process: bool) -> str:
    if not folder.running():
        if in_process or folder.kind() == "embedded":
            return "in process, on chDB"
        tool = missing_tool()
        if tool:
            return f"in process, on chDB, because a local Kafka needs {tool}"
        stack = Stack(folder, StreamSettings(), say)
        cleanup.callback(stack.stop)
        stack.start(workers=1)
    return "through Apache Kafka and Faust, into ClickHouse"


def _tell(target: Target, *, as_json: bool) -> None:
    for number, scene in enumerate(STORY, 1):
        if not as_json:
            click.secho(f"\n{number}. {scene.title}", bold=True)
        ledger = target.ledger(POLICY_TENANT if scene.policy else DEFAULT_TENANT)
        if scene.policy:
            ledger.apply_policy(scene.policy)
        for fields in scene.attempts:
            attempt = read_attempt(fields, ledger.tenant)
            verdict = ledger.submit(attempt)
            if as_json:
                print_json(answer_json(verdict))
            else:
                print_verdict(verdict, attempt)


def _audit(target: Target, *, as_json: bool) -> None:
    rows = _rows_once_written(target)
    if as_json:
        print_json({"type": "audit", "query": AUDIT_QUERY, "rows": rows})
    else:
        click.secho("\nLater, an analyst asks ClickHouse why nothing was ordered.", bold=True)
        click.echo(f"{AUDIT_QUERY}\n")
        print_table(list(rows[0]), [list(row.values()) for row in rows])


def _rows_once_written(target: Target) -> list[dict[str, Any]]:
    deadline = time.monotonic() + _SINK_SECONDS
    while time.monotonic() < deadline:
        with target.database() as database:
            rows = database.rows(AUDIT_QUERY)
        if len(rows) >= sum(len(scene.attempts) for scene in STORY):
            return rows
        time.sleep(0.2)
    raise LedgerError(f"the verdicts did not reach ClickHouse within {_SINK_SECONDS} seconds; try `evidence lag`")
