"""Policy files."""

import json
from collections.abc import Sequence
from importlib.resources import files
from os import PathLike
from string import Template

from evidence_ledger.app.judges import require_judge
from evidence_ledger.app.text_files import read_text
from evidence_ledger.checks.stages.policy import InvalidPolicy, load_policy
from evidence_ledger.client import Ledger
from evidence_ledger.client.connecting import DEFAULT_TIMEOUT
from evidence_ledger.client.connection import Connection
from evidence_ledger.client.transport import Transport
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.events import DEFAULT_TENANT


def read_policy(path: str | PathLike[str], *, has_judge: bool = False) -> str:
    """The file's text, once it is known to be a valid policy."""
    text = read_text(path)
    try:
        policy = load_policy(text)
    except InvalidPolicy as error:
        raise LedgerError(f"{path}, {error}") from None
    if policy.semantic.enabled and not has_judge:
        require_judge()
    return text


def recommended_policy(*, acts: Sequence[str], outside: Sequence[str]) -> str:
    """The text of a commented policy for gating agents that have these tools."""
    template = files("evidence_ledger.app").joinpath("recommended_policy.toml").read_text(encoding="utf-8")
    return Template(template).substitute(acts=_toml_array(acts), outside=_toml_array(outside))


def _toml_array(names: Sequence[str]) -> str:
    """Of printable text, for which JSON is TOML too."""
    for name in names:
        if not name.isprintable():
            raise LedgerError(f"{name!r} is not the name of a tool")
    return json.dumps(list(names), ensure_ascii=False)


def put_in_force(transport: Transport, text: str, tenant: str | None) -> str:
    """For one tenant, or with None for the deployment. Returns the policy's id."""
    ledger = Ledger(Connection(transport, tenant or DEFAULT_TENANT, DEFAULT_TIMEOUT))
    return ledger.apply_policy(text, all_tenants=tenant is None)
