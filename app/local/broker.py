"""Apache Kafka in KRaft mode, as a child process on loopback."""

import shutil
import subprocess
import tempfile
import uuid
from base64 import urlsafe_b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import resources
from pathlib import Path

from evidence_ledger.app.folder import cache_dir
from evidence_ledger.app.local.child import LOOPBACK, Child, free_port, listens
from evidence_ledger.schemas.errors import LedgerError

KAFKA_VERSION = "4.4.0"
_COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:2.8:copy-dependencies"


def _jars() -> Path:
    return cache_dir() / f"kafka-{KAFKA_VERSION}"


def missing_tool() -> str | None:
    """What must be installed before a broker can run here."""
    if not shutil.which("java"):
        return "Java 17 or later"
    if _jars().exists() or shutil.which("mvn"):
        return None
    return "Maven"


def kafka_classpath(say: Callable[[str], object] = lambda _: None) -> str:
    """Fetches Kafka the first time."""
    tool = missing_tool()
    if tool:
        raise LedgerError(f"a local Kafka needs {tool}, which is not on the PATH")
    jars = _jars()
    if not jars.exists():
        say(f"fetching Apache Kafka {KAFKA_VERSION} with Maven, once (about 45 MB)")
        jars.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=jars.parent) as scratch:
            (Path(scratch) / "pom.xml").write_bytes((resources.files(__package__) / "pom.xml").read_bytes())
            options = [f"-Dkafka.version={KAFKA_VERSION}", "-DoutputDirectory=jars"]
            _run("Maven could not fetch Kafka", ["mvn", "-B", "-q", _COPY_DEPENDENCIES, *options], scratch)
            with suppress(OSError):  # another process was quicker
                (Path(scratch) / "jars").rename(jars)
    return str(jars / "*")


def _run(failure: str, command: list[str], folder: str | Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise LedgerError(f"{failure}: {(done.stdout + done.stderr).strip()[:600]}")


class Broker(Child):
    """Apache Kafka as a child process on loopback."""

    def __init__(self, folder: Path, log: Path, port: int, properties: Mapping[str, str] | None = None) -> None:
        self.port = port
        self.address = f"{LOOPBACK}:{port}"
        quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
        self._java = ["java", "-Xmx768m", "-XX:+UseSerialGC", quiet, "-cp", kafka_classpath()]
        self._folder = folder
        self._config = folder / "server.properties"
        self.controller_port = free_port()
        self.properties = {**self._defaults(), **(properties or {})}
        super().__init__("Kafka", [*self._java, "kafka.Kafka", str(self._config)], log)

    def _defaults(self) -> dict[str, str]:
        controller = f"{LOOPBACK}:{self.controller_port}"
        return {
            "node.id": "1",
            "process.roles": "broker,controller",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": str(self._folder / "data"),
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": "0",
            "offsets.topic.num.partitions": "4",
            "offsets.topic.replication.factor": "1",
            "offsets.retention.minutes": str(10 * 365 * 24 * 60),  # a laptop's stack may rest for months
            "transaction.state.log.num.partitions": "4",
            "transaction.state.log.replication.factor": "1",
            "transaction.state.log.min.isr": "1",
            "share.coordinator.state.topic.replication.factor": "1",
            "share.coordinator.state.topic.min.isr": "1",
        }

    def start(self, cluster_id: str | None = None, *format_options: str) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        lines = "".join(f"{name}={_escaped(value)}\n" for name, value in self.properties.items())
        self._config.write_text(lines, encoding="ascii")
        if not (self._folder / "data" / "meta.properties").exists():
            cluster_id = cluster_id or "A" + urlsafe_b64encode(uuid.uuid4().bytes).decode()[1:22]
            command = [*self._java, "kafka.tools.StorageTool", "format", "-t", cluster_id, "-c", str(self._config)]
            _run("Kafka could not format its folder", [*command, *format_options], self._folder)
        super().start()

    def wait_until_ready(self) -> None:
        self.wait_until(lambda: listens(self.port))


def _escaped(value: str) -> str:
    """Java reads a properties file as Latin-1, with escapes for each UTF-16 unit."""
    units = memoryview(value.encode("utf-16")[2:]).cast("H")
    return "".join(chr(unit) if 32 <= unit < 127 and unit != ord("\\") else f"\\u{unit:04x}" for unit in units)
