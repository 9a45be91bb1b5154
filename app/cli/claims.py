"""`claims`."""

from datetime import datetime
from itertools import groupby
from pathlib import Path

import click

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json
from evidence_ledger.app.formatting import corroboration, safe
from evidence_ledger.app.target import Target
from evidence_ledger.checks.identity.words import name_key
from evidence_ledger.schemas.answers import HELD
from evidence_ledger.sinks.queries.memory import Row, claims_about


@click.command()
@click.argument("subject")
@click.option("--at", type=options.TIME, help="The time in the world that you ask about.  [default: now]")
@click.option("--known-at", type=options.TIME, help="Use only what the ledger knew by then.  [default: now]")
@click.option("--all", "everything", is_flag=True, help="Also what was superseded, ended, retracted or erased.")
@options.data_dir
@options.tenant
@options.as_json
def claims(
    subject: str,
    at: datetime | None,
    known_at: datetime | None,
    everything: bool,
    data_dir: Path | None,
    tenant: str,
    as_json: bool,
) -> None:
    """Show what memory holds about SUBJECT, with rivals next to each other, best first.

    The SQL view `memory_at` gives the same statuses. For the present, it also says why the gate would withhold one.
    """
    key = name_key(subject)
    if not key:
        raise click.BadParameter("it has no letter or digit", param_hint="SUBJECT")
    with Target(data_dir) as target, target.tenant_database(tenant) as database:
        found = claims_about(database, key, at, known_at)
    found = [claim for claim in found if everything or claim["status"] in HELD]
    if as_json:
        for claim in found:
            print_json({"type": "claim", **{name: value for name, value in claim.items() if name != "slot"}})
    elif not found:
        click.echo(f"Nothing is held about {safe(subject)}{' at that time' if at or known_at else ''}.")
    else:
        for _, in_slot in groupby(found, key=lambda claim: claim["slot"]):
            _print_slot(list(in_slot))


def _print_slot(sides: list[Row]) -> None:
    contested = sum(side["status"] == "contested" for side in sides)
    heading = safe(f"{sides[0]['subject']}: {sides[0]['predicate']}" if sides[0]["predicate"] else "Statement", 100)
    click.secho(heading + (f" ({contested} competing readings)" if contested > 1 else ""), bold=True)
    for side in sides:
        facts = [side["status"], f"level {side['level']}", corroboration(side["independent_sources"], side["level"])]
        if side.get("withheld") not in (None, side["status"]):
            through = f" through {side['because_of']}" if side["because_of"] else ""
            facts.insert(1, f"withheld as {side['withheld']}{safe(through)}")
        facts += [f"{word} {side[f'valid_{word}'][:19]}" for word in ("from", "to") if side[f"valid_{word}"]]
        click.echo(f"  {safe(side['text'], 300)}\n    {', '.join(facts)}, id {side['claim_id']}")
        for piece in side["evidence"]:
            if piece["published_at"]:
                date = f"published {piece['published_at']}"
            else:
                date = f"read {piece['retrieved_at']}"
            click.echo(f"    {piece['level']} {piece['stance']}: {safe(piece['source'], 100)}, {date.split('T')[0]}")
            click.echo(f"      “{safe(piece['passage'] or '', 200)}”")
    click.echo()
