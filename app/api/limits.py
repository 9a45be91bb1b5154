"""What the operator lets each tenant send to one server."""

import math
import os
from typing import Annotated

import msgspec

from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.requests import ALL_TENANTS

LIMITS_VARIABLE = "EVIDENCE_TENANT_LIMITS"


class Limits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One tenant's limits. The default rates are about what one worker can check.

    At the lowest rates, a client's largest batch still gets through before the client gives up.
    """

    events_per_second: Annotated[float, msgspec.Meta(ge=10)] = 400
    mib_per_second: Annotated[float, msgspec.Meta(ge=0.2)] = 4
    open_requests: Annotated[int, msgspec.Meta(ge=1)] = 512

    def seconds_for(self, events: int, size: int) -> float:
        """How much of the tenant's time it takes to send so many events in so many bytes."""
        return max(events / self.events_per_second, size / 2**20 / self.mib_per_second)


_ANY_RATE = Limits(events_per_second=math.inf, mib_per_second=math.inf)


class TenantLimits:
    """The limits of all tenants, from a JSON object with an entry for each tenant and `*` for the rest."""

    def __init__(self, text: str | None = None) -> None:
        self.text = text or ""
        try:
            entries = msgspec.json.decode(text or "{}", type=dict[str, dict[str, object]])
            common = entries.get(ALL_TENANTS, {})
            self._given = {tenant: msgspec.convert(common | own, Limits) for tenant, own in entries.items()}
        except (msgspec.DecodeError, UnicodeError) as error:
            example = '{"*": {"events_per_second": 400}}'
            raise LedgerError(f"{LIMITS_VARIABLE} must be like {example}: {error}") from None

    @classmethod
    def from_environment(cls) -> "TenantLimits":
        return cls(os.environ.get(LIMITS_VARIABLE))

    def of(self, tenant: str, *, is_shared: bool) -> Limits:
        """Unless the operator says otherwise, a tenant that has the server to itself may send at any rate."""
        given = self._given.get(tenant) or self._given.get(ALL_TENANTS)
        if given:
            return given
        if is_shared:
            return Limits()
        return _ANY_RATE
