"""`context`, `watch`, `due`, `record`, `retract`, `reinstate`, `resolve` and `mark`: requests made by a person."""

import functools
import getpass
import re
from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import click

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json, print_table, say
from evidence_ledger.app.formatting import counted, safe
from evidence_ledger.app.target import Target
from evidence_ledger.client import Ledger, LedgerError
from evidence_ledger.schemas.answers import Standing
from evidence_ledger.schemas.printing import plain
from evidence_ledger.schemas.reasons import SINGLE_SOURCE

_SECONDS_IN = {"": 1, "s": 1, "m": 60, "h": 3_600, "d": 86_400}

_evidence = click.option("--evidence", required=True, help="What was seen.")
_verifier = click.option("--verifier", required=True, help="Who or what looked.")
_reason = click.option("--reason", required=True, help="Why; it is kept in the ledger.")
_by = click.option("--by", default=getpass.getuser, show_default="your login name", help="Who decided.")


def _on_ledger(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that name a ledger, and passes that first."""

    @options.data_dir
    @options.tenant
    @options.as_json
    @functools.wraps(command)
    def run(data_dir: Path | None, tenant: str, **given: Any) -> None:
        with Target(data_dir) as target:
            if target.folder and target.in_process and target.folder.kind() is None:
                raise LedgerError(f"there is no ledger in {target.folder.path}; name one with --data-dir")
            command(target.ledger(tenant), **given)

    return run


def _done(as_json: bool, sentence: str, **fields: object) -> None:
    if as_json:
        print_json(fields)
    else:
        click.echo(safe(sentence))


def _seconds(_: click.Context, __: click.Parameter, text: str) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd]?)", text.strip())
    if not found:
        raise click.BadParameter(f"{text!r} is not a length of time; write it as 90s, 15m, 2h or 7d")
    return float(found[1]) * _SECONDS_IN[found[2]]


@click.command()
@click.argument("ids", nargs=-1)
@click.option("--subject", help="Also all claims about this subject.")
@click.option("--require-watched", is_flag=True, help="Withhold what rests on a claim that nobody watches.")
@_on_ledger
def context(ledger: Ledger, ids: tuple[str, ...], subject: str | None, require_watched: bool, as_json: bool) -> None:
    """Say which of these claims and skills may be used, and why the others are withheld.

    `evidence claims` and `evidence verify --json` show the ids of claims.
    """
    if not ids and not subject:
        raise click.UsageError("name some ids, or a --subject")
    found = ledger.context(ids, subject=subject, require_watched=require_watched)
    if as_json:
        for standing in found.details.values():
            print_json({"type": "standing", "eligible": not standing.withheld, **plain(standing)})
    elif found.details:
        print_table(["id", "use", "level", "note", "text"], map(_row, found.details.values()))
    else:
        say(f"nothing is held about {subject}")
    if found.truncated:
        say("the subject has more claims than one answer holds; ask for the others by id")


def _row(standing: Standing) -> list[object]:
    if standing.withheld:
        through = f", through {standing.because_of}" if standing.because_of else ""
        return [standing.id, "withheld", standing.level, standing.withheld + through, None]
    notes = ["attributed"] if standing.attributed else []
    if standing.independent_sources == 1 and standing.level != "A":
        notes.append(SINGLE_SOURCE)
    return [standing.id, "eligible", standing.level, ", ".join(notes), standing.text]


@click.command()
@click.argument("claim")
@click.option(
    "--max-age",
    required=True,
    metavar="AGE",
    callback=_seconds,
    help="How long a confirmation lasts: 90s, 15m, 2h, 7d.",
)
@click.option("--verifier", help="The adapter that should check it.")
@_on_ledger
def watch(ledger: Ledger, claim: str, max_age: float, verifier: str | None, as_json: bool) -> None:
    """Withhold CLAIM until a check confirms it, and again whenever the confirmation reaches its age."""
    ledger.watch(claim, max_age=max_age, verifier=verifier)
    sentence = f"{claim} is watched, and withheld until `evidence record check` confirms it"
    _done(as_json, sentence, type="watched", id=claim, max_age=max_age)


@click.command()
@_on_ledger
def due(ledger: Ledger, as_json: bool) -> None:
    """List the watched claims that need a check. Of a long backlog it shows only the oldest."""
    listed = ledger.due()
    if as_json:
        for each in listed:
            print_json({"type": "due", **asdict(each)})
    elif listed:
        print_table(["id", "reason", "verifier", "text"], [(d.claim_id, d.reason, d.verifier, d.text) for d in listed])
    else:
        say("nothing is due")


@click.group()
def record() -> None:
    """Record a source check, a result from use or a skill's trial, and say where that leaves the claim or skill."""


def _recorded(ledger: Ledger, target: str, result: str, as_json: bool) -> None:
    withheld = ledger.context([target]).withheld.get(target)
    now = f"is withheld as {withheld}" if withheld else "may be used"
    _done(
        as_json, f"recorded as {result}; {target} {now}", type="recorded", id=target, result=result, withheld=withheld
    )


@record.command("check")
@click.argument("claim")
@click.argument("result", type=click.Choice(["confirmed", "changed", "unavailable"]))
@_verifier
@_evidence
@click.option("--checked-at", type=options.TIME, help="When the source was read, if not just now.")
@_on_ledger
def record_check(
    ledger: Ledger,
    claim: str,
    result: Literal["confirmed", "changed", "unavailable"],
    verifier: str,
    evidence: str,
    checked_at: datetime | None,
    as_json: bool,
) -> None:
    """Say what a look at CLAIM's source gave."""
    ledger.record_check(claim, result, verifier=verifier, evidence=evidence, checked_at=checked_at)
    _recorded(ledger, claim, result, as_json)


@record.command("outcome")
@click.argument("claim")
@click.argument("result", type=click.Choice(["worked", "failed"]))
@_evidence
@_on_ledger
def record_outcome(
    ledger: Ledger, claim: str, result: Literal["worked", "failed"], evidence: str, as_json: bool
) -> None:
    """Say that a claim or skill worked in use, or proved wrong."""
    ledger.record_outcome(claim, result, evidence=evidence)
    _recorded(ledger, claim, result, as_json)


@record.command("trial")
@click.argument("skill")
@click.argument("result", type=click.Choice(["passed", "failed"]))
@click.option("--task", required=True, help="The task that it was tried on.")
@_verifier
@_evidence
@_on_ledger
def record_trial(
    ledger: Ledger, skill: str, result: str, task: str, verifier: str, evidence: str, as_json: bool
) -> None:
    """Say how one trial of SKILL went. A failed trial retires it for good."""
    ledger.record_trial(skill, task=task, verifier=verifier, passed=result == "passed", evidence=evidence)
    _recorded(ledger, skill, result, as_json)


@click.command()
@click.argument("claim")
@_reason
@_by
@_on_ledger
def retract(ledger: Ledger, claim: str, reason: str, by: str, as_json: bool) -> None:
    """Withdraw a claim or skill. Its history stays, and its rivals are freed."""
    ledger.retract(claim, reason=reason, by=by)
    _done(as_json, f"retracted {claim}; `evidence impact` lists what relied on it", type="retracted", retracted=[claim])


@click.command()
@click.argument("keep")
@_reason
@_by
@_on_ledger
def resolve(ledger: Ledger, keep: str, reason: str, by: str, as_json: bool) -> None:
    """Settle a contradiction for the claim KEEP: retract its rivals, and set aside what refutes it."""
    losers = ledger.resolve(keep, reason=reason, by=by)
    sentence = f"kept {keep} and retracted {counted(len(losers), 'rival')}{': ' if losers else ''}{', '.join(losers)}"
    _done(as_json, sentence, type="resolved", kept=keep, retracted=losers)


@click.command()
@click.argument("claim")
@_reason
@_by
@_on_ledger
def reinstate(ledger: Ledger, claim: str, reason: str, by: str, as_json: bool) -> None:
    """Take back the retraction of CLAIM. It contests the rivals that still stand."""
    ledger.reinstate(claim, reason=reason, by=by)
    _recorded(ledger, claim, "reinstated", as_json)


@click.command()
@click.argument("run")
@click.argument("step")
@click.argument("finding")
@click.argument("result", type=click.Choice(["right", "wrong"]))
@_reason
@_by
@_on_ledger
def mark(
    ledger: Ledger,
    run: str,
    step: str,
    finding: str,
    result: Literal["right", "wrong"],
    reason: str,
    by: str,
    as_json: bool,
) -> None:
    """Say whether a FINDING, as `evidence review` names it, is right or wrong. The verdict stays as it was."""
    ledger.mark_finding(run, step, finding, result, reason=reason, by=by)
    fields = {"run_id": run, "step_id": step, "finding": finding, "result": result}
    _done(as_json, f"marked {finding} in {run} / {step} as {result}", type="marked", **fields)
