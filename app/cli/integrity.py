"""`integrity checkpoint` and `integrity check`."""

import sys
from collections.abc import Iterable
from pathlib import Path

import click
import msgspec

from evidence_ledger.app.audit import signing
from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import Progress, complain, print_json, say
from evidence_ledger.app.formatting import counted, safe
from evidence_ledger.app.target import Target
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.sequences import count_of
from evidence_ledger.sinks.integrity.inspection import Inspection
from evidence_ledger.sinks.integrity.problems import Problem
from evidence_ledger.sinks.integrity.signed_checkpoint import SignedCheckpoint

_FILE = click.Path(dir_okay=False, path_type=Path)
_KEY_NAME = "checkpoint.key"
_key = click.option(
    "--key",
    type=_FILE,
    envvar="EVIDENCE_CHECKPOINT_KEY",
    help=f"An Ed25519 private key in PEM form.  [default: {_KEY_NAME} in the data folder, or in your config folder]",
)


@click.group()
def integrity() -> None:
    """Prove that the ledger in ClickHouse is the one that the pipeline wrote."""


@integrity.command()
@click.option("--output", "-o", type=_FILE, help="Write it to this file, not to standard output.")
@_key
@options.data_dir
@options.as_json
def checkpoint(output: Path | None, key: Path | None, data_dir: Path | None, as_json: bool) -> None:
    """Check the chains, and sign where they end. Keep the result where the ledger's operators cannot change it.

    The key is made if it does not exist. Exit status 1: the check failed, and nothing was signed.
    """
    with Target(data_dir) as target:
        inspection, problems = _inspect(target, None, as_json=as_json)
    if problems:
        complain(f"{counted(problems, 'problem')} found, so nothing was signed")
        sys.exit(1)
    key = key or _default_key(target)
    signing.make_key(key)
    signed = signing.signed(inspection.as_checkpoint(), signing.read_key(key))
    if output:
        try:
            output.write_bytes(msgspec.json.encode(signed) + b"\n")
        except OSError as error:
            raise LedgerError(f"cannot write {output}: {error.strerror}") from None
    if as_json or not output:
        print_json(signed)
    say(f"signed {counted(inspection.rows, 'row')} with {key}, whose public key is {signed.public_key}")


@integrity.command()
@click.option("--checkpoint", "file", type=_FILE, help="Also hold the ledger against this checkpoint.")
@click.option("--public-key", metavar="HEX", help="Who must have signed the checkpoint, in place of --key.")
@_key
@options.data_dir
@options.as_json
def check(file: Path | None, public_key: str | None, key: Path | None, data_dir: Path | None, as_json: bool) -> None:
    """Find and name every row that was edited, inserted, deleted or cut off. Exit status 1: there is one."""
    signed = signing.read_checkpoint(file) if file else None
    with Target(data_dir) as target:
        if signed and not signing.is_signed_by(signed, public_key or _expected_key(signed, key, target)):
            _report([Problem("bad_signature", f"{file} was changed, or signed with another key")], as_json=as_json)
            sys.exit(1)
        inspection, problems = _inspect(target, signed, as_json=as_json)
    expired = sum(count_of(cut.record.sequence) for cut in inspection.cuts.values())
    if as_json:
        counts = {"rows": inspection.rows, "erased": inspection.erased, "expired": expired, "problems": problems}
        print_json({"type": "summary", "intact": not problems, **counts})
    else:
        gone = [f"{count:,} {how}" for how, count in (("erased", inspection.erased), ("expired", expired)) if count]
        result = counted(problems, "problem") if problems else "Intact"
        click.echo(f"{result}: {', '.join([counted(inspection.rows, 'row') + ' checked', *gone])}")
        if not signed and inspection.tails is None:
            say("without --checkpoint, a tail that was cut off cannot be seen")
    sys.exit(1 if problems else 0)


def _default_key(target: Target) -> Path:
    return (target.folder.path if target.folder else Path(click.get_app_dir("evidence-ledger"))) / _KEY_NAME


def _expected_key(signed: SignedCheckpoint, key: Path | None, target: Target) -> str:
    if key or _default_key(target).exists():
        return signing.public_key(signing.read_key(key or _default_key(target)))
    say(f"taking the checkpoint's word that its key is {signed.public_key}; give --public-key to require one")
    return signed.public_key


def _inspect(target: Target, signed: SignedCheckpoint | None, *, as_json: bool) -> tuple[Inspection, int]:
    with target.database() as database:
        has_stages = target.in_process and target.folder is not None and target.folder.kind() == "embedded"
        inspection = Inspection(database, signed, target.engine().marks() if has_stages else None)
        return inspection, _report(inspection.problems(), as_json=as_json)


def _report(results: Iterable[Problem | None], *, as_json: bool) -> int:
    progress = Progress("row")
    problems = 0
    for rows, problem in enumerate(results):
        progress.show(rows)
        if problem:
            problems += 1
            if as_json:
                print_json(problem)
            else:
                _print(problem)
    return problems


def _print(problem: Problem) -> None:
    label = click.style(f"{problem.problem:<14}", fg="red", bold=True)
    message = problem.message
    if problem.sequence is not None:
        message = f"{problem.table}, partition {problem.partition}, row {problem.sequence}: {message}"
    click.echo(label + safe(message))
    for names in problem.rows:
        click.echo(" " * 14 + safe(", ".join(f"{name} {value}" for name, value in names.items())))
