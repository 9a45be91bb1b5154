"""`token`."""

from pathlib import Path

import click

from evidence_ledger.app.cli import options
from evidence_ledger.app.cli.output import print_json, print_table, say
from evidence_ledger.app.web.tokens import SCOPES, Scope, Tokens


def _scopes(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[Scope]:
    names = {name.lower() for name in options.split_names(given)}
    if not names or names.difference(SCOPES):
        raise click.BadParameter(f"give some of {', '.join(SCOPES)}")
    return [scope for scope in SCOPES if scope in names]


@click.group()
def token() -> None:
    """Make, list and revoke the tokens of the HTTP API and the console.

    They are kept hashed, in the data folder or in the file that EVIDENCE_TOKENS_FILE names. A running server sees a
    change at once.
    """


@token.command()
@click.option("--scopes", multiple=True, required=True, callback=_scopes, help="Some of those above, by commas.")
@click.option("--name", default="", help="What it is for.")
@options.tenant
@options.data_dir
@options.as_json
def create(scopes: list[Scope], name: str, tenant: str, data_dir: Path | None, as_json: bool) -> None:
    """Make a token for one tenant, and print its secret, this once.

    \b
    emit    send attempts and traces, and get their verdicts
    read    ask for context and for what is due; open the console
    act     watches, checks, results from use, actions and skills
    review  resolve, retract, reinstate, and mark findings
    admin   all of those, and erase and the tenant's policy
    """
    made, secret = Tokens.of(data_dir).create(tenant, scopes, name)
    if as_json:
        print_json({"type": "token", **made.shown(), "token": secret})
    else:
        say(f"token {made.id} for tenant {tenant} may {', '.join(made.scopes)}; its secret is shown only now")
        click.echo(secret)


@token.command("list")
@options.any_tenant
@options.data_dir
@options.as_json
def list_(tenant: str | None, data_dir: Path | None, as_json: bool) -> None:
    """List tokens, revoked ones too. Secrets cannot be shown again."""
    tokens = [each for each in Tokens.of(data_dir).all() if tenant in (None, each.tenant)]
    if as_json:
        for each in tokens:
            print_json({"type": "token", **each.shown()})
    elif tokens:
        rows = [(t.id, t.tenant, ",".join(t.scopes), t.name, t.created_at, t.revoked_at) for t in tokens]
        print_table(("id", "tenant", "scopes", "name", "created", "revoked"), rows)
    else:
        say("no tokens; make one with `evidence token create`")


@token.command()
@click.argument("token_id", metavar="ID")
@options.data_dir
@options.as_json
def revoke(token_id: str, data_dir: Path | None, as_json: bool) -> None:
    """Revoke the token with this id, and end the console sessions that it opened."""
    revoked = Tokens.of(data_dir).revoke(token_id)
    if as_json:
        print_json({"type": "token", **revoked.shown()})
    else:
        click.echo(f"revoked {revoked.id}")
