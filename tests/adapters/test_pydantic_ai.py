"""What is particular to PydanticAI."""

import asyncio

import pytest
from pydantic import BaseModel
from pydantic_ai import Agent
from pydantic_ai.messages import Citation, ContentCitationAnchor, ModelResponse, TextPart, WebCitationSource
from pydantic_ai.models.function import FunctionModel

from evidence_ledger.client import StepFailed
from evidence_ledger.client.pydantic_ai import Gate
from tests.adapters.frameworks import pydantic_agent
from tests.adapters.shop import PAGES, REPORT, Shop, call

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


@pytest.mark.parametrize("is_anchored", [True, False])
def test_a_providers_citation_is_checked_against_its_excerpt(log, is_anchored):
    def answering(figure):
        said = f"Acme's revenue was {figure}."
        anchor = ContentCitationAnchor(start=0, end=len(said)) if is_anchored else None
        citation = Citation([WebCitationSource(REPORT, excerpts=[PAGES[REPORT]])], anchor=anchor)
        text = TextPart(f"{said} That is a lot." if is_anchored else said, citations=[citation])
        return Agent(FunctionModel(lambda *_: ModelResponse([text])), capabilities=[Gate(log.ledger)])

    answering("$4.2 billion").run_sync("What did Acme earn?")
    assert [(each.url, each.stance) for claim in log.verdicts[-1].claims for each in claim.evidence] == [
        (REPORT, "supports")
    ]
    with pytest.raises(StepFailed, match="wrong_figure"):
        answering("$3.1 billion").run_sync("What did Acme earn?")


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
