"""A steady, seeded load in which many runs share claims and sources, and the record of what Kafka acknowledged."""

import asyncio
import json
import random
import time
from collections import Counter, deque
from contextlib import suppress

from aiokafka.errors import KafkaError

from evidence_ledger.client import LedgerError
from evidence_ledger.client.kafka import KafkaTransport
from evidence_ledger.client.messages.turns import read_turn
from evidence_ledger.connections.batches import produce
from evidence_ledger.connections.kafka_clients import Producer
from evidence_ledger.schemas import codec, topics
from evidence_ledger.schemas.json_form import read_attempt
from tests.chaos.heavy import SHAPES
from tests.support.events import WORDS, attempt, claim, evidence, fact
from tests.support.judge import OPENED, OPPOSITE, PARAPHRASE
from tests.support.turns import calling, saying

STEPS = 5
JUDGED_TENANT = "judged"
"""Its policy sends doubtful claims to the judge."""


def identity(event):
    return event.run_id, event.step_id, event.attempt


class Load:
    def __init__(self, deployment, seed, rate):
        self._deployment, self._rng, self._rate = deployment, random.Random(seed), rate
        self.running = True
        self.attempts, self.aborted, self.bad = set(), set(), []
        self.handlers_run = Counter()
        self.heavy_runs = []
        self._heavy_events = deque()

    def add_heavy(self):
        """The fleet sends them with its next batch. Each must end as a verdict or a rejection."""
        number = len(self.heavy_runs)
        self.heavy_runs.append(f"heavy-{number}")
        self._heavy_events.append(SHAPES[number % len(SHAPES)](random.Random(number), self.heavy_runs[-1]))

    def _claim(self, rng):
        subject, site = f"Firm {int(2000 ** rng.random())}", rng.randrange(60)
        made = fact(subject, rng.choice(["staff", "fleet"]), str(rng.choice([10, 10, 10, 10, 20, 30])), level="C")
        story = f"{made['text']} {' '.join(random.Random(f'{subject}{site % 40}').choices(WORDS, k=14))}."
        url = "https://www.sec.gov/filing" if site == 0 else f"https://site{site}.example/{subject[5:]}"
        return {**made, "evidence": [evidence(story, url, kind="recall" if rng.random() < 0.02 else "web")]}

    def _run(self, rng, run_id):
        kind = rng.choices([self._research, self._conversation, self._doubts], [85, 13, 2])[0]
        return kind(rng, run_id)

    def _conversation(self, rng, run_id):
        """A model's turns, whose values are traced to what tools returned. Some are invented."""
        parcels = [f"PX-{rng.randrange(10**5, 10**6)}" for _ in range(2)]
        messages = [{"role": "user", "content": f"What did {' and '.join(parcels)} cost?"}]
        attempts = {}
        for number, parcel in enumerate([*parcels, None]):
            postage = rng.randrange(100, 9000) / 100
            reply = calling("get_parcel", f"c{number}", parcel=parcel)
            if parcel is None:
                told = json.loads(messages[-1]["content"])["postage"]
                reply = saying(f"The postage for {parcels[-1]} was ${rng.choice([told, told, postage])}.")
            turn = read_turn(run_id, messages, reply, ledgered=attempts)
            attempts |= {each.step_id: each for each in (*turn.results, turn.reply)}
            result = json.dumps({"parcel": parcel, "postage": postage})
            messages += [reply, {"role": "tool", "tool_call_id": f"c{number}", "content": result}]
        return attempts.values()

    def _doubts(self, rng, run_id):
        """A claim of high consequence always goes to the judge."""
        for step in range(STEPS):
            page = evidence(rng.choice([PARAPHRASE, PARAPHRASE, OPPOSITE]), f"https://site{rng.randrange(60)}.example/")
            claims = [claim(OPENED, page, consequence="high")] if step == 0 else []
            yield read_attempt(attempt(*claims, run_id=run_id, step_id=str(step)), JUDGED_TENANT)

    def _research(self, rng, run_id):
        for step in range(STEPS):
            yield read_attempt(
                attempt(
                    *(self._claim(rng) for _ in range(rng.choice([0, 1, 1, 2]))),
                    run_id=run_id,
                    step_id=str(step),
                    status="failed" if rng.random() < 0.02 else "succeeded",
                    inputs_from=[{"step_id": str(step - 1)}] * (step > 0),
                )
            )

    def fleet(self):
        """Through our own client, which sends again what was not confirmed, and now and then what was."""
        transport, began, runs, batch = KafkaTransport(self._deployment.streams, 30), time.monotonic(), 0, []
        while self.running:
            time.sleep(0.05)
            owed = min(200, int((time.monotonic() - began) * self._rate / STEPS) - runs)
            again = self._rng.sample(batch, min(len(batch), self._rng.choice([0, 0, 2])))
            batch = [each for run in range(runs, runs + owed) for each in self._run(self._rng, f"run-{run}")]
            heavy = self._heavy_events.popleft() if self._heavy_events else []
            while transport.send([("", each) for each in batch + again + heavy]).exception():
                time.sleep(0.5)
            runs += owed
            self.attempts.update(map(identity, batch))
        transport.close()

    def strangers(self):
        """Producers of somebody else's: any partition, transactions of which some abort, garbage, too much."""
        rng, number = random.Random(self._rng.random()), 0
        while self.running:
            number += 1
            with suppress(KafkaError, OSError):  # then it is not known what Kafka took, and nothing is expected
                asyncio.run(asyncio.wait_for(self._transaction(rng, number), 30))
            time.sleep(0.5)

    async def _transaction(self, rng, number):
        streams = self._deployment.streams
        events, commits = list(self._research(rng, f"stranger-{number}")), rng.random() < 0.6
        bad = [rng.randbytes(40), codec.encode(events[0])[:-3]]
        if number % 40 == 2:
            bad.append(codec.encode(read_attempt(attempt(run_id=f"big-{number}")))[:10] + bytes(9 * 2**20 + number))
        producer = Producer(streams, transactional_id=f"{streams.topic_prefix}-stranger")
        try:
            await producer.start()
            await producer.begin_transaction()
            partition = rng.randrange(streams.partitions)
            records = [(None, value, ()) for value in [*map(codec.encode, events), *bad]]
            # It raises if a batch is refused. aiokafka would commit the transaction without that batch.
            await produce(producer, {(streams.topic(topics.ATTEMPTS), partition): records})
            await (producer.commit_transaction() if commits else producer.abort_transaction())
        finally:
            await producer.abandon()
        (self.attempts if commits else self.aborted).update(map(identity, events))
        self.bad += bad if commits else []

    def host(self):
        """Every kind of request, on claims of its own."""
        number = 0
        with self._deployment.connect(timeout=60) as ledger:
            while self.running:
                number += 1
                with suppress(LedgerError):
                    self._errands(ledger, number)
                time.sleep(0.3)

    def _errands(self, ledger, number):
        made = attempt(
            fact(f"Depot {number}", "stock", "7"), fact(f"Depot {number}", "stock", "8"), run_id=f"h{number}"
        )
        kept = ledger.submit(made).claims[0].claim_id
        ledger.resolve(kept, reason="counted")
        ledger.watch(kept, max_age=3600)
        ledger.run_checks(lambda _: ("confirmed", "counted again"))
        skill = ledger.propose_skill(f"Count depot {number} twice.", depends_on=[kept])
        ledger.record_trial(skill, task="t", verifier="v", passed=True, evidence="it worked")
        ledger.context([kept, skill], run_id=made["run_id"])
        plan = ledger.prepare_action("order", {"n": number}, depends_on=[kept, skill], complete=True, ttl=60)
        for _ in range(2):
            with suppress(LedgerError):
                ledger.execute_action(plan, lambda *_: self.handlers_run.update([plan.id]))
        ledger.record_outcome(kept, "worked", evidence="it came")
        ledger.retract(kept, reason="sold")
        if number % 25 == 3:
            text, url = f"Depot {number} has a secret.", f"https://secret{number}.example/"
            ledger.submit(attempt(claim(text, evidence(text, url)), run_id=f"secret-{number}"))
            ledger.erase(source=url)
