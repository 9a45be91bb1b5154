"""Verdicts and rejections, for people."""

from collections import Counter

import click

from evidence_ledger.app.cli.output import print_json
from evidence_ledger.app.cli.worst_findings import WorstFindings
from evidence_ledger.app.formatting import corroboration, counted, safe
from evidence_ledger.app.grounding_text import describe_finding
from evidence_ledger.schemas.answers import Answer, Rejection, Verdict
from evidence_ledger.schemas.codec import Event
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.printing import answer_json
from evidence_ledger.schemas.reasons import ADVICE, advice_for

_COLOURS = {"passed": "green", "flagged": "yellow", "failed": "red", "rejected": "red", "unchecked": None}
_MOST_SHOWN = 50
_MOST_CLAIMS_SHOWN = 10
_MOST_FINDINGS_SHOWN = 3
_LONGEST_FINDING = 300


def _label(word: str) -> str:
    return click.style(f"{word:<10}", fg=_COLOURS[word], bold=True)


def print_verdict(verdict: Verdict, event: Event) -> None:
    reasons = f": {', '.join(verdict.reasons)}" if verdict.reasons else ""
    click.echo(_label(verdict.verdict) + safe(f"{verdict.run_id} / {verdict.step_id} #{verdict.attempt}{reasons}"))
    given = event.claims if isinstance(event, Attempt) else []
    for index, claim in enumerate(verdict.claims[:_MOST_CLAIMS_SHOWN]):
        flags = [flag for flag in claim.flags if flag != "single_source"]
        flags += [reason for evidence in claim.evidence if claim.level == "D" for reason in evidence.reasons]
        click.echo(f"{'':10}{safe(given[index].text if given else claim.text or '[erased]', 100)}")
        facts = [
            f"level {claim.level}",
            claim.decision,
            corroboration(claim.independent_sources, claim.level),
            *dict.fromkeys(flags),
        ]
        click.echo(f"{'':12}{', '.join(facts)}")
    if len(verdict.claims) > _MOST_CLAIMS_SHOWN:
        click.echo(f"{'':10}and {len(verdict.claims) - _MOST_CLAIMS_SHOWN:,} more")
    for found in verdict.instructions[:3]:
        click.echo(f"{'':10}instructions in {found.where}: {safe(' … '.join(found.words), 100)}")
    findings = verdict.grounding.findings if verdict.grounding else []
    for finding in findings[:_MOST_FINDINGS_SHOWN]:
        click.echo(f"{'':10}{safe(describe_finding(finding), _LONGEST_FINDING)}")
    if len(findings) > _MOST_FINDINGS_SHOWN:
        click.echo(f"{'':10}and {counted(len(findings) - _MOST_FINDINGS_SHOWN, 'more finding')}")


class Report:
    """Prints answers as they come, and sums them up."""

    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self.counts: Counter[str] = Counter()
        self._causes: Counter[str] = Counter()
        self._worst = WorstFindings()

    def add(self, event: Event, answer: Answer) -> None:
        word = answer.verdict if isinstance(answer, Verdict) else "rejected"
        self.counts[word] += 1
        if self._as_json:
            print_json(answer_json(answer))
        elif isinstance(answer, Rejection):
            click.echo(_label(word) + safe(f"{answer.message} ({answer.code})"))
        elif isinstance(answer, Verdict):
            self._causes.update(list(advice_for(answer)))
            self._worst.add(answer, event)
            if self.counts.total() - self.counts["rejected"] <= _MOST_SHOWN:
                print_verdict(answer, event)

    def sum_up(self) -> None:
        if self._as_json:
            return
        hidden = self.counts.total() - self.counts["rejected"] - _MOST_SHOWN
        if hidden > 0:
            click.echo(f"… and {counted(hidden, 'more verdict')}; --json prints every one")
        tally = ", ".join(f"{self.counts[word]:,} {word}" for word in _COLOURS if self.counts[word])
        click.echo(f"\n{counted(self.counts.total(), 'event')}{': ' if tally else ''}{tally}")
        for code, count in self._causes.most_common(6):
            click.echo(f"  {count:,} × {code}. {ADVICE[code]}")
        self._worst.show()
