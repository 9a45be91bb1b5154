"""The way to ClickHouse: a server over HTTP, or chDB in this process. Every setting is an `EVIDENCE_*` variable."""

import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Annotated, Any
from urllib.parse import urlsplit

import clickhouse_connect
import msgspec
from clickhouse_connect.driver.binding import format_query_value
from clickhouse_connect.driver.client import Client
from clickhouse_connect.driver.exceptions import ClickHouseError, OperationalError, StreamFailureError
from urllib3 import Timeout

from evidence_ledger.schemas.errors import LedgerError, Unreachable

Parameters = Mapping[str, Any] | None
_JSON = {"date_time_output_format": "iso", "output_format_json_quote_64bit_integers": 0}
_LONG_RESULT = {
    "max_bytes_before_external_sort": 32 * 2**20,
    "max_bytes_ratio_before_external_sort": 0,
    "max_block_size": 1024,
    "use_skip_indexes_on_data_read": 0,  # so that a part is ruled out before its many columns are opened
}
_INSERT = {
    "input_format_avro_allow_missing_fields": 1,
    "input_format_null_as_default": 1,
    "date_time_input_format": "best_effort",
}
_MOST_BYTES_IN_MEMORY = 4 * 2**20
_decode = msgspec.json.Decoder().decode


class ClickHouseSettings(msgspec.Struct, kw_only=True, frozen=True):
    """How to reach a ClickHouse server."""

    clickhouse: str = ""
    """Such as https://host:8443."""
    clickhouse_user: str = "default"
    clickhouse_password: str = ""
    clickhouse_database: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")] = "evidence"
    clickhouse_ca_file: str | None = None
    clickhouse_cluster: Annotated[str, msgspec.Meta(pattern=r"^[\w{}.-]+$")] | None = None

    def __repr__(self) -> str:  # the default would show the password
        return f"ClickHouseSettings(database={self.clickhouse_database!r})"


class QueryFailed(LedgerError):
    """ClickHouse refused a statement."""


class Database:
    """Outside text reaches SQL only as a bound parameter, such as `{run:String}`. Safe to share among threads."""

    def __init__(self, client: Client, settings: ClickHouseSettings, where: str, *, embedded: bool) -> None:
        self.client = client
        self.where = where
        self.embedded = embedded
        self.name = settings.clickhouse_database
        self.cluster = settings.clickhouse_cluster

    @classmethod
    def connect(cls, settings: ClickHouseSettings) -> "Database":
        url = urlsplit(settings.clickhouse if "://" in settings.clickhouse else f"http://{settings.clickhouse}")
        where = url.netloc.rpartition("@")[2]
        with explained(where):
            client = clickhouse_connect.get_client(
                interface=url.scheme,
                host=url.hostname,
                port=url.port or (8443 if url.scheme == "https" else 8123),
                username=url.username or settings.clickhouse_user,
                password=url.password or settings.clickhouse_password,
                ca_cert=settings.clickhouse_ca_file,
                settings=_JSON,
                compress=False,
                autogenerate_session_id=False,
                connect_timeout=5,
                send_receive_timeout=15,
            )
        client.timeout = Timeout(connect=5, read=600)  # type: ignore[attr-defined]
        client.database = settings.clickhouse_database
        return cls(client, settings, where, embedded=False)

    @classmethod
    def open(cls, folder: Path) -> "Database":
        """chDB allows one folder to a process, and one process to a folder."""
        settings = ClickHouseSettings()
        with explained(str(folder.resolve())):
            client = clickhouse_connect.get_client(interface="chdb", path=str(folder), settings=_JSON)
            client.command(f"CREATE DATABASE IF NOT EXISTS {settings.clickhouse_database}")
        client.database = settings.clickhouse_database
        return cls(client, settings, str(folder.resolve()), embedded=True)

    def command(self, sql: str, parameters: Parameters = None, *, use_database: bool = True) -> None:
        with explained(self.where):
            self.client.command(sql, parameters=dict(parameters or {}), use_database=use_database)

    def raw(self, sql: str, fmt: str, parameters: Parameters = None, settings: Parameters = None) -> bytes:
        with explained(self.where):
            return self.client.raw_query(sql, dict(parameters or {}), dict(settings or {}), fmt)

    def rows(self, sql: str, parameters: Parameters = None) -> list[dict[str, Any]]:
        """Rows as plain JSON values, with times in ISO 8601. Bytes that are not UTF-8 must be asked for as base64."""
        return [*map(_decode, self.raw(sql, "JSONEachRow", parameters).splitlines())]

    def lines(self, sql: str, fmt: str, parameters: Parameters = None, settings: Parameters = None) -> Iterator[bytes]:
        """A result of any size. It waits in a nameless file, so other queries can run while it is read."""
        with SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY) as spool:
            with explained(self.where):
                stream: Any = self.client.raw_stream(sql, dict(parameters or {}), dict(settings or {}), fmt)
                with closing(stream):
                    shutil.copyfileobj(stream, spool)
            spool.seek(0)
            yield from spool

    def json_lines(self, sql: str, parameters: Parameters = None, settings: Parameters = None) -> Iterator[bytes]:
        """As `rows`, in bounded memory and not yet decoded."""
        known = self.client.server_settings  # some are newer than a server may be
        tuning = {name: value for name, value in _LONG_RESULT.items() if name in known}
        clause = settings_clause({**tuning, **(settings or {})})
        return self.lines(f"{sql} {clause}", "JSONEachRow", parameters)

    def has_table(self, table: str) -> bool:
        with explained(self.where):
            return self.client.command(f"EXISTS TABLE {self.name}.{table}", use_database=False) == 1

    def insert(self, table: str, data: bytes, fmt: str) -> None:
        with explained(self.where):
            self.client.raw_insert(table, insert_block=data, fmt=fmt, settings=dict(_INSERT))

    def insert_rows(self, table: str, rows: Iterable[object]) -> None:
        """Each a dict or a record whose fields are columns."""
        self.insert(table, msgspec.json.Encoder().encode_lines(rows), "JSONEachRow")

    def close(self) -> None:
        self.client.close()


def settings_clause(settings: Mapping[str, Any]) -> str:
    """In the statement itself, because chDB streams no result of a call that has settings beside it."""
    return "SETTINGS " + ", ".join(f"{name} = {format_query_value(value)}" for name, value in settings.items())


@contextmanager
def explained(where: str) -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        if Path(where).is_absolute():
            raise Unreachable(f"cannot open the tables in {where}: {error}") from None
        raise Unreachable(f"cannot reach ClickHouse at {where}; check EVIDENCE_CLICKHOUSE") from None
    except (ClickHouseError, StreamFailureError, RuntimeError) as error:  # the last is what chDB itself raises
        cause = re.sub(r"(?s)^.*?DB::Exception: | \((version|for url) .*", "", str(error))
        raise QueryFailed(f"ClickHouse: {cause.strip()}") from None
