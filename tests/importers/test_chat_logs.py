import json

import pytest

from evidence_ledger.schemas import Attempt, codec
from evidence_ledger.schemas.events import Unreadable
from evidence_ledger.schemas.json_form import read_attempt
from tests.importers.exports import ANSWER, MESSAGES, QUESTION, calling, result
from tests.support.events import attempt
from tests.support.shapes import variations

STEPS = ["002-assistant", "003-find", "004-assistant"]
LAYOUTS = {
    "a bare list": [MESSAGES],
    "one to a line": MESSAGES,
    "a list of lists": [[MESSAGES]],
    "a record": [{"messages": MESSAGES}],
    "under another key": [{"dialogue": MESSAGES}],
    "in a wrapper": [{"conversations": [{"messages": MESSAGES}]}],
}
USE = {"type": "tool_use", "id": "a", "name": "find", "input": {"id": 7}}
DIALECTS = {
    "function_call": [
        {"role": "assistant", "function_call": {"name": "find", "arguments": '{"id": 7}'}},
        {"role": "function", "name": "find", "content": "shipped"},
    ],
    "Responses": [
        {"type": "function_call", "id": "fc", "call_id": "a", "name": "find", "arguments": '{"id": 7}'},
        {"type": "function_call_output", "call_id": "a", "output": "shipped"},
    ],
    "Anthropic": [
        {"role": "assistant", "content": [{"type": "text", "text": "Wait."}, USE]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "shipped"}]},
    ],
    "LangChain": [
        {"type": "ai", "content": "", "tool_calls": [{"id": "a", "name": "find", "args": {"id": 7}}]},
        {"type": "tool", "tool_call_id": "a", "content": "shipped", "status": "success"},
    ],
    "other roles": [{**MESSAGES[1], "role": "planner"}, result("a", "shipped", role="environment")],
    "parts": [MESSAGES[1], result("a", [{"type": "text", "text": "shipped"}], role=" TOOL")],
}


def steps(events):
    return [event.step_id for event in events]


def tools(events):
    return [event for event in events if event.producer and event.producer.kind == "tool"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_run(imported, layout):
    events = imported(*LAYOUTS[layout])
    assert (steps(events), events) == (STEPS, imported({"messages": MESSAGES}))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_result_meets_its_call_in_each_dialect(imported, dialect):
    _, tool, answer = events = imported([QUESTION, *DIALECTS[dialect], ANSWER])
    assert (steps(events), json.loads(tool.input), tool.output) == (STEPS, {"id": 7}, "shipped")
    assert (tool.parent_step_id, answer.input, answer.output) == ("002-assistant", None, "It has shipped.")


def test_a_logged_request_is_followed_by_its_response(imported):
    record = {"request": {"model": "m", "messages": MESSAGES[:-1]}, "response": {"choices": [{"message": ANSWER}]}}
    events = imported(record)
    assert (steps(events), events[2].producer.name) == ([*STEPS, "004-end"], "m")


def test_parallel_calls_and_reused_ids_find_their_own_arguments(imported):
    first, second = calling(("a", "find", 1), ("b", "find", 2), ("c", "find", 0)), calling(("c", "find", 3))
    events = imported(
        [first, result("b", "two"), result("a", "one"), second, result("c", "three"), result("z", "lost")]
    )
    assert [(each.input, each.output) for each in tools(events)] == [
        ("2", "two"),
        ("1", "one"),
        ("3", "three"),
        (None, "lost"),
    ]


@pytest.mark.parametrize(
    ("message", "failed"),
    [
        (result("a", "Error: no such order"), True),
        (result("a", "ERROR - timeout"), True),
        (result("a", "Error executing tool find"), True),
        (result("a", "requests.HTTPError: 503"), True),
        (result("a", "Traceback (most recent call last):"), True),
        (result("a", '{"error": {"code": 404}}'), True),
        (result("a", "no", is_error=True), True),
        (result("a", "no", status="error"), True),
        (result("a", '{"error": null, "status": "cancelled"}'), False),
        (result("a", "Error rates fell by 3%."), False),
        (result("a", "Terror: a history"), False),
        (result("a", "The log says Error: none"), False),
        (result("a", ""), False),
        (result("a", None), False),
    ],
)
def test_a_tools_failure_is_told_from_text_about_errors(imported, message, failed):
    (tool,) = tools(imported([MESSAGES[1], message]))
    assert (tool.status == "failed") == failed


def test_nothing_that_the_record_holds_is_lost(imported):
    messages = [{"role": "system", "content": "Be kind."}, *MESSAGES[:-1], {**ANSWER, "reasoning": "Hmm."}, "Bye."]
    kept = b"".join(map(codec.encode, imported({"messages": messages, "reward": 0.25})))
    assert [word for word in (b"Be kind.", b"order 7", b"shipped", b"Hmm.", b"Bye.", b"0.25") if word not in kept] == []


def test_a_run_without_messages_is_still_recorded(imported):
    (event,) = imported({"task_id": 3, "info": {"error": "no model"}, "traj": []})
    assert (event.step_id, "no model" in event.metadata) == ("000-end", True)


def test_runs_without_a_name_differ_by_content_but_not_by_order_of_keys(imported):
    records = [{"id": 1, "messages": MESSAGES}, {"messages": MESSAGES, "id": 1}, {"id": 1, "messages": MESSAGES[1:]}]
    first, reordered, other = (imported(record)[0].run_id for record in records)
    assert first.startswith("chat-1-")
    assert first == reordered != other


def test_a_named_log_that_grows_keeps_its_earlier_steps(imported):
    early, late = (imported({"thread_id": 9, "messages": MESSAGES[:length]}) for length in (3, 4))
    assert (late[: len(early)], late[-1].run_id) == (early, "9")


def test_interleaved_lines_are_sorted_into_their_conversations(imported):
    events = imported(*({**message, "conversation_id": name} for message in MESSAGES for name in "xy"))
    assert [(event.run_id, event.step_id) for event in events] == [(name, step) for name in "xy" for step in STEPS]


def test_our_own_events_pass_through_and_anything_else_is_named(imported):
    own = attempt(input=MESSAGES)
    event, misspelt, people, broken = imported(
        own, {"run_id": "r", "step": "s"}, {"staff": [{"role": "cook"}]}, "{oops"
    )
    assert event == read_attempt(own)
    assert "did you mean step_id" in misspelt.message
    assert people.message.endswith("its fields are 'staff'")
    assert broken.code == "invalid_json"


@pytest.mark.slow
def test_odd_values_in_every_field_give_attempts_or_rejections(imported):
    samples = [
        {"id": 1, "messages": each, "response": {"choices": [{"message": ANSWER}]}}
        for each in (MESSAGES, *DIALECTS.values())
    ]
    found = imported(*(json.dumps(each) for sample in samples for each in variations(sample)))
    assert {type(event) for event in found} == {Attempt, Unreadable}
    assert all(codec.decode(codec.encode(event)) == event for event in found)
