"""The ledger under a server's own users: their grants, their profiles, and the database that they work in."""

import asyncio
import re
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from msgspec.structs import replace

from evidence_ledger.app.local.stack import as_variables
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.sinks import migrate, retention
from evidence_ledger.sinks.database import Database, QueryFailed
from evidence_ledger.sinks.erasure import apply
from evidence_ledger.sinks.maintenance import run_maintenance
from tests.audit.conftest import Commands
from tests.audit.stories import NEWS, STOCK, reorder
from tests.support.events import attempt
from tests.support.servers import local_clickhouse
from tests.support.sites import InProcess

pytestmark = pytest.mark.slow

MIGRATOR = "GRANT CREATE DATABASE, CREATE TABLE, CREATE VIEW, DROP VIEW, ALTER, SELECT, INSERT ON fresh.*"
WORKER = ("GRANT SELECT, INSERT, ALTER DELETE ON evidence.*", "GRANT SELECT ON system.parts")
READER = "GRANT SELECT ON evidence.*"
SYSTEM_TABLES = ("GRANT SELECT ON system.clusters", "GRANT SELECT ON system.macros")
SHARD = "<shard><replica><host>127.0.0.1</host><port>{port}</port></replica></shard>"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A ledger with a claim from prose, a request without an answer, and an erasure that is left to a sink."""
    path = tmp_path_factory.mktemp("users")
    with pytest.MonkeyPatch.context() as patch, InProcess(path) as site:
        patch.setattr(apply, "finish_erasures", lambda _: None)
        ledger = site.connect()
        reorder(ledger)
        ledger.apply_policy("[claims]\nfrom_citations = true")
        page = {"url": NEWS, "content": STOCK, "label": "1"}
        ledger.submit(attempt(producer={"kind": "model"}, sources=[page], output=f"{STOCK[:-1]} [1]."))
        ledger.erase(run="skimmer")
        with site.engine.database() as database:
            database.insert_rows("request_log", [{"tenant": "other", "request_id": "unanswered", "kind": "prepare"}])
    return path


@contextmanager
def server_for(folder, *grants, **profile):
    """chDB has one user, whom this gives just these grants and settings. Yields the settings that reach it."""
    settings = "".join(f"<{name}>{value}</{name}>" for name, value in profile.items())
    queries = "".join(f"<query>{grant}</query>" for grant in grants)
    user = f"<no_password/><profile>default</profile><grants>{queries}</grants>"
    users = f"<profiles><default>{settings}</default></profiles><users><default>{user}</default></users>"
    (folder / "users.xml").write_text(f"<clickhouse>{users}</clickhouse>")
    (folder / "config.xml").write_text(
        f"<clickhouse><users_config>{folder}/users.xml</users_config><macros><main>wide</main></macros>"
        f"<remote_servers><wide>{SHARD.format(port=1)}{SHARD.format(port=2)}</wide></remote_servers></clickhouse>"
    )
    with local_clickhouse(folder, Path(f"{folder}/clickhouse?config-file={folder}/config.xml")) as (_, reached):
        yield reached


def test_the_documented_grants_are_enough_to_migrate_insert_and_erase(folder, monkeypatch):
    hostile = {"async_insert": 1, "wait_for_async_insert": 0, "join_use_nulls": 1, "prefer_column_name_to_alias": 1}
    with server_for(folder, MIGRATOR, *SYSTEM_TABLES, *WORKER, **hostile) as settings:
        fresh = replace(settings, clickhouse_database="fresh")
        for cluster, cause in {"{main}": "wide has 2 shards", "absent": "knows no cluster"}.items():
            with pytest.raises(LedgerError, match=cause):
                migrate.migrate(Database.connect(replace(fresh, clickhouse_cluster=cluster)))

        ran = []
        with closing(Database.connect(fresh)) as database:
            command = database.command
            monkeypatch.setattr(database, "command", lambda sql, **more: (ran.append(sql), command(sql, **more)))
            migrate.migrate(database)
            assert migrate.pending(database) == []
        printed = Commands(variables=as_variables(fresh))("migrate", "--print-sql").stdout
        assert migrate.statements(printed) == [ran[0], "USE fresh", *ran[1:]]

        with closing(Database.connect(settings)) as database:
            with pytest.raises(QueryFailed, match="Not enough privileges"):
                database.command("DROP VIEW attempts")
            assert database.rows("SELECT getSetting('async_insert') AS is_on") == [{"is_on": False}]
            retention.retain(database, 36_500)
            monkeypatch.setattr(apply, "Sweep", None)  # a sweep in this process would hold up a worker's verdicts
            asyncio.run(run_maintenance(database, settings))
            assert database.rows("SELECT is_erased FROM attempts WHERE run_id = 'skimmer'") == [{"is_erased": 1}]


def views():
    """Each as it stands after FROM."""
    found = {}
    for statement in (each for migration in migrate.migrations() for each in migration.statements):
        view = re.match(r"CREATE OR REPLACE VIEW ([a-z]\w+)", statement)
        if view:
            names = sorted(set(re.findall(r"\{(\w+):", statement)))
            arguments = ", ".join(f"{name} = '{'' if name == 'subject' else '2200-01-01'}'" for name in names)
            found[view[1]] = view[1] + (arguments and f"({arguments})")
    return list(found.values())


def test_a_user_who_may_change_nothing_reads_every_view_from_any_database(folder):
    def rows(database, view):
        return sorted(database.raw(f"SELECT * FROM evidence.{view}", "TSVWithNamesAndTypes").splitlines())

    with server_for(folder, READER, readonly=2) as settings, closing(Database.connect(settings)) as database:
        expected = {view: rows(database, view) for view in views()}
        evidence = Commands(variables=as_variables(settings))
        assert STOCK in evidence("replay", "buy").stdout
        assert evidence("sql", "SELECT count() FROM attempts", "--tenant", "nobody").stdout == "0\n"

    with server_for(folder, READER, readonly=1, join_use_nulls=1, date_time_output_format="iso") as settings:
        with closing(Database.connect(settings)) as database:
            database.client.database = None
            assert {view: rows(database, view) for view in views()} == expected
        evidence = Commands(variables=as_variables(settings))
        assert evidence("sql", "SELECT count() FROM claims WHERE run_id = 'buy'").stdout == "2\n"
        assert "readonly = 2" in evidence("replay", "buy", status=2).stderr
        assert "readonly = 2" in evidence("sql", "SELECT 1", "--tenant", "default", status=2).stderr
