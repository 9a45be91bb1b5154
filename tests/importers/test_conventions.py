import json

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from evidence_ledger.schemas import Call, Producer, Source
from tests.importers.exports import CHAT, TOOL, export, span
from tests.support.docs import blocks
from tests.support.events import REVENUE, claim

ASKED = [{"role": "user", "parts": [{"type": "text", "content": "Why?"}]}]
REPLIED = [
    {"role": "assistant", "parts": [{"type": "reasoning", "content": "Hmm."}, {"type": "text", "content": "So."}]}
]
MODEL_SPANS = {
    "messages as text": span(
        {**CHAT, "gen_ai.input.messages": json.dumps(ASKED), "gen_ai.output.messages": json.dumps(REPLIED)}
    ),
    "messages as values": span({**CHAT, "gen_ai.input.messages": ASKED, "gen_ai.output.messages": REPLIED}),
    "details event": span(
        CHAT,
        [
            (
                "gen_ai.client.inference.operation.details",
                {"gen_ai.input.messages": ASKED, "gen_ai.output.messages": REPLIED},
            )
        ],
    ),
    "indexed": span({"gen_ai.prompt.0.content": "Why?", "gen_ai.completion.0.content": "So."}),
    "content events": span(
        {"gen_ai.request.model": "m"},
        [
            ("gen_ai.content.prompt", {"gen_ai.prompt": '[{"role": "user", "content": "Why?"}]'}),
            ("gen_ai.content.completion", {"gen_ai.completion": '[{"role": "assistant", "content": "So."}]'}),
        ],
    ),
    "message events": span(
        CHAT, [("gen_ai.user.message", {"content": "Why?"}), ("gen_ai.choice", {"message": '{"content": "So."}'})]
    ),
    "packed events": span(
        CHAT,
        [
            ("gen_ai.user.message", {"gen_ai.event.content": '{"content": "Why?"}'}),
            ("gen_ai.choice", {"gen_ai.event.content": '{"index": 0, "message": {"content": "So."}}'}),
        ],
    ),
    "choice with parts": span(
        CHAT, [("gen_ai.user.message", {"content": "Why?"}), ("gen_ai.choice", {"message": '[{"text": "So."}]'})]
    ),
    "OpenInference": span(
        {
            "openinference.span.kind": "LLM",
            "llm.input_messages.0.message.content": "Why?",
            "llm.output_messages.0.message.contents.0.message_content.type": "text",
            "llm.output_messages.0.message.contents.0.message_content.text": "So.",
            "output.value": '{"raw": true}',
        }
    ),
    "OpenInference agent": span({"openinference.span.kind": "AGENT", "input.value": "Why?", "output.value": "So."}),
    "ADK": span(
        {
            "gen_ai.request.model": "m",
            "gcp.vertex.agent.llm_request": '{"contents": ["Why?"]}',
            "gcp.vertex.agent.llm_response": '{"content": {"parts": [{"text": "So."}]}}',
        }
    ),
    "Vercel": span({"ai.model.id": "m", "ai.prompt": '{"prompt": "Why?"}', "ai.response.text": "So."}),
}


@pytest.fixture
def mapped(imported):
    def attempt_of(*given, **fields):
        (event,) = imported(export(span(*given, **fields)))
        return event

    return attempt_of


@pytest.mark.parametrize("form", MODEL_SPANS)
def test_a_models_prompt_and_prose_are_found_in_each_convention(imported, form):
    (event,) = imported(export(MODEL_SPANS[form]))
    assert (event.producer.kind, "Why?" in event.input, event.output, event.output_is_json) == (
        "model",
        True,
        "So.",
        False,
    )


@pytest.mark.parametrize(
    "attributes",
    [
        {
            **TOOL,
            "gen_ai.tool.name": "find",
            "gen_ai.tool.call.arguments": '{"id": 7}',
            "gen_ai.tool.call.result": "here",
        },
        {"openinference.span.kind": "TOOL", "tool.name": "find", "input.value": '{"id": 7}', "output.value": "here"},
        {"ai.toolCall.name": "find", "ai.toolCall.args": '{"id": 7}', "ai.toolCall.result": "here"},
        {
            "traceloop.span.kind": "tool",
            "traceloop.entity.name": "find",
            "traceloop.entity.input": '{"id": 7}',
            "traceloop.entity.output": "here",
        },
    ],
)
def test_a_tools_arguments_and_result_are_kept_as_written(mapped, attributes):
    event = mapped(attributes)
    assert event.producer == Producer(kind="tool", name="find")
    assert (event.input, event.input_is_json, event.output) == ('{"id": 7}', True, "here")


def test_a_reply_that_calls_a_tool_has_its_prose_its_calls_and_its_prompt_in_order(mapped):
    prompt = {f"gen_ai.prompt.{n}.content": str(n) for n in sorted(range(12), key=str)}
    event = mapped({**prompt, "gen_ai.completion.0.content": "Wait.", "gen_ai.completion.0.tool_calls.0.name": "find"})
    assert json.loads(event.input) == [{"role": "user", "content": str(n)} for n in range(12)]
    assert (event.output, event.calls) == ("Wait.", [Call(name="find")])


def test_what_has_no_field_is_kept_as_metadata(mapped):
    rest = {**CHAT, "gen_ai.usage.input_tokens": 12, "gen_ai.output.messages": REPLIED}
    assert json.loads(mapped({**rest, "gen_ai.input.messages": ASKED}, [("retry", {"n": 1})]).metadata) == {
        "name": "step",
        "attributes": rest,
        "events": [{"name": "retry", "attributes": {"n": 1}}],
        "resource": {"service.name": "shop"},
    }


def test_only_an_error_status_is_a_failure(mapped):
    raised = [("exception", {"exception.type": "KeyError", "exception.message": "id"})]
    assert mapped(TOOL, raised).status == "succeeded"
    for status, error in [({"code": 2.0}, "KeyError: id"), ({"code": "STATUS_CODE_ERROR", "message": "no"}, "no")]:
        event = mapped(TOOL, raised, status=status)
        assert (event.status, event.error) == ("failed", error)


def test_plumbing_spans_are_left_out_and_counted_but_a_chain_is_a_step(imported):
    said = []
    plumbing = span({"http.method": "GET", "gen_ai.conversation.id": "c"}, status={"code": 2})
    (chain,) = imported(export(plumbing, span({"openinference.span.kind": "CHAIN"})), say=said.append)
    assert (chain.producer, chain.agent) == (None, "shop")
    assert said[0].endswith("agent step: 1")


@pytest.mark.parametrize(
    "attributes",
    [
        {
            "openinference.span.kind": "RETRIEVER",
            "retrieval.documents.0.document.content": "One.",
            "retrieval.documents.0.document.metadata": '{"source": "https://a.example/1", "published": "3 days ago"}',
            "retrieval.documents.1.document.content": "Two.",
            "retrieval.documents.1.document.id": 7,
        },
        {
            "gen_ai.operation.name": "retrieval",
            "gen_ai.retrieval.documents": json.dumps(
                [{"url": "https://a.example/1", "content": "One."}, {"id": 7, "text": "Two."}]
            ),
        },
    ],
)
def test_retrieved_documents_are_sources_labelled_by_place(mapped, attributes):
    assert mapped(attributes).sources == [
        Source(url="https://a.example/1", label="1", content="One."),
        Source(locator="7", label="2", content="Two."),
    ]


@pytest.mark.parametrize(
    ("arguments", "result"),
    [('{"url": "a.example"}', "One."), ('{"q": "x"}', '{"results": [{"link": "a.example", "snippet": "One."}]}')],
)
def test_the_pages_that_a_tool_read_are_sources_unless_it_failed(mapped, arguments, result):
    attributes = {**TOOL, "gen_ai.tool.call.arguments": arguments, "gen_ai.tool.call.result": result}
    assert [(each.url, each.content) for each in mapped(attributes).sources] == [("a.example", "One.")]
    assert mapped(attributes, status={"code": 2}).sources == []


@pytest.mark.parametrize(
    "attributes",
    [
        {"evidence_ledger.claims": json.dumps([claim()])},
        {"evidence_ledger.claims": [json.dumps(claim())]},
        {"evidence_ledger.claims": [claim()]},
        {"evidence_ledger.claims.0.text": REVENUE, "evidence_ledger.claims.0.evidence.0.passage": REVENUE},
    ],
)
def test_claims_may_be_given_as_attributes(mapped, attributes):
    (given,) = mapped(attributes).claims
    assert (given.text, given.evidence[0].passage) == (REVENUE, REVENUE)


@pytest.mark.parametrize(
    ("attributes", "code", "words"),
    [
        ({"evidence_ledger.claim": "[]"}, "unknown_field", "evidence_ledger.claim: is not one of claims"),
        ({"evidence_ledger.tenant": "other"}, "unknown_field", "evidence_ledger.tenant"),
        ({"evidence_ledger.claims": "[{"}, "invalid_json", "evidence_ledger.claims"),
        ({"evidence_ledger.claims": '[{"txt": "t"}]'}, "unknown_field", "claims[0].txt"),
    ],
)
def test_a_mistake_in_our_attributes_is_named(mapped, attributes, code, words):
    event = mapped(attributes)
    assert (event.code, words in event.message) == (code, True)


def test_the_span_in_the_docs_makes_a_claim(imported, scratch, monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr("opentelemetry.trace.get_tracer", provider.get_tracer)
    exec(*blocks("reference/formats.md", "python"), {})
    (event,) = imported(exporter.get_finished_spans()[0].to_json())
    assert [(each.level, each.decision) for each in scratch.submit(event).claims] == [("A", "store_fact")]
