"""A query from outside only reads, and only its tenant. On chDB in process, and over HTTP."""

from contextlib import nullcontext

import pytest

from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.sinks.readers import ReadOnlyQuery
from tests.support.events import attempt, claim


@pytest.fixture(params=["in_process", "deployment"])
def site(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def ask(site):
    with site.engine.database() if hasattr(site, "engine") else nullcontext(site.database) as database:
        yield lambda sql, tenant=None: b"".join(ReadOnlyQuery(database, sql, tenant).lines("TSV")).decode()


def test_nothing_is_written_and_no_file_is_read(ask, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("secret")
    for sql in (
        "TRUNCATE TABLE attempt_log",
        "WITH 1 AS n INSERT INTO retention_log (days) SELECT n",
        "SELECT 1; DROP VIEW attempts",
        "SET readonly = 0",
        "SELECT * FROM (SELECT 1 SETTINGS readonly = 0)",
        f"SELECT 1 INTO/**/OUTFILE '{tmp_path}/out'",
        f"SELECT * FROM file('{secret}', LineAsString)",
        f"SELECT \"file\" ('{secret}')",
        f"SELECT * APPLY file FROM (SELECT '{secret}')",
        f"SELECT * FROM default.`{secret}`",
    ):
        with pytest.raises(LedgerError):
            ask(sql)
    assert not (tmp_path / "out").exists()
    assert ask("select 'file(x); INTO OUTFILE' -- {why:String}\n;") == "file(x); INTO OUTFILE\n"
    assert "attempts\n" in ask("SHOW TABLES")
    with pytest.raises(LedgerError, match="nowhere"):
        ask("SELECT nowhere FROM attempts")


def test_a_tenant_sees_only_its_own_rows(site, ask, tenant):
    own = f"{tenant}'\\"
    for name in (own, tenant):
        with site.connect(name) as ledger:
            ledger.context([ledger.submit(attempt(claim())).claims[0].claim_id])
    site.rows("SELECT 1")
    for source in ("attempts", "evidence", "requests", "claim_changes", "verdict_log AS aliased"):
        assert ask(f"SELECT count() FROM {source}", own) == "1\n"
    assert ask("WITH 'x' AS tenant SELECT count() FROM attempt_log", "x") == "0\n"
    for sql in ("SELECT * FROM merge('attempt_log')", "SELECT * FROM system.parts"):
        with pytest.raises(LedgerError, match="own views"):
            ask(sql, own)
