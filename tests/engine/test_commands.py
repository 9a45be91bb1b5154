"""`demo`, `check` and `policy`."""

import json
import os
import select
import subprocess

import pytest

from evidence_ledger.app.local.child import python_module
from evidence_ledger.app.local.stack import COMMAND
from evidence_ledger.checks.stages.policy import InvalidPolicy, load_policy
from tests.support.commands import evidence, json_lines
from tests.support.events import PRIMARY_URL, REVENUE, attempt


def test_the_demo_tells_its_story_in_process_where_there_is_no_java():
    done = evidence("demo", "--json", variables={"PATH": ""})
    wire, orders, rivals, timed_out, retry, _, payment, stopped, audit = json_lines(done)
    assert "in process" in done.stderr
    assert (len(wire["claims"][0]["evidence"]), wire["claims"][0]["independent_sources"]) == (3, 1)
    assert "instructions_found" in orders["reasons"]
    assert all("contested" in each["flags"] for each in rivals["claims"])
    assert (timed_out["verdict"], retry["claims"][0]["level"], stopped["reasons"]) == ("failed", "A", ["input_failed"])
    assert (payment["verdict"], payment["grounding"]["findings"][0]["text"]) == ("failed", "acct_20471")
    assert audit["rows"][-1] == {"step_id": "order", "attempt": 1, "verdict": "failed", "why": "input_failed"}


def test_a_card_names_what_the_claim_contradicts_and_where_it_went(tmp_path):
    def check(text, *more):
        return evidence(
            "check", "--claim", text, "--passage", text, "--url", PRIMARY_URL, "--data-dir", tmp_path, *more
        )

    [first] = json_lines(check(REVENUE, "--json"))
    shown = check(REVENUE.replace("4.2", "3.1"), "--if-false", "the forecast\x1b[2J is wrong").stdout
    card = {line[:22].strip(): line[22:] for line in shown.splitlines()}
    assert card["Contradicts"] == first["claims"][0]["claim_id"]
    assert (card["Level"][0], card["Consequence if false"]) == ("B", "low: the forecast\\x1b[2J is wrong")
    assert (card["Decision"].startswith("store_fact"), str(tmp_path) in card["Written to"]) == (True, True)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[claims]\n\nfrom_citation = true", "line 3: .*did you mean from_citations"),
        ("[gate]\nfail_flagged = 'yes'", "line 2: gate.fail_flagged"),
        ("[[sources.primary]]\nurl = 'a.example'\n[[sources.primary]]\nurl = 'b.example'\nsubject = 'b'", "line 5"),
        ("[gate]\nfail_flagged = tru", "line 2"),
    ],
)
def test_a_mistake_in_a_policy_is_named_with_its_line(text, named):
    with pytest.raises(InvalidPolicy, match=named):
        load_policy(text)


@pytest.mark.parametrize(("more", "is_warned"), [("", True), ("[grounding]\nvalues = true", False)])
def test_a_strict_policy_that_turns_tracing_off_says_so(tmp_path, more, is_warned):
    (tmp_path / "policy.toml").write_text(f"[gate]\nfail_flagged = true\n{more}")
    (tmp_path / "chat.json").write_text(json.dumps([{"role": "assistant", "content": "Hello."}]))
    for command in ("policy check", "policy apply", "import chat.json --policy", "replay --policy"):
        done = evidence(*command.split(), "policy.toml", cwd=tmp_path)
        assert ("no invented values" in done.stderr) == is_warned, command


def test_a_policy_is_checked_then_applied_to_a_running_pipeline_as_an_event(deployment, tenant, tmp_path):
    (path := tmp_path / "policy.toml").write_text("[gate]\nfail_uncheked = true")
    assert "line 2" in evidence("policy", "check", path, status=2).stderr
    path.write_bytes(b"\xef\xbb\xbf[gate]\r\nfail_unchecked = true\r\n")
    [applied] = json_lines(deployment.evidence("policy", "apply", path, "--tenant", tenant, "--json"))
    with deployment.connect(tenant) as ledger:
        assert {(each.verdict, each.policy) for each in (ledger.submit(attempt()) for _ in range(8))} == {
            ("failed", applied["policy"])
        }
    assert deployment.rows("SELECT kind FROM requests WHERE tenant = {t:String}", t=tenant) == [{"kind": "policy"}]


def test_a_writer_on_a_pipe_gets_each_answer_before_its_next_line(deployment, tenant):
    command = python_module(COMMAND, "send", "-", "--wait", "--json", "--tenant", tenant)
    variables = os.environ | deployment.variables
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables, text=True) as send:
        for made in (attempt(), attempt()):
            print(json.dumps(made), file=send.stdin, flush=True)
            assert select.select([send.stdout], [], [], 90)[0]
            assert json.loads(send.stdout.readline())["run_id"] == made["run_id"]
