"""The semantic tier in the pipeline, on both engines, with a scripted judge."""

import asyncio
import sys

import pytest
from aiokafka import AIOKafkaProducer

from evidence_ledger.app.policies import read_policy
from evidence_ledger.client import LedgerError
from evidence_ledger.connections.kafka_clients import Consumer
from evidence_ledger.schemas.topics import QUESTIONS
from evidence_ledger.streams.judging import ERASURE_NOTICE, JudgeStage
from tests.support.deployment import Deployment
from tests.support.docs import ROOT
from tests.support.events import PRIMARY_URL, attempt, claim, evidence, unique
from tests.support.judge import BROKEN, OPENED, OPPOSITE, PARAPHRASE, SLOW, ScriptedJudge
from tests.support.sites import InProcess

POLICY = "[semantic]\nenabled = true\ntimeout_seconds = {}\n"


@pytest.fixture(scope="module", params=["in_process", "deployment"])
def site(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("semantic")
    if request.param == "in_process":
        with InProcess(folder, judge=ScriptedJudge()) as engine:
            yield engine
        return
    with Deployment(folder, request.getfixturevalue("kafka"), request.getfixturevalue("clickhouse")) as deployment:
        worker = deployment.worker()
        worker.variables |= {"EVIDENCE_JUDGE": "tests.support.judge:ScriptedJudge", "PYTHONPATH": str(ROOT)}
        worker.start()
        worker.wait_until(worker.is_ready)
        yield deployment


@pytest.fixture
def ledger(site, tenant):
    with site.connect(tenant, timeout=60) as connected:
        connected.apply_policy(POLICY.format(50))
        yield connected


def doubtful(text, passage, url="https://news.example/a", **fields):
    """A claim of high consequence always goes to the judge."""
    return attempt(claim(text, evidence(passage, url), consequence="high"), **fields)


def stated(text, url):
    return attempt(claim(text, evidence(text, url)))


def test_a_paraphrase_supports_and_its_score_is_recorded_with_the_sentence(site, ledger):
    verdict = ledger.submit(doubtful(OPENED, f"Nyheter på norsk. {PARAPHRASE}", PRIMARY_URL))
    [judged] = verdict.claims[0].evidence
    assert (verdict.may_proceed, judged.stance, judged.reasons) == (True, "supports", ["judged_by_model"])
    columns = "model, stance, supports, sentences, position"
    assert site.rows(f"SELECT {columns} FROM scores WHERE tenant = {{t:String}}", t=ledger.tenant) == [
        {"model": "scripted@1", "stance": "supports", "supports": 0.9, "sentences": [PARAPHRASE], "position": 1}
    ]


def test_a_model_never_raises_a_level(ledger):
    [judged] = ledger.submit(doubtful(OPENED, PARAPHRASE)).claims
    assert (judged.level, judged.decision, judged.evidence[0].stance) == ("C", "store_claim", "supports")


def test_a_passage_that_the_judge_finds_opposed_contests(ledger):
    assert "contested" in ledger.submit(doubtful(OPENED, OPPOSITE)).claims[0].flags


def test_claims_in_other_words_corroborate_without_sharing_a_level(ledger):
    first = ledger.submit(stated(OPENED, PRIMARY_URL)).claims[0]
    second = ledger.submit(stated(PARAPHRASE, "https://blog.example/")).claims[0]
    assert (second.independent_sources, second.level, second.flags) == (2, "C", [])
    ledger.submit(stated(PARAPHRASE, "https://third.example/"))
    standings = ledger.context([first.claim_id, second.claim_id]).details.values()
    assert [(each.level, each.independent_sources) for each in standings] == [("B", 3), ("C", 3)]


def test_opposed_claims_contest_until_one_is_retracted(site, ledger):
    first = ledger.submit(stated(OPENED, "https://a.example/")).claims[0]
    second = ledger.submit(stated(OPPOSITE, "https://b.example/")).claims[0]
    assert (second.rivals, "contested" in second.flags) == ([first.claim_id], True)
    assert ledger.context([first.claim_id]).withheld == {first.claim_id: "contested"}
    held = "memory_at(subject = 'Acme', at = '2200-01-01', known_at = '2200-01-01')"
    rows = site.rows(f"SELECT claim_id, rivals FROM {held} WHERE tenant = {{t:String}}", t=ledger.tenant)
    assert {"claim_id": first.claim_id, "rivals": [second.claim_id]} in rows
    assert ledger.resolve(first.claim_id, reason="saw the plant") == [second.claim_id]
    assert ledger.context([first.claim_id]).eligible == [first.claim_id]


def test_claims_that_race_still_meet(ledger):
    racing = [stated(OPENED, "https://a.example/"), stated(OPPOSITE, "https://b.example/")]
    for each in racing:
        ledger.emit(each)
    ids = [ledger.submit(each).claims[0].claim_id for each in racing]
    assert ledger.context(ids).withheld == dict.fromkeys(ids, "contested")


def test_a_step_waits_for_an_input_that_waits_for_the_judge(ledger):
    run = unique()
    ledger.emit(doubtful(OPENED, PARAPHRASE, PRIMARY_URL, run_id=run))
    assert ledger.submit(attempt(run_id=run, step_id="next", inputs_from=[{"step_id": "research"}])).reasons == []


def test_an_erasure_reaches_an_attempt_that_waits_for_the_judge(ledger):
    waiting = doubtful(OPENED, PARAPHRASE, PRIMARY_URL)
    ledger.emit(waiting)
    ledger.erase(source=PRIMARY_URL)
    assert ledger.context(subject="Acme").eligible == []


@pytest.mark.parametrize("text", [BROKEN, SLOW])
def test_a_judge_that_fails_or_is_late_gives_unconfirmed_and_never_a_pass(ledger, text):
    ledger.apply_policy(POLICY.format(1))
    verdict = ledger.submit(doubtful(text, text, PRIMARY_URL))
    [judged] = verdict.claims
    assert (judged.evidence[0].stance, judged.evidence[0].reasons) == ("unconfirmed", ["model_unavailable"])
    assert (verdict.verdict, "model_unavailable" in judged.flags) == ("failed", True)


@pytest.mark.parametrize(("text", "seconds", "expected"), [(OPENED, 50, "passed"), (SLOW, 1, "flagged")])
def test_a_doubted_statement_waits_for_its_score_and_is_never_failed_for_lack_of_one(ledger, text, seconds, expected):
    ledger.apply_policy(POLICY.format(seconds) + "[grounding]\nsentences = true\n")
    run_id = unique("run-")
    ledger.submit(attempt(run_id=run_id, step_id="read", producer={"kind": "tool"}, output=PARAPHRASE))
    reply = attempt(run_id=run_id, step_id="answer", producer={"kind": "model"}, input="What is new?", output=text)
    assert ledger.submit(reply).verdict == expected


def test_without_a_judge_only_the_attempts_that_need_it_wait(deploy):
    deployment = deploy(partitions=1)
    deployment.start_worker("--stages", "classify,weigh,gate")
    with deployment.connect() as ledger:
        ledger.apply_policy(POLICY.format(6))
        waiting = doubtful(OPENED, OPENED, PRIMARY_URL, run_id="r")
        ledger.emit(waiting)
        other = ledger.submit(attempt(run_id="r", step_id="other"))
        late = ledger.submit(waiting)
    assert other.sequence < late.sequence
    assert "model_unavailable" in late.claims[0].flags


def test_without_the_extra_such_a_policy_gets_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    (tmp_path / "policy.toml").write_text(POLICY.format(1))
    with pytest.raises(LedgerError, match="semantic"):
        read_policy(tmp_path / "policy.toml")


class Forgetful:
    def __init__(self):
        self.forgotten = asyncio.Queue()
        self.forget = self.forgotten.put_nowait


def test_a_judge_commits_again_after_a_failure_though_no_more_questions_come(deploy, monkeypatch):
    deployment = deploy(partitions=2)
    streams = deployment.streams
    commit, failures = Consumer.commit, [TimeoutError()]

    async def fail_once(consumer):
        if failures:
            raise failures.pop()
        await commit(consumer)

    async def judge_until_no_lag():
        judge = Forgetful()
        stage = asyncio.create_task(JudgeStage(streams, 2, judge).run())
        async with asyncio.timeout(90), AIOKafkaProducer(**streams.connection()) as producer:
            await producer.send_and_wait(streams.topic(QUESTIONS), ERASURE_NOTICE, b"acme")
            await judge.forgotten.get()
        await asyncio.to_thread(deployment.settle, 60, judge=True)
        stage.cancel()
        await asyncio.wait([stage])

    monkeypatch.setattr(Consumer, "commit", fail_once)
    asyncio.run(judge_until_no_lag())
    assert not failures


def test_a_judge_that_loses_a_partition_drops_its_whole_cache(deploy):
    """The notice of an erasure would go to the partition's next owner."""
    streams = deploy(partitions=2).streams

    async def second_judge_joins():
        first = Forgetful()
        stages = [asyncio.create_task(JudgeStage(streams, 2, first).run())]
        async with asyncio.timeout(90), AIOKafkaProducer(**streams.connection()) as producer:
            await producer.send_and_wait(streams.topic(QUESTIONS), ERASURE_NOTICE, b"acme")
            heard = [await first.forgotten.get()]
            stages.append(asyncio.create_task(JudgeStage(streams, 2, Forgetful()).run()))
            while heard[-1] is not None:
                heard.append(await first.forgotten.get())
        for stage in stages:
            stage.cancel()
        await asyncio.wait(stages)
        return set(heard)

    assert asyncio.run(second_judge_joins()) == {"acme", None}
