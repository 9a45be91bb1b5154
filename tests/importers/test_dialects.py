"""Providers' forms and coding agents' logs, as files."""

import json

import pytest

from evidence_ledger.schemas import Call, codec
from tests.importers.exports import ANSWER, CHAT, MESSAGES, PARENT, QUESTION, export, span
from tests.messages.dialects import ASK, HISTORIES, PAGE, URL, plain_responses

TIME = "2026-05-04T10:00:00Z"
REPLY = {"role": "assistant", "content": PAGE}


def transcript(messages, **fields):
    lines = [{"type": each["role"], "message": each, "timestamp": TIME} for each in messages]
    return [{"sessionId": "s1", "cwd": "/srv/ferry", **fields, **line} for line in lines]


def rollout(items):
    lines = [("session_meta", {"id": "s1", "cwd": "/srv/ferry"}), *(("response_item", each) for each in items)]
    lines.insert(-1, ("event_msg", {"type": "agent_message", "message": "an aside"}))
    return [{"timestamp": TIME, "type": kind, "payload": payload} for kind, payload in lines]


FILES = {name: [{"messages": [*history, REPLY]}] for name, history in HISTORIES.items()}
FILES |= {f"{name}, one to a line": [*history, REPLY] for name, history in HISTORIES.items()}
FILES["Claude Code"] = [{"type": "summary", "summary": "an aside", "leafUuid": "u"}]
FILES["Claude Code"] += transcript([*HISTORIES["anthropic"], REPLY])
FILES["Codex"] = rollout([*HISTORIES["responses"], REPLY])


@pytest.mark.parametrize("form", FILES)
def test_each_form_gives_the_same_steps(imported, form):
    asking, lookup, fetching, fetch, reply = events = imported(*FILES[form])
    assert len({event.run_id for event in events}) == 1
    assert {"role": "user", "content": ASK} in [
        {"role": each["role"], "content": each.get("content")} for each in json.loads(asking.input)
    ]
    assert (asking.output, asking.calls) == (None, [Call(name="lookup", arguments='{"name":"Harbor"}')])
    assert (lookup.status, lookup.parent_step_id) == ("failed", asking.step_id)
    assert (fetch.parent_step_id, fetch.sources[0].url, fetch.sources[0].content) == (fetching.step_id, URL, PAGE)
    assert (reply.output, reply.inputs_from) == (PAGE, [])


@pytest.mark.parametrize("agent", ["Claude Code", "Codex"])
def test_a_coding_agents_log_is_named_by_its_session_and_loses_no_line(imported, agent):
    events = imported(*FILES[agent])
    told = [each["content"] for each in json.loads(events[0].input) if each["role"] == "system"]
    assert (events[0].run_id, events[0].finished_at.day) == ("s1", 4)
    assert "/srv/ferry" in told[0]
    assert b"an aside" in b"".join(map(codec.encode, events))


def test_a_subagent_is_a_run_of_its_own_and_a_record_with_a_session_is_no_log_line(imported):
    record = {"type": "chat", "sessionId": "s1", "thread_id": "t", "messages": [QUESTION, ANSWER]}
    events = imported(*transcript([QUESTION, ANSWER], isSidechain=True, agentId="a7"), record)
    assert {event.run_id for event in events} == {"s1-a7", "t"}


@pytest.mark.parametrize(
    ("api", "request_"),
    [
        ("responses", {"instructions": "Be brief.", "input": ASK}),
        ("anthropic", {"system": "Be brief.", "messages": [{"role": "user", "content": ASK}]}),
        ("bedrock", {"system": [{"text": "Be brief."}], "messages": [{"role": "user", "content": [{"text": ASK}]}]}),
        ("gemini", {"systemInstruction": {"parts": [{"text": "Be brief."}]}, "contents": [{"parts": [{"text": ASK}]}]}),
    ],
)
def test_a_logged_request_gives_its_system_text_to_the_reply(imported, api, request_):
    *steps, _ = imported({"request": request_, "response": plain_responses("So.")[api]})
    assert [each["content"] for each in json.loads(steps[0].input)] == ["Be brief.", ASK]
    assert steps[-1].output == "So."


@pytest.mark.parametrize("half", [chr(0xD83D), chr(0xDE00)], ids=["high", "low"])
def test_half_an_emoji_is_replaced_and_costs_no_record(imported, half):
    cut = {"role": "assistant", "content": f"😀 {half}"}
    spans = export(span({**CHAT, "gen_ai.completion": cut["content"]}), span(CHAT, spanId=PARENT))
    events = imported({"conversations": [{"messages": [cut]}, {"messages": MESSAGES}]}, spans, cut)
    assert len(events) == 7
    assert [event.output for event in events].count("😀 \ufffd") == 3


def test_a_number_that_json_lacks_is_null_in_a_log_and_an_error_in_an_event(imported):
    said = {"role": "assistant", "content": 'It printed "NaN" and Infinity.'}
    scores = [float("nan"), float("inf"), float("-inf")]
    reply, ending, event = imported({"messages": [said], "scores": scores}, {"step_id": "s", "output": scores})
    assert reply.output == said["content"]
    assert json.loads(ending.metadata) == {"scores": [None, None, None]}
    assert "it has no NaN" in event.message


def test_the_order_of_keys_in_a_coding_agents_log_changes_no_fingerprint(imported):
    setup = {"timestamp": TIME, "type": "session_meta", "payload": {"id": "s"}}
    answer = {"timestamp": TIME, "type": "response_item", "payload": ANSWER}
    (first,) = imported(setup, answer)
    (again,) = imported(json.dumps(setup, sort_keys=True), answer)
    assert again.fingerprint == first.fingerprint


def test_a_line_that_is_nested_too_deeply_costs_a_coding_agents_log_no_other(imported):
    deep = {"type": "attachment", "sessionId": "s", "attachment": json.loads("[" * 150 + "]" * 150)}
    refused, reply = imported(deep, {"type": "assistant", "sessionId": "s", "message": ANSWER})
    assert (refused.code, reply.output) == ("limit_exceeded", ANSWER["content"])


def test_the_agents_version_is_taken_from_a_span_or_a_record(imported):
    events = imported(export(span({**CHAT, "gen_ai.agent.version": "2.1"})), {"agent_version": 7, "messages": [ANSWER]})
    assert [event.agent_version for event in events] == ["2.1", "7", "7"]
