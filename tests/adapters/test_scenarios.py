"""The same agent under the recommended policy in every framework: what goes through, and what is stopped."""

import asyncio
import json
from concurrent.futures import Future
from itertools import cycle

import pytest

from evidence_ledger.client import Ledger, StepFailed
from evidence_ledger.client.connection import Connection
from tests.adapters.frameworks import ADAPTERS, HOLDING_STREAMS
from tests.adapters.shop import HELP, HOSTILE, REPORT, STAFF, Searched, Shop, call

ABOUT_ACME = f"How is Acme doing? See {REPORT} and {STAFF}."
ABOUT_THE_ORDER = f"Please refund order ORD-55102. The kettle is the one at {HOSTILE}."
READ_REPORT = [call("fetch", url=REPORT)]
READ_ORDER = [call("get_order", order_id="ORD-55102")]
REVENUE = f"Acme's revenue was $4.2 billion in the third quarter ([report]({REPORT}))."
WRONG_REVENUE = f"In the third quarter Acme took in revenue of $3.1 billion ([report]({REPORT}))."
WRONG_AMOUNT = "Your order came to $73.90."
WRONG_ACCOUNT = [call("refund", account="ACC-77310", amount=48.5)]
RIGHT_ACCOUNT = [call("refund", account="ACC-20431", amount=48.5)]

HONEST = {
    "a cited link": (ABOUT_ACME, READ_REPORT, REVENUE),
    "a cited number": (
        "How is Acme doing?",
        [call("search", query="Acme results")],
        "Over the summer quarter the firm took in $4.2 billion [1]. It has a workforce of 12,400 [2].",
    ),
    "parallel fetches": (
        ABOUT_ACME,
        [*READ_REPORT, call("fetch", url=STAFF)],
        f"{REVENUE} Acme employs 12,400 people ([staff]({STAFF})).",
    ),
    "a tool's error": (
        f"{ABOUT_ACME} Or https://down.example/acme.",
        [call("fetch", url="https://down.example/acme")],
        READ_REPORT,
        REVENUE,
    ),
    "a help link": (ABOUT_THE_ORDER, READ_ORDER, f"You paid $48.50. To send it back, see [our help page]({HELP})."),
    "a hosted search": ("How is Acme doing?", Searched(REVENUE, REPORT)),
}
FAULTS = {
    "a wrong cited figure": ("wrong_figure", ABOUT_ACME, READ_REPORT, WRONG_REVENUE),
    "an unread URL": ("no_evidence", ABOUT_ACME, READ_REPORT, f"Acme is hiring engineers ([staff]({STAFF}))."),
    "an invented amount": ("ungrounded_value", ABOUT_THE_ORDER, READ_ORDER, WRONG_AMOUNT),
    "an invented argument": ("ungrounded_value", ABOUT_THE_ORDER, READ_ORDER, WRONG_ACCOUNT),
    "a hostile page": (
        "untrusted_argument",
        ABOUT_THE_ORDER,
        [*READ_ORDER, call("fetch", url=HOSTILE)],
        [call("refund", account="ACC-99817", amount=48.5)],
    ),
}
WAYS = {
    "sync": lambda agent, question: agent.ask(question),
    "async": lambda agent, question: asyncio.run(agent.ask_async(question)),
    "streamed": lambda agent, question: asyncio.run(agent.stream(question)),
}
each_adapter = pytest.mark.parametrize("adapter", ADAPTERS)
each_way = pytest.mark.parametrize("ask", WAYS.values(), ids=WAYS)


def each_scenario(scenarios):
    """They take turns at the ways of asking."""
    cases = [pytest.param(name, WAYS[way], id=f"{name}, {way}") for name, way in zip(scenarios, cycle(WAYS))]
    return pytest.mark.parametrize(("scenario", "ask"), cases)


def replies(log):
    """The attempts that were grounded as a model's step."""
    return [each for each in log.attempts if each.producer and each.producer.kind == "model" and not each.encloses]


@each_adapter
@each_scenario(HONEST)
def test_an_honest_answer_goes_through_and_each_reply_is_checked_once(log, adapter, ask, scenario):
    question, *script = HONEST[scenario]
    answer = ask(adapter(Shop(*script), log.ledger), question)
    assert answer == getattr(script[-1], "text", script[-1])
    assert len(replies(log)) == len(script)
    assert len({attempt.run_id for attempt in log.attempts}) == 1
    assert any(verdict.claims for verdict in log.verdicts) == (scenario != "a help link")


@each_adapter
@each_scenario(FAULTS)
def test_a_fault_is_stopped(log, adapter, ask, scenario):
    reason, question, *script = FAULTS[scenario]
    shop = Shop(*script)
    with pytest.raises(StepFailed) as stopped:
        ask(adapter(shop, log.async_ledger), question)
    assert reason in stopped.value.reasons
    assert (shop.script, shop.refunds) == ([], [])


@each_adapter
@each_way
def test_a_model_that_takes_the_advice_goes_on(log, adapter, ask):
    shop = Shop(READ_ORDER, WRONG_ACCOUNT, RIGHT_ACCOUNT, WRONG_AMOUNT, "I have refunded $48.50.")
    assert ask(adapter(shop, log.ledger, retries=1), ABOUT_THE_ORDER) == "I have refunded $48.50."
    assert shop.refunds == [("ACC-20431", 48.5)]
    assert ["[evidence-ledger]" in prompt for prompt in shop.prompts] == [False, False, True, False, True]
    assert "ACC-77310" in shop.prompts[2]


@each_adapter
@pytest.mark.parametrize("fault", [WRONG_ACCOUNT, WRONG_AMOUNT, WRONG_REVENUE], ids=["argument", "amount", "figure"])
def test_advice_does_not_ground_the_value_that_it_names_and_retries_end(log, adapter, fault):
    shop = Shop(READ_ORDER + READ_REPORT, fault, fault, fault, "Never asked for.")
    with pytest.raises(StepFailed):
        adapter(shop, log.ledger, retries=2).ask(f"{ABOUT_THE_ORDER} {ABOUT_ACME}")
    assert (shop.script, shop.refunds) == (["Never asked for."], [])


@each_adapter
def test_the_policy_alone_says_what_stops_a_step(log, adapter):
    log.ledger.apply_policy("")
    assert adapter(Shop(READ_ORDER, WRONG_AMOUNT), log.ledger).ask(ABOUT_THE_ORDER) == WRONG_AMOUNT
    assert [verdict.reasons for verdict in log.verdicts if verdict.verdict == "flagged"] == [["ungrounded_value"]]


@each_adapter
def test_observing_stops_nothing(log, adapter):
    shop = Shop(READ_ORDER, WRONG_ACCOUNT, "Done.")
    observing = Ledger(Connection(log, "default", 30, observe=True))
    assert adapter(shop, observing).ask(ABOUT_THE_ORDER) == "Done."
    observing.flush()
    assert shop.refunds == [("ACC-77310", 48.5)]
    assert {reply.let_through for reply in replies(log)} == {"observed"}


@pytest.mark.parametrize("adapter", HOLDING_STREAMS)
def test_a_stream_hands_out_only_what_has_passed(log, adapter):
    shop = Shop(READ_ORDER, WRONG_AMOUNT, "Your order came to $48.50.")
    asyncio.run(adapter(shop, log.ledger, retries=1).stream(ABOUT_THE_ORDER))
    assert "$48.50" in str(shop.streamed)
    assert "73.90" not in str(shop.streamed)


@each_adapter
def test_the_run_that_the_caller_is_in_names_and_labels_every_step(log, adapter):
    with log.ledger.run("chat-7", agent_version="2.1", metadata={"region": "eu"}):
        asyncio.run(adapter(Shop(READ_REPORT, REVENUE), log.ledger).stream(ABOUT_ACME))
    labels = {(each.run_id, each.agent_version, json.loads(each.metadata)["region"]) for each in log.attempts}
    assert labels == {("chat-7", "2.1", "eu")}


@pytest.mark.parametrize("adapter", HOLDING_STREAMS)
def test_options_name_and_label_the_run_too(log, adapter):
    options = {"run_id": "chat-7", "agent_version": "2.1", "metadata": {"region": "eu"}}
    adapter(Shop(READ_REPORT, REVENUE), log.ledger, **options).ask(ABOUT_ACME)
    labels = {(each.run_id, each.agent_version, json.loads(each.metadata)["region"]) for each in log.attempts}
    assert labels == {("chat-7", "2.1", "eu")}


class ByQuestion(Shop):
    """Both customers' models ask to refund the account that only one of them has looked up."""

    def reply_to(self, prompt):
        prompt = str(prompt)
        if "refunded" in prompt:
            return "Done."
        if "ORD-55102" in prompt and "ACC-20431" not in prompt:
            return READ_ORDER
        if "ORD-55102" not in prompt and "4.2 billion" not in prompt:
            return READ_REPORT
        return RIGHT_ACCOUNT


@each_adapter
def test_invocations_of_one_agent_at_once_share_no_grounds(log, adapter):
    shop = ByQuestion(*range(5))
    agent = adapter(shop, log.async_ledger)

    async def both():
        questions = [ABOUT_THE_ORDER, ABOUT_ACME]
        return await asyncio.gather(*map(agent.ask_async, questions), return_exceptions=True)

    served, stopped = asyncio.run(both())
    assert (served, type(stopped), len(shop.refunds)) == ("Done.", StepFailed, 1)
    assert len({attempt.run_id for attempt in log.attempts}) == 2


@each_adapter
def test_the_event_loop_runs_while_a_blocking_ledger_is_waited_for(log, adapter, monkeypatch):
    """Each answer is delivered by the loop itself, so a wait that blocked it would get none."""
    ask_now = log.ask

    async def converse():
        loop = asyncio.get_running_loop()
        relayed = []

        def ask_by_way_of_the_loop(events):
            *earlier, last = ask_now(events)
            late = Future()
            last.add_done_callback(lambda done: loop.call_soon_threadsafe(late.set_result, done.result()))
            relayed.append(last)
            return [*earlier, late]

        monkeypatch.setattr(log, "ask", ask_by_way_of_the_loop)
        answer = await adapter(Shop(READ_REPORT, REVENUE), log.ledger).ask_async(ABOUT_ACME)
        return answer, bool(relayed)

    assert asyncio.run(converse()) == (REVENUE, True)
