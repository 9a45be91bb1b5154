"""One exchange in each provider's form: a lookup that fails, a fetch, and an answer."""

import json

URL = "https://www.sec.gov/harbor/annual"
PAGE = "Harbor Lines carried 412 million tonnes."
ASK = "How much did Harbor Lines carry?"
FAILURE = "no such company"
CALLS = [("c1", "lookup", {"name": "Harbor"}, FAILURE), ("c2", "fetch", {"url": URL}, PAGE)]


def chat(call_id, name, arguments, output):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    result = {"role": "tool", "tool_call_id": call_id, "content": output, "is_error": output == FAILURE}
    return [{"role": "assistant", "content": None, "tool_calls": [call]}, result]


def responses(call_id, name, arguments, output):
    status = "failed" if output == FAILURE else "completed"
    return [
        {"type": "custom_tool_call", "call_id": call_id, "name": name, "input": json.dumps(arguments)},
        {"type": "custom_tool_call_output", "call_id": call_id, "output": output, "status": status},
    ]


def anthropic(call_id, name, arguments, output):
    result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": output == FAILURE}
    return [
        {"role": "assistant", "content": [{"type": "tool_use", "id": call_id, "name": name, "input": arguments}]},
        {"role": "user", "content": [result]},
    ]


def gemini(_, name, arguments, output):
    response = {"error" if output == FAILURE else "output": output}
    return [
        {"role": "model", "parts": [{"functionCall": {"name": name, "args": arguments}}]},
        {"role": "user", "parts": [{"function_response": {"name": name, "response": response}}]},
    ]


def bedrock(call_id, name, arguments, output):
    result = {"toolUseId": call_id, "content": [{"text": output}], "status": _status(output)}
    return [
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": call_id, "name": name, "input": arguments}}]},
        {"role": "user", "content": [{"toolResult": result}]},
    ]


def vercel(call_id, name, arguments, output):
    call = {"toolCallId": call_id, "toolName": name}
    typed = {"type": "error-text" if output == FAILURE else "text", "value": output}
    return [
        {"role": "assistant", "content": [{"type": "tool-call", **call, "input": arguments}]},
        {"role": "tool", "content": [{"type": "tool-result", **call, "output": typed}]},
    ]


def vercel_ui(call_id, name, arguments, output):
    outcome = {"state": "output-available", "output": output}
    if output == FAILURE:
        outcome = {"state": "output-error", "errorText": output}
    part = {"type": f"tool-{name}", "toolCallId": call_id, "input": arguments, **outcome}
    return [{"role": "assistant", "parts": [{"type": "step-start"}, part]}]


def langchain(call_id, name, arguments, output):
    call = {"content": "", "tool_calls": [{"id": call_id, "name": name, "args": arguments}]}
    result = {"content": output, "tool_call_id": call_id, "status": _status(output)}
    return [
        {"type": "ai", "data": call},
        {"lc": 1, "type": "constructor", "id": ["langchain", "messages", "ToolMessage"], "kwargs": result},
    ]


def pydantic_ai(call_id, name, arguments, output):
    call = {"tool_name": name, "tool_call_id": call_id}
    kind = "retry-prompt" if output == FAILURE else "tool-return"
    return [
        {"kind": "response", "parts": [{"part_kind": "tool-call", **call, "args": arguments}]},
        {"kind": "request", "parts": [{"part_kind": kind, **call, "content": output}]},
    ]


def _status(output):
    return "error" if output == FAILURE else "success"


HISTORIES = {
    dialect.__name__: [{"role": "user", "content": ASK}, *(each for call in CALLS for each in dialect(*call))]
    for dialect in (chat, responses, anthropic, gemini, bedrock, vercel, vercel_ui, langchain, pydantic_ai)
}


def plain_responses(text):
    """A whole response of each API."""
    message = {"role": "assistant", "content": text}
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    thought = {"text": "Hmm.", "thought": True}
    return {
        "text": text,
        "chat": {"choices": [{"message": message}]},
        "responses": {"output": [{"type": "reasoning", "summary": []}, item]},
        "anthropic": message | {"content": [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": text}]},
        "gemini": {"candidates": [{"content": {"role": "model", "parts": [thought, {"text": text}]}}]},
        "bedrock": {"output": {"message": message | {"content": [{"text": text}]}}},
        "langchain": {"generations": [[{"message": {"type": "ai", "content": text}}]]},
    }


def citing_responses(text):
    """Each says `text`, and cites the page in the provider's own way, with the page's words."""
    assistant = {"role": "assistant"}
    cited = {"type": "web_search_result_location", "url": URL, "cited_text": PAGE}
    annotation = {"url": URL, "start_index": 0, "end_index": len(text)}
    grounding = {
        "groundingChunks": [{"retrievedContext": {"uri": URL, "text": PAGE}}],
        "groundingSupports": [{"segment": {"text": text}, "groundingChunkIndices": [0]}],
    }
    located = {"location": {"web": {"url": URL}}, "sourceContent": [{"text": PAGE}]}
    subject, _, rest = text.partition(" ")
    in_parts = [{"type": "text", "text": f"{subject} "}, {"type": "text", "text": rest, "citations": [cited]}]
    standard = {"type": "text", "text": text, "annotations": [{"type": "citation", "cited_text": PAGE, **annotation}]}
    beside = {"type": "url_citation", "url_citation": annotation | {"content": PAGE}}
    return {
        "anthropic": assistant | {"content": in_parts},
        "bedrock": assistant
        | {"content": [{"citationsContent": {"content": [{"text": text}], "citations": [located]}}]},
        "gemini": {
            "candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "groundingMetadata": grounding}]
        },
        "langchain": {"type": "ai", "content": [standard]},
        "chat": {"choices": [{"message": assistant | {"content": text, "annotations": [beside]}}]},
        "perplexity": {
            "choices": [{"message": assistant | {"content": f"{text}[2]"}}],
            "citations": ["https://other.example/", URL],
            "search_results": [{"url": URL, "snippet": PAGE}],
        },
    }
