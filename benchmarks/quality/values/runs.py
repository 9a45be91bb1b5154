"""Chats as attempts, and a run in which a step can be tried and taken back."""

import json
from collections.abc import Iterator
from typing import Any

from evidence_ledger.checks.stages.classify.attempts import grade_attempt, ground
from evidence_ledger.checks.stages.classify.recorded import RecordedTexts
from evidence_ledger.checks.stages.classify.stage import Classify
from evidence_ledger.checks.stages.outbox import Outbox
from evidence_ledger.checks.stages.policy import load_policy
from evidence_ledger.checks.stages.state import MemoryDisk, State
from evidence_ledger.checks.text import analyze_attempt
from evidence_ledger.schemas.answers import EPOCH, Grounding
from evidence_ledger.schemas.events import Attempt, Call, Producer
from evidence_ledger.schemas.times import DAY

Message = dict[str, Any]


def attempts_of(messages: list[Message], run_id: str = "run", *, whole_history: bool = False) -> Iterator[Attempt]:
    """Messages in OpenAI's form. Each prompt holds what is new, or all that came before."""
    said: list[Message] = []
    calls: dict[str, Call] = {}
    for number, message in enumerate(messages):
        if message["role"] == "assistant":
            proposed = {each["id"]: Call(**each["function"]) for each in message.get("tool_calls") or []}
            calls |= proposed
            prompt = messages[:number] if whole_history else said
            yield Attempt(
                run_id=run_id,
                step_id=f"{number:03}",
                producer=Producer(kind="model"),
                input=json.dumps(prompt) if prompt else None,
                input_is_json=bool(prompt),
                output=message.get("content"),
                calls=list(proposed.values()),
            )
            said = []
        elif message["role"] == "tool":
            call = calls[message["tool_call_id"]]
            producer = Producer(kind="tool", name=call.name)
            yield Attempt(
                run_id=run_id,
                step_id=f"{number:03}",
                producer=producer,
                input=call.arguments,
                output=message["content"],
            )
        else:
            said.append(message)


class Run:
    """CLASSIFY's grounding of one run."""

    def __init__(self, policy: str = "") -> None:
        self._policy = load_policy(policy)
        self._stage = Classify(State(MemoryDisk()), 0, 1, Outbox())

    def add(self, attempt: Attempt) -> Grounding | None:
        grounding = self._ground(attempt)
        self._stage.state.commit()
        return grounding

    def try_out(self, *attempts: Attempt) -> Grounding | None:
        """What the last of them would get."""
        *_, grounding = map(self._ground, attempts)
        self._stage.state.rollback()
        return grounding

    def _ground(self, attempt: Attempt) -> Grounding | None:
        analysis = analyze_attempt(attempt, RecordedTexts(self._stage, b"", DAY), self._policy.for_text)
        graded = grade_attempt(attempt, analysis, self._policy, EPOCH)
        ground(self._stage, attempt, analysis, graded, self._policy)
        return graded.draft.grounding
