"""`impact`."""

from pathlib import Path

import click

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json, print_table
from evidence_ledger.app.formatting import counted, safe
from evidence_ledger.app.grounding_text import describe_origin
from evidence_ledger.app.target import Target
from evidence_ledger.schemas.answers import Origin
from evidence_ledger.sinks.queries.impact import Found, impact_of, subject_of
from evidence_ledger.sinks.queries.values import uses_of

_COLUMNS = {
    "claim": ("claim_id", "how", "status", "level", "text"),
    "skill": ("skill_id", "how", "status", "text"),
    "run": ("run_id", "how"),
    "step": ("run_id", "step_id", "attempt", "how"),
    "action": ("plan_id", "name", "status", "run_id", "arguments"),
}


@click.command()
@click.argument("name", metavar="CLAIM|URL|DOMAIN")
@click.option("--value", "is_value", is_flag=True, help="Take the argument as a value, such as an account number.")
@options.data_dir
@options.tenant
@options.as_json
def impact(name: str, is_value: bool, data_dir: Path | None, tenant: str, as_json: bool) -> None:
    """List every claim, skill, run, step and action that rested on a claim, a page or a domain.

    \b
    The column `how` says in what way:
      cited    it quotes the page, or a page of the domain
      read     the step read it and cited nothing
      value    the step used a value that it traced to the page
      made     the step made one of the claims
      context  it was handed one of the claims as context
      input    it took its input from such a step, however far back
      depends  it declared a dependency, however far down

    With --value, list the steps of all runs that used the value, each with where it came from.
    """
    with Target(data_dir) as target, target.tenant_database(tenant) as database:
        if is_value:
            found = list(uses_of(database, name))
        else:
            found = impact_of(database, name)
    if as_json:
        for each in found:
            print_json(each)
    elif is_value:
        _print_uses(found)
    else:
        _print_impact(name, found)


def _print_impact(name: str, found: list[Found]) -> None:
    by_type = {kind: [each for each in found if each["type"] == kind] for kind in _COLUMNS}
    for kind, rows in by_type.items():
        if rows:
            print_table(_COLUMNS[kind], ([_cell(row[column]) for column in _COLUMNS[kind]] for row in rows))
            click.echo()
    what, known_as = subject_of(name)
    tally = ", ".join(counted(len(rows), kind) for kind, rows in by_type.items() if rows) or "Nothing"
    subject = f"the domain {known_as}" if what == "domain" else f"this {what}"
    click.echo(safe(f"{tally} rested on {subject}."))


def _print_uses(uses: list[Found]) -> None:
    columns = ("run_id", "step_id", "attempt", "verdict", "location", "text", "how")
    if uses:
        print_table((*columns, "origin"), ([*(use[column] for column in columns), _origin(use)] for use in uses))
        click.echo()
    click.echo(f"{counted(len(uses), 'use')} in {counted(len({use['run_id'] for use in uses}), 'run')}.")


def _origin(use: Found) -> str:
    if use["origin_step_id"] is None or use["how"] == "ungrounded_value":
        return use["working"] or "none"
    fields = {name: use[f"origin_{name}"] for name in ("step_id", "attempt", "role", "trust")}
    return describe_origin(Origin(**fields))


def _cell(value: object) -> object:
    if isinstance(value, list):
        return ", ".join(value)
    return value
