"""What is particular to `create_agent`, and to the model calls of a gated graph."""

import asyncio
from typing import TypedDict

import pytest
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import BaseModel

from evidence_ledger.client import StepFailed
from evidence_ledger.client.langchain import Gate
from evidence_ledger.client.langgraph import gated
from tests.adapters.frameworks import ChatModel, LangGraph, langchain_agent, langchain_tools
from tests.adapters.shop import PAGES, REPORT, Shop, call

QUESTION = "Please refund order ORD-55102."
ASKED = {"messages": [("user", QUESTION)]}
READ_ORDER = [call("get_order", order_id="ORD-55102")]
WRONG_ACCOUNT = [call("refund", account="ACC-77310", amount=48.5)]
REVENUE = f"Acme's revenue was $4.2 billion ([report]({REPORT}))."
GATES = {
    "middleware": lambda shop, ledger, **options: langchain_agent(shop, middleware=[Gate(ledger)], **options),
    "gated": lambda shop, ledger, **options: gated(langchain_agent(shop, **options), ledger),
    "both": lambda shop, ledger, **options: gated(langchain_agent(shop, middleware=[Gate(ledger)], **options), ledger),
}
each_gate = pytest.mark.parametrize("gate", GATES.values(), ids=GATES)


class Summary(BaseModel):
    text: str


def one_node(work, state=MessagesState):
    return StateGraph(state).add_node("work", work).add_edge(START, "work").compile()


@each_gate
def test_a_later_invocation_may_cite_what_an_earlier_one_read(log, gate):
    agent = gate(
        Shop([call("fetch", url=REPORT)], "I have read it.", REVENUE), log.ledger, checkpointer=InMemorySaver()
    )
    for question in (f"Read {REPORT}.", "And the revenue?"):
        state = agent.invoke({"messages": [("user", question)]}, {"configurable": {"thread_id": "chat-7"}})
    assert (list(state), state["messages"][-1].text) == (["messages"], REVENUE)
    assert sum(bool(verdict.claims) for verdict in log.verdicts) == 1


def test_the_stream_of_raw_events_is_not_held_back(log):
    agent = langchain_agent(
        Shop(READ_ORDER, "It was $73.90.", "It was $48.50."), middleware=[Gate(log.ledger, retries=1)]
    )

    async def events():
        return [event async for event in agent.astream_events(ASKED, version="v2")]

    assert "73.90" in str(asyncio.run(events()))


def test_a_thread_is_the_run(log):
    agent = langchain_agent(Shop("Hello."), middleware=[Gate(log.ledger)])
    agent.invoke(ASKED, {"configurable": {"thread_id": 7}})
    assert log.attempts[0].run_id == "7"


@each_gate
def test_structured_output_is_checked_as_an_answer(log, gate):
    shop = Shop(READ_ORDER, [call("Summary", text="Your order came to $73.90 in all.")])
    with pytest.raises(StepFailed, match="ungrounded_value"):
        gate(shop, log.ledger, response_format=Summary).invoke(ASKED)


@each_gate
def test_a_sub_agent_joins_the_run_and_a_value_invented_for_it_is_no_ground(log, gate):
    billing = Shop(WRONG_ACCOUNT)

    @tool
    def delegate(task: str) -> str:
        """Ask the billing agent."""
        return gate(billing, log.ledger).invoke({"messages": [("user", task)]})["messages"][-1].text

    desk = Shop(READ_ORDER, [call("delegate", task="Refund 48.5 to account ACC-77310, please.")])
    log.ledger.apply_policy('[tools]\nacts = ["refund"]')
    with pytest.raises(StepFailed):
        gate(desk, log.ledger, tools=[delegate]).invoke(ASKED)
    assert (billing.script, billing.refunds) == ([], [])
    assert len({attempt.run_id for attempt in log.attempts}) == 1


@pytest.mark.parametrize("is_async", [False, True])
def test_a_node_that_runs_its_own_models_calls_is_stopped_before_the_tool(log, is_async):
    shop = Shop(READ_ORDER, WRONG_ACCOUNT)
    model = ChatModel(shop=shop)
    tools = {each.name: each for each in langchain_tools(shop)}

    def work(state):
        messages = list(state["messages"])
        while True:
            messages.append(model.invoke(messages))
            messages += [tools[each["name"]].invoke(each) for each in messages[-1].tool_calls]

    async def work_async(state):
        messages = list(state["messages"])
        while True:
            messages.append(await model.ainvoke(messages))
            messages += [await tools[each["name"]].ainvoke(each) for each in messages[-1].tool_calls]

    graph = gated(one_node(RunnableLambda(work, work_async)), log.ledger, retries=1)
    with pytest.raises(StepFailed, match="ungrounded_value"):
        asyncio.run(graph.ainvoke(ASKED)) if is_async else graph.invoke(ASKED)
    assert shop.refunds == []
    assert [attempt.step_id.split("-")[0] for attempt in log.attempts] == [
        *("assistant", "get_order", "assistant", "refund", "work")
    ]


def test_results_of_plain_functions_are_grounds_too(log):
    fetching = call("fetch", url=REPORT)
    model = ChatModel(shop=Shop([fetching], REVENUE))

    def work(state):
        messages = [*state["messages"], model.invoke(state["messages"])]
        messages.append(ToolMessage(PAGES[REPORT], tool_call_id=fetching.id))
        return {"messages": [model.invoke(messages)]}

    gated(one_node(work), log.ledger).invoke({"messages": [("user", f"Read {REPORT}.")]})
    assert [evidence.stance for claim in log.verdicts[-1].claims for evidence in claim.evidence] == ["supports"]


def test_calls_that_come_from_no_langchain_model_are_said_to_be_unchecked(log, caplog):
    proposal = AIMessage("", tool_calls=[{"name": "refund", "args": {"account": "ACC-77310"}, "id": "1"}])
    gated(one_node(lambda _: {"messages": [proposal]}), log.ledger).invoke(ASKED)
    assert "node 'work' proposes tool calls of no LangChain model" in caplog.text


class Answered(TypedDict, total=False):
    answer: str
    documents: list
    took: float


@pytest.mark.parametrize(("answer", "passes"), [(REVENUE, True), (REVENUE.replace("4.2", "3.1"), False)])
def test_a_reply_is_checked_and_what_the_node_adds_to_its_update_is_not(log, answer, passes):
    def work(_):
        documents = [Document(PAGES[REPORT], metadata={"url": REPORT})]
        reply = ChatModel(shop=Shop(answer)).invoke([HumanMessage(f"What did Acme earn? {PAGES[REPORT]}")])
        return {"answer": reply.text, "documents": documents, "took": 1287.25}

    graph = gated(one_node(work, Answered), log.ledger)
    if passes:
        assert graph.invoke({})["answer"] == answer
    else:
        with pytest.raises(StepFailed, match="wrong_figure"):
            graph.invoke({})


def test_a_nodes_host_check_still_satisfies_a_policy_that_fails_the_unchecked(log):
    log.ledger.apply_policy("[gate]\nfail_unchecked = true")
    graph = langchain_agent(Shop("Hello.", "Hello."))
    assert gated(graph, log.ledger, checks={"model": [bool]}).invoke(ASKED)["messages"][-1].text == "Hello."
    with pytest.raises(StepFailed, match="unchecked_not_allowed"):
        gated(graph, log.ledger).invoke(ASKED)


def test_a_draft_in_the_next_prompt_is_no_ground(log):
    model = ChatModel(shop=Shop("It was $73.90.", "You paid $73.90."))

    def work(state):
        {each.name: each for each in langchain_tools(Shop())}["get_order"].invoke({"order_id": "ORD-55102"})
        draft = model.invoke(state["messages"])
        return {"messages": [model.invoke(f"Put this politely: {draft.text}")]}

    with pytest.raises(StepFailed, match="ungrounded_value"):
        gated(one_node(work), log.ledger).invoke(ASKED)


@pytest.mark.parametrize(("tags", "leaks"), [([], True), (["nostream"], False)])
def test_a_gated_graph_streams_tokens_before_the_gate_unless_its_model_is_tagged(log, tags, leaks):
    shop = Shop(READ_ORDER, "It was $73.90.", "It was $48.50.")
    asyncio.run(LangGraph(shop, log.ledger, tags=tags, retries=1).stream(QUESTION))
    assert ("73.90" in str(shop.streamed)) == leaks
    assert any("$48.50" in chunk and "langgraph_node" in chunk for chunk in shop.streamed)
