"""Access for those who only read: a guard around one query, and a role for a server's own users.

ClickHouse's `readonly` stops writes and changes of settings. It does not stop `file()`, `INTO OUTFILE` in chDB, or
`merge()` reading past a tenant's filter. So a query is first parsed and printed again by ClickHouse itself, which
leaves one statement in one spelling, and the words of that are checked.
"""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from clickhouse_connect.driver.binding import format_str, quote_identifier

from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.sinks.database import Database, QueryFailed, explained
from evidence_ledger.sinks.tenancy import TENANT_TABLES, row_filter, table_filters

_READS = re.compile(r"\(*(SELECT|WITH|EXPLAIN|DESCRIBE|SHOW|EXISTS)\b")
_QUOTED = re.compile(r"'(?:[^'\\]|\\.)*'|`((?:[^`\\]|\\.)*)`")
_FORMAT = re.compile(r" FORMAT (\w+)$")
_HARMLESS_TABLE_FUNCTIONS = {"numbers", "zeros", "values", "view", "format", "generateseries", "generate_series"}
_REACH_OUTSIDE = re.compile(
    r"(?i)\b(file|catboostEvaluate|hasColumnInTable|ai(?:Classify|Embed|Extract|Filter|Generate|Redact|Similarity"
    r"|Translate)|INTO OUTFILE|SETTINGS(?= \S+ =))\b"
)
_OUTPUT = {"output_format_json_quote_64bit_integers": "0", "output_format_json_validate_utf8": "1"}
_ELSEWHERE = """
SELECT name, 1 AS is_function FROM system.table_functions
UNION ALL SELECT name, 0 FROM system.databases WHERE name != currentDatabase()
"""


class ReadOnlyQuery:
    """A query from outside, checked so that it reads the ledger and nothing else."""

    def __init__(self, database: Database, query: str, tenant: str | None) -> None:
        """Raises LedgerError unless the query only reads the ledger."""
        self._database = database
        self._tenant = tenant
        statement = _as_parsed(database, query)
        self._refuse_unless_it_reads(_QUOTED.sub(lambda quoted: quoted[1] or "''", statement))
        self._sql = _FORMAT.sub("", statement)
        self.format = statement[len(self._sql) :].removeprefix(" FORMAT ")
        """The output format that the query itself names, if any."""

    def _refuse_unless_it_reads(self, words: str) -> None:
        if not _READS.match(words):
            raise LedgerError(f"the ledger is read-only here, so {words.split()[0]} is refused; use SELECT")
        found = _REACH_OUTSIDE.search(words)
        if found:
            raise LedgerError(f"the ledger is read-only here, and `{found[0]}` reaches beyond reading it")
        allowed = _HARMLESS_TABLE_FUNCTIONS | ({"system", "information_schema"} if self._tenant is None else set())
        for row in self._database.rows(_ELSEWHERE):
            use = row["name"] + ("(" if row["is_function"] else ".")
            if row["name"].lower() not in allowed and re.search(rf"(?i)(?<!\w){re.escape(use)}", words):
                raise LedgerError(f"only the ledger's own views and tables can be read here, not {row['name']}")

    def lines(self, fmt: str) -> Iterator[bytes]:
        wanted = _OUTPUT | {"date_time_output_format": "iso" if "JSONEachRow" in fmt else "simple"}
        settings = {name: value for name, value in wanted.items() if self._database.may_set(name)}
        if self._tenant is not None:
            settings["additional_table_filters"] = table_filters(self._database.name, self._tenant)
        if not self._database.is_read_only:
            settings["readonly"] = "1"  # last, as it locks the others
        if self._database.embedded:
            return self._in_own_session(fmt, settings)
        return self._database.lines(self._sql, fmt, settings=settings)

    def _in_own_session(self, fmt: str, settings: dict[str, str]) -> Iterator[bytes]:
        """A session of chDB never leaves `readonly` again."""
        import chdb

        with TemporaryDirectory() as folder:
            result = Path(folder, "result")
            with explained(self._database.where), closing(chdb.connect(self._database.where)) as session:
                session.query(f"USE {self._database.name}")
                for name, value in settings.items():
                    session.query(f"SET {name} = {format_str(value)}")
                session.query(f"{self._sql} INTO OUTFILE {format_str(str(result))} FORMAT {fmt}")
            with result.open("rb") as lines:
                yield from lines


def _as_parsed(database: Database, query: str) -> str:
    try:
        parsed = database.raw("SELECT formatQuerySingleLine({query:String})", "RawBLOB", {"query": query})
    except QueryFailed as error:
        raise QueryFailed(str(error).partition(": In scope SELECT formatQuery")[0]) from None
    try:
        return parsed.decode()
    except UnicodeDecodeError:
        raise LedgerError("the query holds bytes that are not UTF-8; write them with unhex()") from None


def _policy_condition(table: str, tenant: str | None) -> str:
    if tenant is None:
        return "1"
    return row_filter(table, format_str(tenant))


def reader_role(role: str, database: str, tenant: str | None, cluster: str | None) -> list[str]:
    """Views read as their caller, so a policy on each table binds them too."""
    name = quote_identifier(role)
    everywhere = f" ON CLUSTER {format_str(cluster)}" if cluster else ""
    policies = [
        f"CREATE ROW POLICY OR REPLACE {name}{everywhere} ON {database}.{table} FOR SELECT"
        f" USING {_policy_condition(table, tenant)} TO {name}"
        for table in TENANT_TABLES
    ]
    # The grant comes last, so that the role never reads without its policies.
    grant = f"GRANT{everywhere} SELECT ON {database}.* TO {name}"
    return [f"CREATE ROLE IF NOT EXISTS {name}{everywhere}", *policies, grant]
