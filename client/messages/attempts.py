"""Entries as the fields of attempts, in their JSON form. The caller names the run and the step.

No attempt names another in `inputs_from`: a model that reads a tool's error and recovers has not
failed (G2).
"""

from collections.abc import Iterable
from typing import Any

import msgspec

from evidence_ledger.client.messages.entries import Call, Entry, Reply, Result
from evidence_ledger.client.messages.failures import says_it_failed
from evidence_ledger.client.messages.pages import pages_read
from evidence_ledger.client.messages.values import Object, as_text, payload, structured
from evidence_ledger.schemas.digests import digest
from evidence_ledger.schemas.limits import too_deep

_LONGEST_NAME = 60
_READS_PAGES = ("search", "fetch", "url")
_encode_sorted = msgspec.json.Encoder(decimal_format="number", order="sorted").encode


def fingerprint_of(*read: Any) -> str:
    """Of what an attempt was read from.

    It is the same whatever is made of that, and in any order of keys.
    """
    try:
        return digest(_encode_sorted(read))
    except RecursionError:
        raise too_deep() from None


def name_in_step_id(result: Result) -> str:
    return (result.call.name or "tool")[:_LONGEST_NAME].replace("\0", "")


def prompt_of(entries: Iterable[Entry]) -> list[Object]:
    """The one form in which a model's prompt is ledgered, and which grounding reads."""
    return [_message(entry) for entry in entries]


def _message(entry: Entry) -> Object:
    message: Object
    if isinstance(entry, Result):
        content = None if entry.content is None else as_text(entry.content)
        message = {"role": "tool", "name": entry.call.name, "id": entry.call.id, "content": content}
    elif isinstance(entry, Reply):
        calls = [{"id": call.id, **_call(call)} for call in entry.calls]
        message = {"role": "assistant", "content": entry.text, "calls": calls}
    else:
        message = {**entry.details, "role": entry.role, "content": entry.text, "attachments": entry.attachments}
    return {key: value for key, value in message.items() if value not in (None, [], {})}


def _call(call: Call) -> Object:
    return {"name": call.name or "tool", "arguments": structured(call.arguments)}


def reply_fields(reply: Reply, prompt: list[Object] | None, model: str | None = None) -> Object:
    return {
        "producer": {"kind": "model", "name": reply.model or model},
        "input": prompt,
        **payload("output", reply.text),
        "calls": [_call(call) for call in reply.calls],
        "sources": reply.sources,
        "metadata": reply.details or None,
    }


def has_failed(result: Result) -> bool:
    return result.is_error or says_it_failed(result.content)


def sources_of(result: Result) -> list[Object]:
    """LangChain keeps a retriever's documents in the `artifact`, beside the text that the model sees."""
    is_hosted_search = result.hosted and any(word in (result.call.name or "").lower() for word in _READS_PAGES)
    pages = pages_read(result.call.arguments, result.content, hosted=is_hosted_search)
    if not pages and result.details.get("artifact"):
        return pages_read(result.call.arguments, result.details["artifact"])
    return pages


def result_fields(result: Result) -> Object:
    fields = {
        "producer": {"kind": "tool", "name": result.call.name},
        **payload("input", result.call.arguments),
        **payload("output", "" if result.content is None else result.content),
        "metadata": result.details or None,
    }
    if has_failed(result):
        return fields | {"status": "failed", "error": result.content or "the tool's result is marked as failed"}
    return fields | {"sources": sources_of(result)}
