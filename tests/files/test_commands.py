"""`verify` and `send`, as a user runs them."""

import json
import select
import subprocess

from evidence_ledger.app.local.child import python_module
from evidence_ledger.app.local.stack import COMMAND
from evidence_ledger.schemas import events
from evidence_ledger.schemas.reasons import REJECTION_CODES
from tests.support.commands import evidence, json_lines
from tests.support.docs import ROOT
from tests.support.events import attempt, claim


def test_each_event_gets_one_line_in_order_and_a_rejection_gives_status_1():
    given = [attempt(claim(), run_id="r"), attempt(claimz=[]), attempt(run_id="r"), attempt(status="FAILED")]
    lines = json_lines(evidence("verify", "-", "--json", stdin=given, status=1))
    assert [line.get("verdict") or line["code"] for line in lines] == [
        "flagged",
        "unknown_field",
        "identity_conflict",
        "failed",
    ]
    assert lines[1]["message"] == "standard input, line 2: claimz: is not a field; did you mean claims?"


def test_a_missing_file_gives_status_2_alone_and_1_beside_a_good_one(tmp_path):
    assert "gone.jsonl" in evidence("verify", "gone.jsonl", cwd=tmp_path, status=2).stderr
    (tmp_path / "empty").touch()
    done = evidence("verify", "gone.jsonl", "empty", "-", stdin=[attempt(status="failed")], cwd=tmp_path, status=1)
    assert "empty holds no events" in done.stderr
    assert "1 event: 1 failed" in done.stdout


def test_a_pipe_gets_each_answer_before_it_sends_the_next_line():
    command = python_module(COMMAND, "verify", "-", "--json")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for line, kind in [(json.dumps(attempt()), "verdict"), ('{"run_id": oops}', "rejection"), ("1", "rejection")]:
            process.stdin.write(line.encode() + b"\n")
            assert select.select([process.stdout], [], [], 60)[0], line
            assert json.loads(process.stdout.readline())["type"] == kind


def test_send_ledgers_good_and_bad_events(deployment, tenant):
    done = deployment.evidence("send", "-", "--json", "--tenant", tenant, stdin=[attempt(), {"run_id": "r"}], status=1)
    assert json_lines(done) == [{"type": "sent", "events": 2, "rejected": 1}]
    for view in ("verdicts", "rejections"):
        assert len(deployment.rows(f"SELECT 1 FROM {view} WHERE tenant = {{tenant:String}}", tenant=tenant)) == 1


def test_the_docs_name_every_field_and_rejection_code():
    page = (ROOT / "docs" / "reference/events.md").read_text(encoding="utf-8")
    kinds = [events.Attempt, events.Claim, events.Evidence, events.Source, events.Check, events.Producer]
    names = [*REJECTION_CODES, *(name for kind in kinds for name in kind.__struct_fields__)]
    assert [name for name in names if f"`{name}`" not in page] == []
