"""A ledger that was moved to more partitions answers as one that never was, and the check can fail."""

import pytest

from evidence_ledger.checks.stages import keys, placement
from evidence_ledger.checks.stages.placement import Placement, UnknownKey, Unrouted
from evidence_ledger.checks.stages.state import MemoryDisk
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.streams.repartition.move import Move
from tests.simulator.repartitioning import simulate_move, start_move
from tests.simulator.simulation import Simulation, Trouble

KEYS = {"classify": keys.ClassifyKeys, "weigh": keys.WeighKeys, "gate": keys.GateKeys}
UNDER_WAY = {"OPEN_QUESTION", "WAITING_FOR_JUDGE", "PENDING", "PENDING_PART"}
"""A drained partition has none."""


@pytest.mark.parametrize("seed", range(4))
def test_later_answers_are_those_of_a_ledger_that_never_moved(seed):
    assert simulate_move(seed) == {}, f'make simulate ARGS="--repartition --seed {seed} --runs 1"'


def test_it_notices_tombstones_that_stay_behind(monkeypatch):
    monkeypatch.setattr(Move, "_copies", lambda *_: [])
    assert any(map(simulate_move, range(20)))


def test_it_notices_slots_that_are_not_moved(monkeypatch):
    monkeypatch.setattr(placement, "_slot_entries", lambda _: [])
    assert any(map(simulate_move, range(20)))


@pytest.mark.parametrize("stage", KEYS)
def test_every_kind_of_key_has_a_home(stage):
    homes = Placement(MemoryDisk())
    for name in set(filter(str.isupper, dir(KEYS[stage]))) - UNDER_WAY - {"EXPIRY"}:
        assert isinstance(homes.home(stage, getattr(KEYS[stage], name) + b"tenant\0run\0step\x001"), int | Unrouted)
    with pytest.raises(UnknownKey):
        homes.home(stage, b"~")


@pytest.fixture
def idle(tmp_path):
    run = Simulation(0, Trouble(partitions=2), tmp_path)
    run.cluster.start()
    return run


def test_a_partition_whose_worker_crashed_is_refused(idle):
    for slot in idle.cluster.slots[1:]:
        slot.stop()
    with pytest.raises(LedgerError, match="classify partition 0 was not drained"):
        start_move(idle.cluster, 3)


def test_unread_input_is_refused(idle):
    idle.fleet.act()
    idle.cluster.stop()
    with pytest.raises(LedgerError, match="has not read all of its input"):
        start_move(idle.cluster, 3)


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        (b"~", "cannot move"),
        (b"pdefault\0run\0step\x001", "no answer yet"),
        (b"vdefault\0b\0step\x001", "belongs on 1"),
    ],
)
def test_a_key_that_cannot_be_moved_is_refused(idle, key, cause):
    idle.cluster.stop()
    idle.cluster.of_stage("gate")[0].changelog.disk.write({key: b""})
    with pytest.raises(LedgerError, match=cause):
        start_move(idle.cluster, 3)
