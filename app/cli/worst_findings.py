"""The gravest findings among many verdicts, for the end of a report."""

from typing import NamedTuple

import click

from evidence_ledger.app.excerpts import excerpt_of
from evidence_ledger.app.formatting import counted, safe
from evidence_ledger.app.grounding_text import advice_of
from evidence_ledger.schemas.answers import Finding, Verdict
from evidence_ledger.schemas.codec import Event
from evidence_ledger.schemas.events import Attempt

_MOST_SHOWN = 8
_CONTEXT = 60
_LONGEST_ADVICE = 300


class _Example(NamedTuple):
    """A run's gravest finding, with the words around it."""

    gravity: tuple[bool, bool, float]
    verdict: Verdict
    finding: Finding
    said: str


class WorstFindings:
    """One for each run, so that a mistake that a model repeats does not crowd out the others."""

    def __init__(self) -> None:
        self._by_run: dict[tuple[str, str], _Example] = {}
        self._findings = 0
        self._steps = 0

    def add(self, verdict: Verdict, event: Event) -> None:
        if not (verdict.grounding and verdict.grounding.findings):
            return
        self._findings += len(verdict.grounding.findings)
        self._steps += 1
        run = (verdict.tenant, verdict.run_id)
        for finding in verdict.grounding.findings:
            is_argument = finding.where.startswith("calls[")
            gravity = (finding.reason == "untrusted_argument", is_argument, verdict.grounding.risk)
            if run not in self._by_run or gravity > self._by_run[run].gravity:
                self._by_run[run] = _Example(gravity, verdict, finding, _said(finding, event))
        if len(self._by_run) > _MOST_SHOWN:
            del self._by_run[min(reversed(self._by_run), key=lambda run: self._by_run[run].gravity)]

    def show(self) -> None:
        if not self._by_run:
            return
        tally = f"{counted(self._findings, 'finding')} in {counted(self._steps, 'step')}"
        click.secho(f"\n{tally}. The worst, with tool calls first:", bold=True)
        for example in sorted(self._by_run.values(), key=lambda example: example.gravity, reverse=True):
            verdict = example.verdict
            click.echo(safe(f"  run {verdict.run_id}, step {verdict.step_id}: {example.finding.reason}"))
            click.echo(f"    {safe(example.said)}")
            click.echo(f"    {safe(advice_of(example.finding), _LONGEST_ADVICE)}")
        click.echo("`evidence replay RUN` shows a run that the ledger kept, and the SQL view `findings` has them all.")


def _said(finding: Finding, event: Event) -> str:
    """The finding among the words around it, or in its call."""
    if not isinstance(event, Attempt):
        return finding.text
    excerpt = excerpt_of(finding, event, _CONTEXT)
    if excerpt.call is not None:
        return f"called {excerpt.call} with {excerpt.argument or 'the argument'} = {finding.text}"
    return f"said “{excerpt.before}{excerpt.words}{excerpt.after}”"
