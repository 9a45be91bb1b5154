"""Forged and fatal records. The tasks are real; only the last test needs a broker."""

from types import SimpleNamespace

import pytest

from evidence_ledger.checks.stages.classify.stage import Classify
from evidence_ledger.checks.stages.gate import answers
from evidence_ledger.checks.stages.items import Command, Entry, encode_item
from evidence_ledger.checks.stages.stage import RULES_VERSION
from evidence_ledger.checks.stages.weigh.memory import Memory
from evidence_ledger.client import Rejected
from evidence_ledger.connections.control import Secret, SetAside
from evidence_ledger.schemas import codec, public_form, topics
from evidence_ledger.schemas.commands import MESSAGE_SIZE
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.json_form import read_attempt
from evidence_ledger.streams.crash_loop import STRIKES
from evidence_ledger.streams.inputs import Batch
from evidence_ledger.streams.packets import SequenceTracker
from evidence_ledger.streams.settings import StreamSettings
from tests.simulator import cluster as simulated
from tests.simulator.broker import START_MS, Broker, decode
from tests.simulator.cluster import SECRET, Cluster
from tests.simulator.rules import Died
from tests.support.events import attempt, claim
from tests.support.stages import request

STRICT = "[gate]\nfail_unchecked = true"
CLOSED = "[deployment]\nadmin_from_fleets = false"


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(Broker(), 1, SimpleNamespace(version=RULES_VERSION), tmp_path)
    cluster.start()
    return cluster


def put(cluster, event, secret=None):
    value, headers = public_form.split(read_attempt(event) if isinstance(event, dict) else event)
    if secret:
        value, headers = secret.with_signature(value, headers)
    cluster.broker.append(topics.ATTEMPTS.name, 0, None, value, headers)


def put_packet(cluster, item, signature):
    [(_, _, packet)] = SequenceTracker().pack("classify9", [("classify", 0, encode_item(item))])
    cluster.broker.append(topics.ATTEMPTS.name, 0, None, packet, [(topics.PACKET_HEADER, signature(packet))])


def policy_command():
    return Command(START_MS * 1000, "default", b"default\0\0x", 0, 0, request("policy", text=STRICT))


def settle(cluster):
    """Returns how often a worker died."""
    deaths = 0
    while behind := [slot for slot in cluster.slots if slot.unread]:
        slot = behind[0]
        try:
            slot.process(slot.unread)
            slot.link.deliver_all()
        except (Died, ValueError):
            deaths += 1
            assert deaths < 20
            slot.crash()
            slot.start()
    return deaths


def ledgered(cluster, topic):
    return [decode(topic, record) for record in cluster.broker.records(topic)]


def verdict_on_an_empty_step(cluster):
    settle(cluster)
    put(cluster, attempt())
    settle(cluster)
    return ledgered(cluster, topics.VERDICTS)[-1].verdict


@pytest.mark.parametrize("item", [policy_command(), Entry(2**62, b"junk")], ids=["policy", "end of time"])
@pytest.mark.parametrize(
    "signature",
    [
        lambda _: b"",
        lambda _: None,
        lambda packet: Secret(b"a guess").sign_packet(0, packet),
        lambda packet: SECRET.sign_packet(1, packet),
    ],
    ids=["empty", "null", "another secret", "another partition"],
)
def test_a_forged_packet_is_rejected_like_any_other_bytes(cluster, item, signature):
    put_packet(cluster, item, signature)
    assert verdict_on_an_empty_step(cluster) == "unchecked"
    assert [each.code for each in ledgered(cluster, topics.REJECTIONS)] == ["invalid_avro"]


def test_only_the_packets_that_the_first_release_left_need_no_signature(cluster):
    classify = cluster.slots[0]
    classify.task.position.rules = 1
    classify.stop()
    put_packet(cluster, policy_command(), lambda _: b"")
    classify.start()
    put_packet(cluster, Entry(2**62, b"junk"), lambda _: b"")
    classify.crash()
    classify.start()
    assert verdict_on_an_empty_step(cluster) == "failed"
    assert len(ledgered(cluster, topics.REJECTIONS)) == 1


def test_a_worker_does_not_go_on_under_another_secret(cluster, monkeypatch):
    monkeypatch.setattr(simulated, "SECRET", Secret(b"made anew"))
    with pytest.raises(LedgerError, match="another secret"):
        cluster.slots[0].new_task()
    cluster.settings = StreamSettings(accept_loss=True)
    assert cluster.slots[0].new_task().position.numbers.resynchronize == []


@pytest.mark.parametrize(
    "asked",
    [
        request("policy", text=STRICT),
        request("policy", text="", tenant="*"),
        request("erase_run", target="r"),
        request("retract", target="c", reason="wrong"),
        request("report", target="c", result="reinstated", reason="right after all"),
        request("scores", target="q", text='{"attempt": 1, "scores": []}'),
    ],
    ids=lambda asked: asked.kind,
)
def test_a_deployment_can_refuse_administrative_requests_from_fleets(cluster, asked):
    put(cluster, request("policy", text=CLOSED, tenant="*"))
    settle(cluster)
    put(cluster, asked)
    put(cluster, asked, Secret(b"a guess"))
    put(cluster, request("due"))
    put(cluster, asked, SECRET)
    settle(cluster)
    assert [each.code for each in ledgered(cluster, topics.REJECTIONS)] == ["not_allowed"] * 2
    assert sorted(each.kind for each in ledgered(cluster, topics.OUTCOMES)) == sorted(["policy", "due", asked.kind])


def test_no_tenant_and_no_fleet_changes_what_is_the_deployments(cluster):
    put(cluster, request("policy", text=CLOSED))
    put(cluster, request("policy", tenant="*", target=MESSAGE_SIZE, text="2000000"))
    put(cluster, request("policy", tenant="*", target=MESSAGE_SIZE, text="1000"), SECRET)
    settle(cluster)
    codes = [each.code for each in ledgered(cluster, topics.REJECTIONS)]
    assert codes == ["invalid_policy", "not_allowed", "invalid_policy"]


FATAL_IN = {
    "classify": (Classify, "admit_attempt", lambda _stage, made, *_: made.run_id),
    "weigh": (Memory, "save", lambda _memory, stored: stored.wording.run_id),
    "gate": (answers.verdicts, "decide", lambda start, *_: start.draft.run_id),
}


def make_fatal(stage, monkeypatch):
    owner, name, run_of = FATAL_IN[stage]
    function = getattr(owner, name)

    def fragile(*arguments):
        if run_of(*arguments) == "fatal":
            raise Died
        return function(*arguments)

    monkeypatch.setattr(owner, name, fragile)


def put_among_others(cluster, copies):
    for run_id in ("before", *["fatal"] * copies, "after"):
        put(cluster, attempt(claim(f"The {run_id} mill opened."), run_id=run_id))


@pytest.mark.parametrize("stage", FATAL_IN)
def test_a_fatal_record_costs_three_starts_however_often_it_is_sent(cluster, monkeypatch, stage):
    make_fatal(stage, monkeypatch)
    put_among_others(cluster, copies=4)
    assert settle(cluster) == STRIKES
    verdicts = {each.run_id: each.reasons for each in ledgered(cluster, topics.VERDICTS)}
    assert verdicts.pop("fatal", None) == (None if stage == "classify" else ["internal_error"])
    assert verdicts == {"before": [], "after": []}
    first, *copies = ledgered(cluster, topics.REJECTIONS)
    assert "died on this record 3 times" in first.message
    assert len(copies) == (3 if stage == "classify" else 0)


@pytest.mark.parametrize("stage", FATAL_IN)
def test_a_redo_on_another_machine_sets_the_same_record_aside(cluster, monkeypatch, stage):
    with monkeypatch.context() as patch:
        make_fatal(stage, patch)
        put_among_others(cluster, copies=1)
        settle(cluster)
    first = ledgered(cluster, topics.VERDICTS)
    [slot] = cluster.of_stage(stage)
    slot.crash()
    (slot.changelog.path / "SUSPECTS").unlink()
    slot.start()
    assert settle(cluster) == 0
    assert ledgered(cluster, topics.VERDICTS) == first


def test_copies_are_taken_again_after_an_hour(cluster, monkeypatch):
    with monkeypatch.context() as patch:
        make_fatal("classify", patch)
        put(cluster, attempt(run_id="fatal"))
        settle(cluster)
    cluster.broker.now_ms += 3_601_000
    put(cluster, attempt(run_id="fatal"))
    settle(cluster)
    assert [each.run_id for each in ledgered(cluster, topics.VERDICTS)] == ["fatal"]


def test_without_a_count_of_strikes_the_log_names_the_record_for_an_operator(cluster, monkeypatch, caplog):
    make_fatal("classify", monkeypatch)
    put_among_others(cluster, copies=1)
    classify = cluster.slots[0]
    for _ in range(STRIKES + 1):
        with pytest.raises(Died):
            classify.process(3)
        classify.crash()
        (classify.changelog.path / "SUSPECTS").unlink()
        classify.start()
    assert caplog.messages[-1] == "classify partition 0 keeps starting over; handling offset 1"
    cluster.orders.append(SetAside("classify", 0, 1, "set aside by ann: it hangs"))
    classify.crash()
    classify.start()
    assert settle(cluster) == 0
    [rejection] = ledgered(cluster, topics.REJECTIONS)
    assert rejection.message == "partition 0, offset 1: set aside by ann: it hangs"
    assert codec.decode(rejection.original).run_id == "fatal"


def test_foreign_bytes_on_an_inner_topic_are_set_aside(cluster):
    cluster.broker.append(topics.FINDINGS.name, 0, None, b"not a packet")
    assert verdict_on_an_empty_step(cluster) == "unchecked"
    assert [each.origin for each in ledgered(cluster, topics.REJECTIONS)] == ["gate partition 0, offset 0"]


def test_a_batch_is_cut_when_its_time_is_up(cluster):
    put_among_others(cluster, copies=0)
    classify = cluster.slots[0]
    rest = classify.task.process(Batch(0, 0, 3, classify.input, 0), seconds=0)
    assert (classify.task.position.offset, rest) == (1, Batch(0, 1, 3, classify.input[1:], 0))
    assert classify.task.process(rest, seconds=0) is None
    assert classify.task.position.offset == 3


def test_operators_orders_reach_the_workers_through_kafka(deploy, tmp_path):
    deployment = deploy(partitions=1)
    deployment.produce(codec.encode(read_attempt(attempt(run_id="stuck"))))
    order = ["set-aside", "classify", "0", "--reason", "it hangs", "--by", "ann"]
    assert "no record at offset 1" in deployment.evidence(*order, "1", status=2).stderr
    deployment.evidence(*order, "0")
    deployment.start_worker()
    policy = tmp_path / "policy.toml"
    policy.write_text(CLOSED)
    deployment.evidence("policy", "apply", str(policy))
    with deployment.connect() as fleet, pytest.raises(Rejected, match="not_allowed"):
        fleet.apply_policy("", all_tenants=True)
    deployment.evidence("policy", "apply", str(policy))
    messages = [row["message"] for row in deployment.rows("SELECT message FROM rejections ORDER BY recorded_at")]
    assert messages[0] == "partition 0, offset 0: set aside by ann: it hangs"
    assert len(messages) == 2
