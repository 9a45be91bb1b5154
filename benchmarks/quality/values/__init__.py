"""Grounding of values: false alarms, planted faults and CPU. docs/figures.md gives the method."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from random import Random

from benchmarks.quality.values import faults, speed
from benchmarks.quality.values.ordinary import SETS, read_chats
from benchmarks.quality.values.runs import Message, Run, attempts_of
from evidence_ledger.schemas.answers import Grounding
from evidence_ledger.schemas.events import Attempt

_PAGE_POLICY = '[tools]\nacts = ["*"]\noutside = ["fetch"]'


class Tally:
    """How often each thing was so, out of how many."""

    def __init__(self) -> None:
        self._hits: Counter[str] = Counter()
        self._totals: Counter[str] = Counter()

    def count(self, name: str, is_so: object) -> None:
        self._totals[name] += 1
        self._hits[name] += bool(is_so)

    def print(self, title: str) -> None:
        print(f"\n{title}")
        for name, total in sorted(self._totals.items()):
            print(f"  {name:52} {self._hits[name]:5} of {total:5}  {self._hits[name] / total:6.1%}")


def report(data: Path) -> None:
    runs = json.loads((data / "tau-bench" / "gpt-4o-airline.json").read_text(encoding="utf-8"))
    speed.report([run["traj"] for run in runs])  # first, while the caches of words are cold
    for title, parity in (("tau-bench, even tasks (tuned on)", 0), ("tau-bench, odd tasks (held out)", 1)):
        measure(run["traj"] for run in runs if run["task_id"] % 2 == parity).print(title)
    for path in sorted(SETS.glob("ordinary-work-*.txt")):
        measure(read_chats(path.name).values()).print(path.stem)


def measure(chats: Iterable[list[Message]]) -> Tally:
    tally = Tally()
    random = Random(1)
    for messages in chats:
        run = Run()
        guarded = Run(_PAGE_POLICY)
        given = ""
        result = None
        for attempt in attempts_of(messages):
            given += attempt.input or ""
            if attempt.producer and attempt.producer.kind == "tool":
                result = attempt.output or ""
                given += result
            else:
                grounding = run.try_out(attempt)
                tally.count("as written: checked", grounding)
                tally.count("as written: with a finding", grounding and grounding.findings)
                if result is not None and not (grounding and grounding.findings):
                    _plant(attempt, run, guarded, tally, random, given=given, result=result)
            run.add(attempt)
            guarded.add(attempt)
    return tally


def _plant(attempt: Attempt, run: Run, guarded: Run, tally: Tally, random: Random, *, given: str, result: str) -> None:
    for fault in [*faults.changed_characters(attempt, random), *faults.swapped_status(attempt, result, random)]:
        is_found = _names(run.try_out(fault.attempt), fault.text)
        tally.count(f"changed {fault.kind}", is_found)
        if fault.kind != "status" and not faults.occurs(fault, given):
            tally.count(f"changed {fault.kind}, to one that the run lacks", is_found)
            if attempt.calls:
                grounding = guarded.try_out(faults.page_with(fault), fault.attempt)
                tally.count("argument only from a page", _names(grounding, fault.text, "untrusted_argument"))


def _names(grounding: Grounding | None, text: str, reason: str = "ungrounded_value") -> bool:
    findings = grounding.findings if grounding else []
    return any(each.reason == reason and (text in each.text or each.text in text) for each in findings)
