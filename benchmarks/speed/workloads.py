"""The streams of attempts that are measured. Each is endless, and the same on every machine."""

import json
import re
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import lru_cache
from itertools import count
from pathlib import Path
from random import Random

from msgspec.structs import replace

from benchmarks.speed.prose import START, TOPICS, Topic, Writer, coined, company
from benchmarks.speed.turns import turns
from evidence_ledger.schemas import Attempt, Check, Claim, Evidence, Producer, Source, StepRef
from evidence_ledger.schemas.json_form import read_attempt

Workload = Callable[[], Iterator[Attempt]]

SUBJECTS = 100_000
SITES = 5_000
STEPS_A_RUN = 5
_RUNS_AT_ONCE = 200
_NAME = re.compile(r"\b[A-Z][a-z]{4,}\b")
_MODEL = Producer(kind="model", name="analyst", version="3")


def _step(number: int, **fields) -> Attempt:
    """Many runs are under way at once, and each step takes the output of the one before."""
    wave, place = divmod(number, _RUNS_AT_ONCE * STEPS_A_RUN)
    step, run = divmod(place, _RUNS_AT_ONCE)
    finished = START + timedelta(milliseconds=7 * number)
    return Attempt(
        run_id=f"run-{wave:05}-{run:03}",
        step_id=f"step-{step}",
        agent=f"agent-{run}",
        started_at=finished - timedelta(seconds=2),
        finished_at=finished,
        inputs_from=[StepRef(step_id=f"step-{step - 1}")] if step else [],
        **fields,
    )


@lru_cache(maxsize=4096)
def _value(subject: str, topic: Topic, account: int) -> str:
    return Writer(Random(f"{subject} {topic.predicate} {account}")).fill(topic.value)


class _Research:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.writer = Writer(self.random)

    def skewed(self, among: int) -> int:
        """Zipf's law: the chance of the nth falls as 1/n."""
        return int(among ** self.random.random())

    def url(self) -> str:
        random = self.random.random
        page = f"{coined(int(random() * 64_000)).lower()}-{int(random() * 10**7)}"
        if random() < 0.1:
            return f"https://www.sec.gov/archives/{page}.htm"
        tracking = "?utm_source=feed" if random() < 0.2 else ""
        return f"https://www.{coined(self.skewed(SITES)).lower()}-news.example/business/{page}{tracking}"

    def evidence(self, subject: str, topic: Topic, value: str) -> Evidence:
        """About 60 words. One in ten is beside the point, and a few hedge or credit a wire service."""
        random = self.random.random
        sentences, chance = self.writer.sentences(3 if random() < 0.25 else 4), random()
        report = self.writer.fill(topic.reports[int(random() * len(topic.reports))], subject, value)
        if chance < 0.1:
            report = self.writer.fill("{subject} {did} {things} in {city} {link} {things2}.", subject)
        elif chance < 0.14:
            report = report.removesuffix(".") + ", sources say."
        sentences.insert(int(random() * 4), report)
        credit = self.writer.fill("{city} (Reuters) - ") if chance > 0.97 else ""
        published = START - timedelta(days=int(random() * 120))
        return Evidence(url=self.url(), passage=credit + " ".join(sentences), published_at=published)

    def claim(self, subject: str, topic: Topic, *, disputed: bool = False) -> Claim:
        """Half name their subject, predicate and value; the others are only a sentence."""
        value = _value(subject, topic, disputed)
        claim = Claim(
            text=self.writer.fill(topic.claim, subject, value),
            evidence=[self.evidence(subject, topic, value) for _ in range(2)],
        )
        is_structured = TOPICS.index(topic) % 2 == 0
        return replace(claim, subject=subject, predicate=topic.predicate, value=value) if is_structured else claim

    def any_claim(self) -> Claim:
        subject, random = company(self.skewed(SUBJECTS)), self.random.random
        return self.claim(subject, TOPICS[int(random() * len(TOPICS))], disputed=random() < 0.03)

    def attempt(self, number: int, claim: Claim, **fields) -> Attempt:
        task = self.writer.fill("Check what {people} say of {things}.")
        return _step(number, producer=_MODEL, input=task, output=claim.text, claims=[claim], **fields)


def typical() -> Iterator[Attempt]:
    research = _Research(1)
    for number in count():
        yield research.attempt(number, research.any_claim())


def hot_claim() -> Iterator[Attempt]:
    """Every attempt makes the same claim, on two pages that were never seen before."""
    research = _Research(2)
    for number in count():
        yield research.attempt(number, research.claim(company(1), TOPICS[0]))


def pages() -> Iterator[Attempt]:
    """The step read a page of 100 KB, and the first of its two quotes is checked against that."""
    research = _Research(3)
    sentences = research.writer.sentences(40_000)
    for number in count():
        claim = research.any_claim()
        paragraphs = [" ".join(sentences[int(research.random.random() * 40_000)] for _ in range(6)) for _ in range(188)]
        paragraphs.insert(int(research.random.random() * len(paragraphs)), claim.evidence[0].passage)
        source = Source(url=claim.evidence[0].url, content="\n\n".join(paragraphs))
        yield research.attempt(number, claim, sources=[source])


def tool_calls() -> Iterator[Attempt]:
    """JSON in and out, a host check, and no claim."""
    research = _Research(4)
    fill, tool = research.writer.fill, Producer(kind="tool", name="find_orders", version="2")
    for number in count():
        orders = [
            {"id": number * 4 + n, "item": fill("{things}"), "total": fill("{share}"), "note": note}
            for n, note in enumerate(research.writer.sentences(4))
        ]
        yield _step(
            number,
            producer=tool,
            input=json.dumps({"customer": fill("{other}"), "city": fill("{city}"), "limit": 4}, ensure_ascii=False),
            input_is_json=True,
            output=json.dumps({"status": "ok", "orders": orders}, ensure_ascii=False),
            output_is_json=True,
            checks=[Check(verifier="schema", result="pass")],
        )


def factcheck(folder: Path) -> Workload:
    """Real claims and web passages, round after round.

    Each round has its own tenant and, after the first, its own ending on every name, so that no cache has met them.
    """
    lines = (folder / "factcheck" / "attempts.jsonl").read_text(encoding="utf-8").strip().split("\n")

    def attempts() -> Iterator[Attempt]:
        for round_ in count():
            ending = coined(round_).lower() if round_ else ""
            for line in lines:
                yield read_attempt(json.loads(_NAME.sub(rf"\g<0>{ending}", line)), f"round-{round_}")

    return attempts


WORKLOADS: dict[str, Workload] = {
    "turns": turns,
    "typical": typical,
    "tool calls": tool_calls,
    "pages": pages,
    "hot claim": hot_claim,
}
