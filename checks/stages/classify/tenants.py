"""What every partition of CLASSIFY knows about every tenant: its policy and its tombstones (E1)."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from evidence_ledger.checks.stages.items import Compact
from evidence_ledger.checks.stages.keys import ClassifyKeys
from evidence_ledger.checks.stages.policy import Policy, load_policy
from evidence_ledger.checks.stages.state import State
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.requests import ALL_TENANTS


class _Tenant(Compact):
    policy: str | None = None
    has_tombstones: bool = False
    policy_version: tuple[int, int] = (0, 0)
    policy_set_at: int = 0
    """When it reached this partition."""


_tenant = msgspec.msgpack.Decoder(_Tenant)
_flag = msgspec.msgpack.Decoder(bool)
_UNKNOWN = _Tenant()


class Tenants:
    """Policies and tombstones, by tenant."""

    def __init__(self, state: State) -> None:
        self._state = state

    def _get(self, tenant: str) -> _Tenant:
        return self._state.get(ClassifyKeys.TENANT + tenant.encode(), _tenant) or _UNKNOWN

    def _put(self, tenant: str, known: _Tenant) -> None:
        self._state.put(ClassifyKeys.TENANT + tenant.encode(), known)

    def policy(self, tenant: str) -> Policy:
        """The tenant's own, else the deployment's, else the defaults."""
        return load_policy(self._with_policy(tenant).policy or "")

    def policy_set_at(self, tenant: str) -> int:
        return self._with_policy(tenant).policy_set_at

    def _with_policy(self, tenant: str) -> _Tenant:
        known = self._get(tenant)
        if known.policy is None:
            return self._get(ALL_TENANTS)
        return known

    def set_policy(self, tenant: str, text: str, version: tuple[int, int], now: int) -> None:
        """The latest version wins, so that partitions agree in whatever order two changes reach them."""
        known = self._get(tenant)
        if version > known.policy_version:
            self._put(tenant, replace(known, policy=text, policy_version=version, policy_set_at=now))

    def add_tombstone(self, tenant: str, what: str, name: str) -> None:
        self._put(tenant, replace(self._get(tenant), has_tombstones=True))
        self._state.put(_tombstone_key(tenant, what, name), True)

    def has_tombstones(self, tenant: str) -> bool:
        return self._get(tenant).has_tombstones

    def refuse_erased(self, tenant: str, what: str, names: Iterable[str]) -> None:
        for name in names:
            if self._state.get(_tombstone_key(tenant, what, name), _flag):
                raise InvalidEvent("erased", f"the event would bring back the erased {what} {name}")


def merged_tenant(stored: Iterable[bytes]) -> bytes:
    """One record of a tenant from those of several partitions, with the latest policy."""
    known = list(map(_tenant.decode, stored))
    latest = max(known, key=lambda each: each.policy_version)
    has_tombstones = any(each.has_tombstones for each in known)
    policy_set_at = max(each.policy_set_at for each in known)
    return msgspec.msgpack.encode(replace(latest, has_tombstones=has_tombstones, policy_set_at=policy_set_at))


def _tombstone_key(tenant: str, what: str, name: str) -> bytes:
    return ClassifyKeys.TOMBSTONE + f"{tenant}\0{what}\0{name}".encode()
