"""What grounding and citations need of a span."""

import json

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from evidence_ledger.app.importers.otlp import read_export
from evidence_ledger.schemas import Call
from tests.importers.exports import CHAT, TOOL, export, span
from tests.messages.dialects import ASK, HISTORIES, PAGE, URL

USER = {"role": "user", "content": ASK}
SYSTEM = {"role": "system", "content": "Be brief."}
REPLY = {"role": "assistant", "content": "Wait.", "tool_calls": [{"function": {"name": "f", "arguments": '{"n": 1}'}}]}
REQUEST = json.dumps({"messages": [SYSTEM, USER], "tools": [{"name": "f"}]})
CALLING_SPANS = {
    "GenAI": {
        **CHAT,
        "gen_ai.system_instructions": '[{"type": "text", "content": "Be brief."}]',
        "gen_ai.tool.definitions": '[{"name": "f"}]',
        "gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": ASK}]}],
        "gen_ai.output.messages": [
            {
                "role": "assistant",
                "parts": [
                    {"type": "text", "content": "Wait."},
                    {"type": "tool_call", "name": "f", "arguments": {"n": 1}},
                ],
            }
        ],
    },
    "OpenInference": {
        "openinference.span.kind": "LLM",
        "llm.tools.0.name": "f",
        **{f"llm.input_messages.{n}.message.{key}": each[key] for n, each in enumerate([SYSTEM, USER]) for key in each},
        "llm.output_messages.0.message.content": "Wait.",
        "llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "f",
        "llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments": '{"n": 1}',
    },
    "Vercel": {
        "ai.model.id": "m",
        "ai.operationId": "ai.generateText.doGenerate",
        "ai.prompt.messages": json.dumps([SYSTEM, USER]),
        "ai.prompt.tools": ['{"name": "f"}'],
        "ai.response.text": "Wait.",
        "ai.response.toolCalls": '[{"toolCallId": "a", "toolName": "f", "input": "{\\"n\\": 1}"}]',
    },
    "Langfuse": {
        "langfuse.observation.type": "generation",
        "langfuse.observation.input": REQUEST,
        "langfuse.observation.output": json.dumps(REPLY),
    },
    "MLflow": {
        "mlflow.spanType": '"CHAT_MODEL"',
        "mlflow.spanInputs": REQUEST,
        "mlflow.spanOutputs": json.dumps({"choices": [{"message": REPLY}]}),
    },
}


@pytest.fixture
def mapped(imported):
    return lambda attributes: imported(export(span(attributes)))[0]


@pytest.mark.parametrize("convention", CALLING_SPANS)
def test_a_models_span_gives_its_whole_prompt_its_prose_and_its_calls(mapped, convention):
    event = mapped(CALLING_SPANS[convention])
    expected = [SYSTEM, {"role": "system", "tools": [{"name": "f"}]}, USER]
    assert sorted(json.loads(event.input), key=lambda each: each.get("content", "C")) == expected
    assert (event.output, event.calls, event.encloses) == ("Wait.", [Call(name="f", arguments='{"n":1}')], False)


@pytest.mark.parametrize(
    "kind",
    [{"openinference.span.kind": "AGENT"}, {"ai.model.id": "m", "ai.operationId": "ai.streamText"}],
)
def test_a_span_that_encloses_the_models_own_proposes_nothing(mapped, kind):
    event = mapped({**kind, "input.value": ASK, "output.value": json.dumps(REPLY)})
    assert (event.encloses, event.calls, event.output) == (True, [], "Wait.")


@pytest.mark.parametrize("prompt", ['[{"role": "user", "content": "How mu', '[{"role": "user"}]', "__REDACTED__"])
def test_a_prompt_that_was_cut_off_or_hidden_is_kept_but_not_as_text(mapped, prompt):
    event = mapped({**CHAT, "gen_ai.input.messages": prompt, "gen_ai.completion": "So."})
    assert json.loads(event.input) == [{"role": "user", "attachments": [prompt]}]


def test_structured_output_is_the_reply_and_a_free_form_input_is_the_users(mapped):
    event = mapped({**CHAT, "input.value": '{"input": "Why?", "context": "Tides."}', "output.value": '{"total": 7}'})
    assert (event.output, event.output_is_json) == ('{"total": 7}', True)
    assert "Tides." in json.loads(event.input)[0]["content"]


def test_a_cited_page_is_taken_from_the_prompt_as_the_tools_span_may_be_late(mapped):
    attributes = {**CHAT, "gen_ai.input.messages": json.dumps(HISTORIES["chat"])}
    cited, uncited = (mapped(attributes | {"gen_ai.completion": text}) for text in (f"See {URL}.", "See https://a.b/"))
    assert ([(each.url, each.content) for each in cited.sources], uncited.sources) == ([(URL, PAGE)], [])


@pytest.mark.parametrize(
    "attributes",
    [{"error.type": "timeout"}, {"langfuse.observation.level": "ERROR"}, {"output.value": '{"isError": true}'}],
)
def test_a_tool_may_fail_without_an_error_status(mapped, attributes):
    assert mapped(TOOL | attributes).status == "failed"


def test_half_an_emoji_in_protobuf_costs_no_span():
    spans = [
        span({**CHAT, "gen_ai.completion": text}, traceId="A" * 21 + "Q==", spanId="AAAAAAAAAAE=")
        for text in ("a###", "b")
    ]
    body = ParseDict(export(*spans), ExportTraceServiceRequest()).SerializeToString()
    (_, cut), (_, whole) = read_export(body.replace(b"###", b"\xed\xa0\xbd"), "default", protobuf=True)
    assert cut.output.rstrip("\ufffd") == "a"
    assert whole == read_export(body, "default", protobuf=True)[1][1]
