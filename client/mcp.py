"""Gate the tool calls that an MCP server receives. Needs the extra `mcp`."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext

from evidence_ledger.client.async_ledger import AsyncLedger
from evidence_ledger.client.errors import StepFailed
from evidence_ledger.client.ledger import Ledger
from evidence_ledger.client.messages.attempts import has_failed, sources_of
from evidence_ledger.client.messages.decoding import plain
from evidence_ledger.client.messages.entries import Call, Result
from evidence_ledger.client.messages.tools import read_result
from evidence_ledger.client.runs import Run
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.feedback import feedback_for
from evidence_ledger.schemas.reasons import ADVICE_MARK

__all__ = ["Gate"]

_RUN_KEY = "evidence-ledger/run-id"
_RUN_HEADERS = ("evidence-run-id", "mcp-session-id")
_LONGEST_NAME = 100


class _ToolFailed(Exception):
    """Ends the step as failed when the tool's result says so. The caller still gets that result."""


class Gate:
    """Middleware that checks a call's arguments before the tool runs, and ledgers the result as a ground."""

    def __init__(
        self,
        ledger: Ledger | AsyncLedger,
        *,
        agent_version: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        self._ledger = ledger
        self._agent_version = agent_version
        self._metadata = metadata

    async def __call__(
        self,
        ctx: ServerRequestContext[Any, Any],
        call_next: CallNext,
    ) -> HandlerResult:
        params = ctx.params or {}
        name = params.get("name")
        if ctx.method != "tools/call" or not isinstance(name, str):  # the SDK refuses a call without a name
            return await call_next(ctx)
        call = Call(name=name, arguments=params.get("arguments") or {})
        step_name = name[:_LONGEST_NAME]
        try:
            run = self._ledger.run(_run_id(ctx), agent_version=self._agent_version, metadata=self._metadata)
            async with run.step(f"call:{step_name}") as proposal:
                proposal._notes["calls"] = [{"name": name, "arguments": call.arguments}]
        except StepFailed as stopped:
            return _error(feedback_for(stopped.verdict))
        except LedgerError as error:
            return _error(f"{ADVICE_MARK} The call could not be checked, so the tool did not run: {error}")
        try:
            return await _run_tool(run, step_name, call, ctx, call_next)
        except LedgerError as error:
            return _error(f"{ADVICE_MARK} The tool ran, but its result is withheld: {error}")


async def _run_tool(
    run: Run, step_name: str, call: Call, ctx: ServerRequestContext[Any, Any], call_next: CallNext
) -> HandlerResult:
    with suppress(_ToolFailed):
        async with run.step(step_name, call.arguments, tool=call.name or "") as step:
            returned = await call_next(ctx)
            result = _read(call, returned)
            step.output = result.content
            if has_failed(result):
                raise _ToolFailed("the result is marked as an error")
            step._notes["sources"] = step._notes["sources"] or sources_of(result)
    return returned


def _read(call: Call, returned: HandlerResult) -> Result:
    """Its text, as a host hands that to its model.

    Structured content is the result only where there is no other.
    """
    fields = plain(returned) or {}
    structured = fields.get("structuredContent") or fields.get("structured_content")
    is_error = fields.get("isError") or fields.get("is_error")
    result = read_result({"content": fields.get("content") or structured or "", "is_error": is_error})
    result.call = call
    return result


def _run_id(ctx: ServerRequestContext[Any, Any]) -> str | None:
    headers = getattr(ctx.request, "headers", {})
    named = [(ctx.meta or {}).get(_RUN_KEY), *map(headers.get, _RUN_HEADERS)]
    return next((str(each) for each in named if each), None)


def _error(text: str) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": text}], "isError": True, "resultType": "complete"}
