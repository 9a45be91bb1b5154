"""What is particular to PydanticAI."""

import asyncio

import pytest
from pydantic import BaseModel

from evidence_ledger.client import StepFailed
from tests.adapters.frameworks import pydantic_agent
from tests.adapters.shop import Shop, call

QUESTION = "Please refund order ORD-55102."
READ_ORDER = [call("get_order", order_id="ORD-55102")]


class Summary(BaseModel):
    text: str


def test_a_conversation_that_goes_on_is_one_run(log):
    agent = pydantic_agent(Shop(READ_ORDER, "I have found it.", "You paid $48.50."), log.ledger)
    first = agent.run_sync(QUESTION)
    agent.run_sync("What did I pay?", message_history=first.all_messages())
    assert {attempt.run_id for attempt in log.attempts} == {first.conversation_id}
    assert [attempt.producer.kind for attempt in log.attempts] == ["model", "tool", "model", "model"]


def test_a_delegate_joins_the_run_and_a_value_invented_for_it_is_no_ground(log):
    billing = Shop([call("refund", account="ACC-77310", amount=48.5)])

    async def delegate(task: str) -> str:
        return (await pydantic_agent(billing, log.ledger).run(task)).output

    desk = Shop(READ_ORDER, [call("delegate", task="Refund 48.5 to account ACC-77310, please.")])
    log.ledger.apply_policy('[tools]\nacts = ["refund"]')
    with pytest.raises(StepFailed):
        pydantic_agent(desk, log.ledger, tools=[delegate]).run_sync(QUESTION)
    assert (billing.script, billing.refunds) == ([], [])
    assert len({attempt.run_id for attempt in log.attempts}) == 1


def test_structured_output_is_checked_as_an_answer(log):
    answers = ([call("final_result", text=f"Your order came to ${amount} in all.")] for amount in ("73.90", "48.50"))
    result = pydantic_agent(Shop(READ_ORDER, *answers), log.ledger, output_type=Summary, retries=1).run_sync(QUESTION)
    assert result.output == Summary(text="Your order came to $48.50 in all.")
    assert "73.90" not in str(result.all_messages())


def test_the_tokens_of_a_stopped_response_are_counted(log):
    def spent(*script):
        return pydantic_agent(Shop(READ_ORDER, *script), log.ledger, retries=1).run_sync(QUESTION).usage.output_tokens

    assert spent("It was $73.90.", "It was $48.50.") > spent("It was $48.50.")


def test_the_event_stream_holds_nothing_that_was_stopped(log):
    events = []

    async def keep(_, stream):
        async for event in stream:
            events.append(event)

    agent = pydantic_agent(Shop(READ_ORDER, "It was $73.90."), log.ledger)
    with pytest.raises(StepFailed):
        asyncio.run(agent.run(QUESTION, event_stream_handler=keep))
    assert "get_order" in str(events)
    assert "It was" not in str(events)
