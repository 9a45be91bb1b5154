"""The command line, the HTTP API, the web console, the in-process engine and the local stack."""

from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the command line lives in this package too, and must start without loading any of it
    from evidence_ledger.checks.judging import Judge
    from evidence_ledger.client import AsyncLedger, Ledger
    from evidence_ledger.client.connection import Connection
    from evidence_ledger.client.redaction import Redact

__all__ = ["embedded", "embedded_async"]

Path = str | PathLike[str]


def embedded(
    data_dir: Path | None = None,
    *,
    tenant: str = "default",
    policy: Path | None = None,
    judge: "Judge | None" = None,
    observe: bool = False,
    redact: "Redact | None" = None,
) -> "Ledger":
    """A ledger in this process, kept in `data_dir`, or nowhere.

    `policy` names a TOML file for all its tenants. `judge` takes the shipped model's place where a policy asks for one.
    `observe` and `redact` are as for `connect`.
    """
    from evidence_ledger.client import Ledger

    return Ledger(_connection(data_dir, tenant, policy, judge, observe=observe, redact=redact))


def embedded_async(
    data_dir: Path | None = None,
    *,
    tenant: str = "default",
    policy: Path | None = None,
    judge: "Judge | None" = None,
    observe: bool = False,
    redact: "Redact | None" = None,
) -> "AsyncLedger":
    """As `embedded`. Use it with `async with`."""
    from evidence_ledger.client import AsyncLedger

    return AsyncLedger(_connection(data_dir, tenant, policy, judge, observe=observe, redact=redact))


def _connection(
    data_dir: Path | None,
    tenant: str,
    policy: Path | None,
    judge: "Judge | None",
    *,
    observe: bool,
    redact: "Redact | None",
) -> "Connection":
    from evidence_ledger.app.engine import Engine
    from evidence_ledger.app.policies import put_in_force, read_policy
    from evidence_ledger.client.connecting import DEFAULT_TIMEOUT
    from evidence_ledger.client.connection import Connection

    text = None if policy is None else read_policy(policy, has_judge=judge is not None)
    engine = Engine(data_dir, judge=judge)
    if text is not None:
        try:
            put_in_force(engine, text, None)
        except BaseException:  # nobody else could release the folder
            engine.close()
            raise
    return Connection(engine, tenant, DEFAULT_TIMEOUT, observe=observe, redact=redact)
