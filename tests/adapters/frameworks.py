"""The shop's agent in each framework, on a scripted model. `ask`, `ask_async` and `stream` return its answer."""

import json

import agents
import pydantic_ai
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, SystemMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.tools import StructuredTool, ToolException
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from openai.types.responses import Response, ResponseCompletedEvent, ResponseFunctionWebSearch
from openai.types.responses.response_output_text import AnnotationURLCitation
from pydantic_ai import messages as parts
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from evidence_ledger.client import langchain as for_langchain
from evidence_ledger.client import pydantic_ai as for_pydantic_ai
from evidence_ledger.client.langgraph import gated
from evidence_ledger.client.openai_agents import GatedRunner
from tests.adapters.shop import INSTRUCTIONS, Searched


def _citation(reply):
    return {"type": "url_citation", "url": reply.url, "title": "Acme", "start_index": 0, "end_index": len(reply.text)}


def _search(reply):
    action = {"type": "search", "query": "Acme", "sources": [{"type": "url", "url": reply.url}]}
    return {"type": "web_search_call", "id": "ws_1", "status": "completed", "action": action}


def openai_model(shop):
    def respond(request):
        reply = shop.reply_to(request.input)
        if isinstance(reply, list):
            return [function_call(each.name, each.arguments, call_id=each.id) for each in reply]
        if isinstance(reply, str):
            return [assistant_message(reply)]
        message = assistant_message(reply.text)
        message.content[0].annotations = [AnnotationURLCitation(**_citation(reply))]
        return [ResponseFunctionWebSearch(**_search(reply)), message]

    def step(reply):
        if not isinstance(reply, Searched):
            return ModelStep.respond(respond)
        return ModelStep(responder=lambda request: _completed(respond(request), streamed=request.streamed))

    return ScriptedModel(map(step, shop.script))


def _completed(output, streamed):
    """The SDK's scripted model makes up no events for a hosted tool."""
    if not streamed:
        return output
    response = Response.model_construct(id="resp_1", output=output, usage=None)
    return ModelStep.stream([ResponseCompletedEvent(type="response.completed", response=response, sequence_number=0)])


def openai_agent(shop, name="shop", **options):
    tools = [*map(agents.function_tool, shop.tools()), *options.pop("tools", [])]
    return agents.Agent(name, instructions=INSTRUCTIONS, model=openai_model(shop), tools=tools, **options)


class OpenAIAgents:
    def __init__(self, shop, ledger, **options):
        self.shop = shop
        self.agent = openai_agent(shop)
        self.runner = GatedRunner(ledger, **options)

    def ask(self, question):
        return self.runner.run_sync(self.agent, question).final_output

    async def ask_async(self, question):
        return (await self.runner.run(self.agent, question)).final_output

    async def stream(self, question):
        result = self.runner.run_streamed(self.agent, question)
        async for event in result.stream_events():
            self.shop.streamed.append(str(getattr(event, "data", None) or getattr(event, "item", "")))
        return result.final_output


def pydantic_model(shop):
    def searched(reply):
        pages = [{"type": "web_search_result", "url": reply.url, "title": "Acme", "encrypted_content": "Eq0B"}]
        return [
            parts.NativeToolCallPart("web_search", {"query": "Acme"}, tool_call_id="ws_1"),
            parts.NativeToolReturnPart("web_search", pages, tool_call_id="ws_1"),
        ]

    def respond(messages, _):
        reply = shop.reply_to(messages)
        if isinstance(reply, list):
            return parts.ModelResponse([parts.ToolCallPart(each.name, each.arguments, each.id) for each in reply])
        if isinstance(reply, str):
            return parts.ModelResponse([parts.TextPart(reply)])
        return parts.ModelResponse([*searched(reply), parts.TextPart(reply.text)])

    async def stream(messages, _):
        reply = shop.reply_to(messages)
        if isinstance(reply, Searched):
            for place, part in enumerate(searched(reply)):
                yield {place: part}
            reply = reply.text
        if isinstance(reply, str):
            yield reply[:10]
            yield reply[10:]
            return
        for place, each in enumerate(reply):
            yield {place: DeltaToolCall(each.name, json.dumps(each.arguments), tool_call_id=each.id)}

    return FunctionModel(respond, stream_function=stream)


def pydantic_agent(shop, ledger, tools=(), output_type=str, **options):
    return pydantic_ai.Agent(
        pydantic_model(shop),
        instructions=INSTRUCTIONS,
        tools=[*shop.tools(pydantic_ai.ModelRetry), *tools],
        output_type=output_type,
        capabilities=[for_pydantic_ai.Gate(ledger, **options)],
    )


class PydanticAI:
    def __init__(self, shop, ledger, **options):
        self.shop = shop
        self.agent = pydantic_agent(shop, ledger, **options)

    def ask(self, question):
        return self.agent.run_sync(question).output

    async def ask_async(self, question):
        return (await self.agent.run(question)).output

    async def stream(self, question):
        async with self.agent.run_stream(question) as result:
            async for text in result.stream_text(debounce_by=None):
                self.shop.streamed.append(text)
            return await result.get_output()


class ChatModel(BaseChatModel):
    shop: object

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _reply(self, messages):
        reply = self.shop.reply_to(messages)
        if isinstance(reply, list):
            return AIMessage("", tool_calls=[{"name": c.name, "args": c.arguments, "id": c.id} for c in reply])
        if isinstance(reply, str):
            return AIMessage(reply)
        return AIMessage([_search(reply), {"type": "text", "text": reply.text, "annotations": [_citation(reply)]}])

    def _generate(self, messages, *_, **__):
        return ChatResult(generations=[ChatGeneration(message=self._reply(messages))])

    def _stream(self, messages, *_, **__):
        reply = self._reply(messages)
        yield ChatGenerationChunk(message=AIMessageChunk(reply.content, tool_calls=reply.tool_calls))


def langchain_tools(shop):
    return [StructuredTool.from_function(each, handle_tool_error=True) for each in shop.tools(ToolException)]


def langchain_agent(shop, tools=(), **options):
    return create_agent(ChatModel(shop=shop), [*langchain_tools(shop), *tools], system_prompt=INSTRUCTIONS, **options)


class _Graph:
    def __init__(self, shop, ledger, **options):
        self.shop = shop
        self.graph = self.build(ledger, **options)

    def ask(self, question):
        return self.graph.invoke({"messages": [("user", question)]})["messages"][-1].text

    async def ask_async(self, question):
        return (await self.graph.ainvoke({"messages": [("user", question)]}))["messages"][-1].text

    async def stream(self, question):
        modes = ["messages", "updates", "values"]
        async for _, chunk in self.graph.astream({"messages": [("user", question)]}, stream_mode=modes):
            self.shop.streamed.append(str(chunk))
        return chunk["messages"][-1].text


class LangChain(_Graph):
    def build(self, ledger, **options):
        return langchain_agent(self.shop, middleware=[for_langchain.Gate(ledger, **options)])


class GatedCreateAgent(_Graph):
    def build(self, ledger, **options):
        return gated(langchain_agent(self.shop), ledger, **options)


class LangGraph(_Graph):
    def build(self, ledger, tags=(), **options):
        model = ChatModel(shop=self.shop).with_config(tags=list(tags))

        def think(state):
            return {"messages": [model.invoke([SystemMessage(INSTRUCTIONS), *state["messages"]])]}

        graph = StateGraph(MessagesState).add_node("model", think).add_edge(START, "model")
        graph.add_node("tools", ToolNode(langchain_tools(self.shop)))
        graph.add_conditional_edges("model", tools_condition).add_edge("tools", "model")
        return gated(graph.compile(), ledger, **options)


HOLDING_STREAMS = [OpenAIAgents, PydanticAI, LangChain]
ADAPTERS = [*HOLDING_STREAMS, GatedCreateAgent, LangGraph]
