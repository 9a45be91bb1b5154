"""What every partition of CLASSIFY knows about every tenant: its policy and its tombstones (E1)."""

from collections.abc import Iterable

import msgspec

from evidence_ledger.checks.stages.items import Compact
from evidence_ledger.checks.stages.policy import Policy, load_policy
from evidence_ledger.checks.stages.state import State
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.requests import ALL_TENANTS

_TENANT = b"t"
_TOMBSTONE = b"e"


class _Tenant(Compact):
    policy: str | None = None
    has_tombstones: bool = False


_tenant = msgspec.msgpack.Decoder(_Tenant)
_flag = msgspec.msgpack.Decoder(bool)
_UNKNOWN = _Tenant()


class Tenants:
    def __init__(self, state: State) -> None:
        self._state = state

    def _get(self, tenant: str) -> _Tenant:
        return self._state.get(_TENANT + tenant.encode(), _tenant) or _UNKNOWN

    def policy(self, tenant: str) -> Policy:
        """The tenant's own, else the deployment's, else the defaults."""
        own = self._get(tenant).policy
        return load_policy(own if own is not None else self._get(ALL_TENANTS).policy or "")

    def set_policy(self, tenant: str, text: str) -> None:
        self._state.put(_TENANT + tenant.encode(), _Tenant(text, self._get(tenant).has_tombstones))

    def add_tombstone(self, tenant: str, what: str, name: str) -> None:
        self._state.put(_TENANT + tenant.encode(), _Tenant(self._get(tenant).policy, True))
        self._state.put(_TOMBSTONE + f"{tenant}\0{what}\0{name}".encode(), True)

    def has_tombstones(self, tenant: str) -> bool:
        return self._get(tenant).has_tombstones

    def refuse_erased(self, tenant: str, what: str, names: Iterable[str]) -> None:
        for name in names:
            if self._state.get(_TOMBSTONE + f"{tenant}\0{what}\0{name}".encode(), _flag):
                raise InvalidEvent("erased", f"the event would bring back the erased {what} {name}")
