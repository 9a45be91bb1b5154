"""`policy`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json
from evidence_ledger.app.formatting import safe
from evidence_ledger.app.policies import put_in_force, read_policy, recommended_policy
from evidence_ledger.app.target import Target
from evidence_ledger.checks.stages.policy import load_policy
from evidence_ledger.schemas.errors import LedgerError


@click.group()
def policy() -> None:
    """A policy is one TOML file, for the deployment or for one tenant. Every key is optional."""


@policy.command()
@click.argument("file", default="policy.toml")
@click.option("--acts", multiple=True, metavar="TOOLS", help="Tools that change something, with commas between.")
@click.option("--outside", multiple=True, metavar="TOOLS", help="Tools that return text which others wrote.")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def init(file: str, acts: Sequence[str], outside: Sequence[str], force: bool) -> None:
    """Write the recommended policy for gating agents to FILE (policy.toml), or with - to standard output.

    In a terminal it asks for the tools that no option names.
    """
    if file != "-" and Path(file).exists() and not force:
        raise LedgerError(f"{file} exists; --force replaces it")
    acting = _tool_names(acts, "Which tools act: pay, send, write or delete? (such as refund, send_*)")
    reading = _tool_names(outside, "Which tools return text that others wrote? (such as fetch, read_email)")
    text = recommended_policy(acts=acting, outside=reading)
    if file == "-":
        click.echo(text, nl=False)
    else:
        _write(file, text, force=force)
        click.echo(f"wrote {safe(file)}; `evidence policy apply` puts it in force")
    if not acting:
        click.echo("no tool is listed under `acts`, so outside text may supply the arguments of any", err=True)


def _tool_names(given: Sequence[str], question: str) -> list[str]:
    if not given and sys.stdin and sys.stdin.isatty():
        given = [click.prompt(question, default="", show_default=False, prompt_suffix=" ", err=True)]
    return list(dict.fromkeys(options.split_names(given)))


def _write(file: str, text: str, *, force: bool) -> None:
    try:
        with open(file, "w" if force else "x", encoding="utf-8") as written:
            written.write(text)
    except OSError as error:
        raise LedgerError(f"{file}: {error.strerror}") from None


@policy.command()
@click.argument("file")
@options.as_json
def check(file: str, as_json: bool) -> None:
    """Validate FILE. A mistake or an unknown key is named with its line, and the exit status is 2."""
    text = read_policy(file)
    policy_id = load_policy(text).id
    warn_if_tracing_is_off(text)
    if as_json:
        print_json({"type": "policy", "policy": policy_id})
    else:
        click.echo(f"{safe(file)} is valid; its id is {policy_id}")


@policy.command()
@click.argument("file")
@options.data_dir
@options.any_tenant
@options.as_json
def apply(file: str, data_dir: Path | None, tenant: str | None, as_json: bool) -> None:
    """Put FILE in force, as a ledgered event: for --tenant, else for every tenant without a policy of its own.

    It returns once every partition has it. Verdicts that were given stay as they are.
    """
    text = read_policy(file)
    with Target(data_dir) as target:
        policy_id = put_in_force(target.transport(), text, tenant)
    warn_if_tracing_is_off(text)
    if as_json:
        print_json({"type": "policy", "policy": policy_id, "tenant": tenant})
    else:
        click.echo(f"policy {policy_id} is in force for {f'tenant {safe(tenant)}' if tenant else 'the deployment'}")


def warn_if_tracing_is_off(text: str) -> None:
    """By rule N7, a policy that only looks stricter can let invented values through."""
    if not load_policy(text).for_text.grounding.values:
        click.echo("this policy finds no invented values in replies; `values = true` under [grounding] does", err=True)
