"""What a task does on taking over a partition, and what it counts. `test_delivery.py` has the real broker."""

import ast
import sys
from importlib.metadata import packages_distributions
from types import SimpleNamespace

import msgspec
import pytest
from prometheus_client import REGISTRY

from evidence_ledger.checks.stages.gate import answers
from evidence_ledger.checks.stages.stage import RULES_VERSION
from evidence_ledger.checks.stages.weigh.memory import Memory
from evidence_ledger.schemas import codec, topics
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.json_form import read_attempt
from evidence_ledger.streams import position
from evidence_ledger.streams.packets import decode_packet
from evidence_ledger.streams.redo import RedoDiffers
from evidence_ledger.streams.rule_dependencies import LIBRARIES, installed_versions
from evidence_ledger.streams.settings import StreamSettings
from tests.simulator.broker import Broker, decode
from tests.simulator.cluster import Cluster
from tests.support.docs import ROOT
from tests.support.events import attempt, claim

OVERRIDES = ["accept_changed_rules", "accept_loss"]


@pytest.fixture
def cluster(tmp_path):
    """Has answered two attempts, and saved nothing of that."""
    cluster = Cluster(Broker(), 1, SimpleNamespace(version=RULES_VERSION), tmp_path)
    cluster.start()
    for run_id in ("first", "second"):
        send(cluster, run_id)
    return cluster


def send(cluster, run_id):
    event = codec.encode(read_attempt(attempt(claim(), run_id=run_id)))
    cluster.broker.append(topics.ATTEMPTS.name, 0, None, event)
    for slot in cluster.slots:
        catch_up(slot)


def catch_up(slot):
    slot.process(slot.unread)
    slot.link.deliver_all()


def restart(slot):
    slot.crash()
    slot.start()


def verdicts(cluster):
    return [decode(topics.VERDICTS, record) for record in cluster.broker.records(topics.VERDICTS)]


def test_an_orderly_stop_drains_only_once_the_work_of_a_crashed_owner_is_redone(cluster, monkeypatch):
    def new_rules_start():
        with monkeypatch.context() as patch:
            patch.setattr(position, "RULES_VERSION", RULES_VERSION + 1)
            return gate.new_task()

    gate = cluster.slots[-1]
    gate.crash()
    for _ in range(len(gate.input)):
        with pytest.raises(LedgerError, match=f"not drained.*rules {RULES_VERSION}, now {RULES_VERSION + 1}"):
            new_rules_start()
        gate.start()
        gate.process(1)
        gate.stop()
    assert new_rules_start().position.drained
    assert [each.run_id for each in verdicts(cluster)] == ["first", "second"]


@pytest.mark.parametrize("override", OVERRIDES)
@pytest.mark.parametrize("name", ["Unicode", "google-re2"])
def test_what_the_rules_rest_on_counts_as_rules(cluster, monkeypatch, name, override):
    _, drained, crashed = cluster.slots
    drained.stop()
    crashed.crash()
    monkeypatch.setattr(position, "installed_versions", lambda: installed_versions() | {name: "99"})
    drained.start()
    with pytest.raises(LedgerError, match=f"{name} {installed_versions()[name]}, now 99"):
        crashed.start()
    cluster.settings = StreamSettings(**{override: True})
    crashed.start()
    assert crashed.task.position.dependencies[name] == "99"


def test_every_library_that_the_rules_import_is_compared():
    imported = set()
    for path in [*(ROOT / "checks").rglob("*.py"), *(ROOT / "schemas").rglob("*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {each.name for each in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module:
                imported.add(node.module)
    outside = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names - {"evidence_ledger"}
    distributions = packages_distributions()
    assert {distributions[name][0].replace("_", "-").lower() for name in outside} <= set(LIBRARIES)


def test_accepting_changed_rules_accepts_no_loss(cluster):
    cluster.settings = StreamSettings(accept_changed_rules=True)
    with pytest.raises(LedgerError, match="deleted offsets 0 to 0"):
        cluster.slots[0].new_task().require_kept(1)


def test_a_position_of_the_first_release_opens():
    stored = msgspec.msgpack.encode([4, 17, [{"gate0": 3}, {"classify1": 5}, None], 1, True, 2])
    opened = position.decode_position.decode(stored)
    opened.check("weigh partition 0", 4, accept_changed_rules=False)
    assert (opened.offset, opened.numbers.expected, opened.erasures) == (17, {"classify1": 5}, 2)


@pytest.mark.parametrize("override", OVERRIDES)
def test_a_verdict_that_comes_out_differently_does_not_leave(cluster, monkeypatch, caplog, override):
    gate = cluster.slots[-1]
    monkeypatch.setattr(answers.verdicts, "decide", lambda start, *_: start.draft.reasons.append("stricter"))
    restart(gate)
    with pytest.raises(RedoDiffers, match=r"record 1 of verdicts partition 0 .* came out differently"):
        catch_up(gate)
    assert not gate.link.waiting

    cluster.settings = StreamSettings(**{override: True})
    restart(gate)
    catch_up(gate)
    assert "came out differently when the work was done again; going on" in caplog.text


def test_no_two_restarts_of_the_numbers_share_an_epoch_although_the_first_was_never_saved(cluster):
    _, weigh, gate = cluster.slots
    cluster.settings = StreamSettings(accept_loss=True)
    for _ in range(2):
        restart(weigh)
        catch_up(weigh)
    packets = [decode_packet(record.value) for record in gate.input]
    assert [packet.epoch for packet in packets if packet.restarts] == [1, 2]


def test_items_that_come_again_differently_stop_their_receiver(cluster):
    _, weigh, gate = cluster.slots
    cluster.settings = StreamSettings(accept_changed_rules=True)  # for the tasks that start from here on
    restart(weigh)
    weigh.task._stage.advance(cluster.broker.now_ms * 2000)
    catch_up(weigh)
    with pytest.raises(RedoDiffers, match="gate partition 0: the items that weigh0 sent again"):
        catch_up(gate)

    restart(gate)
    send(cluster, "third")
    assert [each.run_id for each in verdicts(cluster)] == ["first", "second", "third"]


def test_a_contained_fault_is_counted_once(cluster, monkeypatch):
    def counted():
        return REGISTRY.get_sample_value("evidence_contained_faults_total", {"stage": "weigh", "cause": "rule"})

    before = counted()
    with monkeypatch.context() as patch:
        patch.setattr(Memory, "cite", None)
        send(cluster, "faulty")
    send(cluster, "sound")
    assert counted() == before + 1
    assert ["internal_error" in each.reasons for each in verdicts(cluster)[2:]] == [True, False]
