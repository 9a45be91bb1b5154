"""The real stages, driven by the ledger in place of Kafka.

What a verdict says depends on the order in which WEIGH met the claims of racing runs, and that is recorded: each
claim's `place` is WEIGH's log time for it. Log time only rises along a chain of causes, so one partition that takes
everything in the order of those times decides as the deployment's many did.
"""

import heapq
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from evidence_ledger.checks.stages import questions
from evidence_ledger.checks.stages.classify.stage import Classify
from evidence_ledger.checks.stages.items import Question, SubRequest, decode_item
from evidence_ledger.checks.stages.keys import admission_key, attempt_key, request_key
from evidence_ledger.checks.stages.pipeline import STAGES, Pipeline
from evidence_ledger.checks.stages.policy import Policy
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.checks.stages.state import Changes, State
from evidence_ledger.schemas.answers import Verdict
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.requests import Request
from evidence_ledger.schemas.times import DAY
from evidence_ledger.streams import disk

_MOST_KEYS_IN_MEMORY = 4_000


class Rerun:
    """Feeds ledgered events to one partition of each stage, and collects the verdicts."""

    def __init__(
        self, states: dict[str, State], save: Callable[[], None], was_scored: Callable[[Question], bool]
    ) -> None:
        self._pipeline = Pipeline(lambda name, _: states[name])
        classify = self._pipeline.stages["classify", 0]
        assert isinstance(classify, Classify)
        self._classify = classify
        self._weigh = self._pipeline.stages["weigh", 0]
        self._save = save
        self._was_scored = was_scored
        self._places: dict[bytes, Sequence[int]] = {}
        self._held: list[tuple[int, bytes]] = []
        self.verdicts: deque[Verdict] = deque()
        """Those that have been made and not yet taken."""

    def attempt(self, time: int, attempt: Attempt, policy: Policy, places: Sequence[int]) -> None:
        """Raises InvalidEvent if the stages would not admit it."""
        event_key = attempt_key(attempt.tenant, attempt.run_id, attempt.step_id, attempt.attempt)
        self._begin(time, event_key, places)
        self._classify.admit_attempt(attempt, policy, b"", None)
        self._deliver()

    def request(self, time: int, request: Request, places: Sequence[int]) -> None:
        event_key = admission_key(request_key(request.tenant, request.request_id), time // DAY)
        self._begin(time, event_key, places)
        with suppress(InvalidEvent):  # only a row that was edited can be refused, and then its verdicts differ
            self._classify.admit_request(request, None)
        self._deliver()

    def finish(self) -> None:
        while True:
            while self._held:
                self._release(self._held[0][0])
            unanswered = self._open_questions()
            if not unanswered:
                return
            self._pipeline.outbox.questions += unanswered
            self._was_scored = lambda _: False
            self._deliver()

    def _open_questions(self) -> list[Question]:
        return [*questions.open_questions(self._classify), *questions.open_questions(self._weigh)]

    def _begin(self, time: int, event_key: bytes, places: Sequence[int]) -> None:
        self._release(time)
        self._save()
        if places:
            self._places[event_key] = places
        _set_clock(self._classify, time)

    def _release(self, time: int) -> None:
        while self._held and self._held[0][0] <= time:
            place, encoded = heapq.heappop(self._held)
            _set_clock(self._weigh, place)
            self._weigh.apply(decode_item(encoded))
            self._deliver()

    def _deliver(self) -> None:
        outbox = self._pipeline.outbox
        while outbox.items or outbox.questions:
            items = outbox.items
            asked = outbox.questions
            outbox.items = []
            outbox.questions = []
            for stage, _, encoded in items:
                self._pass_on(stage, encoded)
            for question in asked:
                if not self._was_scored(question):  # no model runs here
                    self._classify.admit_request(questions.scores_request(question), None)
        self.verdicts += [record for _, _, record, _ in outbox.records if isinstance(record, Verdict)]
        outbox.clear()

    def _pass_on(self, stage: str, encoded: bytes) -> None:
        item = decode_item(encoded)
        places = self._places.get(item.event_key, ()) if isinstance(item, SubRequest) else ()
        if isinstance(item, SubRequest) and item.index < len(places):
            heapq.heappush(self._held, (places[item.index], encoded))
            if item.index == len(places) - 1:
                del self._places[item.event_key]
        else:
            self._pipeline.stages[stage, 0].handle(item)


def _set_clock(stage: Stage, time: int) -> None:
    stage.meta.now = time - 1  # two partitions may have had the same time
    stage.advance(time - 1)


@contextmanager
def rerun(was_scored: Callable[[Question], bool]) -> Iterator[Rerun]:
    """Its state lies in a temporary folder, so that memory does not grow with the ledger."""
    with TemporaryDirectory() as folder, closing(disk.open_database(Path(folder), is_copy=True)) as rocks:
        states = {name: State(disk.RocksDisk(rocks, name.encode())) for name in STAGES}

        def save() -> None:
            if sum(state.size for state in states.values()) > _MOST_KEYS_IN_MEMORY:
                for name, state in states.items():
                    changes: Changes = {name.encode() + key: value for key, value in state.take_changes().items()}
                    disk.write(rocks, changes)
                    state.changes_stored()

        yield Rerun(states, save, was_scored)
