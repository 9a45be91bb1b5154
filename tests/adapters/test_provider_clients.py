"""The frameworks' own OpenAI models, on a transport that answers as the Responses API does and opens no socket."""

import asyncio
import json

import agents
import httpx2
import pydantic_ai
import pytest
from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from evidence_ledger.client.openai_agents import GatedRunner
from evidence_ledger.client.pydantic_ai import Gate
from tests.adapters.shop import REPORT, Shop

QUESTION = "What did I pay for ORD-55102?"
READ_ORDER = {
    "type": "function_call",
    "id": "fc_1",
    "call_id": "call_1",
    "name": "get_order",
    "arguments": '{"order_id": "ORD-55102"}',
}


def message(text, annotations=()):
    content = [{"type": "output_text", "text": text, "annotations": list(annotations)}]
    return {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}


def client_of(outputs, requests):
    def answer(request):
        requests.append(json.loads(request.content))
        about = {"id": f"resp_{len(requests)}", "created_at": 1_800_000_000, "model": "scripted", "status": "completed"}
        return httpx2.Response(200, json={**about, "object": "response", "output": outputs.pop(0)})

    http = httpx2.AsyncClient(transport=httpx2.MockTransport(answer))
    return AsyncOpenAI(api_key="unused", base_url="http://provider.invalid/v1", http_client=http)


def ask_openai_agents(client, ledger):
    tools = [*map(agents.function_tool, Shop().tools())]
    agent = agents.Agent("shop", model=agents.OpenAIResponsesModel("scripted", client), tools=tools)
    return asyncio.run(GatedRunner(ledger, retries=1).run(agent, QUESTION)).final_output


def ask_pydantic_ai(client, ledger):
    model = OpenAIResponsesModel("scripted", provider=OpenAIProvider(openai_client=client))
    agent = pydantic_ai.Agent(model, tools=Shop().tools(), capabilities=[Gate(ledger, retries=1)])
    with pydantic_ai.models.override_allow_model_requests(True):
        return asyncio.run(agent.run(QUESTION)).output


each_framework = pytest.mark.parametrize("ask", [ask_openai_agents, ask_pydantic_ai])


@each_framework
def test_a_retry_sends_the_stopped_answer_and_the_advice(log, ask):
    requests = []
    client = client_of([[READ_ORDER], [message("It was $73.90.")], [message("It was $48.50.")]], requests)
    assert ask(client, log.ledger) == "It was $48.50."
    stopped, advice = requests[-1]["input"][-2:]
    assert (stopped["role"], advice["role"]) == ("assistant", "user")
    assert "73.90" in str(stopped["content"])
    assert "[evidence-ledger]" in str(advice["content"])
    assert log.attempts[-1].producer.name == "scripted"


@each_framework
def test_a_citation_of_a_hosted_search_is_a_claim_with_an_unchecked_quote(log, ask):
    text = f"Acme's revenue was $4.2 billion ([news.example]({REPORT}))."
    search = {
        "type": "web_search_call",
        "id": "ws_1",
        "status": "completed",
        "action": {"type": "search", "query": "Acme"},
    }
    cited = {"type": "url_citation", "url": REPORT, "title": "Acme", "start_index": 32, "end_index": len(text) - 1}
    assert ask(client_of([[search, message(text, [cited])]], []), log.ledger) == text
    assert [(claim.level, "quote_unchecked" in claim.flags) for claim in log.verdicts[-1].claims] == [("C", True)]
