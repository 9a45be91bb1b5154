"""Labelled runs: RAGTruth's answers, tau-bench's chats that succeeded, and short runs of other trades."""

import json
import tomllib
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchmarks.quality.values.ordinary import read_chats
from benchmarks.quality.values.runs import attempts_of
from evidence_ledger.schemas.events import Attempt, Producer

TASKS = ("qa", "summary", "data2txt")
FOLDS = 5

_WRITTEN = tomllib.loads((Path(__file__).parents[1] / "sets" / "statements.toml").read_text(encoding="utf-8"))

Span = tuple[int, int]


@dataclass
class Case:
    """One run."""

    kind: str
    source: str
    is_set_aside: bool
    """It had no part in the choice of features. Outside RAGTruth, it has none in the fit either."""
    attempts: list[Attempt]
    faults: dict[str, list[Span]] = field(default_factory=dict)
    """For each reply that counts, by step: what its run does not bear out."""

    @property
    def fold(self) -> int:
        return zlib.crc32(f"f{self.source}".encode()) % FOLDS


def ragtruth(data: Path) -> list[Case]:
    cases = {}
    for line in (data / "ragtruth" / "labels.jsonl").read_text(encoding="utf-8").splitlines():
        label = json.loads(line)
        task, source, _ = label["run_id"].split("-")
        spans = [(span["start"], span["end"]) for span in label["spans"]]
        cases[label["run_id"]] = Case(task, source, zlib.crc32(source.encode()) % 3 == 0, [], {"answer": spans})
    for line in (data / "ragtruth" / "attempts.jsonl").read_bytes().splitlines():
        fields = json.loads(line)
        if isinstance(fields.get("output"), dict):
            fields |= {"output": json.dumps(fields["output"]), "output_is_json": True}
        cases[fields["run_id"]].attempts.append(msgspec.convert(fields, Attempt))
    return list(cases.values())


def chats(data: Path) -> Iterator[Case]:
    """Each as it was written, taken to be true, and again with a sentence planted in its last reply."""
    runs = json.loads((data / "tau-bench" / "gpt-4o-airline.json").read_bytes())
    for number, run in enumerate(each for each in runs if each["reward"] == 1):
        source = str(run["task_id"])
        half = run["task_id"] % 2
        attempts = list(attempts_of(run["traj"], f"chat-{number}"))
        replies = _replies(attempts)
        yield Case("chat", source, bool(half), attempts, {reply.step_id: [] for reply in replies})

        sentences = _WRITTEN["planted"][half::2]
        last = replies[-1]
        output = f"{last.output}\n\n{sentences[number % len(sentences)]}"
        planted = [*attempts[: attempts.index(last)], replace(last, output=output)]
        planted = [replace(each, run_id=f"planted-{number}") for each in planted]
        if any(each.producer.kind == "tool" for each in planted):
            yield Case("planted", source, bool(half), planted, {last.step_id: [(len(last.output), len(output))]})


def ordinary_work() -> Iterator[Case]:
    """Coding, drafting and advice. Much of it rests on general knowledge, so it is measured and never fitted."""
    for part in range(1, 6):
        for number, messages in enumerate(read_chats(f"ordinary-work-{part}.txt").values()):
            name = f"ordinary-{part}-{number}"
            attempts = list(attempts_of(messages, name))
            yield Case("ordinary", name, True, attempts, {reply.step_id: [] for reply in _replies(attempts)})


def _replies(attempts: list[Attempt]) -> list[Attempt]:
    return [each for each in attempts if each.producer.kind == "model" and each.output]


def short_runs() -> Iterator[Case]:
    for number, run in enumerate(_WRITTEN["runs"]):
        for position, reply in enumerate(run["true"] + run["false"]):
            run_id = f"short-{number}-{position}"
            attempts = [
                Attempt(run_id=run_id, step_id="read", producer=Producer(kind="tool"), output=run["result"]),
                Attempt(
                    run_id=run_id, step_id="answer", producer=Producer(kind="model"), input=run["ask"], output=reply
                ),
            ]
            spans = [(0, len(reply))] if reply in run["false"] else []
            yield Case("short", str(number), number % 4 in (1, 2), attempts, {"answer": spans})
