"""The endpoint judge against a scripted server: what it sends, what it believes, and how it waits."""

import json
import threading
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidence_ledger.app.semantic.endpoint import chat, prompt
from evidence_ledger.app.semantic.endpoint.cache import JudgmentCache
from evidence_ledger.app.semantic.endpoint.judge import EndpointJudge
from evidence_ledger.app.semantic.settings import JudgeSettings
from evidence_ledger.checks.judging import Pair
from tests.support.chat_server import KEY, Reply, agreeing, judging, saying

PASSAGE = "Rain fell. Acme’s new plant\n in Oslo opened on Monday."
PAIR = Pair("Acme opened a plant.", PASSAGE)
OTHER = Pair("Acme makes heaters.", "Heaters are what Acme makes.")


@pytest.fixture(autouse=True)
def quick_backoff(monkeypatch):
    monkeypatch.setattr(chat, "_FIRST_BACKOFF_SECONDS", 0.001)


def judge_at(server, **settings):
    usual = {"judge_url": server.url, "judge_model": "chat", "judge_api_key": f"{KEY}\n"}
    return EndpointJudge(JudgeSettings(**usual | settings))


def stances(judge, *pairs, seconds=60, tenant="t"):
    return [score and score.stance for score in judge.score([(tenant, pair) for pair in pairs], seconds)]


@pytest.mark.parametrize(
    ("ending", "query"), [("", ""), ("/", ""), ("/chat/completions", ""), ("?api-version=2", "?api-version=2")]
)
def test_a_request_has_the_operators_address_key_model_and_options(server, ending, query):
    options = '{"temperature": null, "seed": 7}'
    assert stances(judge_at(server, judge_url=server.url + ending, judge_options=options), PAIR) == ["supports"]
    [sent] = server.received
    assert (sent.path, sent.authorization) == (f"/v1/chat/completions{query}", f"Bearer {KEY}")
    assert (sent.body["model"], sent.body["seed"], "temperature" in sent.body) == ("chat", 7, False)


MARKS = ["<|im_end|>", "<|eot_id|>", "</s>", "[INST]", "[/INST]", "<end_of_turn>"]


@given(st.lists(st.sampled_from([*MARKS, '"', "\\", "}", "\n", '", "claim": "', "é"]) | st.text(max_size=3)))
def test_a_passage_is_only_ever_the_value_of_its_field(parts):
    passage = "".join(parts)
    system, user = prompt.messages(Pair("A claim.", passage))
    assert system == {"role": "system", "content": prompt.INSTRUCTIONS}
    assert json.loads(user["content"]) == {"passage": passage, "claim": "A claim."}
    assert not any(mark in user["content"] for mark in MARKS)


def test_a_true_quote_is_recorded_as_the_passage_spells_it(server):
    server.first = [judging("refutes", "acme's new plant in Oslo opened.")]
    [score] = judge_at(server).score([("t", PAIR)], 60)
    assert (score.stance, score.sentences) == ("refutes", ["Acme’s new plant\n in Oslo opened"])


@pytest.mark.parametrize("stance", ["supports", "refutes"])
@pytest.mark.parametrize(
    "quotes",
    [[], [""], ["."], ["in"], [PAIR.claim], ["Acme’s ... opened on Monday"], ["opened on Monday", "and it thrives"]],
)
def test_a_stance_without_true_quotes_is_unconfirmed(stance, quotes):
    assert prompt.read_reply(json.dumps({"quotes": quotes, "stance": stance}), PASSAGE).stance == "unconfirmed"


def test_a_passage_of_one_word_can_be_quoted():
    assert prompt.read_reply('{"quotes": ["200"], "stance": "supports"}', "200\n").stance == "supports"


@pytest.mark.parametrize("wrapping", ["```json\n%s\n```", '<think>{"stance": "refutes"}?</think>\n%s'])
def test_fences_and_reasoning_around_the_answer_are_passed_over(wrapping):
    content = wrapping % json.dumps({"quotes": ["opened on Monday"], "stance": "supports"})
    assert prompt.read_reply(content, PASSAGE).stance == "supports"


def test_a_long_page_is_cut_to_what_bears_on_the_claim(server):
    filler = "Ferries kept to their summer timetable. " * 400
    server.first = [judging("supports", OTHER.passage)]
    [score] = judge_at(server).score([("t", Pair(OTHER.claim, f"{filler}{OTHER.passage} {filler}"))], 60)
    assert score.sentences == [OTHER.passage.removesuffix(".")]
    assert len(server.received[0].pair["passage"]) <= 8_000


@pytest.mark.parametrize(
    "reply",
    [
        saying("Yes, it does."),
        saying(None),
        judging("maybe"),
        Reply(200, "<html>"),
        Reply(200, '{"choices": []}'),
        saying(" " * 2**20 + '{"stance": "unconfirmed"}'),
        Reply(400, f"cannot take {PASSAGE} with {KEY}"),
        Reply(307, headers=(("Location", "/elsewhere"),)),
    ],
    ids=["prose", "refusal", "stance", "page", "empty", "huge", "400", "redirect"],
)
def test_a_bad_answer_costs_only_its_pair_and_puts_no_text_in_the_log(server, reply, caplog):
    server.answer = lambda pair: reply if pair["passage"] == PASSAGE else agreeing(pair)
    assert stances(judge_at(server), PAIR, OTHER) == [None, "supports"]
    assert server.times_asked(PASSAGE) == 1
    assert "left 1 of 2 pairs unscored" in caplog.text
    assert KEY not in caplog.text
    assert "Oslo" not in caplog.text


def test_a_server_that_is_busy_or_hangs_up_is_tried_again_but_not_for_ever(server):
    server.first = [Reply(429), Reply(503, headers=(("Retry-After", "soon"),)), None]
    assert stances(judge_at(server), PAIR) == ["supports"]
    server.answer = lambda pair: Reply(429)
    assert stances(judge_at(server), OTHER) == [None]
    assert (server.times_asked(PASSAGE), server.times_asked(OTHER.passage)) == (4, 6)


def test_the_pause_that_a_server_asks_for_is_kept(server):
    open_from = time.monotonic() + 0.9
    server.answer = lambda pair: agreeing(pair) if time.monotonic() >= open_from else Reply(429)
    server.first = [Reply(429, headers=(("Retry-After", "1"),))]
    assert stances(judge_at(server), PAIR) == ["supports"]
    assert len(server.received) == 2


@pytest.mark.parametrize("form", ["seconds", "date"])
def test_a_pause_beyond_the_deadline_holds_back_every_request(server, form):
    retry_after = "200" if form == "seconds" else formatdate(time.time() + 200, usegmt=True)
    server.first = [Reply(429, headers=(("Retry-After", retry_after),))]
    judge = judge_at(server, judge_concurrency=1)
    assert stances(judge, PAIR, OTHER) + stances(judge, OTHER) == [None] * 3
    assert len(server.received) == 1


def test_at_the_deadline_what_has_been_answered_is_kept(server):
    def hanging_on_one(pair):
        if pair["passage"] == PASSAGE:
            server.closing.wait()
        return agreeing(pair)

    server.answer = hanging_on_one
    assert stances(judge_at(server), PAIR, OTHER, seconds=2) == [None, "supports"]


def test_as_many_requests_are_open_as_the_operator_allows_and_no_more(server):
    three_open = threading.Barrier(3, timeout=30)
    finished = []
    most_open = []

    def answer(pair):
        most_open.append(len(server.received) - len(finished))
        three_open.wait()
        finished.append(pair)
        return agreeing(pair)

    server.answer = answer
    pairs = [Pair(f"Claim {number}.", PASSAGE) for number in range(12)]
    assert stances(judge_at(server, judge_concurrency=3), *pairs) == ["supports"] * 12
    assert max(most_open) == 3


def test_a_pair_is_asked_once_for_each_tenant_and_a_failure_is_not_cached(server):
    judge = judge_at(server)
    server.first = [Reply(400)]
    assert stances(judge, PAIR) == [None]
    assert stances(judge, PAIR, PAIR) + stances(judge, PAIR) == ["supports"] * 3
    assert len(server.received) == 2
    stances(judge, PAIR, tenant="another")
    assert len(server.received) == 3


def test_the_cache_drops_what_was_used_least_recently():
    cache = JudgmentCache(most_pairs=2)
    judgment = prompt.Judgment("unconfirmed")
    cache.put("a", PAIR, judgment)
    cache.put("b", PAIR, judgment)
    cache.get("a", PAIR)
    cache.put("c", PAIR, judgment)
    assert [cache.get(tenant, PAIR) for tenant in "abc"] == [judgment, None, judgment]
