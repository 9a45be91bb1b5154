"""What is particular to the OpenAI Agents SDK."""

import asyncio

import pytest
from agents import Agent, ModelBehaviorError, ModelProvider, RunConfig, Runner, SQLiteSession, handoff
from agents.run import ModelInputData
from agents.testing import ModelStep, ScriptedModel

from evidence_ledger.client import Rejected, StepFailed
from evidence_ledger.client.openai_agents import GatedRunner
from tests.adapters.frameworks import openai_agent, openai_model
from tests.adapters.shop import REPORT, Shop, call

QUESTION = "Please refund order ORD-55102."
READ_ORDER = [call("get_order", order_id="ORD-55102")]
WRONG_ACCOUNT = [call("refund", account="ACC-77310", amount=48.5)]
REVENUE = f"Acme's revenue was $4.2 billion ([report]({REPORT}))."


@pytest.mark.parametrize("listed", [lambda agent: agent, handoff], ids=["agent", "handoff"])
def test_the_agent_that_takes_over_is_gated_in_the_same_run(log, listed):
    billing = Shop(WRONG_ACCOUNT)
    desk = Shop(READ_ORDER, [call("transfer_to_billing")])
    agent = openai_agent(desk, "desk", handoffs=[listed(openai_agent(billing, "billing"))])
    with pytest.raises(StepFailed):
        GatedRunner(log.ledger).run_sync(agent, QUESTION)
    assert billing.refunds == []
    assert [each.agent for each in log.attempts if each.producer.kind == "model"] == ["desk", "desk", "billing"]
    assert len({attempt.run_id for attempt in log.attempts}) == 1


def test_a_value_that_was_invented_for_a_sub_agent_is_no_ground_there(log):
    billing = Shop(WRONG_ACCOUNT)
    desk = Shop(READ_ORDER, [call("billing", input="Refund 48.5 to account ACC-77310, please.")], "That failed.")
    agent = openai_agent(desk, tools=[openai_agent(billing, "billing").as_tool("billing", "Pays.")])
    log.ledger.apply_policy('[tools]\nacts = ["refund"]')
    assert GatedRunner(log.ledger).run_sync(agent, QUESTION).final_output == "That failed."
    assert (billing.script, billing.refunds) == ([], [])


def test_a_sub_agent_that_cannot_be_gated_is_named(log, caplog):
    tool = openai_agent(Shop(), "billing").as_tool("billing", "Pays.", run_config=RunConfig())
    GatedRunner(log.ledger).run_sync(openai_agent(Shop("Hello."), tools=[tool]), "Hi.")
    assert "'billing' has a run_config of its own, so it is not gated" in caplog.text


def test_a_session_is_one_run_and_keeps_nothing_that_was_stopped(log):
    shop = Shop([call("fetch", url=REPORT)], "I have read it.", "It was $9.9 billion.", REVENUE)
    runner, agent, session = GatedRunner(log.ledger, retries=1), openai_agent(shop), SQLiteSession("chat-7")
    runner.run_sync(agent, f"Read {REPORT}.", session=session)
    assert runner.run_sync(agent, "And the revenue?", session=session).final_output == REVENUE
    assert {attempt.run_id for attempt in log.attempts} == {"chat-7"}
    assert "9.9" not in str(asyncio.run(session.get_items()))
    session.close()


def test_a_page_is_read_also_when_the_provider_keeps_the_history(log):
    agent = openai_agent(Shop([call("fetch", url=REPORT)], REVENUE))
    result = GatedRunner(log.ledger).run_sync(agent, f"Read {REPORT}.", auto_previous_response_id=True)
    assert [item["type"] for item in agent.model.last_call.input] == ["function_call_output"]
    assert (result.final_output, log.verdicts[-1].claims[0].level) == (REVENUE, "C")


def test_a_stored_conversation_gets_no_retry(log):
    shop = Shop(READ_ORDER, WRONG_ACCOUNT, "Never asked for.")
    with pytest.raises(StepFailed):
        GatedRunner(log.ledger, retries=1).run_sync(openai_agent(shop), QUESTION, conversation_id="conv_1")
    assert (shop.script, log.attempts[0].run_id) == (["Never asked for."], "conv_1")


def test_a_named_model_gets_the_request_that_it_would_get_without_the_gate(log):
    model = openai_model(Shop("Hello.", "Hello."))

    class Provider(ModelProvider):
        def get_model(self, model_name):
            assert model_name == "gpt-5"
            return model

    def briefly(data):
        return ModelInputData(data.model_data.input, "Be brief.")

    config = RunConfig(model_provider=Provider(), call_model_input_filter=briefly)
    for runner in (Runner, GatedRunner(log.ledger)):
        runner.run_sync(Agent("plain", model="gpt-5"), "Hi.", run_config=config)
    plain, gated = model.calls
    assert plain.model_settings.reasoning is not None
    assert (gated.model_settings, gated.system_instructions) == (plain.model_settings, "Be brief.")


def test_a_response_that_cannot_be_read_is_refused(log):
    with pytest.raises(Rejected, match="holds no reply"):
        GatedRunner(log.ledger).run_sync(Agent("mute", model=ScriptedModel([[]])), "Hi.")


def test_a_stream_that_breaks_off_is_not_handed_on(log):
    async def stream():
        agent = Agent("cut", model=ScriptedModel([ModelStep.stream([])]))
        return [event async for event in GatedRunner(log.ledger).run_streamed(agent, "Hi.").stream_events()]

    with pytest.raises(ModelBehaviorError, match="not with a complete response"):
        asyncio.run(stream())


def test_mistakes_in_the_options_are_named(log):
    with pytest.raises(TypeError, match="'retry'"):
        GatedRunner(log.ledger, retry=1)
    with pytest.raises(ValueError, match="negative"):
        GatedRunner(log.ledger, retries=-1)
    with pytest.raises(TypeError, match="not a str"):
        GatedRunner("a ledger")
