"""A run's page, held against the gate, `replay` and the dossier."""

import json
import random
import re
from datetime import UTC, datetime, timedelta

import pytest

from evidence_ledger.sinks.console import attempts, runs
from tests.console.pages import attempts_linked, every_page, text, timeline
from tests.support.commands import json_lines
from tests.support.events import attempt, claim, evidence
from tests.support.turns import HISTORY

FAILED_CHECK = [{"verifier": "tests", "result": "fail"}]
START = datetime(2026, 3, 1, tzinfo=UTC)


def send(ledger, run_id, *steps):
    """Each step is its id and its fields."""
    for step_id, fields in steps:
        ledger.emit(attempt(run_id=run_id, step_id=step_id, **fields))
    ledger.flush()


def fed_by(step_id, number=1):
    return {"inputs_from": [{"step_id": step_id, "attempt": number}]}


def during(first, last):
    return {"started_at": START + timedelta(seconds=first), "finished_at": START + timedelta(seconds=last)}


def banner(html):
    """For each root cause, its name and those of the steps that it stopped."""
    found = re.search(r'(?s)<section id="causes".*?</ol>', html)
    causes = re.findall(r"(?s)<li.*?</li>", found[0]) if found else []
    return [re.findall(r'#step-\d+">(.*?)</a>', cause) for cause in causes]


FAILS = {"status": "failed"}
STORIES = {
    "a retry fails after the first attempt blocked a step": (
        [("rates", FAILS), ("convert", fed_by("rates")), ("rates", FAILS | {"attempt": 2}), ("other", FAILS)],
        [["rates #1", "convert"], ["rates #2"], ["other"]],
    ),
    "a retry passes and the blocked step is not tried again": (
        [("rates", FAILS), ("convert", fed_by("rates")), ("rates", {"attempt": 2})],
        [["rates #1", "convert"]],
    ),
    "all is tried again and passes": (
        [("a", FAILS), ("b", fed_by("a")), ("a", {"attempt": 2}), ("b", {"attempt": 2} | fed_by("a", 2))],
        [],
    ),
    "a tool fails inside an agent": (
        [
            ("agent", FAILS | during(0, 9)),
            ("tool", FAILS | during(1, 2) | {"parent_step_id": "agent"}),
            ("report", fed_by("agent") | during(10, 11)),
        ],
        [["tool", "agent", "report"]],
    ),
    "an agent fails after its tool has recovered": (
        [
            ("tool", FAILS | {"parent_step_id": "agent"}),
            ("tool", {"attempt": 2, "parent_step_id": "agent"}),
            ("agent", FAILS),
        ],
        [["agent"]],
    ),
    "an agent fails in its second attempt, and its tool in the first": (
        [("tool", FAILS | {"parent_step_id": "agent"}), ("agent", {}), ("agent", FAILS | {"attempt": 2})],
        [["tool"], ["agent #2"]],
    ),
    "a blocked step has a fault of its own": (
        [("a", FAILS), ("b", fed_by("a") | {"checks": FAILED_CHECK})],
        [["a", "b"], ["b"]],
    ),
    "an input comes too late, and fails": ([("b", fed_by("a")), ("a", FAILS)], [["b"], ["a"]]),
    "a child is blocked by its parent": (
        [("parent", FAILS), ("child", fed_by("parent") | {"parent_step_id": "parent"})],
        [["parent", "child"]],
    ),
}


@pytest.mark.parametrize("story", STORIES)
def test_the_banner_names_each_root_cause_and_what_it_stopped(ledger, html, story):
    steps, expected = STORIES[story]
    send(ledger, "r", *steps)
    assert banner(html("/run", id="r")) == expected


def generated_run(chance):
    """Attempts that feed on earlier ones, and those among them that fail a check."""
    steps = []
    for _ in range(14):
        step_id = f"étape {chance.randrange(8)}"
        earlier = [{"step_id": name, "attempt": fields["attempt"]} for name, fields in steps]
        number = 1 + sum(name == step_id for name, _ in steps)
        inputs = chance.sample(earlier, min(len(earlier), chance.randrange(3)))
        steps.append((step_id, {"attempt": number, "inputs_from": inputs}))
    return steps, {(name, fields["attempt"]) for name, fields in chance.sample(steps, 3)}


def stopped_by_the_gate(ledger, run_id, steps, faulty):
    may_proceed = {}
    for name, fields in steps:
        checks = FAILED_CHECK if (name, fields["attempt"]) in faulty else []
        may_proceed[name] = ledger.submit(attempt(run_id=run_id, step_id=name, checks=checks, **fields)).may_proceed
    return {name for name in may_proceed if not may_proceed[name]}


@pytest.mark.parametrize("seed", range(5))
def test_a_root_cause_stopped_what_the_gate_stops_when_it_is_the_only_fault(ledger, html, command, seed):
    steps, faulty = generated_run(random.Random(seed))
    stopped_by_the_gate(ledger, "r", steps, faulty)
    alone = {fault: stopped_by_the_gate(ledger, str(fault), steps, {fault}) for fault in faulty}
    expected = {fault: stopped - {fault[0]} for fault, stopped in alone.items() if stopped}

    causes = json.loads(command("dossier", "r", "--json").stdout)["root_causes"]
    told = {(cause["step_id"], cause["attempt"]): {each["step_id"] for each in cause["stopped"]} for cause in causes}
    assert told == expected
    replayed = json_lines(command("replay", "r", "--json"))
    assert [line["root_cause"] for line in replayed if "root_cause" in line] == causes
    assert command("replay", "r").stdout.count("root cause") == command("dossier", "r").stdout.count("it stopped")
    shown = [[name.partition(" #")[0] for name in names] for names in banner(html("/run", id="r"))]
    assert shown == [[cause["step_id"], *(each["step_id"] for each in cause["stopped"])] for cause in causes]


@pytest.mark.parametrize("seed", range(3))
def test_each_step_is_drawn_below_its_parent_in_any_order_of_arrival_and_across_pages(ledger, html, monkeypatch, seed):
    monkeypatch.setattr(runs, "STEPS_A_PAGE", 12)
    chance = random.Random(seed)
    parents = {"0": None}
    for number in range(1, 30):
        parents[str(number)] = str(chance.choice([number - 1, number - 1, chance.randrange(number)]))
    steps = [(name, {"parent_step_id": parent, **during(chance.randrange(9), 9)}) for name, parent in parents.items()]
    send(ledger, "r", *chance.sample(steps, len(steps)))
    path = []
    drawn = {}
    for page in every_page(html, "/run", id="r"):
        rows = timeline(page)
        above = re.search(r'(?s)id="above".*?<ol', page)
        assert re.findall(r'">(\d+)</a>', above[0] if above else "") == path[: rows[0][2]][::-1]
        for name, _, depth in rows:
            drawn[name] = path[depth - 1] if depth else None
            path[depth:] = [name]
    assert drawn == parents


def test_parents_that_are_missing_or_form_a_circle_hide_no_step(ledger, html):
    parents = {"a": "b", "b": "a", "self": "self", "orphan": "gone"}
    send(ledger, "r", *((name, {"parent_step_id": parent}) for name, parent in parents.items()))
    page = html("/run", id="r")
    assert timeline(page) == [("self", 1, 0), ("orphan", 1, 0), ("a", 1, 0), ("b", 1, 1)]
    assert "Part of gone , which is not in the ledger" in text(page)


def test_only_a_compensation_that_passed_undoes_a_step(ledger, html):
    undoes = {"compensates": {"step_id": "charge"}}
    send(ledger, "r", ("charge", {}), ("refund", undoes | FAILS), ("void", undoes | {"checks": FAILED_CHECK}))
    shown = text(html("/run", id="r"))
    assert "Compensation failed: refund void" in shown
    assert "Undone by" not in shown
    send(ledger, "r", ("refund", undoes | {"attempt": 2}))
    assert "Undone by refund #2" in text(html("/attempt", run="r", step="charge"))


def test_the_end_of_every_text_and_list_of_an_attempt_can_be_reached(ledger, html, monkeypatch):
    monkeypatch.setattr(attempts, "CLAIMS_A_PAGE", 4)
    whole = ("input", "output", "error", "metadata")
    parts = ("check", "source", "passage", "content", "claim")
    long = {name: "word " * (25_000 if name in whole else 900) + f"end of {name}" for name in whole + parts}
    pieces = [evidence(f"Plant {number} is open.", f"https://p{number}.example/") for number in range(70)]
    claims = [claim(f"Plant {number} is open.", *pieces) for number in range(5)]
    sources = [{"locator": f"file-{number}."} for number in range(210)]
    fields = {name: long[name] for name in whole}
    fields["checks"] = [{"verifier": "tests", "result": "pass", "detail": long["check"]}]
    fields["sources"] = [*sources, {"locator": "last", "content": long["source"]}]
    quoted = evidence(long["passage"]) | {"content": long["passage"] + long["content"]}
    ledger.submit(attempt(*claims, claim(long["claim"], quoted), run_id="r", **fields))
    which = {"run": "r", "step": "research"}
    pages = [html("/attempt", **which, claims=min(number, 2), sources=number) for number in range(1, 6)]
    assert "Claims 1 to 4 of 6" in text(pages[0])
    assert "Sources 1 to 50 of 211" in text(pages[0])
    assert sum(page.count('<blockquote class="quote">Plant') for page in pages[:2]) == 5 * 70
    ends = [f"end of {name}" for name in long] + [source["locator"] for source in sources]
    assert [end for end in ends if not any(end in page for page in pages)] == []
    assert re.search(r"… [\d,]+ more characters .* and 1 more claim", text(html("/run", id="r")))


def test_a_conversation_reads_as_one(ledger, html):
    call = {"id": "c1", "type": "function", "function": {"name": "find_order", "arguments": '{"id":"PX-40917"}'}}
    history = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Where is PX-40917?"}]
    reply = {"role": "assistant", "tool_calls": [call]}
    ledger.check_turn("c" * 32, history, reply)
    history += [reply, {"role": "tool", "tool_call_id": "c1", "content": r'{"city":"Troms\u00f8","kg":1.50}'}]
    reply = {"role": "assistant", "content": "It is in Tromsø."}
    ledger.check_turn("c" * 32, history, reply)
    ledger.check_turn("c" * 32, [*history, reply, {"role": "user", "content": "Thanks!"}], reply)
    page = html("/run", id="c" * 32)
    said = r"User Where is PX-40917\? assistant .* calls find_order .* find_order .* It is in Tromsø.* User Thanks"
    assert re.search(said, text(page))
    assert text(page).count("User ") == 2
    assert ">Where is PX-40917?</a>" in html("/runs")
    tool = timeline(page)[1][0]
    assert "&#34;Tromsø&#34;,\n  &#34;kg&#34;: 1.50\n}" in html("/attempt", run="c" * 32, step=tool)


def test_spans_go_by_their_names_and_an_attempt_leads_to_the_others(ledger, html):
    span = {"metadata": {"name": "fetch rates"}, **during(0, 1)}
    send(ledger, "f" * 32, ("a" * 16, span | FAILS), ("a" * 16, span | {"attempt": 2}), ("b" * 16, fed_by("a" * 16)))
    assert "Blocked by fetch rates" in text(html("/run", id="f" * 32))
    page = html("/attempt", run="f" * 32, step="a" * 16, attempt=2)
    assert "<h1>fetch rates</h1>" in page
    assert attempts_linked(re.search(r'(?s)"Other attempts".*?</nav>', page)[0]) == [("a" * 16, 1)]
    assert "Root cause fetch rates" in text(html("/attempt", run="f" * 32, step="b" * 16))
    assert ">fetch rates</a>" in html("/runs")


def test_the_longest_ids_have_pages(ledger, html):
    name = "𠮷" * 512
    send(ledger, name, (name, FAILS))
    assert timeline(html("/run", id=name)) == [(name, 1, 0)]
    assert f"<h1>{name}</h1>" in html("/attempt", run=name, step=name)


def test_a_finding_is_marked_in_the_very_field_that_it_is_about(ledger, html):
    arguments = json.dumps({"note": "blå", "legs": [{"card": "card_12345"}, {"card": "card_1234"}]})
    call = {"id": "c2", "type": "function", "function": {"name": "pay", "arguments": arguments}}
    history = [*HISTORY, {"role": "user", "content": "Pay with card_12345."}]
    verdict = ledger.check_turn("r", history, {"role": "assistant", "tool_calls": [call]})
    page = html("/attempt", run="r", step=verdict.step_id)
    assert re.findall(r'<mark( class="bad")?[^>]*>(card_\d+)</mark></a>&#34;', page) == [
        ("", "card_12345"),
        (' class="bad"', "card_1234"),
    ]
    assert "card_1234 ungrounded value in calls[0].arguments.legs[1].card" in text(html("/run", id="r"))
    assert re.search("Why steps were flagged Ungrounded value 1", text(html("/")))


def test_the_banner_gives_the_last_line_of_a_traceback(ledger, html):
    error = "Traceback (most recent call last):\n" + '  File "fx.py", line 3\n' * 40 + "TimeoutError: no rates\n"
    send(ledger, "r", ("rates", {"status": "timed_out", "error": error}))
    assert "rates timed out. TimeoutError: no rates … the whole traceback" in text(html("/run", id="r"))


def test_the_list_says_how_many_agents_it_leaves_out(ledger, html):
    send(ledger, "r", *((name, {"agent": name}) for name in "abcde"))
    assert "a, b, c and 2 more agents" in text(html("/runs"))
