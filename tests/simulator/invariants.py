"""What must hold after a run. Each check yields examples of its invariant being broken."""

from collections import Counter, defaultdict

from evidence_ledger.checks.stages.classify.tenants import Tenants
from evidence_ledger.checks.stages.keys import GateKeys
from evidence_ledger.checks.stages.state import State
from evidence_ledger.schemas import codec, topics
from evidence_ledger.schemas.answers import Outcome, Rejection
from evidence_ledger.schemas.digests import chain_hash
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.sequences import count_of
from tests.simulator import replay
from tests.simulator.broker import decode
from tests.simulator.fleet import ERASURES


class Ledger:
    """What a run left on the ledgered topics."""

    def __init__(self, simulation):
        self.copies = defaultdict(set)
        self.records = {}
        """By topic, partition and sequence number."""
        for topic in topics.LEDGERED:
            for record in simulation.broker.records(topic):
                decoded = decode(topic, record)
                place = topic.name, record.partition, decoded.sequence
                self.copies[place].add(record.content)
                self.records[place] = decoded

    def of(self, topic):
        return [record for place, record in sorted(self.records.items()) if place[0] == topic.name]


def every_record_is_answered(run, _ledger):
    """A fault in repeating an answer costs only the repeat, whose sender times out."""
    for sent in run.last_events if run.lost_at else run.fleet.sent.values():
        if sent.answer is None and sent.reply_to not in run.rules.failed_repeats:
            yield f"{sent.reply_to} {sent.event!r:.150}"


def an_event_has_one_answer(run, ledger):
    verdicts = Counter((each.run_id, each.step_id) for each in ledger.of(topics.VERDICTS))
    yield from (f"{count} verdicts for {step}" for step, count in verdicts.items() if count > 1)
    for asked, answered in ((topics.ADMITTED, topics.VERDICTS), (topics.REQUESTS, topics.OUTCOMES)):
        admissions = len(ledger.of(asked))
        answers = len(ledger.of(answered))
        if answers > admissions or (answers < admissions and not run.lost_at):
            yield f"{admissions} {asked.name}, {answers} {answered.name}"


def repeats_have_the_same_bytes(run, ledger):
    yield from (str(place) for place, copies in ledger.copies.items() if len(copies) > 1)
    replies = defaultdict(set)
    for record in run.broker.replies:
        replies[record.key].add(record.content)
    yield from (f"replies to {key}" for key, copies in replies.items() if len(copies) > 1)


def chains_are_whole(_run, ledger):
    by_count = {(*chain, count_of(sequence)): record for (*chain, sequence), record in ledger.records.items()}
    for (stream, partition, sequence), record in by_count.items():
        previous = by_count.get((stream, partition, sequence - 1))
        if sequence > 1 and previous is None:
            yield f"{stream} {partition} lacks {sequence - 1}"
        elif record.chain != chain_hash(previous.chain if previous else "", record):
            yield f"{stream} {partition} breaks at {sequence}"


def checkpoints_change_nothing(run, ledger):
    written = {place: record.chain for place, record in ledger.records.items()}
    for save_each in (False, True):
        chains = replay.chains(run, save_each=save_each)
        for place in sorted(written.keys() | chains.keys()):
            if written.get(place) != chains.get(place):
                yield f"{place}, against a replay with save_each={save_each}"


def a_fault_is_undone(run, _ledger):
    if run.rules.faults:
        yield from replay.traces_of_faults(run)


def nothing_stays_pending(run, _ledger):
    for slot in run.cluster.of_stage("gate"):
        yield from (f"{slot}: {key}" for key in slot.changelog.disk.keys(GateKeys.PENDING, b""))


def nothing_fails_without_cause(run, _ledger):
    if run.lost_at:
        return
    if "lost" in run.rules.contained:
        yield "an event was failed as lost"
    if not run.rules.faults:
        yield from run.rules.contained
        yield from (repr(sent.answer) for sent in run.fleet.sent.values() if _is_internal_error(sent.answer))


def _is_internal_error(answer):
    causes = [getattr(answer, "code", None), getattr(answer, "refused", None), *getattr(answer, "reasons", [])]
    return "internal_error" in causes


def partitions_agree_on_policy(run, ledger):
    """A change that was refused may have reached only some of them, and its sender knows."""
    if "classify" in run.lost_at or any(each.kind == "policy" and each.refused for each in ledger.of(topics.OUTCOMES)):
        return
    for tenant in sorted({each.tenant for each in ledger.of(topics.OUTCOMES)}):
        states = [State(slot.changelog.disk) for slot in run.cluster.of_stage("classify")]
        texts = {Tenants(state).policy(tenant).text for state in states}
        if len(texts) > 1:
            yield f"{tenant}: {sorted(texts)}"


def erased_stays_erased(run, ledger):
    memory = replay.memory(ledger.of(topics.CHANGES))
    for erasure in run.fleet.sent.values():
        if not isinstance(erasure.answer, Outcome) or erasure.answer.kind not in ERASURES or erasure.answer.refused:
            continue
        target = erasure.event.target
        if erasure.event.kind == "erase_claim":
            if memory.get(target, ("erased",))[0] != "erased":
                yield f"claim {target} is {memory[target]}"
            text = run.fleet.texts[target].encode()
            for slot in run.cluster.slots:
                yield from (f"{slot} has {text}" for value in slot.changelog.disk.items.values() if text in value)
        yield from _readmitted(run, erasure)


def _readmitted(run, erasure):
    """Attempts that were first sent after the erasure's answer, and bring back what it erased."""
    target = erasure.event.target
    seen = set()
    for sent in run.fleet.sent.values():
        if not isinstance(sent.event, Attempt) or codec.encode(sent.event) in seen:
            continue
        seen.add(codec.encode(sent.event))
        if sent.replies_before <= erasure.reply_number or sent.answer is None or isinstance(sent.answer, Rejection):
            continue
        urls = [piece.url for claim in sent.event.claims for piece in claim.evidence]
        if target in [sent.event.run_id, *urls, *(claim.claim_id for claim in sent.answer.claims)]:
            yield f"{sent.event.run_id} {sent.event.step_id} brought back {target}"


def a_plan_runs_at_most_once(run, _ledger):
    executions = [sent for sent in run.fleet.sent.values() if getattr(sent.answer, "kind", None) == "execute"]
    dispatched = Counter(sent.event.seal for sent in executions if not sent.answer.refused)
    yield from (f"the plan sealed {seal}" for seal, count in dispatched.items() if count > 1)


def memory_ends_as_on_one_partition(run, ledger):
    if run.trouble.in_turn:
        found = replay.memory(ledger.of(topics.CHANGES))
        expected = replay.memory(replay.changes_on_one_partition(run))
        for claim_id in sorted(found.keys() | expected.keys()):
            if found.get(claim_id) != expected.get(claim_id):
                yield f"{run.fleet.texts.get(claim_id)!r} is {found.get(claim_id)}, not {expected.get(claim_id)}"


_EVEN_WHEN_A_REDO_MAY_DIFFER = (every_record_is_answered, nothing_stays_pending)
_OTHERS = (
    an_event_has_one_answer,
    repeats_have_the_same_bytes,
    chains_are_whole,
    checkpoints_change_nothing,
    a_fault_is_undone,
    nothing_fails_without_cause,
    partitions_agree_on_policy,
    erased_stays_erased,
    a_plan_runs_at_most_once,
    memory_ends_as_on_one_partition,
)


def violations(run):
    ledger = Ledger(run)
    checks = _EVEN_WHEN_A_REDO_MAY_DIFFER + (() if run.redo_may_differ else _OTHERS)
    examples = {check.__name__: next(check(run, ledger), None) for check in checks}
    return {name: example for name, example in examples.items() if example is not None}
