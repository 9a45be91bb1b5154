"""Plans at their edges: odd arguments, restarts, cycles and long chains."""

import asyncio
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidence_ledger.app import embedded
from evidence_ledger.checks.stages.gate.chains import MAX_CHAIN, MAX_DEPTH
from evidence_ledger.client import Plan, Rejected
from tests.support.events import attempt, fact
from tests.support.gate import echo, planned, refusal_to_plan, refusal_to_run, stored, why_not

SCALARS = st.none() | st.booleans() | st.integers(-(10**30), 10**30) | st.floats(allow_nan=False, allow_infinity=False)
JSON = st.recursive(
    SCALARS | st.text(), lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8
)


@given(JSON)
def test_any_json_reaches_the_handler_unchanged_through_a_handover(value):
    with embedded() as ledger:
        plan = planned(ledger, arguments={"value": value})
        handed = Plan.from_json(pickle.loads(pickle.dumps(plan)).to_json())
        assert ledger.execute_action(handed, echo) == ("reorder", {"value": value})


def test_keys_that_json_turns_into_text_are_no_tampering(scratch):
    plan = planned(scratch, arguments={2: "a", 10: ("b",)})
    assert scratch.execute_action(plan, echo)[1] == {"2": "a", "10": ["b"]}


def nested(depth):
    return [nested(depth - 1)] if depth else 1


@pytest.mark.parametrize("value", [float("nan"), {1, 2}, b"raw", "\ud800", nested(101)], ids=lambda v: type(v).__name__)
def test_arguments_that_are_not_plain_json_are_rejected(scratch, value):
    with pytest.raises(Rejected, match="arguments"):
        planned(scratch, arguments={"value": value})


@pytest.mark.parametrize("ttl", [0, -1, 60.001, float("nan"), True])
def test_a_life_out_of_bounds_is_a_value_error(scratch, ttl):
    with pytest.raises(ValueError, match="seconds") as error:
        planned(scratch, ttl=ttl)
    assert pickle.loads(pickle.dumps(error.value)).code == "invalid_field"


@pytest.mark.parametrize("text", ["", "[]", '{"id": "p1"}'])
def test_text_that_is_no_plan_is_rejected(text):
    with pytest.raises(Rejected, match="not a plan"):
        Plan.from_json(text)


@pytest.mark.parametrize("handler", [None, asyncio.sleep])
def test_a_handler_that_cannot_be_called_does_not_spend_the_plan(scratch, handler):
    plan = planned(scratch)
    with pytest.raises(TypeError):
        scratch.execute_action(plan, handler)
    assert scratch.execute_action(plan, echo)[0] == "reorder"


def test_a_plan_and_its_use_outlive_a_restart(tmp_path):
    with embedded(tmp_path) as ledger:
        spent, kept = planned(ledger, stored(ledger)), planned(ledger, stored(ledger))
        ledger.execute_action(spent, echo)
    with embedded(tmp_path) as ledger:
        assert refusal_to_run(ledger, spent) == "replayed"
        assert ledger.execute_action(kept, echo)[0] == "reorder"


def test_a_cycle_is_refused_and_a_diamond_is_not(ledger):
    base = stored(ledger, "Base")
    top = stored(ledger, depends_on=[stored(ledger, side, depends_on=[base]) for side in ("Left", "Right")])
    plan = planned(ledger, top)
    stored(ledger, "Base", depends_on=[top])
    refusal = refusal_to_plan(ledger, top)
    assert (refusal.reason, why_not(ledger, base)) == ("cycle", "cycle")
    assert "lead back to themselves" in refusal.message
    assert refusal_to_run(ledger, plan) == "dependency_changed"


def test_a_chain_may_be_as_deep_as_the_limit_and_no_deeper(ledger):
    chain = []
    for n in range(MAX_DEPTH + 2):
        chain.append(stored(ledger, f"shop{n}", depends_on=chain[-1:]))
    assert why_not(ledger, chain[-2]) is None
    refusal = refusal_to_plan(ledger, chain[-1])
    assert refusal.reason == "chain_too_large"
    assert f"{MAX_DEPTH} links deep" in refusal.message


@pytest.mark.slow
def test_a_chain_may_hold_as_many_ids_as_the_limit_and_no_more(scratch):
    hubs, width = [], MAX_CHAIN // 5 - 1
    for hub in range(5):
        leaves = scratch.submit(attempt(*(fact(f"shop{hub}x{n}", "price", "$12") for n in range(width)))).claims
        hubs.append(stored(scratch, f"hub{hub}", depends_on=[leaf.claim_id for leaf in leaves]))
    assert scratch.execute_action(planned(scratch, *hubs), echo)[0] == "reorder"
    assert refusal_to_plan(scratch, *hubs, stored(scratch)).reason == "chain_too_large"


def test_dependencies_that_add_up_past_the_limit_are_not_quietly_dropped(scratch):
    for run in range(2):
        claim = stored(scratch, depends_on=[f"{run}-{n}" for n in range(600)])
    assert why_not(scratch, claim) == "chain_too_large"
