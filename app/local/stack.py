"""What `evidence up` runs: Kafka, ClickHouse, workers and the API, each a child that is restarted if it ends."""

import asyncio
import secrets
import signal
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from evidence_ledger.app.folder import DataFolder
from evidence_ledger.app.formatting import counted
from evidence_ledger.app.local.broker import Broker, kafka_classpath
from evidence_ledger.app.local.child import LOOPBACK, Child, free_port, listens, python_module
from evidence_ledger.app.semantic.settings import JudgeSettings
from evidence_ledger.app.web.tokens import FILE_VARIABLE, Tokens
from evidence_ledger.schemas.errors import Unreachable
from evidence_ledger.sinks.database import ClickHouseSettings, Database
from evidence_ledger.sinks.migrate import migrate
from evidence_ledger.streams.admin import create_topics
from evidence_ledger.streams.settings import StreamSettings

COMMAND = "evidence_ledger.app.cli"
_SHORTEST_LIFE_SECONDS = 3


def as_variables(*settings: msgspec.Struct) -> dict[str, str]:
    fields = (field for each in settings for field in msgspec.structs.asdict(each).items())
    return {f"EVIDENCE_{name.upper()}": str(value) for name, value in fields if value is not None}


def front_child(folder: Path, log: Path, settings: ClickHouseSettings) -> Child:
    command = python_module("evidence_ledger.app.local.front", folder, settings.clickhouse.rpartition(":")[2])
    return Child("ClickHouse", command, log, as_variables(settings))


class WorkerChild(Child):
    """`evidence worker` as a child process."""

    def __init__(
        self, name: str, folder: Path, streams: StreamSettings, clickhouse: ClickHouseSettings, *options: str
    ) -> None:
        self.port = free_port()
        self.state_dir = folder / "state" / name
        command = python_module(COMMAND, "worker", "--metrics-port", self.port, *options)
        own = msgspec.structs.replace(streams, state_dir=str(self.state_dir))
        super().__init__(name, command, folder / "logs" / f"{name}.log", as_variables(own, clickhouse))

    def is_ready(self) -> bool:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError), direct.open(f"http://{LOOPBACK}:{self.port}/readyz", timeout=2):
            return True
        return False


class ApiChild(Child):
    """`evidence serve` as a child process."""

    def __init__(self, folder: Path, variables: dict[str, str], tokens: Tokens, port: int) -> None:
        self.port = port
        self.url = f"http://{LOOPBACK}:{port}"
        command = python_module(COMMAND, "serve", "--port", port)
        super().__init__("the API", command, folder / "logs" / "api.log", variables | {FILE_VARIABLE: str(tokens.path)})

    def is_ready(self) -> bool:
        return listens(self.port)


class WebhooksChild(Child):
    """`evidence webhooks` as a child process."""

    def __init__(self, folder: Path, variables: dict[str, str], file: Path, *options: str) -> None:
        self.port = free_port()
        command = python_module(COMMAND, "webhooks", file, "--metrics-port", self.port, *options)
        super().__init__("the webhooks", command, folder / "logs" / "webhooks.log", variables)

    def is_ready(self) -> bool:
        return listens(self.port)


class Stack:
    """Starts, watches and stops the processes of `evidence up`."""

    def __init__(self, folder: DataFolder, streams: StreamSettings, say: Callable[[str], object]) -> None:
        self.folder = folder
        self._say = say
        self._kafka_port = free_port(9092)
        self._clickhouse_port = free_port(8123)
        self.streams = msgspec.structs.replace(streams, kafka=f"{LOOPBACK}:{self._kafka_port}")
        address = f"http://{LOOPBACK}:{self._clickhouse_port}"
        self.clickhouse = ClickHouseSettings(clickhouse=address, clickhouse_password=secrets.token_urlsafe(24))
        self._servers: list[Child] = []
        self.users: list[Child] = []
        """Children that need the servers, and so stop first."""

    def api(self, tokens: Tokens, usual_port: int) -> ApiChild:
        return ApiChild(self.folder.path, as_variables(self.streams, self.clickhouse), tokens, free_port(usual_port))

    def start(self, workers: int, api: ApiChild | None = None, judge: JudgeSettings | None = None) -> None:
        self.folder.take("kafka")
        self._start_servers()
        started = [
            WorkerChild(f"worker-{number + 1}", self.folder.path, self.streams, self.clickhouse)
            for number in range(workers)
        ]
        for worker in started:
            worker.variables |= as_variables(judge or JudgeSettings())
        for child in filter(None, (api, *started)):
            self.add(child)
        self.folder.announce(msgspec.to_builtins({"streams": self.streams, "clickhouse": self.clickhouse}))
        if started:
            self._say(f"starting {counted(workers, 'worker')}")
        for worker in started:
            worker.wait_until(worker.is_ready, seconds=3600)  # restoring a large state takes its time
        if api:
            api.wait_until(api.is_ready)

    def start_webhooks(self, file: Path) -> None:
        webhooks = WebhooksChild(self.folder.path, as_variables(self.streams, self.clickhouse), file)
        self.add(webhooks)
        webhooks.wait_until(webhooks.is_ready)

    def add(self, child: Child) -> None:
        self.users.append(child)
        child.start()

    def _start_servers(self) -> None:
        kafka_classpath(self._say)
        self._say("starting Kafka and ClickHouse")
        front = front_child(self.folder.clickhouse, self.folder.logs / "clickhouse.log", self.clickhouse)
        broker = Broker(self.folder.path / "kafka", self.folder.logs / "kafka.log", self._kafka_port)
        self._servers = [front, broker]
        for server in self._servers:
            server.start()
        front.wait_until(lambda: listens(self._clickhouse_port))
        migrate(Database.connect(self.clickhouse))
        broker.wait_until_ready()
        broker.wait_until(self._has_topics)

    def _has_topics(self) -> bool:
        with suppress(Unreachable):  # the port opens before the broker serves
            return bool(asyncio.run(create_topics(self.streams)))
        return False

    def restart_ended(self) -> Iterator[Child]:
        """Yields each child that has ended, then starts it again."""
        for child in (*self._servers, *self.users):
            if not child.alive and time.monotonic() - child.started_at > _SHORTEST_LIFE_SECONDS:
                yield child
                child.start()

    def stop(self) -> None:
        for group in (self.users, self._servers):
            for child in group:
                child.signal(signal.SIGTERM)
            for child in group:
                child.wait_or_kill()
        self.folder.release()
