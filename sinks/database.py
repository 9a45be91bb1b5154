"""The way to ClickHouse: a server over HTTP, or chDB in this process. Every setting is an `EVIDENCE_*` variable."""

import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Annotated, Any

import clickhouse_connect
import msgspec
from clickhouse_connect.driver.binding import format_query_value
from clickhouse_connect.driver.client import Client
from clickhouse_connect.driver.exceptions import ClickHouseError, OperationalError, StreamFailureError
from urllib3 import Timeout
from urllib3.exceptions import HTTPError, ReadTimeoutError

from evidence_ledger.connections.settings import context_trusting
from evidence_ledger.schemas.errors import LedgerError, Unreachable
from evidence_ledger.sinks.parameters import within_field_limit
from evidence_ledger.sinks.server_url import parse_server_url

Parameters = Mapping[str, Any] | None
_PINNED = {
    "date_time_output_format": "iso",
    "output_format_json_quote_64bit_integers": 0,
    "output_format_json_named_tuples_as_objects": 1,
    "http_write_exception_in_output_format": 0,
    "join_use_nulls": 0,
    "aggregate_functions_null_for_empty": 0,
    "prefer_column_name_to_alias": 0,
    "async_insert": 0,  # an offset is committed when its insert returns, so the rows must be stored by then
}
"""What the project's SQL relies on, whatever the user's profile says."""
_TUNING = {"local_filesystem_read_method": "pread"}  # a thread pool costs more than reading a few rows of many columns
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
_CONNECT_SECONDS = 5
_COMMAND_SECONDS = 600
_MOST_BYTES_IN_MEMORY = 4 * 2**20
_SETTING_IS_READONLY = re.compile(r"setting in readonly mode|^Setting \w+ is readonly")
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
    clickhouse_timeout_seconds: Annotated[int, msgspec.Meta(ge=1, le=3600)] = 20
    """For how long a server may be silent. One that works on a long query reports its progress meanwhile."""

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
        self._settings = settings
        self._patient: Client | None = None
        self._transport: dict[str, int] = {}
        if not embedded:
            self._transport = {
                "wait_end_of_query": 1,  # or an error could come after status 200, in the middle of the rows
                "http_headers_progress_interval_ms": settings.clickhouse_timeout_seconds * 1000 // 4,
            }
        for name, value in (_PINNED | _TUNING).items():
            if self.may_set(name):
                client.set_client_setting(name, value)

    @classmethod
    def connect(cls, settings: ClickHouseSettings) -> "Database":
        where = parse_server_url(settings.clickhouse, settings.clickhouse_database).shown
        with explained(where):
            return cls(_http_client(settings), settings, where, embedded=False)

    @classmethod
    def open(cls, folder: Path) -> "Database":
        """chDB allows one folder to a process, and one process to a folder."""
        settings = ClickHouseSettings()
        with explained(str(folder.resolve())):
            client = clickhouse_connect.get_client(interface="chdb", path=str(folder))
            client.command(f"CREATE DATABASE IF NOT EXISTS {settings.clickhouse_database}")
        client.database = settings.clickhouse_database
        return cls(client, settings, str(folder.resolve()), embedded=True)

    @property
    def is_read_only(self) -> bool:
        """Whether the server itself keeps this user from writing."""
        return self.client.server_settings["readonly"].value != "0"

    def may_set(self, setting: str) -> bool:
        """Whether the server knows the setting and lets this user change it."""
        known = self.client.server_settings.get(setting)
        return known is not None and not known.readonly

    def command(self, sql: str, parameters: Parameters = None, *, use_database: bool = True) -> None:
        """A statement that returns no rows. It may take minutes, as a mutation reports no progress."""
        with explained(self.where):
            self._for_commands().command(sql, parameters=dict(parameters or {}), use_database=use_database)

    def _for_commands(self) -> Client:
        if self.embedded:
            return self.client
        if self._patient is None:
            patient = Database.connect(self._settings).client
            patient.timeout = Timeout(connect=_CONNECT_SECONDS, read=_COMMAND_SECONDS)  # type: ignore[attr-defined]
            self._patient = patient
        return self._patient

    def raw(self, sql: str, fmt: str, parameters: Parameters = None, settings: Parameters = None) -> bytes:
        with explained(self.where):
            return self.client.raw_query(*self._request(sql, parameters, settings), fmt)

    def _request(
        self, sql: str, parameters: Parameters, settings: Parameters
    ) -> tuple[str, dict[str, Any], dict[str, Any]]:
        sql, fitted = within_field_limit(sql, parameters or {})
        return sql, fitted, {**self._transport, **(settings or {})}

    def rows(self, sql: str, parameters: Parameters = None) -> list[dict[str, Any]]:
        """Rows as plain JSON values, with times in ISO 8601. Bytes that are not UTF-8 must be asked for as base64."""
        return [*map(_decode, self.raw(sql, "JSONEachRow", parameters).splitlines())]

    def server_rows(self, sql: str, parameters: Parameters = None) -> list[dict[str, Any]]:
        """As `rows`, from system tables, when the ledger's database may not exist yet."""
        with explained(self.where):
            found = self.client.raw_query(*self._request(sql, parameters, None), "JSONEachRow", use_database=False)
        return [*map(_decode, found.splitlines())]

    def lines(self, sql: str, fmt: str, parameters: Parameters = None, settings: Parameters = None) -> Iterator[bytes]:
        """A result of any size. It waits in a nameless file, so other queries can run while it is read."""
        with SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY) as spool:
            with explained(self.where):
                stream: Any = self.client.raw_stream(*self._request(sql, parameters, settings), fmt)
                with closing(stream):
                    shutil.copyfileobj(stream, spool)
            spool.seek(0)
            yield from spool

    def json_lines(self, sql: str, parameters: Parameters = None, settings: Parameters = None) -> Iterator[bytes]:
        """As `rows`, in bounded memory and not yet decoded."""
        tuning = {name: value for name, value in _LONG_RESULT.items() if self.may_set(name)}
        clause = settings_clause({**tuning, **(settings or {})})
        return self.lines(f"{sql} {clause}", "JSONEachRow", parameters)

    def has_table(self, table: str) -> bool:
        with explained(self.where):
            return self.client.command(f"EXISTS TABLE {self.name}.{table}", use_database=False) == 1

    def insert(self, table: str, data: bytes, fmt: str) -> None:
        with explained(self.where):
            self.client.raw_insert(table, insert_block=data, fmt=fmt, settings=_INSERT | self._transport)

    def insert_rows(self, table: str, rows: Iterable[object]) -> None:
        """Each a dict or a record whose fields are columns."""
        self.insert(table, msgspec.json.Encoder().encode_lines(rows), "JSONEachRow")

    def close(self) -> None:
        self.client.close()
        if self._patient:
            self._patient.close()


def _http_client(settings: ClickHouseSettings) -> Client:
    url = parse_server_url(settings.clickhouse, settings.clickhouse_database)
    # A bad file would look like a server that is down. The driver takes "certifi" for that package's own.
    if url.scheme == "https" and settings.clickhouse_ca_file not in (None, "certifi"):
        context_trusting(settings.clickhouse_ca_file, "EVIDENCE_CLICKHOUSE_CA_FILE")
    client = clickhouse_connect.get_client(
        interface=url.scheme,
        host=url.host,
        port=url.port,
        proxy_path=url.path,
        username=url.user or settings.clickhouse_user,
        password=url.password or settings.clickhouse_password,
        ca_cert=settings.clickhouse_ca_file,
        compress=False,
        autogenerate_session_id=False,
        connect_timeout=_CONNECT_SECONDS,
        send_receive_timeout=settings.clickhouse_timeout_seconds,
    )
    client.database = settings.clickhouse_database
    return client


def settings_clause(settings: Mapping[str, Any]) -> str:
    """In the statement itself, because chDB streams no result of a call that has settings beside it."""
    if not settings:
        return ""
    return "SETTINGS " + ", ".join(f"{name} = {format_query_value(value)}" for name, value in settings.items())


@contextmanager
def explained(where: str) -> Iterator[None]:
    """Turns whatever the driver raises into `Unreachable` or `QueryFailed`."""
    try:
        yield
    except (OperationalError, HTTPError) as error:  # the second escapes the driver while an answer is being read
        if Path(where).is_absolute():
            raise Unreachable(f"cannot open the tables in {where}: {error}") from None
        if isinstance(error.__cause__ or error, ReadTimeoutError):
            raise Unreachable(f"cannot reach ClickHouse at {where}: it did not answer in time") from None
        if isinstance(error, HTTPError):
            raise Unreachable(f"ClickHouse at {where} broke off its answer") from None
        raise Unreachable(f"cannot reach ClickHouse at {where}; check EVIDENCE_CLICKHOUSE") from None
    except (ClickHouseError, StreamFailureError, RuntimeError) as error:  # the last is what chDB itself raises
        cause = re.sub(
            r"(?s)^.*?DB::Exception: (?:Code: \d+\. DB::Exception: )?| \((version|for url) .*", "", str(error)
        )
        if _SETTING_IS_READONLY.search(cause):
            cause += "; this needs a user with readonly = 2, who may change settings but not data"
        raise QueryFailed(f"ClickHouse: {cause.strip()}") from None
