"""Clients and a judge. They draw on so few claims, sources and runs that their events keep meeting."""

from dataclasses import dataclass

import msgspec

from evidence_ledger.app.judges import Judges
from evidence_ledger.checks.stages.items import Command, Entry, Question, encode_item
from evidence_ledger.schemas import codec, topics
from evidence_ledger.schemas.answers import Outcome, Verdict
from evidence_ledger.schemas.json_form import read_attempt
from evidence_ledger.schemas.requests import ALL_TENANTS, Request
from evidence_ledger.streams.packets import SequenceTracker
from tests.simulator.broker import decode
from tests.support.events import claim, evidence
from tests.support.judge import OPENED, OPPOSITE, PARAPHRASE, ScriptedJudge

TENANT = "default"
SAYINGS = [
    "The night team has {n} members.",
    "The night team now has {n} members.",
    "The night team still has {n} members.",
    "Acme has {n} mills.",
    "Acme currently has {n} mills.",
    "Borealis runs {n} ferries.",
]
URLS = ["https://www.sec.gov/filing", *(f"https://paper{number}.example/story" for number in range(4))]
POLICIES = [
    "",
    "[gate]\nfail_flagged = true",
    "[gate]\nfail_unchecked = true",
    "[runs]\nidle_days = 1",
    "[runs]\nhorizon_days = 2",
]
WITH_JUDGE = "[semantic]\nenabled = true"
ERASURES = ("erase_claim", "erase_source", "erase_run")


@dataclass
class Sent:
    """One record of the entry topic, and what became of it."""

    reply_to: str
    event: object
    record: object
    replies_before: int
    """How many replies there were when it was sent."""
    answer: object = None
    reply_number: int = 0


class Fleet:
    """With `in_turn`, a request overlaps with no other event, so that the order of delivery cannot change memory."""

    def __init__(self, rng, broker, partitions, *, in_turn, judge):
        self.sent = {}
        self.texts = {}
        """By claim id."""
        self._rng = rng
        self._broker = broker
        self._partitions = partitions
        self._in_turn = in_turn
        self._policies = [f"{policy}\n{WITH_JUDGE}" if judge else policy for policy in POLICIES]
        self._sayings = SAYINGS[: rng.choice([2, 3, len(SAYINGS)])]
        self._share_of_readings = rng.choice([0, 0.3, 0.9])
        self._has_judge = judge
        self._judges = Judges(ScriptedJudge())
        self._questions_read = dict.fromkeys(range(partitions), 0)
        self._replies_read = 0
        self._steps = {}
        self._plans = []
        self._skills = []
        self._next = [self._policy(TENANT)] if judge else []

    def send(self, event, partition=None, headers=()):
        reply_to = f"fleet:{len(self.sent)}"
        value = event if isinstance(event, bytes) else codec.encode(event)
        if partition is None:
            partition = self._partition_for(event)
        headers = [*headers, (topics.REPLY_HEADER, reply_to.encode())]
        self._broker.append(topics.ATTEMPTS.name, partition, None, value, headers)
        record = self._broker.logs[topics.ATTEMPTS.name, partition][-1]
        self.sent[reply_to] = Sent(reply_to, event, record, len(self._broker.replies))
        return self.sent[reply_to]

    def forge(self):
        """A packet such as a stage would write, from someone who lacks the secret. It must be rejected."""
        rng = self._rng
        policy = Command(self._broker.now_ms * 1000, TENANT, b"default\0\0forged", 0, 0, self._policy(TENANT))
        item = encode_item(rng.choice([policy, Entry(2**62, b"from the end of time")]))
        [(_, _, packet)] = SequenceTracker().pack(f"classify{rng.randrange(9)}", [("classify", 0, item)])
        self.send(packet, headers=[(topics.PACKET_HEADER, rng.choice([b"", None, rng.randbytes(32)]))])

    def _partition_for(self, event):
        if isinstance(event, bytes) or (not self._in_turn and self._rng.random() < 0.2):
            return self._rng.randrange(self._partitions)  # as a producer that partitions in its own way
        return topics.partition_of(topics.entry_key(event), self._partitions)

    def read_replies(self):
        for number, record in enumerate(self._broker.replies[self._replies_read :], self._replies_read):
            sent = self.sent[record.key.decode()]
            if sent.answer is None:
                sent.answer = decode(topics.REPLIES, record)
                sent.reply_number = number
                self._learn(sent.event, sent.answer)
        self._replies_read = len(self._broker.replies)

    def _learn(self, event, answer):
        if isinstance(answer, Verdict):
            self.texts |= {told.claim_id: made.text for told, made in zip(answer.claims, event.claims, strict=False)}
        elif isinstance(answer, Outcome) and not answer.refused:
            if answer.kind == "prepare":
                self._plans.append((event, answer))
                self._next += [self._execute(), self._execute()]
            elif answer.kind == "propose_skill":
                self._skills.append(answer.id)

    def answer_questions(self):
        """Returns whether there were any."""
        asked = []
        for partition, read in self._questions_read.items():
            log = self._broker.logs[topics.QUESTIONS.name, partition]
            asked += [msgspec.msgpack.decode(record.value, type=Question) for record in log[read:] if record.value]
            self._questions_read[partition] = len(log)
        for question in asked:
            self.send(self._judges.answer([question])[0])
        return bool(asked)

    def act(self):
        """Send a few events at one instant, so that they race."""
        self.read_replies()
        self._next = self._next or self._draw()
        while self._next and self._may_send(self._next[0]):
            self.send(self._next.pop(0))

    def next_events(self):
        """For a caller that sends them itself."""
        events = self._next or self._draw()
        self._next = []
        return events

    def learn_of_partitions(self, partitions):
        self._partitions = partitions
        self._questions_read = dict.fromkeys(range(partitions), 0) | self._questions_read

    def _may_send(self, event):
        if not self._in_turn:
            return True
        unanswered = [sent.event for sent in self.sent.values() if sent.answer is None]
        return not unanswered or not any(isinstance(each, Request) for each in [event, *unanswered])

    def _draw(self):
        rng = self._rng
        draw = rng.random()
        if draw < 0.45 or not self.texts:
            return [self._attempt() for _ in range(rng.randint(1, 4))]
        if draw < 0.55:
            return [rng.choice(list(self.sent.values())).event]
        if draw < 0.57:
            return [rng.randbytes(9)]
        if draw < 0.67:
            tenant = rng.choice([TENANT, ALL_TENANTS, f"tenant-{rng.randrange(9)}"])
            return [self._policy(tenant) for _ in range(rng.randint(1, 3))]
        if draw < 0.72 and self._plans:
            return [self._execute()]
        return [self._about_memory()]

    def _attempt(self):
        rng = self._rng
        run_id = f"run-{rng.randrange(6)}"
        step = self._steps[run_id] = self._steps.get(run_id, 0) + 1
        fields = {"run_id": run_id, "step_id": f"step-{step}"}
        fields["claims"] = [self._claim() for _ in range(rng.randrange(4))]
        if step > 1 and rng.random() < 0.4:
            fields["inputs_from"] = [{"step_id": f"step-{step - 1}"}]
        if rng.random() < 0.1:
            fields["status"] = "failed"
        if rng.random() < 0.2:
            fields["sources"] = [{"url": rng.choice(URLS), "content": "The harbour was calm all week."}]
        if rng.random() < 0.04:
            fields["step_id"] = "step-1"  # a conflict, unless it is the first
        return read_attempt(fields, TENANT)

    def _claim(self):
        rng = self._rng
        if self._has_judge and rng.random() < 0.3:
            text = rng.choice([OPENED, OPPOSITE])
            return claim(text, evidence(rng.choice([text, PARAPHRASE]), rng.choice(URLS)))
        text = rng.choice(self._sayings).format(n=rng.choice([12, 15]))
        piece = evidence(text, rng.choice(URLS), retrieved_at=f"2026-03-{rng.randint(10, 28)}T09:00:00Z")
        if rng.random() < self._share_of_readings:  # a reading of our own
            piece |= {"kind": "command", "url": None, "locator": f"count --{rng.randrange(2)}"}
        fields = {}
        if self.texts and rng.random() < 0.15:
            fields["depends_on"] = [rng.choice(list(self.texts))]
        return claim(text, piece, **fields)

    def request(self, kind, **fields):
        return Request(**{"tenant": TENANT, "request_id": f"{self._rng.getrandbits(64):x}", "kind": kind, **fields})

    def _policy(self, tenant):
        return self.request("policy", text=self._rng.choice(self._policies), tenant=tenant)

    def _execute(self):
        asked, plan = self._plans[-1]
        bound = {"action": asked.action, "arguments": asked.arguments, "claims": asked.claims}
        return self.request("execute", target=plan.id, seal=plan.seal, expires_at=plan.expires_at, **bound)

    def _about_memory(self):
        rng = self._rng
        target = rng.choice(list(self.texts))
        witness = {"verifier": "probe", "evidence": "seen"}
        plan = {"action": "order", "arguments": "{}", "seconds": 60.0, "complete": True, "accept_unverified": True}
        choices = [
            ("prepare", {"claims": [target], **plan}),
            ("prepare", {"claims": [], **plan}),
            ("context", {"claims": [target, *self._skills[-1:]]}),
            ("context", {"subject": "Acme"}),
            ("retract", {"target": target, "reason": "wrong"}),
            ("resolve", {"target": target, "reason": "checked"}),
            ("report", {"target": target, "result": "reinstated", "reason": "right after all"}),
            ("watch", {"target": target, "seconds": 3600.0}),
            ("check", {"target": target, "result": rng.choice(["confirmed", "changed"]), **witness}),
            ("report", {"target": target, "result": "failed", **witness}),
            ("due", {}),
            ("propose_skill", {"text": "Retry with backoff.", "claims": [target]}),
            ("trial", {"target": [target, *self._skills][-1], "task": "t", "result": "passed", **witness}),
            ("erase_claim", {"target": target}),
            ("erase_source", {"target": rng.choice(URLS)}),
            ("erase_run", {"target": rng.choice(list(self._steps))}),
        ]
        kind, fields = rng.choice(choices)
        return self.request(kind, **fields)
