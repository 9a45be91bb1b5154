"""Source checks come from the host's adapters (F4). The ledger itself fetches nothing."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any, Literal, TypeVar

from evidence_ledger.client import calls
from evidence_ledger.client.errors import described
from evidence_ledger.client.results import Due
from evidence_ledger.client.verifiers import name_of

A = TypeVar("A", bound=Callable[..., Any])
CheckResult = tuple[Literal["confirmed", "changed", "unavailable"], str]
"""What an adapter returns: the result, and what it saw."""


def assign(due: list[Due], adapters: A | Mapping[str, A]) -> list[tuple[Due, A]]:
    """One adapter checks everything; of a mapping, each checks the watches that name it as their verifier."""
    if isinstance(adapters, Mapping):
        return [(each, adapters[each.verifier]) for each in due if each.verifier and each.verifier in adapters]
    return [(each, adapters) for each in due]


class Checking:
    """One check, dated from its beginning, so that a slow one never replaces a newer one."""

    def __init__(self, tenant: str, due: Due, adapter: Callable[..., Any]) -> None:
        self._tenant = tenant
        self._claim = due.claim_id
        self._began = datetime.now(UTC)
        self._verifier = due.verifier or name_of(adapter)

    def returned(self, found: Any) -> calls.Call[None]:
        if not isinstance(found, tuple) or len(found) != 2:
            raise TypeError("an adapter must return a result and its evidence")
        result, evidence = found
        return calls.record_check(
            self._tenant,
            self._claim,
            result,
            verifier=self._verifier,
            evidence=evidence,
            checked_at=self._began,
        )

    def raised(self, error: Exception) -> calls.Call[None]:
        return self.returned(("unavailable", described(error)))
