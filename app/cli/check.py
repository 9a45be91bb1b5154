"""`check`: one claim, answered as a card."""

import uuid
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, get_args

import click

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json
from evidence_ledger.app.engine import Engine
from evidence_ledger.app.formatting import corroboration, safe
from evidence_ledger.app.policies import put_in_force, read_policy
from evidence_ledger.app.target import Target
from evidence_ledger.app.text_files import decode_text
from evidence_ledger.client import Ledger
from evidence_ledger.client.connecting import DEFAULT_TIMEOUT
from evidence_ledger.client.connection import Connection
from evidence_ledger.schemas.answers import Verdict
from evidence_ledger.schemas.events import DEFAULT_TENANT, Claim, EvidenceKind
from evidence_ledger.schemas.json_form import read_attempt
from evidence_ledger.schemas.printing import answer_json
from evidence_ledger.schemas.reasons import advice_for

_LEVELS = {"A": "our own observation", "B": "a primary source", "C": "somebody's claim", "D": "no admissible evidence"}
_OF_THE_EVIDENCE = ("kind", "url", "locator", "publisher", "passage", "published_at")


@click.command()
@click.option("--claim", "text", required=True, help="The claim, as a sentence.")
@click.option("--subject", help="What it is about.")
@click.option("--predicate", help="Which property of the subject.")
@click.option("--value", help="What that property is said to be.")
@click.option("--valid-from", type=options.TIME, help="Since when it holds.")
@click.option("--url", help="The page that it comes from.")
@click.option("--locator", help="Or the command or path.")
@click.option("--kind", type=click.Choice(get_args(EvidenceKind), case_sensitive=False), default="web")
@click.option("--publisher")
@click.option("--passage", help="The verbatim quote.")
@click.option("--content", type=click.File("rb"), help="A file with the whole text that was read.")
@click.option("--published-at", type=options.TIME)
@click.option("--consequence", type=click.Choice(["low", "high"], case_sensitive=False), default="low")
@click.option("--if-false", help="What goes wrong if the claim is false.")
@click.option("--use", type=click.Choice(["note", "decision"], case_sensitive=False), default="note")
@options.policy
@options.data_dir
@options.any_tenant
@options.as_json
def check(
    content: IO[bytes] | None,
    policy: str | None,
    data_dir: Path | None,
    tenant: str | None,
    as_json: bool,
    **fields: Any,
) -> None:
    """Judge one claim and its source. With --data-dir it meets what is stored there, and is kept."""
    evidence = {name: fields.pop(name) for name in _OF_THE_EVIDENCE}
    if content:
        evidence["content"] = decode_text(content.read(), "--content")
    event = {"run_id": f"check-{uuid.uuid4().hex[:12]}", "step_id": "check", "finished_at": datetime.now(UTC)}
    attempt = read_attempt({**event, "claims": [{**fields, "evidence": [evidence]}]}, tenant or DEFAULT_TENANT)
    text = read_policy(policy) if policy else None
    with Target(data_dir) as target:
        kept = data_dir is not None or target.folder is None
        with closing(target.transport() if kept else Engine(None)) as transport:
            if text is not None:
                put_in_force(transport, text, tenant)
            verdict = Ledger(Connection(transport, attempt.tenant, DEFAULT_TIMEOUT)).submit(attempt)
        where = _name_of(target) if kept else None
    if as_json:
        print_json(answer_json(verdict) | {"written_to": where})
    else:
        for label, said in _card(attempt.claims[0], verdict, where):
            click.echo(click.style(f"{label:<22}", bold=True) + safe(said, 400))


def _name_of(target: Target) -> str:
    if target.folder:
        return str(target.folder.path)
    return target.streams().kafka


def _card(claim: Claim, verdict: Verdict, where: str | None) -> list[tuple[str, str]]:
    [evidence] = claim.evidence
    [judged] = verdict.claims
    if evidence.published_at:
        published = f"published {evidence.published_at:%Y-%m-%d}"
    else:
        published = "no publication date"
    how = [
        judged.evidence[0].stance,
        *judged.evidence[0].reasons,
        corroboration(judged.independent_sources, judged.level),
    ]
    refuted = "a passage refutes it" if "contested" in judged.flags else "nothing"
    if judged.decision == "do_not_store":
        stored = "the ledger only"
    else:
        stored = f"memory as {judged.claim_id}"
    return [
        ("Claim", claim.text),
        ("Source", evidence.url or evidence.locator or "none"),
        ("Date", f"{published}, read {verdict.received_at:%Y-%m-%d}"),
        ("Level", f"{judged.level}, {_LEVELS[judged.level]} ({', '.join(how)})"),
        ("Contradicts", ", ".join(judged.rivals) or refuted),
        ("Instructions found", " … ".join(word for found in verdict.instructions for word in found.words) or "none"),
        ("Consequence if false", ": ".join(filter(None, (claim.consequence, claim.if_false)))),
        ("Decision", f"{judged.decision}; the step {verdict.verdict.replace('flagged', 'is flagged')}"),
        (
            "Written to",
            f"{stored}, in {where}, run {verdict.run_id}" if where else "nowhere; give --data-dir to keep it",
        ),
        *(("To mend", f"{code}: {advice}") for code, advice in advice_for(verdict).items()),
    ]
