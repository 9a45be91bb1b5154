"""The small files that people keep by hand, as editors save them."""

import msgspec
import pytest
from click.testing import CliRunner

from evidence_ledger.app.audit.signing import read_checkpoint
from evidence_ledger.app.cli import main
from evidence_ledger.app.policies import read_policy
from evidence_ledger.app.web.tokens import Tokens
from evidence_ledger.app.webhooks.config import read_webhooks
from evidence_ledger.schemas.errors import LedgerError

TIME = "2026-03-01T09:00:00Z"
TOKEN = {"id": "t", "name": "café", "tenant": "a", "scopes": ["read"], "created_at": TIME, "hash": "00"}
CHECKPOINT = {"made_at": TIME, "heads": [], "erasures": {"café": "00"}, "retain_days": 0, "expired": {}}
WEBHOOK = '# Café\n[oncall]\nurl = "https://hooks.example/a"\nformat = "slack"\nreasons = ["contested"]\n'

each_reader = pytest.mark.parametrize(
    ("read", "text"),
    [
        (read_policy, '# Café\n[tools]\nacts = ["refund"]\n'),
        (read_webhooks, WEBHOOK),
        (read_checkpoint, msgspec.json.encode(CHECKPOINT).decode() + "\n"),
        (lambda path: Tokens(path).all(), msgspec.json.encode([TOKEN]).decode() + "\n"),
    ],
    ids=["policy", "webhooks", "checkpoint", "tokens"],
)


@each_reader
def test_a_byte_order_mark_and_windows_line_ends_change_nothing(read, text, tmp_path):
    (tmp_path / "plain").write_text(text, encoding="utf-8")
    (tmp_path / "windows").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read(tmp_path / "windows") == read(tmp_path / "plain")


@each_reader
@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named_with_the_file(read, text, encoding, tmp_path):
    (tmp_path / "saved").write_text(text, encoding=encoding)
    with pytest.raises(LedgerError, match="saved: the file is not UTF-8"):
        read(tmp_path / "saved")


def test_a_query_in_another_encoding_is_refused_before_a_ledger_is_opened(tmp_path):
    query = "SELECT 'café'".encode("cp1252")
    done = CliRunner().invoke(main, ["sql", "-", "--data-dir", str(tmp_path)], input=query)
    assert (done.exit_code, "standard input: the file is not UTF-8" in done.output) == (2, True)
