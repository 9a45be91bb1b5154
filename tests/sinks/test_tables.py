"""The tables, the views and the migrations, on a real ClickHouse."""

import json

import pytest
from msgspec.structs import replace

from evidence_ledger.checks.stages.items import Entry
from evidence_ledger.checks.stages.pipeline import Pipeline
from evidence_ledger.checks.stages.state import MemoryDisk, State
from evidence_ledger.checks.stages.wire import key_and_value
from evidence_ledger.client import calls
from evidence_ledger.schemas import codec
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.json_form import read_record
from evidence_ledger.sinks import migrate, records, writer
from evidence_ledger.sinks.database import Database
from evidence_ledger.sinks.deletion import delete_rows
from evidence_ledger.sinks.readers import reader_role
from evidence_ledger.sinks.tables import TABLES
from evidence_ledger.sinks.tenancy import TENANT_TABLES
from tests.support.events import attempt, claim, evidence

COLUMNS = """
SELECT table, groupArray(name) AS names FROM system.columns
WHERE database = currentDatabase() AND default_kind != 'MATERIALIZED' GROUP BY table
"""


@pytest.fixture
def database(in_process):
    with in_process.engine.database() as opened:
        yield opened


def test_each_table_has_the_fields_of_its_records_and_their_schemas(database):
    live = {row["table"]: set(row["names"]) for row in database.rows(COLUMNS)}
    names = {kind: name for name, kind in codec.KINDS.items()}
    for table in TABLES.values():
        kinds = [kind for kind in (table.record, table.event) if kind]
        declared = {field for kind in kinds for field in kind.__struct_fields__}
        avro = {field["name"] for kind in kinds for field in json.loads(codec.schema_texts(names[kind])[-1])["fields"]}
        assert live[table.name] - {"erased"} == declared == avro
    assert {name for name in live if name.endswith("_log")} - set(TENANT_TABLES) == {"retention_log"}


@pytest.fixture
def written(clickhouse, tenant):
    """A database of its own, and the records of a few events as the sink gets them."""
    dated = evidence(published_at="1066-10-14", retrieved_at="9999-12-31T23:59:59.999999Z")
    before_1970 = claim(valid_from="1969-12-31T23:59:58.25Z", valid_to="1969-12-31T23:59:59.000901Z")
    said = attempt(claim("Ünïcode \0 \\ ' 𝄞", dated), before_1970, run_id="r", output='{"sent_at":"12.000000"}')
    first = read_record(Attempt, said)
    pipeline = Pipeline(lambda *_: State(MemoryDisk()))
    for event in (first, replace(first, error="other"), calls.propose_skill("default", "Retry.").request):
        pipeline.run("classify", 0, Entry(1_800_000_000_000_000, codec.encode(event)))
    database = Database.connect(replace(clickhouse, clickhouse_database=tenant))
    migrate.migrate(database)
    yield database, pipeline.outbox.records
    database.close()


def test_views_never_show_a_redelivery_and_rows_read_back_as_they_were_written(written):
    database, made = written
    for table in TABLES.values():
        database.command(f"SYSTEM STOP MERGES {table.name}")
    for topic, key, record, event in made * 2:
        writer.write(database, topic.name, [key_and_value(key, record, event)])
    expected = {"attempt_log": 2, "attempts": 1, "verdicts": 1, "claims": 2, "evidence": 2, "rejections": 1}
    expected |= {"claim_changes": 2, "requests": 1, "skills": 1}
    assert {view: len(database.rows(f"SELECT 1 FROM {view}")) for view in expected} == expected
    for stream in TABLES:
        sent = [(record, event and codec.decode(event)) for topic, _, record, event in made if topic.name == stream]
        assert [(row.record, row.event or b"") for row in records.read(database, stream, "1")] == sent

    assert migrate.migrate(database) == []
    database.command("INSERT INTO schema_migrations (number, name) VALUES (9999, 'from the future')")
    with pytest.raises(LedgerError, match="newer version"):
        migrate.require_migrated(database)


def test_a_migration_that_was_never_recorded_can_run_again(written):
    database, _ = written
    schema = "SELECT create_table_query FROM system.tables WHERE database = currentDatabase() ORDER BY name"
    before = database.rows(schema)
    last_of_first_release = 5
    delete_rows(database, "schema_migrations", f"number > {last_of_first_release}", None)
    assert migrate.migrate(database) == [each.name for each in migrate.migrations()[last_of_first_release:]]
    assert database.rows(schema) == before


def parses(database, statement):
    return database.rows("SELECT formatQueryOrNull({sql:String}) AS parsed", {"sql": statement})[0]["parsed"]


def test_migrations_render_for_a_cluster(database):
    for migration in migrate.migrations():
        for statement in migration.statements:
            rendered = parses(database, migrate.rendered(statement, "evidence", "main"))
            assert "ON CLUSTER main" in rendered
            assert "ENGINE = Replicated" in rendered or "ENGINE" not in rendered


@pytest.mark.parametrize("cluster", [None, "main"])
def test_a_readers_role_is_valid_sql_whatever_the_tenant_is_called(database, cluster):
    *_, policy, _, grant = [parses(database, each) for each in reader_role("my role", "evidence", "o'x", cluster)]
    assert "USING tenant = 'o\\'x' TO `my role`" in policy
    assert grant.endswith("SELECT ON evidence.* TO `my role`")
