"""A few seeds, and proof that the checks can fail: with any one safeguard switched off, some seed must notice."""

from functools import partial
from itertools import cycle

import pytest
from msgspec.structs import replace

from evidence_ledger.checks.budget.meter import charge
from evidence_ledger.checks.stages import stage
from evidence_ledger.checks.stages.classify.tenants import Tenants
from evidence_ledger.checks.stages.gate import barriers
from evidence_ledger.checks.stages.gate.plans import Plans
from evidence_ledger.checks.stages.gate.stage import Gate
from evidence_ledger.checks.stages.items import decode_item
from evidence_ledger.checks.stages.state import State
from evidence_ledger.checks.stages.weigh.memory import Memory
from evidence_ledger.checks.text import attempts
from evidence_ledger.schemas.digests import link
from evidence_ledger.streams import inputs
from evidence_ledger.streams.packets import SequenceTracker
from evidence_ledger.streams.task import Task
from tests.simulator.simulation import Trouble, simulate

MOST_SEEDS = 80
SEEDS_THAT_FOUND_FAULTS = [465, 1229, 1390, 1403, 1664, 2304, 7366]
CACHE_MISSES = cycle([True, False, False, False, False, True, True])


@pytest.mark.parametrize("seed", [*range(10), *SEEDS_THAT_FOUND_FAULTS])
def test_the_invariants_hold(seed):
    assert simulate(seed, Trouble.of_seed(seed)) == {}, f'make simulate ARGS="--seed {seed} --runs 1"'


def take_every_item(_numbers, packet, **_options):
    return [decode_item(item) for item in packet.items]


async def drain_at_once(task):
    task.position.drained = True
    await task.checkpoint()


def contain_nothing(_gate, work, argument):
    work(argument)


def set_policy_as_it_comes(tenants, tenant, text, version, now):
    tenants._put(tenant, replace(tenants._get(tenant), policy=text, policy_version=version, policy_set_at=now))


def give_up_at_the_first_reply(receive, gate_barriers, reply):
    for _ in range(20):
        lost = receive(gate_barriers, reply)
        if lost:
            return lost
    return []


def forget_dispatch(load, plans, plan_id):
    plan = load(plans, plan_id)
    return plan and replace(plan, dispatched=False)


def follow_up_at_home(follow_up, memory, *arguments):
    follow_up(memory, *arguments)
    _, sub_request = memory.follow_ups.pop()
    memory.follow_ups.append((memory.stage.partition, sub_request))


def charge_now_and_then(price, count=1):
    if next(CACHE_MISSES):
        charge(price, count)


def around(owner, name, wrapper):
    call = partial(wrapper, getattr(owner, name))
    return owner, name, lambda *arguments: call(*arguments)


WITHOUT = {  # what is replaced, the trouble that calls for the safeguard, and what the simulator must report
    "item numbers": (
        (SequenceTracker, "unpack", take_every_item),
        Trouble(crashes=True),
        "an_event_has_one_answer",
    ),
    "a redo before draining": (
        (Task, "drain", drain_at_once),
        Trouble(crashes=True, upgrades=True),
        "a worker stopped",
    ),
    "undo": (
        (State, "rollback", lambda _state: None),
        Trouble(fault_rate=0.1),
        "a_fault_is_undone",
    ),
    "containment in the gate": (
        (Gate, "contain", contain_nothing),
        Trouble(fault_rate=0.1),
        "a fault escaped",
    ),
    "an order of policies": (
        (Tenants, "set_policy", set_policy_as_it_comes),
        Trouble(),
        "partitions_agree_on_policy",
    ),
    "barriers": (
        (barriers.Barriers, "send_if_overdue", lambda *_: None),
        Trouble(losses=True),
        "nothing_stays_pending",
    ),
    "waiting for every barrier": (
        around(barriers.Barriers, "receive", give_up_at_the_first_reply),
        Trouble(jumps=True),
        "nothing_fails_without_cause",
    ),
    "links in the chain": (
        (stage, "link", lambda record, _previous: link(record, "")),
        Trouble(),
        "chains_are_whole",
    ),
    "tombstones": (
        (Tenants, "has_tombstones", lambda *_: False),
        Trouble(),
        "erased_stays_erased",
    ),
    "signatures on packets": (
        (inputs, "compare_digest", lambda *_: True),
        Trouble(forgers=True),
        "every_record_is_answered",
    ),
    "an answer to what is set aside": (
        (stage.Stage, "set_aside", lambda *_: None),
        Trouble(death_rate=0.02),
        "every_record_is_answered",
    ),
    "a charge for what is cached": (
        (attempts, "charge", charge_now_and_then),
        Trouble(budget=1_500_000),
        "checkpoints_change_nothing",
    ),
    "a note of dispatch": (
        around(Plans, "_load", forget_dispatch),
        Trouble(partitions=1),
        "a_plan_runs_at_most_once",
    ),
    "meeting on another partition": (
        around(Memory, "follow_up", follow_up_at_home),
        Trouble(in_turn=True),
        "memory_ends_as_on_one_partition",
    ),
}


@pytest.mark.parametrize("safeguard", WITHOUT)
def test_it_notices_a_safeguard_that_is_switched_off(safeguard, monkeypatch):
    replacement, trouble, expected = WITHOUT[safeguard]
    monkeypatch.setattr(*replacement)
    assert any(expected in simulate(seed, trouble) for seed in range(MOST_SEEDS))
