"""Runs of a support agent, step by step, as a fleet that records its provider's messages emits them.

The sizes of the system prompt, the messages and the tools' results are near those of the runs in tau-bench.
"""

import json
from collections.abc import Iterator
from datetime import timedelta
from functools import lru_cache
from itertools import count
from random import Random
from typing import NamedTuple

from benchmarks.speed.prose import START, TOPICS, Writer, coined, company
from evidence_ledger.schemas import Attempt, Claim, Evidence, Producer, Source, StepRef
from evidence_ledger.schemas.events import Call

PAGES = 2_000
WRONG_AMOUNTS = 0.03
"""The share of the replies about an order that give an amount which no tool returned."""
_NEW_RUNS_A_ROUND = 4
_MODEL = Producer(kind="model", name="support", version="3")
_RULES = (
    "Before you change {things}, list the details and get a clear yes from the customer.",
    "Orders of {things} can be returned within {day} days, for a fee of ${share}.",
    "You should not give advice on {things} that the tools do not provide.",
    "Customers in {city} are served by {other}, which needs {day} days for {things}.",
)


class _Page(NamedTuple):
    url: str
    text: str
    passage: str
    claim: str


def _system_prompt() -> str:
    writer = Writer(Random("system prompt"))
    rules = [f"- {writer.fill(rule)}" for rule in _RULES * 18]
    return "\n".join(["You are the support agent of a wholesaler. Call one tool at a time.", *rules])


@lru_cache(maxsize=PAGES)
def _page(number: int) -> _Page:
    """About 8 KB on one supplier. It is the same whichever run reads it."""
    random = Random(f"page {number}")
    writer = Writer(random)
    supplier = company(number)
    topic = TOPICS[number % len(TOPICS)]
    value = writer.fill(topic.value)
    passage = writer.fill(random.choice(topic.reports), supplier, value)
    paragraphs = [" ".join(writer.sentences(6)) for _ in range(15)]
    paragraphs[random.randrange(15)] += f" {passage}"
    return _Page(
        url=f"https://www.{coined(number).lower()}-news.example/suppliers/{number}",
        text="\n\n".join(paragraphs),
        passage=passage,
        claim=writer.fill(topic.claim, supplier, value),
    )


class _Conversation:
    """One run. Each step of the model is given the whole history so far."""

    def __init__(self, number: int, system_prompt: str) -> None:
        self._number = number
        self._random = Random(f"run {number}")
        self._writer = Writer(self._random)
        self._messages: list[dict] = [{"role": "system", "content": system_prompt}]
        self._steps = 0
        self._order_ids = [f"W{self._random.randrange(10**6, 10**7)}" for _ in range(4)]
        self._card = f"card_{self._random.randrange(10**6, 10**7)}"

    def attempts(self) -> Iterator[Attempt]:
        yield from self._greet()
        for order_id in self._order_ids[: self._random.randint(1, 3)]:
            total = yield from self._look_up_order(order_id)
        yield from self._research_supplier()
        yield from self._refund(order_id, total)

    def _greet(self) -> Iterator[Attempt]:
        fill = self._writer.fill
        name = fill("{person}")
        customer_id = f"{name.lower().replace(' ', '_')}_{self._random.randrange(1000, 10_000)}"
        customer = {
            "name": name,
            "email": f"{customer_id}@mail.example",
            "address": {"street": fill("{day} {month} Road"), "city": fill("{city}")},
            "payment_methods": [{"id": self._card, "last_four": self._card[-4:]}],
            "orders": self._order_ids,
        }
        self._hear(fill(f"Hello, I need help with some {{things}} that I ordered. My customer id is {customer_id}."))
        yield from self._use_tool("get_customer", {"customer_id": customer_id}, json.dumps(customer))
        yield self._reply(f"Thank you, {name}. I can see your account. Which order would you like to talk about?")

    def _look_up_order(self, order_id: str) -> Iterator[Attempt]:
        """The generator's result is the order's total."""
        random = self._random
        items = [
            {
                "item_id": str(random.randrange(10**9, 10**10)),
                "name": self._writer.fill("{things}"),
                "price": random.randrange(500, 40_000) / 100,
                "note": note,
            }
            for note in self._writer.sentences(3)
        ]
        total = round(sum(item["price"] for item in items), 2)
        shipped = START - timedelta(days=random.randrange(2, 60))
        order = {"order_id": order_id, "shipped": f"{shipped:%Y-%m-%d}", "items": items, "total": total}
        self._hear(f"Could you tell me what was in order {order_id}, when it left, and how much I paid for it?")
        yield from self._use_tool("get_order", {"order_id": order_id}, json.dumps(order))
        stated = total
        if random.random() < WRONG_AMOUNTS:
            stated += 1_111.11
        listed = "\n".join(f"- {item['name']}: ${item['price']:.2f}" for item in items)
        yield self._reply(
            f"Order {order_id} was shipped on {shipped:%B} {shipped.day}, {shipped.year}. It had these items:\n\n"
            f"{listed}\n\nThe total was ${stated:,.2f}. Is there anything else that I can help with?"
        )
        return total

    def _research_supplier(self) -> Iterator[Attempt]:
        page = _page(int(PAGES ** self._random.random()))  # Zipf's law
        self._hear(f"What is known about the supplier? There is an article at {page.url} that I cannot open.")
        source = Source(url=page.url, content=page.text)
        yield from self._use_tool("read_page", {"url": page.url}, page.text, sources=[source])
        claim = Claim(text=page.claim, evidence=[Evidence(url=page.url, passage=page.passage, published_at=START)])
        yield self._reply(f"I have read the article. {page.claim} Would you like to know more?", claims=[claim])

    def _refund(self, order_id: str, total: float) -> Iterator[Attempt]:
        refund = {"order_id": order_id, "amount": total, "payment_method": self._card}
        refund_id = f"R{self._random.randrange(10**7, 10**8)}"
        self._hear("No, thank you. Please refund the last order to my card. Yes, I am sure.")
        yield from self._use_tool("refund", refund, json.dumps({"refund_id": refund_id, "status": "sent", **refund}))
        yield self._reply(f"I have sent ${total:,.2f} to your card ending in {self._card[-4:]}. Quote {refund_id}.")

    def _hear(self, text: str) -> None:
        self._messages.append({"role": "user", "content": text})

    def _reply(self, text: str, **fields) -> Attempt:
        attempt = self._model_step(output=text, **fields)
        self._messages.append({"role": "assistant", "content": text})
        return attempt

    def _use_tool(self, name: str, arguments: dict, result: str, **fields) -> Iterator[Attempt]:
        encoded = json.dumps(arguments)
        call_id = f"call_{self._steps}"
        yield self._model_step(calls=[Call(name=name, arguments=encoded)])
        call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": encoded}}
        self._messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        self._messages.append({"role": "tool", "tool_call_id": call_id, "name": name, "content": result})
        yield self._step(
            producer=Producer(kind="tool", name=name),
            input=encoded,
            input_is_json=True,
            output=result,
            output_is_json=result.startswith("{"),
            **fields,
        )

    def _model_step(self, **fields) -> Attempt:
        history = json.dumps(self._messages, ensure_ascii=False)
        return self._step(producer=_MODEL, input=history, input_is_json=True, **fields)

    def _step(self, **fields) -> Attempt:
        step = self._steps
        self._steps += 1
        finished = START + timedelta(seconds=self._number + 2 * step)
        return Attempt(
            run_id=f"chat-{self._number:07}",
            step_id=f"step-{step}",
            agent="support",
            started_at=finished - timedelta(seconds=2),
            finished_at=finished,
            inputs_from=[StepRef(step_id=f"step-{step - 1}")] if step else [],
            **fields,
        )


def turns() -> Iterator[Attempt]:
    """In each round a few runs begin and every run takes a step, so that any stretch has the same mix of steps."""
    system_prompt = _system_prompt()
    under_way: list[Iterator[Attempt]] = []
    for round_ in count():
        first = round_ * _NEW_RUNS_A_ROUND
        under_way += [_Conversation(first + each, system_prompt).attempts() for each in range(_NEW_RUNS_A_ROUND)]
        for run in under_way.copy():
            attempt = next(run, None)
            if attempt:
                yield attempt
            else:
                under_way.remove(run)
