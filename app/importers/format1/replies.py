"""A model's reply as prose, which is where citations are looked for (T11)."""

from typing import Any

from evidence_ledger.client.messages.values import as_object, first, structured

_CALLS = ("tool_calls", "function_call")
_TEXT_KINDS = (None, "text", "output_text", "input_text")
_THOUGHT_KINDS = ("reasoning", "thinking", "redacted_thinking")


def prose_of(reply: Any) -> str | None:
    """The text of one message in any convention's form. None if it calls a tool, or if there are several."""
    message = structured(reply)
    if isinstance(message, list) and len(message) == 1:
        message = message[0]
    message = as_object(message)
    inner = structured(message.get("message"))
    message = as_object(inner) or as_object(message.get("content")) or message
    if any(message.get(name) for name in _CALLS):
        return None
    return text_of(first(message, "parts", "contents", "content") or inner)


def text_of(content: Any) -> str | None:
    """A message's content, if that is text or parts that are all text."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else None
    texts = []
    for part in content:
        fields = {"text": part} if isinstance(part, str) else as_object(part)
        fields = as_object(fields.get("message_content")) or fields
        if fields.get("type") in _THOUGHT_KINDS or fields.get("thought"):
            continue
        text = fields.get("text", fields.get("content"))
        if fields.get("type") not in _TEXT_KINDS or not isinstance(text, str):
            return None
        texts.append(text)
    return "\n".join(texts) if texts else None
