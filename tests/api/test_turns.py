"""`POST /v1/turns`, and the TypeScript snippet of the docs."""

import os
import shutil
import subprocess

import pytest

from tests.support.docs import blocks
from tests.support.turns import HISTORY, HONEST, INVENTED, POLICY


@pytest.fixture
def check(api, tenant):
    with api.connect(tenant) as ledger:
        ledger.apply_policy(POLICY)
    return lambda **turn: api.call("POST", "/v1/turns", api.token(tenant, "emit"), json={"run_id": "chat", **turn})


def test_one_request_gives_the_verdict_and_words_for_the_model(check):
    stopped = check(messages=HISTORY, response={"choices": [{"message": INVENTED}]}).json()
    assert (stopped["may_proceed"], stopped["verdict"]["verdict"]) == (False, "failed")
    assert "23.10" in stopped["feedback"]
    passed = check(messages={"model": "m", "messages": HISTORY}, response=HONEST).json()
    assert (passed["may_proceed"], passed["feedback"]) == (True, "")


def test_a_text_that_was_cut_inside_an_emoji_still_gets_its_verdict(api, tenant):
    body = rb'{"run_id": "cut", "messages": [{"role": "user", "content": "Hi \ud83d"}], "response": "Hello."}'
    assert api.call("POST", "/v1/turns", api.token(tenant, "emit"), body=body).json()["may_proceed"]


def test_an_observed_turn_goes_on_and_is_marked(api, check, tenant):
    assert check(messages=HISTORY, response=INVENTED, observe=True).json()["may_proceed"]
    assert api.rows("SELECT cause FROM let_through WHERE tenant = {t:String}", t=tenant) == [{"cause": "observed"}]


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        ({"messages": HISTORY}, "missing required field `response`"),
        ({"messages": HISTORY, "response": {"surprise": 1}}, "holds no reply"),
        ({"messages": HISTORY, "response": HONEST, "tenant": "other"}, "unknown field `tenant`"),
        ({"messages": HISTORY, "response": HONEST, "run_id": " "}, "run_id: must not be empty"),
    ],
)
def test_a_turn_that_cannot_be_read_gets_no_status_200(check, turn, cause):
    response = check(**turn)
    assert (response.status, cause in response.json()["message"]) == (400, True)


def test_a_turn_of_an_erased_run_gets_no_status_200(api, check, tenant):
    with api.connect(tenant) as ledger:
        ledger.erase(run="chat")
    response = check(messages=HISTORY, response=HONEST)
    assert (response.status, "rejected as erased" in response.json()["message"]) == (400, True)


@pytest.mark.skipif(not (shutil.which("node") and shutil.which("tsc")), reason="needs node and tsc")
@pytest.mark.usefixtures("check")
def test_the_typescript_snippet_compiles_and_stops_an_invented_amount(api, tenant, tmp_path):
    [snippet] = blocks("guide/gating.md", "typescript")
    (tmp_path / "gate.mts").write_text("declare const process: { env: Record<string, string> };\n" + snippet)
    compiler = ["tsc", "--strict", "--skipLibCheck", "--target", "es2022", "--module", "nodenext", "gate.mts"]
    subprocess.run(compiler, cwd=tmp_path, check=True)
    variables = os.environ | {"EVIDENCE_URL": api.url, "EVIDENCE_TOKEN": api.token(tenant, "emit")}
    ran = subprocess.run(["node", "gate.mjs"], cwd=tmp_path, env=variables, check=True, capture_output=True, text=True)
    assert ran.stdout.startswith("stopped: [evidence-ledger]")
    assert "23.10" in ran.stdout
