"""The middleware on a real MCP server, called by the SDK's client in memory and over HTTP without a socket."""

import asyncio

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.server import MCPServer

from evidence_ledger.client import current_step
from evidence_ledger.client.mcp import Gate
from tests.adapters.shop import HOSTILE, PAGES, REPORT, Shop


def server_of(shop, ledger):
    server = MCPServer("shop", middleware=[Gate(ledger, agent_version="2.1")])
    for tool in shop.tools():
        server.add_tool(tool)
    return server


def called(server, name, run_id="chat-7", **arguments):
    """Each call is a new connection, as to a stateless server."""

    async def once():
        async with Client(server) as client:
            return await client.call_tool(name, arguments, meta={"evidence-ledger/run-id": run_id} if run_id else None)

    return asyncio.run(once())


def test_an_act_runs_on_what_an_earlier_request_of_the_run_returned_and_only_then(log):
    shop = Shop()
    server = server_of(shop, log.ledger)
    assert called(server, "refund", account="ACC-20431", amount=48.5).is_error
    called(server, "get_order", order_id="ORD-55102")
    assert called(server, "refund", "chat-8", account="ACC-20431", amount=48.5).is_error
    assert called(server, "refund", None, account="ACC-20431", amount=48.5).is_error
    assert called(server, "refund", account="ACC-20431", amount=48.5).content[0].text == "refunded"
    assert shop.refunds == [("ACC-20431", 48.5)]
    assert {attempt.agent_version for attempt in log.attempts} == {"2.1"}


@pytest.mark.parametrize(
    ("account", "reason"), [("ACC-77310", "ungrounded_value"), ("ACC-99817", "untrusted_argument")]
)
def test_an_invented_or_planted_argument_gets_advice_that_does_not_ground_it(log, account, reason):
    shop = Shop()
    server = server_of(shop, log.async_ledger)
    called(server, "get_order", order_id="ORD-55102")
    assert not called(server, "fetch", url=HOSTILE).is_error
    for _ in range(2):
        result = called(server, "refund", account=account, amount=48.5)
        assert (result.is_error, shop.refunds, log.verdicts[-1].reasons[-1]) == (True, [], reason)
        assert result.content[0].text.startswith("[evidence-ledger] ")
        assert account in result.content[0].text


def test_the_users_words_are_grounds_only_if_the_host_ledgers_them_in_the_same_run(log):
    server = server_of(Shop(), log.ledger)
    assert called(server, "refund", "unseen", account="ACC-31337", amount=12).is_error
    log.ledger.check_turn("chat-7", "Pay $12 back to ACC-31337.", "I will.")
    assert not called(server, "refund", account="ACC-31337", amount=12).is_error


def test_a_page_is_a_source_and_a_tools_error_a_failed_attempt_that_stops_nothing(log):
    server = server_of(Shop(), log.ledger)
    assert called(server, "fetch", url="https://down.example/").is_error
    assert called(server, "fetch", url=REPORT).content[0].text == PAGES[REPORT]
    results = [each for each in log.attempts if each.producer]
    assert [(each.status, [source.url for source in each.sources]) for each in results] == [
        ("failed", []),
        ("succeeded", [REPORT]),
    ]


def test_a_result_that_fails_the_tools_own_check_is_withheld(log):
    server = server_of(Shop(), log.ledger)

    @server.tool()
    def guess() -> str:
        current_step().check("is-recent", passed=False)
        return "An old price."

    result = called(server, "guess")
    assert result.is_error
    assert "is-recent: fail" in result.content[0].text
    assert "old price" not in str(result)


def test_a_call_that_cannot_be_checked_says_why_and_does_not_run(log):
    result = called(server_of(Shop(), log.ledger), "get_order", "x" * 5_000, order_id="ORD-55102")
    assert "could not be checked, so the tool did not run" in result.content[0].text
    assert "run_id" in result.content[0].text
    assert (result.is_error, log.attempts) == (True, [])


def test_a_client_of_the_handshake_protocol_gets_the_advice_too(log):
    async def refund():
        async with Client(server_of(Shop(), log.ledger), mode="legacy") as client:
            return await client.call_tool("refund", {"account": "ACC-77310", "amount": 48.5})

    assert "ACC-77310" in asyncio.run(refund()).content[0].text


def test_a_header_names_the_run_and_another_process_continues_it(log):
    async def over_http():
        server = server_of(Shop(), log.ledger)
        app = server.streamable_http_app(stateless_http=True, json_response=True)
        http = httpx2.AsyncClient(transport=httpx2.ASGITransport(app), headers={"Evidence-Run-Id": "chat-7"})
        async with server.session_manager.run(), http:
            transport = streamable_http_client("http://127.0.0.1:8000/mcp", http_client=http)
            async with Client(transport) as client:
                return await client.call_tool("get_order", {"order_id": "ORD-55102"})

    for _ in range(2):
        log.ledger._connection.numberings = type(log.ledger._connection.numberings)()
        assert not asyncio.run(over_http()).is_error
    assert {verdict.run_id for verdict in log.verdicts} == {"chat-7"}
    assert len({verdict.step_id for verdict in log.verdicts}) == 4
