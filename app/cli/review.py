"""`review`."""

from pathlib import Path

import click

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json, print_table, say
from evidence_ledger.app.formatting import corroboration, safe
from evidence_ledger.app.target import Target
from evidence_ledger.schemas.findings import FINDING_REASONS
from evidence_ledger.schemas.reasons import ADVICE_MARK
from evidence_ledger.sinks.queries.claim_status import Row, claims_at
from evidence_ledger.sinks.queries.disputes import Dispute
from evidence_ledger.sinks.queries.reviews import CONTRADICTION, Item, ReviewQueue, precision_by_reason, steps_of
from evidence_ledger.sinks.tenancy import TenantDatabase

_LONGEST_TEXT = 300
_OF_A_SIDE = ("claim_id", "text", "level", "independent_sources", "valid_from", "valid_to")


@click.command()
@click.option("--reason", type=click.Choice([CONTRADICTION, *FINDING_REASONS]), help="Only these.")
@click.option("--limit", type=click.IntRange(1, 1000), default=20, show_default=True, help="How many to list.")
@click.option("--precision", is_flag=True, help="Show instead how often each reason was marked right.")
@options.data_dir
@options.tenant
@options.as_json
def review(reason: str | None, limit: int, precision: bool, data_dir: Path | None, tenant: str, as_json: bool) -> None:
    """List the findings and contradictions that wait for a reviewer, worst first.

    `evidence mark` and `evidence resolve` take them off the list.
    """
    with Target(data_dir) as target, target.tenant_database(tenant) as database:
        if precision:
            _print_precision(precision_by_reason(database), as_json=as_json)
            return
        items = ReviewQueue(database).items(limit + 1, reason=reason or "")
        lines = _as_json(database, items[:limit])
    for line in lines:
        if as_json:
            print_json(line)
        elif line["type"] == "finding":
            _print_finding(line)
        else:
            _print_contradiction(line)
    if not items:
        say("nothing waits for a review")
    if len(items) > limit:
        say("more are waiting; review these, or raise --limit")


def _as_json(database: TenantDatabase, items: list[Item]) -> list[Row]:
    about_claims = [item.finding for item in items if item.finding and item.finding["claim_id"]]
    for finding, step in zip(about_claims, steps_of(database, about_claims), strict=True):
        if step and step.verdict:
            finding["text"] = step.claims_said[finding["position"] - 1].text
    claims = claims_at(database, [each for item in items if item.dispute for each in item.dispute.claim_ids])
    lines = []
    for item in items:
        if item.finding:
            lines.append({"type": "finding", **item.finding})
        elif item.dispute:
            lines.append(_contradiction(item.dispute, claims))
    return lines


def _contradiction(dispute: Dispute, claims: dict[str, Row]) -> Row:
    sides = [{name: claims[claim_id][name] for name in _OF_A_SIDE} for claim_id in dispute.claim_ids]
    return {"type": CONTRADICTION, "claims": sides}


def _print_finding(finding: Row) -> None:
    place = safe(f"run {finding['run_id']}, step {finding['step_id']}, {finding['verdict']}")
    click.echo(f"{click.style(finding['finding'], bold=True)}  {place}")
    for text in (finding["text"], finding["advice"].removeprefix(ADVICE_MARK).strip()):
        if text:
            click.echo(f"    {safe(text, _LONGEST_TEXT)}")


def _print_contradiction(contradiction: Row) -> None:
    sides = contradiction["claims"]
    click.secho(CONTRADICTION if len(sides) > 1 else f"{CONTRADICTION}: a passage refutes this claim", bold=True)
    for side in sides:
        support = corroboration(side["independent_sources"], side["level"])
        click.echo(f"    {safe(side['text'], _LONGEST_TEXT)}")
        click.echo(f"      level {side['level']}, {support}, id {side['claim_id']}")


def _print_precision(rows: list[Row], *, as_json: bool) -> None:
    if as_json:
        for row in rows:
            print_json({"type": "precision", **row})
        return
    table = []
    for row in rows:
        share = "" if row["precision"] is None else f"{row['precision']:.0%}"
        table.append([row["reason"], row["findings"], row["waiting"], row["confirmed"], row["false_alarms"], share])
    print_table(["reason", "findings", "waiting", "right", "wrong", "precision"], table)
