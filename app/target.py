"""Which ledger a command means: a data folder, the stack that runs on it, or a deployment."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from evidence_ledger.app.folder import DataFolder
from evidence_ledger.client import Ledger
from evidence_ledger.client.connecting import DEFAULT_TIMEOUT
from evidence_ledger.client.connection import Connection
from evidence_ledger.client.transport import Transport
from evidence_ledger.connections.settings import from_environment
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.streams.settings import StreamSettings

if TYPE_CHECKING:  # each of these takes a good part of a second to load, and few commands need both
    from evidence_ledger.app.engine import Engine
    from evidence_ledger.sinks.database import ClickHouseSettings, Database
    from evidence_ledger.sinks.tenancy import TenantDatabase

DEFAULT_DATA_DIR = Path("evidence-data")


class Target:
    """Opens things as they are first asked for, and closes them at the end of its `with`."""

    def __init__(self, data_dir: Path | None) -> None:
        deployed = data_dir is None and any(map(os.environ.get, ("EVIDENCE_KAFKA", "EVIDENCE_CLICKHOUSE")))
        self.folder = None if deployed else DataFolder(data_dir or DEFAULT_DATA_DIR)
        self._stack = self.folder.running() if self.folder else None
        self.in_process = self.folder is not None and self._stack is None
        """Whether the ledger is a folder on which nothing runs."""
        self._closing = ExitStack()
        self._engine: Engine | None = None
        self._transport: Transport | None = None
        self._database: Database | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def streams(self) -> StreamSettings:
        self._require_running()
        if self._stack:
            settings = StreamSettings(**self._stack["streams"])
        else:
            settings = from_environment(StreamSettings)
        if not settings.kafka:
            raise LedgerError("this needs Kafka; set EVIDENCE_KAFKA to its bootstrap servers")
        return settings

    def clickhouse(self) -> "ClickHouseSettings":
        from evidence_ledger.sinks.database import ClickHouseSettings

        self._require_running()
        stack = self._stack
        if stack:
            settings = ClickHouseSettings(**stack["clickhouse"])
        else:
            settings = from_environment(ClickHouseSettings)
        if not settings.clickhouse:
            raise LedgerError("this needs ClickHouse; set EVIDENCE_CLICKHOUSE to its HTTP address")
        return settings

    def _require_running(self) -> None:
        if self.folder and self.in_process:
            raise LedgerError(
                f"nothing runs on {self.folder.path}; start `evidence up` there, or set EVIDENCE_KAFKA and "
                "EVIDENCE_CLICKHOUSE"
            )

    def engine(self) -> "Engine":
        """Only where `in_process` holds. It makes the folder if that is new."""
        from evidence_ledger.app.engine import Engine

        assert self.folder is not None
        if self._engine is None:
            self._engine = Engine(self.folder.path)
            self._closing.callback(self._engine.close)
        return self._engine

    def transport(self) -> Transport:
        if self.in_process:
            return self.engine()
        if self._transport is None:
            from evidence_ledger.client.kafka import KafkaTransport

            self._transport = KafkaTransport(self.streams(), as_operator=True)
            self._closing.callback(self._transport.close)
        return self._transport

    def ledger(self, tenant: str, timeout: float = DEFAULT_TIMEOUT) -> Ledger:
        return Ledger(Connection(self.transport(), tenant, timeout))

    @contextmanager
    def database(self) -> Iterator["Database"]:
        if self.folder is None or not self.in_process:
            yield self._connected()
        elif self._engine or self.folder.kind() == "embedded":
            with self.engine().database() as database:
                yield database
        elif self.folder.kind() == "kafka":  # a stack at rest can still be read
            self.folder.take("kafka")
            try:
                with self.folder.database() as database:
                    yield database
            finally:
                self.folder.release()
        else:
            raise LedgerError(f"there is no ledger in {self.folder.path}; name one with --data-dir")

    @contextmanager
    def tenant_database(self, tenant: str) -> Iterator["TenantDatabase"]:
        from evidence_ledger.sinks.tenancy import TenantDatabase

        with self.database() as database:
            yield TenantDatabase(database, tenant)

    def _connected(self) -> "Database":
        from evidence_ledger.sinks.database import Database
        from evidence_ledger.sinks.migrate import require_migrated

        if self._database is None:
            database = Database.connect(self.clickhouse())
            self._closing.callback(database.close)
            require_migrated(database)
            self._database = database
        return self._database
