"""LangChain's messages on their way to the ledger and back."""

from collections.abc import Iterable, Sequence

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from evidence_ledger.client.turn_gate import Correction
from evidence_ledger.schemas.json_form import json_text

CHECKED_BY_MIDDLEWARE = "evidence:checked"
"""The tag of a model call that a gated graph must not check a second time."""


def as_answer(reply: AIMessage, beside: Sequence[object]) -> AIMessage:
    """A call that is answered at once only carries structured output.

    That is an answer, and is checked as text.
    """
    answered = {each.tool_call_id for each in beside if isinstance(each, ToolMessage)}
    structured = [json_text(call["args"]) for call in reply.tool_calls if call["id"] in answered]
    if not structured:
        return reply
    calls = [call for call in reply.tool_calls if call["id"] not in answered]
    text = "\n".join([reply.text, *structured]).strip()
    return AIMessage(text, tool_calls=calls, response_metadata=reply.response_metadata)


def as_messages(corrections: Iterable[Correction]) -> list[AIMessage | HumanMessage]:
    messages: list[AIMessage | HumanMessage] = []
    for correction in corrections:
        if correction.said:
            messages.append(AIMessage(correction.said))
        messages.append(HumanMessage(correction.feedback))
    return messages
