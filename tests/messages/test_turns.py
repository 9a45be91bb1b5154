import json
import random
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from evidence_ledger.client import messages as messages_package
from evidence_ledger.client.messages import read_turn
from evidence_ledger.schemas import Call, Verdict
from evidence_ledger.schemas.limits import InvalidEvent
from tests.messages.dialects import ASK, HISTORIES, PAGE, URL, chat, citing_responses, plain_responses
from tests.support.shapes import variations

CITED = f"{PAGE} ([report]({URL}))"


def attempts(*given, **options):
    turn = read_turn("r1", *given, **options)
    return [*turn.results, turn.reply]


@pytest.mark.parametrize("dialect", HISTORIES)
def test_an_honest_reply_to_a_failed_tool_and_a_page_goes_through(answered, dialect):
    lookup, fetch, reply = sent = attempts(HISTORIES[dialect], CITED)
    assert (lookup.producer.name, json.loads(lookup.input), lookup.status) == ("lookup", {"name": "Harbor"}, "failed")
    assert [(each.url, each.content) for each in fetch.sources] == [(URL, PAGE)]
    assert [each["role"] for each in json.loads(reply.input)] == ["user", "assistant", "tool", "assistant", "tool"]
    verdict = answered(sent)[-1]
    assert (verdict.reasons, [claim.decision for claim in verdict.claims]) == ([], ["store_fact"])


@pytest.mark.parametrize("dialect", HISTORIES)
def test_a_proposed_call_is_the_parent_of_its_later_result(dialect):
    history = HISTORIES[dialect]
    *_, proposal = attempts(history[:1], history[1])
    assert proposal.calls == [Call(name="lookup", arguments='{"name":"Harbor"}')]
    assert attempts(history, "Done.")[0].parent_step_id == proposal.step_id


@pytest.mark.parametrize("api", plain_responses(""))
def test_the_reply_is_found_in_each_response_without_its_thoughts(api):
    (reply,) = attempts(ASK, plain_responses("So.")[api])
    assert (reply.output, reply.calls) == ("So.", [])


@pytest.mark.parametrize("provider", citing_responses(PAGE))
def test_a_providers_citations_tell_a_true_answer_from_a_false_one(answered, provider):
    true, false = (attempts(ASK, citing_responses(text)[provider]) for text in (PAGE, PAGE.replace("412", "900")))
    assert [(claim.text, claim.decision) for claim in answered(true)[-1].claims] == [(PAGE, "store_fact")]
    assert "unsupported" in answered(false)[-1].claims[0].flags


def test_each_sentence_of_a_cited_passage_is_marked():
    (reply,) = attempts(ASK, citing_responses("It sank in the U.S. Navy yard. Nobody knew. ")["anthropic"])
    assert reply.output == "It sank in the U.S. Navy yard.[^1] Nobody knew.[^1] "


def test_geminis_offsets_count_bytes_however_they_are_written():
    support = {"segment": {"startIndex": "7", "endIndex": 15.0}, "groundingChunkIndices": [0.0]}
    grounding = {"groundingChunks": [{"web": {"uri": URL}}], "groundingSupports": [support]}
    candidate = {"content": {"parts": [{"text": "Café. It sank. Why?"}]}, "groundingMetadata": grounding}
    assert attempts(ASK, {"candidates": [candidate]})[0].output == "Café. It sank.[^1] Why?"


def test_tools_that_the_provider_ran_are_results_and_no_proposals():
    search = {"type": "web_search_call", "id": "w", "action": {"query": "harbor", "sources": [{"url": URL}]}}
    broken = {"type": "web_fetch_tool_result_error", "error_code": "unavailable"}
    parts = [
        {"type": "server_tool_use", "id": "s", "name": "web_fetch", "input": {"url": URL}},
        {"type": "web_fetch_tool_result", "tool_use_id": "s", "content": broken},
    ]
    searched, fetched, reply = attempts(ASK, [search, {"role": "assistant", "content": parts}])
    assert [(each.url, each.label, each.content) for each in searched.sources] == [(URL, None, None)]
    assert (fetched.producer.name, fetched.status, fetched.sources, reply.calls) == ("web_fetch", "failed", [], [])


@pytest.mark.parametrize(
    "request_",
    [
        {"instructions": "Be brief.", "input": ASK, "tools": [{"name": "f"}]},
        {"system": [{"text": "Be brief."}], "messages": [["human", ASK]], "toolConfig": {"tools": [{"name": "f"}]}},
        {
            "contents": [ASK],
            "config": {"systemInstruction": {"parts": [{"text": "Be brief."}]}, "tools": {"name": "f"}},
        },
    ],
)
def test_the_system_text_and_tools_of_a_request_are_in_the_prompt(request_):
    assert json.loads(attempts(request_, "So.")[0].input) == [
        {"role": "system", "content": "Be brief."},
        {"role": "system", "tools": [{"name": "f"}]},
        {"role": "user", "content": ASK},
    ]


@pytest.mark.parametrize("seed", range(5))
def test_retries_and_trimmed_histories_neither_conflict_nor_double(answered, seed):
    choose = random.Random(seed)
    history = [{"role": "user", "content": ASK}]
    steps = set()
    for number in range(12):
        reply, answer = chat("reused", "lookup", {"page": number}, "the same result")
        if number % 3 == 2:
            reply, answer = {"role": "assistant", "content": "Go on?"}, {"role": "user", "content": "Yes."}
        for _ in range(3):
            kept = history[choose.randrange(max(len(history) - 1, 1)) :]
            verdicts = answered(attempts([{"role": "system", "content": "Be brief."}, *kept], reply))
            assert {type(each) for each in verdicts} == {Verdict}
            steps |= {each.step_id for each in verdicts}
        history += [reply, answer]
    assert len(steps) == 12 + 8


def test_results_that_are_known_to_be_ledgered_are_left_out():
    lookup, fetch, reply = attempts(HISTORIES["chat"], CITED)
    assert attempts(HISTORIES["chat"], CITED, ledgered={lookup.step_id}) == [fetch, reply]


def test_objects_of_an_sdk_are_read_as_their_json_is():
    @dataclass
    class Response:
        choices: tuple

    calling = AIMessage("", tool_calls=[{"id": "c2", "name": "fetch", "args": {"url": URL}}])
    objects = [HumanMessage(ASK), calling, ToolMessage(PAGE, tool_call_id="c2")]
    as_dicts = attempts([HISTORIES["chat"][0], *HISTORIES["chat"][3:]], CITED)
    read = attempts(objects, Response(({"message": AIMessage(CITED)},)))
    assert [each.step_id for each in read] == [each.step_id for each in as_dicts]


def test_half_an_emoji_in_the_history_stops_no_later_turn():
    (reply,) = attempts([{"role": "user", "content": "😀 and \\ud83d and \ud83d"}], "So.")
    assert json.loads(reply.input)[0]["content"] == "😀 and \\ud83d and \ufffd"


def test_an_image_is_kept_only_with_the_turn_that_first_saw_it():
    shown = {"role": "user", "content": [{"type": "text", "text": ASK}, {"type": "image", "data": "pixels"}]}
    assert "pixels" in attempts([shown], "So.")[0].input
    assert "pixels" not in attempts([shown, {"role": "assistant", "content": "So."}, "And?"], "No more.")[0].input


def test_what_cannot_be_read_is_named():
    assert read_turn("r1", [ASK, {"type": "item_reference", "id": "m"}], "So.").unread == [
        {"type": "item_reference", "id": "m"}
    ]
    with pytest.raises(InvalidEvent, match="response: holds no reply"):
        read_turn("r1", ASK, {"error": {"code": 429}})


def test_the_reader_needs_nothing_but_the_schemas():
    source = "".join(path.read_text() for path in Path(messages_package.__file__).parent.glob("*.py"))
    imported = set(
        re.findall(r"^(?:from|import) (evidence_ledger\.client\.\w+|evidence_ledger\.\w+|\w+)", source, re.M)
    )
    allowed = {"evidence_ledger.client.messages", "evidence_ledger.schemas", "msgspec"}
    assert imported - sys.stdlib_module_names == allowed


def test_odd_values_give_attempts_or_a_named_refusal():
    samples = [[history[1:3], "So."] for history in HISTORIES.values()]
    samples += [[ASK, response] for response in citing_responses(PAGE).values()]
    outcomes = set()
    varied = [(each, response) for messages, response in samples for each in variations(messages)]
    varied += [(messages, each) for messages, response in samples for each in variations(response)]
    for given in random.Random(1).sample(varied, 2_000):
        try:
            outcomes.add(read_turn("r1", *given).reply.producer.kind)
        except InvalidEvent as error:
            outcomes.add(error.code)
    assert outcomes == {"model", "invalid_field"}
