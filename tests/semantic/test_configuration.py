"""The operator names the judge. One that cannot load is an error with its cause, however the ledger is run."""

import asyncio
import json
import socket

import pytest

from evidence_ledger.app import embedded, embedded_async
from evidence_ledger.client import LedgerError
from tests.support.chat_server import KEY, Reply, agreeing, saying
from tests.support.commands import evidence as command
from tests.support.events import PRIMARY_URL, attempt, claim, evidence, observed
from tests.support.judge import OPENED, OPPOSITE, PARAPHRASE, ScriptedJudge
from tests.support.sites import InProcess
from tests.support.waiting import eventually

ENABLED = "[semantic]\nenabled = true\ntimeout_seconds = 50\ncandidates = 0\n"
ENDPOINT = {"EVIDENCE_JUDGE_URL": "http://SERVER/v1", "EVIDENCE_JUDGE_MODEL": "chat"}


@pytest.fixture
def policy(tmp_path):
    path = tmp_path / "policy.toml"
    path.write_text(ENABLED)
    return path


def doubtful(*passages):
    return attempt(claim(OPENED, *map(evidence, passages), consequence="high"))


def reasons(verdict):
    return [each.reasons for each in verdict.claims[0].evidence]


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"EVIDENCE_JUDGE": "absent:judge"}, "module:callable.*No module named 'absent'"),
        ({"EVIDENCE_JUDGE": "json:loads"}, "gave no judge: TypeError"),
        ({"EVIDENCE_JUDGE": "builtins:object"}, "gave no judge.*'judge'"),
        ({"EVIDENCE_JUDGE_MODEL": "/absent"}, "neither a folder nor a Hugging Face name"),
        ({"EVIDENCE_JUDGE_API_KEY": KEY}, "set EVIDENCE_JUDGE_URL"),
        (ENDPOINT | {"EVIDENCE_JUDGE": "json:loads"}, "not both"),
        (ENDPOINT | {"EVIDENCE_JUDGE_MODEL": ""}, "needs EVIDENCE_JUDGE_MODEL"),
        (ENDPOINT | {"EVIDENCE_JUDGE_URL": "SERVER/v1"}, "http or https address"),
        (ENDPOINT | {"EVIDENCE_JUDGE_URL": f"http://me:{KEY}@SERVER"}, "must not hold a user"),
        (ENDPOINT | {"EVIDENCE_JUDGE_API_KEY": f"{KEY}\nmore"}, "cannot be sent in a header"),
        (ENDPOINT | {"EVIDENCE_JUDGE_OPTIONS": "seed=1"}, "EVIDENCE_JUDGE_OPTIONS is not JSON"),
        (ENDPOINT | {"EVIDENCE_JUDGE_CONCURRENCY": "0"}, "EVIDENCE_JUDGE_CONCURRENCY"),
    ],
)
def test_a_mistake_in_the_settings_is_named(variables, cause, server, configure, policy):
    configure({name: value.replace("SERVER", server.address) for name, value in variables.items()})
    with pytest.raises(LedgerError, match=cause) as raised:
        embedded(policy=policy)
    assert KEY not in str(raised.value)
    assert not server.received


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(401, f"wrong key {KEY[:-2]}"), "status 401; check EVIDENCE_JUDGE_API_KEY$"),
        (Reply(404, f"no model chat for {KEY}"), r"status 404: 'no model chat for \[key\]'"),
        (Reply(200, "<html>"), "not a chat completion"),
        (saying("Hello!"), "not the JSON that was asked for"),
        (None, "the connection failed"),
    ],
)
def test_an_endpoint_that_refuses_is_named_with_its_reason(reply, cause, server, configure, policy):
    configure(server.variables | {"EVIDENCE_JUDGE_URL": f"{server.url}?key={KEY}"})
    server.answer = lambda pair: reply
    with pytest.raises(LedgerError, match=cause) as raised:
        embedded(policy=policy)
    assert KEY not in str(raised.value)


def test_an_address_at_which_nothing_listens_is_an_error(configure, policy):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        configure(ENDPOINT | {"EVIDENCE_JUDGE_URL": f"http://{address}/v1"})
        with pytest.raises(LedgerError, match=f"cannot use the judge at {address}: Cannot connect"):
            embedded(policy=policy)


def test_an_endpoint_that_is_busy_at_the_start_is_used_later_even_from_async_code(server, configure, policy):
    async def submit():
        async with embedded_async(policy=policy) as ledger:
            return await ledger.submit(doubtful(PARAPHRASE))

    configure(server.variables)
    server.first = [Reply(503)]
    assert reasons(asyncio.run(submit())) == [["judged_by_model"]]


def test_a_policy_cannot_choose_the_endpoint_or_its_model(server, configure, scratch):
    configure(server.variables)
    with pytest.raises(LedgerError, match="unknown key"):
        scratch.apply_policy(f'{ENABLED}url = "{server.url}"')
    scratch.apply_policy(f'{ENABLED}model = "dearer"')
    scratch.submit(doubtful(PARAPHRASE))
    assert [each.body["model"] for each in server.received] == ["chat", "chat"]


def test_a_passage_that_the_endpoint_refuses_spoils_no_other(server, configure, policy):
    configure(server.variables)
    server.answer = lambda pair: Reply(400) if pair["passage"] == OPPOSITE else agreeing(pair)
    with embedded(policy=policy) as ledger:
        verdict = ledger.submit(doubtful(OPPOSITE, PARAPHRASE))
    assert reasons(verdict) == [["model_unavailable"], ["judged_by_model"]]


def test_a_policy_whose_model_cannot_load_is_not_put_in_force(scratch):
    with pytest.raises(LedgerError, match="the model /absent is neither"):
        scratch.apply_policy(f'{ENABLED}model = "/absent"')
    assert reasons(scratch.submit(doubtful(OPENED))) == [[]]


def test_a_folder_whose_policy_needs_a_lost_judge_says_so_and_stays_usable(tmp_path, policy, configure):
    embedded(tmp_path / "data", policy=policy, judge=ScriptedJudge()).close()
    configure({"EVIDENCE_JUDGE": "json:loads"})
    with pytest.raises(LedgerError, match="gave no judge"):
        embedded(tmp_path / "data", policy=policy)
    with embedded(tmp_path / "data") as ledger:
        event = doubtful(OPENED)
        with pytest.raises(LedgerError, match="gave no judge"):
            ledger.submit(event)
        ledger.apply_policy("")
        assert reasons(ledger.submit(event)) == [[]]


@pytest.mark.parametrize("name", ["verify", "worker", "up"])
def test_commands_stop_with_the_cause(name, policy, tmp_path):
    arguments = {"verify": ["-", "--policy", policy], "worker": [], "up": ["--data-dir", tmp_path / "data"]}[name]
    done = command(name, *arguments, variables={"EVIDENCE_JUDGE": "absent:judge"}, status=2, cwd=tmp_path)
    assert "No module named 'absent'" in done.stderr


def test_a_worker_whose_endpoint_refuses_the_key_does_not_start(server, deploy):
    server.answer = lambda pair: Reply(401, KEY)
    done = command("worker", variables=deploy(partitions=1).variables | server.variables, status=1)
    assert "check EVIDENCE_JUDGE_API_KEY" in json.loads(done.stderr.splitlines()[-1])["message"]
    assert KEY not in done.stderr


@pytest.mark.parametrize("engine", ["in_process", "deployment"])
def test_an_erasure_empties_the_cache_of_its_tenant_alone(engine, server, configure, request):
    if engine == "in_process":
        configure(server.variables)
        site = InProcess(None)
    else:
        site = request.getfixturevalue("deploy")(partitions=2)
        worker = site.worker()
        worker.variables |= server.variables
        worker.start()
        worker.wait_until(worker.is_ready)

    def requests_for_one_more_attempt(ledger):
        before = server.times_asked(PARAPHRASE)
        assert reasons(ledger.submit(doubtful(PARAPHRASE))) == [["judged_by_model"]]
        return server.times_asked(PARAPHRASE) - before

    with site.connect("erasing", timeout=60) as erasing, site.connect("other", timeout=60) as other:
        for ledger in (erasing, other):
            ledger.apply_policy(ENABLED)
            assert [requests_for_one_more_attempt(ledger) for _ in range(2)] == [1, 0]
        erasing.erase(source="https://elsewhere.example/")
        eventually(lambda: requests_for_one_more_attempt(erasing))
        assert requests_for_one_more_attempt(other) == 0


@pytest.mark.parametrize(
    ("piece", "usually", "confirmed"),
    [
        (observed(OPENED), "store_fact", (["judged_by_model"], "store_claim")),
        (evidence(OPENED, PRIMARY_URL), "store_fact", (["judged_by_model"], "store_claim")),
        (evidence(OPENED), "store_claim", ([], "store_claim")),
    ],
    ids=["A", "B", "C"],
)
def test_with_confirm_facts_the_judge_sees_what_the_rules_would_make_a_fact(
    piece, usually, confirmed, server, configure
):
    configure(server.variables)
    server.answer = lambda pair: saying('{"stance": "unconfirmed"}')
    with embedded() as ledger:
        ledger.apply_policy(ENABLED)
        assert ledger.submit(attempt(claim(OPENED, piece))).claims[0].decision == usually
    with embedded() as ledger:
        ledger.apply_policy(f"{ENABLED}confirm_facts = true")
        [judged] = ledger.submit(attempt(claim(OPENED, piece))).claims
    assert (judged.evidence[0].reasons, judged.decision) == confirmed


def test_a_fact_that_the_judge_confirms_is_stored():
    with embedded(judge=ScriptedJudge()) as ledger:
        ledger.apply_policy(f"{ENABLED}confirm_facts = true")
        [judged] = ledger.submit(attempt(claim(OPENED, observed(OPENED)))).claims
    assert (judged.level, judged.decision, judged.evidence[0].reasons) == ("A", "store_fact", ["judged_by_model"])
