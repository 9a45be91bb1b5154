"""The CPU that tracing adds to a turn, through all three stages."""

import json
import time
from random import Random
from statistics import mean

from benchmarks.quality.values.runs import Message, attempts_of
from evidence_ledger.checks.stages.items import Entry
from evidence_ledger.checks.stages.pipeline import Pipeline
from evidence_ledger.checks.stages.state import MemoryDisk, State
from evidence_ledger.schemas import codec
from evidence_ledger.schemas.requests import Request

_POLICIES = ("[grounding]\nvalues = true", "[grounding]\nvalues = false")
_LONG_RUNS = 8


def report(chats: list[list[Message]]) -> None:
    for whole_history in (False, True):
        print("\nCPU added to a step of the model, with its tools' results;", end=" ")
        print("each prompt has the whole history" if whole_history else "each prompt has what is new")
        steps = [cost for run in _added(chats, whole_history) for cost in run]
        print(f"  tau-bench: mean {mean(steps):.0f} µs, median {sorted(steps)[len(steps) // 2]:.0f} µs")
        runs = _added([_long_chat(Random(f"{whole_history} {seed}")) for seed in range(_LONG_RUNS)], whole_history)
        for first in (3, 190):
            cost = mean(each for run in runs for each in run[first : first + 10])
            print(f"  a long run, steps {first + 1} to {first + 10}: mean {cost:.0f} µs")


def _added(chats: list[list[Message]], whole_history: bool) -> list[list[float]]:
    """Each event goes to a pipeline that traces and to one that does not, which take turns at being first."""
    pipelines = [Pipeline(lambda *_: State(MemoryDisk())) for _ in _POLICIES]
    for pipeline, policy in zip(pipelines, _POLICIES, strict=True):
        _cost(pipeline, codec.encode(Request(request_id="policy", kind="policy", text=policy)))
    runs = []
    for number, messages in enumerate(chats):
        steps = []
        added = 0.0
        for attempt in attempts_of(messages, f"run-{number}", whole_history=whole_history):
            encoded = codec.encode(attempt)
            for side in (0, 1) if number % 2 else (1, 0):
                added += _cost(pipelines[side], encoded) * (-1 if side else 1)
            if attempt.producer and attempt.producer.kind == "model":
                steps.append(added)
                added = 0.0
        runs.append(steps)
    return runs


def _cost(pipeline: Pipeline, encoded: bytes) -> float:
    start = time.thread_time()
    pipeline.run("classify", 0, Entry(1, encoded, "", None))
    pipeline.outbox.clear()
    return (time.thread_time() - start) * 1e6


def _long_chat(random: Random) -> list[Message]:
    """A hundred questions, each with a call, a record and a reply."""
    messages: list[Message] = [{"role": "system", "content": "You help with orders. A return costs $9."}]
    for _ in range(100):
        order = f"W{random.randrange(10**6, 10**7)}"
        price = random.randrange(1_000, 90_000) / 100
        day = random.randrange(10, 29)
        record = {"order_id": order, "status": "shipped", "total": price, "arrives": f"2026-03-{day}"}
        call = {"id": order, "function": {"name": "get_order", "arguments": json.dumps({"order_id": order})}}
        messages += [
            {"role": "user", "content": f"Where is order {order}?"},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": order, "content": json.dumps(record)},
            {"role": "assistant", "content": f"Order {order} (${price:.2f}) has shipped and arrives on March {day}."},
        ]
    return messages
