"""`policy`."""

from pathlib import Path

import click

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json
from evidence_ledger.app.formatting import safe
from evidence_ledger.app.policies import put_in_force, read_policy
from evidence_ledger.app.target import Target
from evidence_ledger.checks.stages.policy import load_policy


@click.group()
def policy() -> None:
    """A policy is one TOML file, for the deployment or for one tenant. Every key is optional."""


@policy.command()
@click.argument("file")
@options.as_json
def check(file: str, as_json: bool) -> None:
    """Validate FILE. A mistake or an unknown key is named with its line, and the exit status is 2."""
    policy_id = load_policy(read_policy(file)).id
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
    if as_json:
        print_json({"type": "policy", "policy": policy_id, "tenant": tenant})
    else:
        click.echo(f"policy {policy_id} is in force for {f'tenant {safe(tenant)}' if tenant else 'the deployment'}")
