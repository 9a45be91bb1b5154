"""`replay`."""

import sys
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import click
import msgspec

from evidence_ledger.app.audit import render_text
from evidence_ledger.app.audit.marked import MarkedSteps
from evidence_ledger.app.audit.recompute import Comparison, Recomputation
from evidence_ledger.app.audit.what_if import due_to_policy
from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import Progress, print_json
from evidence_ledger.app.cli.policy import warn_if_tracing_is_off
from evidence_ledger.app.formatting import counted, safe
from evidence_ledger.app.grounding_text import describe_finding
from evidence_ledger.app.policies import read_policy
from evidence_ledger.app.target import Target
from evidence_ledger.checks.stages.policy import load_policy
from evidence_ledger.schemas.answers import Finding, Verdict
from evidence_ledger.schemas.events import DEFAULT_TENANT
from evidence_ledger.sinks.queries.replay import Scope
from evidence_ledger.sinks.queries.reviews import marked_attempts
from evidence_ledger.sinks.queries.root_causes import root_causes_in
from evidence_ledger.sinks.queries.run_history import entry_json, run_history
from evidence_ledger.sinks.records import Step
from evidence_ledger.sinks.tenancy import TenantDatabase, scoped

_LONGEST_TEXT = 600
_GAPS = {
    "erased": "rested on erased text",
    "expired": "rested on what has expired",
    "incomplete": "rested on rows that are missing or have not arrived",
    "other_rules": "rested on other rules",
}


@click.command()
@click.argument("run", required=False)
@click.option("--step", metavar="ID", help="Stop after this step.")
@click.option("--check", is_flag=True, help="Recompute the verdicts under the policy of the time.")
@click.option("--policy", metavar="FILE", help="Show what would change under this policy. Nothing is written.")
@click.option("--since", type=options.TIME, help="With --check or --policy: only attempts from this time on.")
@click.option("--until", type=options.TIME, help="With --check or --policy: only attempts before this time.")
@options.data_dir
@click.option("--tenant", envvar="EVIDENCE_TENANT", help="The tenant.  [default: default; without RUN, all]")
@options.as_json
def replay(
    run: str | None,
    step: str | None,
    check: bool,
    policy: str | None,
    since: datetime | None,
    until: datetime | None,
    data_dir: Path | None,
    tenant: str | None,
    as_json: bool,
) -> None:
    """Show RUN step by step, with its evidence as it stood then. Long texts are cut, except with --json.

    With --check or --policy the real stages judge the attempts again: those of RUN, of a time range, or all.

    Exit status 1: --check found a verdict that differs, or was edited. One that other rules gave is no failure.
    """
    if check and policy:
        raise click.UsageError("give --check or --policy, not both")
    if not (check or policy) and (run is None or since or until):
        raise click.UsageError("name a RUN; a time range, or everything, needs --check or --policy")
    if step is not None and run is None:
        raise click.UsageError("--step needs a RUN")
    other = None
    if policy:
        text = read_policy(policy, has_judge=True)
        warn_if_tracing_is_off(text)
        other = load_policy(text)
    tenant = tenant or (DEFAULT_TENANT if run else None)
    with Target(data_dir) as target, target.database() as database:
        if run and tenant and not (check or other):
            _print_history(TenantDatabase(database, tenant), run, step, as_json=as_json)
            return
        if run and tenant and step:
            history = run_history(TenantDatabase(database, tenant), run, step)
            end = max(entry.time for entry in history) + datetime.resolution
            until = min(until or end, end)
        scope = Scope(tenant, run, since, until)
        recomputation = Recomputation(database, scope, other)
        comparisons = recomputation.comparisons()
        marked = None
        if other:
            marked = MarkedSteps(marked_attempts(scoped(database, tenant)))
            comparisons = marked.counting(due_to_policy(comparisons, Recomputation(database, scope)))
        differing = _compare(recomputation, comparisons, marked, as_json=as_json)
    sys.exit(1 if check and differing else 0)


def _print_history(database: TenantDatabase, run: str, last_step: str | None, *, as_json: bool) -> None:
    causes = {(cause.step_id, cause.attempt): cause for cause in root_causes_in(database, run)}
    for entry in run_history(database, run, last_step):
        cause = causes.get(entry.identity[2:]) if isinstance(entry, Step) else None
        if as_json:
            print_json(entry_json(entry) | ({"root_cause": cause} if cause else {}))
            continue
        details = list(render_text.details(entry))
        if cause:
            details.append(("root cause", render_text.what_it_stopped(cause)))
        lines = [f"  {label:<13}{safe(text, _LONGEST_TEXT)}\n" for label, text in details]
        click.echo(f"{click.style(safe(render_text.heading(entry)), bold=True)}\n{''.join(lines)}")


def _compare(
    recomputation: Recomputation, comparisons: Iterable[Comparison | None], marked: MarkedSteps | None, *, as_json: bool
) -> int:
    """`marked` is given when another policy is tried. Returns how many verdicts differ."""
    word = "changes" if marked else "differs"
    results = Counter(dict.fromkeys(["same", word, *_GAPS], 0))
    moves: Counter[str] = Counter()
    progress = Progress("event")
    for comparison in comparisons:
        progress.show(recomputation.events)
        if comparison is None:
            continue
        result = word if comparison.result == "differs" else comparison.result
        results[result] += 1
        before = _word(comparison.recorded)
        after = _word(comparison.recomputed)
        if result == word and before != after:
            moves[f"{before} -> {after}"] += 1
        if result == "same":
            continue
        if as_json:
            _print_json(comparison, result)
        else:
            _print_text(comparison, result)
    if as_json:
        summary = {"type": "summary", "verdicts": results.total(), **results, "moves": moves}
        if marked:
            summary |= {"confirmed_faults": marked.confirmed_faults, "false_alarms": marked.false_alarms}
        print_json(summary)
    else:
        _sum_up(results, moves, word)
        if marked and (marked.confirmed_faults.steps or marked.false_alarms.steps):
            _sum_up_marks(marked)
    return results[word]


def _word(verdict: Verdict | None) -> str:
    return verdict.verdict if verdict else "rejected"


def _print_json(comparison: Comparison, result: str) -> None:
    identity = dict(zip(("tenant", "run_id", "step_id", "attempt"), comparison.identity, strict=True))
    sides = {
        name: verdict and {"verdict": verdict.verdict, "reasons": verdict.reasons, "rules": verdict.rules}
        for name, verdict in (("recorded", comparison.recorded), ("recomputed", comparison.recomputed))
    }
    print_json({"type": "comparison", "result": result, **identity, **sides, "differences": comparison.differences})


def _print_text(comparison: Comparison, result: str) -> None:
    tenant, run, step, attempt = comparison.identity
    name = f"{run} / {step} #{attempt}"
    if tenant != DEFAULT_TENANT:
        name = f"{tenant} / {name}"
    click.echo(click.style(f"{result.replace('_', ' '):<10} ", bold=True) + safe(name))
    for each in comparison.differences:
        if each.field == "grounding.findings":
            _print_findings(comparison)
        elif result != "changes" or not each.field.startswith("grounding."):  # traced values would bury the findings
            before, after = (msgspec.json.encode(side).decode() for side in (each.recorded, each.recomputed))
            click.echo(f"{'':11}{safe(f'{each.field}: {before} -> {after}', _LONGEST_TEXT)}")


def _print_findings(comparison: Comparison) -> None:
    then, now = (_findings(verdict) for verdict in (comparison.recorded, comparison.recomputed))
    lines = [f"finds {describe_finding(finding)}" for finding in now if finding not in then]
    lines += [f"no longer finds {describe_finding(finding)}" for finding in then if finding not in now]
    for line in lines:
        click.echo(f"{'':11}{safe(line, _LONGEST_TEXT)}")


def _findings(verdict: Verdict | None) -> list[Finding]:
    return verdict.grounding.findings if verdict and verdict.grounding else []


def _sum_up(results: Counter[str], moves: Counter[str], word: str) -> None:
    differing = f"{results[word]:,} {'different' if word == 'differs' else 'would change'}"
    gaps = [f"{results[gap]:,} {meaning}" for gap, meaning in _GAPS.items() if results[gap]]
    tally = ", ".join([f"{results['same']:,} the same", differing, *gaps])
    if results.total() > results["same"]:
        click.echo()
    click.echo(f"{counted(results.total(), 'verdict')}: {tally}")
    for move, count in moves.most_common():
        click.echo(f"  {count:,} × {move}")


def _sum_up_marks(marked: MarkedSteps) -> None:
    click.echo("Of the steps that reviewers marked, this policy would stop:")
    for noun, tally in (("confirmed fault", marked.confirmed_faults), ("false alarm", marked.false_alarms)):
        click.echo(f"  {tally.stopped:,} of {counted(tally.steps, noun)} ({tally.stopped_before:,} before)")
