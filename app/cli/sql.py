"""`sql`."""

import csv
import io
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import click
import msgspec

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json, print_table, say
from evidence_ledger.app.formatting import safe
from evidence_ledger.app.target import Target
from evidence_ledger.app.text_files import decode_text
from evidence_ledger.sinks.readers import ReadOnlyQuery

_MOST_ROWS_SHOWN = 1_000
_STARTS_A_FORMULA = tuple("=+-@＝＋－＠")


@click.command()
@click.argument("query")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV with a header, which spreadsheets open safely.")
@options.data_dir
@options.any_tenant
@options.as_json
def sql(query: str, as_csv: bool, data_dir: Path | None, tenant: str | None, as_json: bool) -> None:
    """Run one read-only QUERY (- reads it from standard input).

    Rows come as a table on a terminal, and tab-separated when piped. `evidence sql "SHOW TABLES"` lists the views.
    """
    if as_csv and as_json:
        raise click.UsageError("give --csv or --json, not both")
    if query == "-":
        query = decode_text(sys.stdin.buffer.read(), "standard input")
    with Target(data_dir) as target, target.database() as database:
        guarded = ReadOnlyQuery(database, query, tenant)
        if as_json:
            for line in guarded.lines("JSONEachRow"):
                print_json(msgspec.Raw(line.rstrip()))
        elif as_csv:
            _print_csv(_header_and_rows(guarded))
        elif not sys.stdout.isatty():
            sys.stdout.buffer.writelines(guarded.lines(guarded.format or "TabSeparated"))
        elif guarded.format:
            for line in guarded.lines(guarded.format):
                click.echo(safe(line.decode(errors="replace").rstrip("\n")))
        else:
            _print_table(_header_and_rows(guarded))


def _header_and_rows(query: ReadOnlyQuery) -> Iterator[list[Any]]:
    return map(msgspec.json.decode, query.lines("JSONCompactEachRowWithNames"))


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    return msgspec.json.encode(value).decode()


def _print_table(rows: Iterator[list[Any]]) -> None:
    header = [*map(safe, next(rows, []))]
    shown = [[*map(_cell, row)] for row in islice(rows, _MOST_ROWS_SHOWN)]
    print_table(header, shown, limit=None if len(header) == 1 else 70)
    if next(rows, None):
        say(f"these are the first {_MOST_ROWS_SHOWN:,} rows; pipe the output to get them all")


def _print_csv(rows: Iterator[list[Any]]) -> None:
    """The byte order mark makes Excel read UTF-8. Quoting every field keeps a `;` from starting a new cell."""
    out = io.TextIOWrapper(sys.stdout.buffer, "utf-8-sig", newline="")
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows([*map(_defused, row)] for row in rows)
    out.detach()


def _defused(value: object) -> str:
    is_formula = isinstance(value, str) and (value.lstrip().startswith(_STARTS_A_FORMULA) or value[:1] in ("\t", "\r"))
    if is_formula:
        return "'" + _cell(value)
    return _cell(value)
