"""Where a value came from, and what grounding found, as each report tells it."""

import json

import pytest

from evidence_ledger.app import embedded
from evidence_ledger.checks.stages.outbox import Outbox
from evidence_ledger.client import Ledger
from evidence_ledger.streams import metrics
from tests.support.commands import evidence, json_lines
from tests.support.events import attempt
from tests.support.turns import HISTORY, HONEST, INVENTED, calling

PAGE = "https://vendor.example/bank"
MODEL = {"kind": "model"}


def fill(ledger: Ledger):
    ledger.submit(attempt(run_id="pay", step_id="read", sources=[{"url": PAGE, "content": "Pay to acct_55021."}]))
    payment = {"name": "pay", "arguments": {"to": "acct_55021", "ref": "INV-7731"}}
    ledger.submit(attempt(run_id="pay", step_id="send", producer=MODEL, input="Pay the vendor.", calls=[payment]))
    ledger.check_turn("chat", HISTORY, calling("refund", "c2", to="acct_55021"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("values")
    with embedded(path) as ledger:
        fill(ledger)
    return path


def test_impact_lists_every_use_of_a_value_with_its_origin(folder):
    uses = json_lines(evidence("impact", "--value", "ACCT_55021", "--json", "--data-dir", folder))
    assert [(use["run_id"], use["origin_role"]) for use in uses] == [("pay", "source"), ("chat", "tool")]
    shown = evidence("impact", "--value", "acct_55021", "--data-dir", folder).stdout
    assert "a source read in read #1 (outside text)" in shown
    assert "2 uses in 2 runs." in shown


@pytest.mark.parametrize("name", [PAGE, "vendor.example"])
def test_impact_of_a_page_reaches_the_step_that_took_a_value_from_it(folder, name):
    found = json_lines(evidence("impact", name, "--json", "--data-dir", folder))
    assert {each["step_id"]: each["how"] for each in found if each["type"] == "step"} == {
        "read": "read",
        "send": "value",
    }


@pytest.mark.parametrize("report", [["replay"], ["dossier"], ["dossier", "--format", "html"]])
def test_a_report_on_a_run_has_its_origins_and_findings(folder, report):
    shown = evidence(*report, "pay", "--data-dir", folder).stdout.replace("\\", "")
    assert "from a source read in read #1" in shown
    assert "INV-7731" in shown


def test_replay_shows_what_grounding_would_have_found_under_another_policy(tmp_path):
    with embedded(tmp_path / "data") as ledger:
        ledger.apply_policy("[grounding]\nvalues = false")
        ledger.check_turn("chat", HISTORY, INVENTED)
    (tmp_path / "on.toml").write_text('[gate]\nfail_on = ["ungrounded_value"]')
    shown = evidence("replay", "--policy", tmp_path / "on.toml", "--data-dir", tmp_path / "data").stdout
    assert "finds ungrounded_value: No input gave $23.10" in shown
    assert "1 × unchecked -> failed" in shown


def test_erasing_a_page_empties_what_was_quoted_from_it_and_the_chains_hold(tmp_path):
    with embedded(tmp_path) as ledger:
        fill(ledger)
        ledger.erase(source=PAGE)
    uses = json_lines(evidence("impact", "--value", "acct_55021", "--json", "--data-dir", tmp_path))
    assert [use["run_id"] for use in uses] == ["chat"]
    quoted = evidence("sql", "SELECT reason, text, advice FROM findings", "--json", "--data-dir", tmp_path)
    assert json_lines(quoted) == [{"reason": "ungrounded_value", "text": "", "advice": ""}]
    evidence("integrity", "check", "--data-dir", tmp_path)


def test_an_import_ends_with_the_worst_findings_tool_calls_first(tmp_path):
    responses = [INVENTED] * 10 + [HONEST, calling("refund", "c2", to="acct_99999")]
    chats = [{"conversation_id": f"chat-{n}", "messages": [*HISTORY, each]} for n, each in enumerate(responses)]
    (tmp_path / "chats.json").write_text(json.dumps(chats))
    shown = evidence("import", "chats.json", cwd=tmp_path).stdout
    worst = shown.partition("11 findings in 11 steps.")[2]
    assert worst.index("called refund with to = acct_99999") < worst.index("said “The postage")
    assert worst.count("  run chat-") == 8


def test_findings_and_traced_values_are_counted(scratch):
    counters = (metrics.FINDINGS.labels("ungrounded_value"), metrics.TRACED)
    before = [counter._value.get() for counter in counters]
    outbox = Outbox()
    outbox.records.append((None, "", scratch.check_turn("chat", HISTORY, INVENTED), b""))
    metrics.count("gate", outbox)
    assert [counter._value.get() - was for counter, was in zip(counters, before, strict=True)] == [1, 1]
