"""Replay of claims that meet under another subject than their id's, on another partition."""

from random import Random

from evidence_ledger.checks.stages.wire import key_and_value
from evidence_ledger.sinks import writer
from evidence_ledger.sinks.tables import TABLES
from tests.support.events import attempt, claim
from tests.support.stages import Stages

WORDINGS = ["The night {} has {} members.", "The night {} now has {} members.", "The night {} still has {} members."]


def race(stages, dice):
    for number, group in enumerate(3 * ["team", "crew", "shift", "choir", "club", "band"]):
        stages.enter(attempt(claim(dice.choice(WORDINGS).format(group, 10 + number)), run_id=f"run-{number}"))
    while stages.queue:
        *task, _ = dice.choice(stages.queue)
        first = next(each for each in stages.queue if list(each[:2]) == task)
        stages.deliver(lambda *sent, first=first: sent[2] is first[2])


def ledger_into(folder, stages):
    with folder.open() as site, site.engine.database() as database:
        for stream in TABLES:
            made = [key_and_value(*record) for topic, *record in stages.outbox.records if topic.name == stream]
            writer.write(database, stream, made)
    return [record for topic, _, record, _ in stages.outbox.records if topic.name == "verdicts"]


def test_guests_that_raced_are_recomputed_exactly_together_and_run_by_run(folder):
    race(stages := Stages(partitions=3), Random(1))
    verdicts = ledger_into(folder, stages)
    contested_guests = [each for each in verdicts if each.later_places and each.claims[0].rivals]
    assert len(contested_guests) >= 3
    assert folder.evidence.json("replay", "--check")[-1]["same"] == len(verdicts) == 18
    for verdict in contested_guests[:3]:
        assert folder.evidence.json("replay", verdict.run_id, "--check")[-1]["same"] == 1
