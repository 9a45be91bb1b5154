"""The client's half of executing a plan (A3): it asks, minds the time, and reports how the handler fared."""

import json
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from evidence_ledger.client.calls import Call, arguments_text, request
from evidence_ledger.client.errors import ActionRefused, Rejected, described
from evidence_ledger.client.results import Plan
from evidence_ledger.client.scopes import whereabouts
from evidence_ledger.schemas.answers import Outcome
from evidence_ledger.schemas.limits import MAX_PLAN_SECONDS
from evidence_ledger.schemas.requests import Request

_LEAST_WAIT_SECONDS = 3.0  # even a dead plan is worth the ledger's own reason


class Dispatch:
    """One attempt to execute a plan."""

    def __init__(
        self, tenant: str, plan: Plan, handler: Callable[[str, Any], Any], run_id: str | None, step_id: str | None
    ) -> None:
        if not callable(handler):  # before the plan is spent
            raise TypeError("the handler must be a function of the action's name and arguments")
        self._tenant = tenant
        self._handler = handler
        self._began = time.monotonic()
        where = whereabouts(tenant, run_id, step_id)
        if where["run_id"] is None:
            where = {"run_id": plan.run_id, "step_id": step_id or plan.step_id}
        self._about = {"target": plan.id, **where}
        self.call = Call(self._request(plan), self._is_alive)
        now = datetime.now(UTC)
        left = ((self.call.request.expires_at or now) - now).total_seconds()
        self.wait_seconds = min(max(left, _LEAST_WAIT_SECONDS), MAX_PLAN_SECONDS)

    def _request(self, plan: Plan) -> Request:
        try:
            arguments = arguments_text(plan.arguments)
            return request(
                self._tenant,
                "execute",
                **self._about,
                action=plan.name,
                arguments=arguments,
                claims=plan.depends_on,
                expires_at=plan.expires_at,
                seal=plan.seal,
            )
        except Rejected:  # no plan was issued like this; without a seal the ledger refuses it, and records that
            return request(self._tenant, "execute", **self._about)

    def _is_alive(self, outcome: Outcome) -> bool:
        """Two durations are compared, so this host's clock need not agree with the broker's."""
        life = ((outcome.expires_at or outcome.recorded_at) - outcome.recorded_at).total_seconds()
        return time.monotonic() - self._began < life

    def run(self) -> Any:
        """With what the ledger checked, not what the plan object may hold by now."""
        return self._handler(self.call.request.action or "", json.loads(self.call.request.arguments or ""))

    def report(self, result: str, error: BaseException | None = None) -> Request:
        """Its id ties it to the execution, so that the `actions` view can tell which caller gave up."""
        evidence = None if error is None else described(error)
        return request(
            self._tenant,
            "finish",
            request_id=f"{self.call.request.request_id}-end",
            **self._about,
            result=result,
            evidence=evidence,
        )

    @staticmethod
    def expired() -> ActionRefused:
        return ActionRefused("expired", "the plan's life ended while waiting for the ledger")
