"""Two ledgers with one past. One is moved to more partitions, and both then get the same events."""

import logging
import tempfile
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random
from unittest.mock import patch

import msgspec

from evidence_ledger.checks.stages.state import MemoryDisk
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.streams.repartition import move
from tests.simulator import invariants
from tests.simulator.simulation import Simulation, Trouble

LATER_DRAWS = 25
_OF_THE_PARTITION = ("partition", "sequence", "chain", "text_hash", "recorded_at", "received_at", "marks", "origin")
_OF_THE_ORDER = ("place", "places", "later_places")
_STILL_HOLD = (
    invariants.every_record_is_answered,
    invariants.an_event_has_one_answer,
    invariants.repeats_have_the_same_bytes,
    invariants.chains_are_whole,
    invariants.nothing_fails_without_cause,
    invariants.partitions_agree_on_policy,
    invariants.erased_stays_erased,
    invariants.a_plan_runs_at_most_once,
)


def comparable(answer):
    """Without what says where and when it was made."""

    def stripped(value):
        if isinstance(value, dict):
            return {
                name: stripped(each) for name, each in value.items() if name not in _OF_THE_PARTITION + _OF_THE_ORDER
            }
        if isinstance(value, list):
            return list(map(stripped, value))
        return value

    fields = stripped(msgspec.to_builtins(answer))
    if fields.get("kind") == "due":  # listed partition by partition
        fields.get("standings", []).sort(key=lambda standing: standing["id"])
    if "code" in fields:
        del fields["message"]  # it begins with the partition and offset
    return fields


def start_move(cluster, partitions):
    """As a new process would, from a snapshot. Raises LedgerError."""
    snapshot = {}
    for stage in dict.fromkeys(slot.stage for slot in cluster.slots):
        snapshot |= {(stage, number): MemoryDisk() for number in range(partitions)}
    for slot in cluster.slots:
        snapshot[slot.stage, slot.partition].write(slot.changelog.disk.items)
    started = move.Move(snapshot, MemoryDisk(), before=cluster.partitions, after=partitions)
    if not started.is_done:
        started.prepare({(slot.stage, slot.partition): len(slot.input) for slot in cluster.slots})
    return started


def _commit(cluster, transaction):
    for slot in cluster.slots:
        slot.changelog.disk.write(transaction.get((slot.stage, slot.partition), {}))


def _move_with_kills(run, partitions, rng):
    cluster = run.cluster
    with patch.object(move, "TRANSACTION_BYTES", 2_000):
        while not (started := start_move(cluster, partitions)).is_done:
            _commit(cluster, started.beginning())
            yield from _workers_that_start(cluster)
            cluster.add_slots(partitions)
            for transaction in islice(started.transactions(), rng.choice([0, 1, 5, 20, None])):
                _commit(cluster, transaction)
    run.fleet.learn_of_partitions(partitions)
    cluster.partitions = partitions


def _workers_that_start(cluster):
    for slot in cluster.slots:
        try:
            if slot.partition < cluster.partitions:  # for the others, the topics disagree
                slot.new_task()
                yield f"{slot} started during the move"
        except LedgerError:
            continue


def _answer(run, now_ms, event):
    run.broker.now_ms = now_ms
    home = 0
    if not isinstance(event, bytes):  # being passed on takes log time, which a plan's seal would show
        home = topics.partition_of(topics.entry_key(event), run.cluster.partitions)
    sent = run.fleet.send(event, home)
    run.settle_at_once()
    return comparable(sent.answer)


def _later_answers(run, rng):
    """Of the ledger that never moves: to new events, then to each earlier one again, then to new ones."""
    earlier = [sent.event for sent in run.fleet.sent.values()]
    run.cluster.start()
    for draw in range(2 * LATER_DRAWS):
        for event in run.fleet.next_events() + (earlier if draw == LATER_DRAWS else []):
            now_ms = run.broker.now_ms + rng.choices([10, 30 * 3_600_000], [100, run.trouble.jumps])[0]
            yield now_ms, event, _answer(run, now_ms, event)


def _violations(seed, folder):
    rng = Random(f"move {seed}")
    # A rule that fails, or a loss, may leave partitions with different policies, which the move makes agree.
    trouble = replace(Trouble.of_seed(seed), fault_rate=0, losses=False, upgrades=False, death_rate=0, forgers=False)
    stays = Simulation(seed, trouble, folder)
    moves = Simulation(seed, trouble, folder)
    for run in (stays, moves):
        with run.rules.installed():
            run.run_until_drained()
    with moves.rules.installed():
        for _ in range(rng.choice([1, 1, 2])):
            partitions = moves.cluster.partitions + rng.randint(1, 3)
            yield from _move_with_kills(moves, partitions, rng)
        moves.cluster.start()
        for now_ms, event, expected in _later_answers(stays, rng):
            if rng.random() < 0.1 * trouble.crashes:
                moves.crash_one()
            found = _answer(moves, now_ms, event)
            if found != expected:
                yield f"{event!r:.300} got {found}, not {expected}"
        moves.cluster.stop()
        ledger = invariants.Ledger(moves)
        for check in _STILL_HOLD:
            yield from check(moves, ledger)


def simulate_move(seed):
    """As `simulate`."""
    logging.disable(logging.CRITICAL)
    try:
        with tempfile.TemporaryDirectory() as folder:
            example = next(_violations(seed, Path(folder)), None)
    except LedgerError as error:
        return {"the move or a worker stopped": str(error)}
    finally:
        logging.disable(logging.NOTSET)
    return {"a move changes nothing": example} if example else {}
