"""Statements of fact in a reply are scored against the run's grounds (N6)."""

import json
import random

import pytest

from evidence_ledger.app import embedded
from evidence_ledger.checks.judging import Score
from evidence_ledger.checks.text.grounding.replies import Reply
from evidence_ledger.checks.text.grounding.sentences.review import MOST_GROUND_CHARS
from evidence_ledger.checks.text.grounding.sentences.scorer import BIT, chance_of_any
from evidence_ledger.checks.text.grounding.sentences.statements import read_statements
from tests.support.events import unique
from tests.support.sites import InProcess

POLICY = "[grounding]\nsentences = true\n"
WITH_JUDGE = POLICY + "[semantic]\nenabled = true\n"
PAGE = "The ferry leaves from the north pier. Bicycles travel free. Ticket prices fell. The kiosk sells coffee."
GYM = json.dumps(
    {
        "name": "Northside Gym",
        "hasSauna": False,
        "towel_service": True,
        "childcare": None,
        "hours": {"Monday": "6:00-22:00", "Tuesday": "6:00-22:00", "Wednesday": "8:00-20:00"},
    }
)
TRUE = "The ferry leaves from the north pier."
INVENTED = "A jazz quartet entertains passengers on the upper deck."
REWORDED = "Cyclists bring their bikes aboard at zero cost on the ferry."


def answer(ledger, reply, result=PAGE, *, run_id=None, **read):
    run_id = run_id or unique("run-")
    if result is not None:
        ledger.submit({"run_id": run_id, "step_id": "read", "producer": {"kind": "tool"}, "output": result, **read})
    step = {"run_id": run_id, "step_id": "answer", "producer": {"kind": "model"}, "input": "Tell me.", "output": reply}
    return ledger.submit(step)


def found(verdict):
    findings = verdict.grounding.findings if verdict.grounding else []
    return [finding for finding in findings if finding.reason == "ungrounded_sentence"]


@pytest.fixture
def ledger(scratch):
    scratch.apply_policy(POLICY)
    return scratch


def test_an_invented_sentence_is_found_at_its_place(ledger):
    reply = f"Hello! {TRUE}\n- {INVENTED} Anything else?"
    verdict = answer(ledger, reply)
    [finding] = found(verdict)
    assert (verdict.verdict, verdict.reasons) == ("flagged", ["ungrounded_sentence"])
    assert reply[finding.start : finding.end] == finding.text == INVENTED
    assert "jazz, quartet" in finding.advice
    assert verdict.grounding.risk > 0.5


def test_a_reply_that_is_borne_out_has_been_checked(ledger):
    verdict = answer(ledger, f"{TRUE} You can buy coffee at the kiosk.")
    assert (verdict.verdict, verdict.grounding.risk < 0.5) == ("passed", True)


def test_sentences_are_off_by_default(scratch):
    assert answer(scratch, INVENTED).verdict == "unchecked"


def test_sentences_need_no_tracing_of_values_and_can_fail_a_step(scratch):
    scratch.apply_policy(POLICY + 'values = false\n[gate]\nfail_on = ["ungrounded_sentence"]\n')
    verdict = answer(scratch, f"{INVENTED} It costs $77.")
    assert (verdict.verdict, verdict.reasons) == ("failed", ["flagged_not_allowed", "ungrounded_sentence"])


@pytest.mark.parametrize("result", [None, "word " * (MOST_GROUND_CHARS // 5 + 1)], ids=["nothing", "too much"])
def test_a_run_whose_grounds_cannot_be_read_stays_unchecked(ledger, result):
    assert answer(ledger, INVENTED, result).verdict == "unchecked"


def test_a_ground_from_long_ago_still_bears_a_statement_out(ledger):
    for number, result in enumerate([INVENTED, *(f"Page {number} is empty." for number in range(40))]):
        ledger.submit({"run_id": "r", "step_id": str(number), "producer": {"kind": "tool"}, "output": result})
    assert answer(ledger, INVENTED, run_id="r").verdict == "passed"


@pytest.mark.parametrize(
    "text",
    [
        "Good morning, Captain Haddock!",
        "Would a cabin with a porthole suit you?",
        "I can arrange a taxi to the harbour.",
        "I'm sorry, but I cannot discuss rival companies.",
        "The page does not mention wheelchair ramps.",
        "Let me know if you need a hotel.",
        "## Seasonal crossings",
        "| Vessel | Tonnage |\n|---|---|",
        "```\nThe moon is made of cheese.\n```",
    ],
)
def test_what_states_nothing(text):
    assert list(read_statements(Reply(text, "output"))) == []


@pytest.mark.parametrize("courtesy", ["I'm sorry, but ", "Please note that ", "Thanks for waiting, ", "1. "])
def test_a_courtesy_does_not_hide_the_fact_after_it(courtesy):
    [statement] = read_statements(Reply(courtesy + "the pier was demolished.", "output"))
    assert statement.text == "the pier was demolished."


@pytest.mark.parametrize(
    ("reply", "held"),
    [
        ("Northside Gym has a sauna.", "hasSauna is false"),
        ("Northside Gym has no towel service.", "towel_service is true"),
        ("Northside Gym has childcare.", "childcare is null"),
        ("The gym's hours are 6 am to 10 pm from Monday to Wednesday.", "Wednesday 8:00-20:00"),
        ("Northside Gym has no sauna, but it has a towel service.", None),
        ("A sauna is not available at Northside Gym.", None),
        ("The gym's hours are 6 am to 10 pm on Monday and Tuesday, and 8 am to 8 pm on Wednesday.", None),
    ],
)
def test_a_record_is_read_by_field(ledger, reply, held):
    findings = found(answer(ledger, reply, GYM))
    assert [held in finding.advice for finding in findings] == ([True] if held else [])


@pytest.mark.parametrize("reply", ["Ticket prices rose.", "The kiosk does not sell coffee."])
def test_the_grounds_own_words_with_another_answer_are_found(ledger, reply):
    [finding] = found(answer(ledger, reply))
    assert finding.origin.step_id == "read"


def test_advice_does_not_carry_outside_text_to_the_model(ledger):
    sources = [{"url": "https://blog.example/ferry", "content": "The upper deck has a zebra mural."}]
    [finding] = found(answer(ledger, INVENTED, "", sources=sources))
    assert (finding.origin.trust, "zebra" in finding.advice) == ("outside", False)


def test_any_reply_gets_findings_that_lie_where_they_say(ledger):
    draw = random.Random(6)
    pieces = [
        *PAGE.split(),
        *INVENTED.split(),
        *"\n-#*:?!`",
        "1.",
        "no",
        "is",
        "and",
        "sauna",
        "Monday",
        "9 pm",
        "猫",
        "I",
    ]
    findings = 0
    for _ in range(150):
        reply = " ".join(draw.choices(pieces, k=draw.choice([1, 3, 12, 400])))
        verdict = answer(ledger, reply, draw.choice([PAGE, GYM, "", "?"]))
        assert verdict.verdict != "failed"
        for finding in found(verdict):
            findings += 1
            assert finding.text.split()[0] in reply[finding.start : finding.end]
            assert "\n" not in finding.advice
    assert findings > 20


def test_the_chance_of_a_fault_grows_with_each_score():
    assert [chance_of_any(scores) for scores in ([], [0], [0, 0], [2 * BIT], [-(10**9)])] == [0, 500, 750, 800, 0]
    chances = [chance_of_any([score]) for score in range(-12 * BIT, 12 * BIT, 777)]
    assert chances == sorted(chances)


class FixedJudge:
    identity = "fixed@1"

    def __init__(self, stance):
        self.stance = stance
        self.pairs = []

    def judge(self, pairs):
        self.pairs += pairs
        if self.stance is None:
            raise RuntimeError("out of memory")
        return [Score(self.stance, sentences=[pair.passage]) for pair in pairs]


def judged(judge, reply, result=PAGE):
    with embedded(judge=judge) as ledger:
        ledger.apply_policy(WITH_JUDGE)
        return answer(ledger, reply, result)


def test_the_judge_clears_a_paraphrase(ledger):
    judge = FixedJudge("supports")
    by_rules = answer(ledger, REWORDED)
    verdict = judged(judge, REWORDED)
    assert (by_rules.verdict, verdict.verdict) == ("flagged", "passed")
    assert verdict.grounding.risk < by_rules.grounding.risk
    assert [(pair.claim, TRUE in pair.passage) for pair in judge.pairs] == [(REWORDED, True)]


def test_the_judge_finds_what_the_rules_only_doubt(ledger):
    reply = "The ferry leaves from the old pier."
    assert not found(answer(ledger, reply))
    assert [finding.text for finding in found(judged(FixedJudge("refutes"), reply))] == [reply]


def test_the_judge_is_not_asked_about_a_field():
    judge = FixedJudge("supports")
    assert (judged(judge, "Northside Gym has a sauna.", GYM).verdict, judge.pairs) == ("flagged", [])


@pytest.mark.parametrize("reply", [REWORDED, "The ferry leaves from the old pier."])
def test_without_a_score_the_rules_stand(ledger, reply):
    judge = FixedJudge(None)
    verdict = judged(judge, reply)
    by_rules = answer(ledger, reply)
    assert judge.pairs
    assert (verdict.verdict, verdict.reasons, verdict.grounding) == (
        by_rules.verdict,
        by_rules.reasons,
        by_rules.grounding,
    )


def test_a_statements_score_is_ledgered(tmp_path):
    with InProcess(tmp_path, judge=FixedJudge("supports")) as site:
        with site.connect("default") as ledger:
            ledger.apply_policy(WITH_JUDGE)
            assert answer(ledger, f"{TRUE} {REWORDED}", run_id="r").verdict == "passed"
        rows = site.rows("SELECT step_id, claim_id, claim_position, position, model, stance FROM scores")
        assert {
            "step_id": "answer",
            "claim_id": "",
            "claim_position": 0,
            "position": 2,
            "model": "fixed@1",
            "stance": "supports",
        } in rows
