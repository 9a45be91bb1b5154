"""One tenant's view of ClickHouse. The server filters every table, so no query can forget to."""

from collections.abc import Iterator
from typing import Any

from clickhouse_connect.driver.binding import format_str

from evidence_ledger.sinks.database import Database, Parameters, settings_clause
from evidence_ledger.sinks.tables import TABLES

TENANT_TABLES = (*(table.name for table in TABLES.values()), "erasure_log", "redaction_log", "expiry_log")
_WITHOUT_TENANT_COLUMN = "expiry_log"
"""It holds records of every tenant, so a tenant sees none of it."""


class TenantDatabase:
    """Reads the tables and views as if they held one tenant's rows only.

    ClickHouse adds the filter to each table that a query reads, also in a subquery, a join or a
    view, and uses it on the primary key. The SQL must be the project's own: `readers.ReadOnlyQuery`
    guards a query from outside, which could name a setting or a table function.
    """

    def __init__(self, database: Database, tenant: str, *shared: str) -> None:
        self.tenant = tenant
        self._database = database
        self._filters = table_filters(database.name, tenant, *shared)

    def including(self, shared: str) -> "TenantDatabase":
        """With the rows that belong to no one tenant and are kept under the name `shared`."""
        return TenantDatabase(self._database, self.tenant, shared)

    def rows(self, sql: str, parameters: Parameters = None, settings: Parameters = None) -> list[dict[str, Any]]:
        """As `Database.rows`."""
        return self._database.rows(f"{sql} {settings_clause(self._settings(settings))}", parameters)

    def json_lines(self, sql: str, parameters: Parameters = None, settings: Parameters = None) -> Iterator[bytes]:
        """As `Database.json_lines`."""
        return self._database.json_lines(sql, parameters, self._settings(settings))

    def _settings(self, others: Parameters) -> dict[str, Any]:
        return {**(others or {}), "additional_table_filters": self._filters}


Readable = Database | TenantDatabase


def scoped(database: Database, tenant: str | None) -> Readable:
    """For a command that sees all tenants unless it is given one."""
    if tenant is None:
        return database
    return TenantDatabase(database, tenant)


def table_filters(database_name: str, *tenants: str) -> str:
    """The value of the setting `additional_table_filters` that hides all other tenants."""
    # In hex, since the driver looks for placeholders and keywords even inside a quoted name.
    names = [f"unhex('{tenant.encode(errors='surrogatepass').hex()}')" for tenant in tenants]
    pairs = []
    for table in TENANT_TABLES:
        full_name = format_str(f"{database_name}.{table}")
        pairs.append(f"{full_name}: {format_str(row_filter(table, *names))}")
    return "{" + ", ".join(pairs) + "}"


def row_filter(table: str, *tenants_as_sql: str) -> str:
    """The condition that a table's rows must meet to be seen by these tenants."""
    if table == _WITHOUT_TENANT_COLUMN:
        return "0"
    return " OR ".join(f"tenant = {tenant}" for tenant in tenants_as_sql)
