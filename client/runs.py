"""A run numbers its steps and links each to those before it."""

import uuid
from collections.abc import Mapping
from typing import Any, Self, Unpack

from evidence_ledger.client.connection import Connection
from evidence_ledger.client.errors import as_rejected
from evidence_ledger.client.numbering import Numbering
from evidence_ledger.client.scopes import Frontier, Scope, open_scopes
from evidence_ledger.client.steps import Step, StepOptions
from evidence_ledger.schemas.limits import check_id


class Run:
    """Made by `Ledger.run`. Inside its `with` block, `recorded` functions and gated graphs are its steps."""

    def __init__(
        self,
        connection: Connection,
        run_id: str | None,
        *,
        agent: str | None,
        agent_version: str | None,
        metadata: Mapping[str, Any] | None,
    ) -> None:
        self.id = uuid.uuid4().hex if run_id is None else str(run_id)
        self.tenant = connection.tenant
        self.agent = agent
        with as_rejected():  # now, and not after the first step's work is done
            check_id("run_id", self.id)
        self._connection = connection
        self._agent_version = agent_version
        self._metadata = dict(metadata or {})
        self._may_exist = run_id is not None
        if self._may_exist:
            self._numbering = connection.numberings.of(self.id)
        else:
            self._numbering = Numbering()
        self._frontier = Frontier()

    def step(
        self, name: str, input: object = None, *, attempt: int | None = None, **options: Unpack[StepOptions]
    ) -> Step:
        """One attempt. Give `attempt` only to go on with a step that another process began."""
        return Step(self, name, input, attempt, **options)

    def _position(self) -> tuple[Step | None, Frontier]:
        """The step of this run that the caller is in, and the attempts that a new step would follow."""
        mine = ((scope.step, scope.frontier) for scope in open_scopes() if scope.run is self)
        return next(mine, (None, self._frontier))

    def __enter__(self) -> Self:
        Scope(self, None, self._frontier)
        return self

    def __exit__(self, *_: object) -> None:
        for scope in open_scopes():
            if scope.run is self and scope.step is None:
                scope.closed = True
                break

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, *_: object) -> None:
        self.__exit__()
