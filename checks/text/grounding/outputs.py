"""What a model's output says, whether it is text, structured data or a provider's own message."""

from collections.abc import Iterator

from evidence_ledger.checks.text.grounding.arguments import leaves, parse_or_text
from evidence_ledger.checks.text.grounding.messages import read_parts, role_of
from evidence_ledger.schemas.events import Attempt, Call

REPLY_CHARS = 50_000
"""This much of a step's output is checked."""


def read_output(attempt: Attempt) -> tuple[list[tuple[str, str]], list[Call]]:
    """The texts of the output with their places, and the calls in it if it is a provider's own message."""
    output = attempt.output
    if not output:
        return [], []
    parsed = parse_or_text(output) if attempt.output_is_json else output
    if isinstance(parsed, str):
        return [("output", parsed[:REPLY_CHARS])], []
    if not _is_message(parsed):
        return list(_bounded((where, text) for where, _, text in leaves(parsed, "output"))), []
    parts = list(read_parts(parsed, "assistant"))
    said = "\n".join(part.text for part in parts if part.kind == "assistant")
    calls = [Call(name=part.tool, arguments=part.text) for part in parts if part.kind == "call"]
    return [("output", said[:REPLY_CHARS])], calls


def _is_message(parsed: object) -> bool:
    first = parsed[0] if isinstance(parsed, list) and parsed else parsed
    if not isinstance(first, dict):
        return False
    marks = ("choices", "candidates", "tool_calls", "usage", "generations", "messages")
    is_block = first.get("type") in ("text", "message", "tool_use", "function_call", "reasoning", "thinking")
    return is_block or role_of(first) is not None or any(mark in first for mark in marks)


def _bounded(texts: Iterator[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    room = REPLY_CHARS
    for where, text in texts:
        if room <= 0:
            return
        yield where, text[:room]
        room -= len(text) + 20
