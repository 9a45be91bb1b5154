"""Imported steps are grounded with no configuration, once each, and honest ones raise no alarm."""

import json

import pytest

from evidence_ledger.client.messages import read_turn
from tests.importers.exports import CHAT, TOOL, export, span
from tests.importers.test_dialects import FILES
from tests.messages.dialects import ASK, HISTORIES, PAGE, URL, citing_responses

INVENTED = PAGE.replace("412", "873")


@pytest.fixture
def findings(scratch):
    def of(events):
        verdicts = [scratch.submit(event) for event in events]
        return [finding.text for each in verdicts if each.grounding for finding in each.grounding.findings]

    return of


def model_span(reply):
    return {**CHAT, "gen_ai.input.messages": json.dumps(HISTORIES["chat"]), "gen_ai.completion": reply}


@pytest.mark.parametrize("form", FILES)
def test_an_invented_figure_is_found_in_each_form(imported, findings, form):
    *history, reply = (json.dumps(each) for each in FILES[form])
    before, _, after = reply.rpartition(PAGE)
    found = findings(imported(*history, before + INVENTED + after))
    assert [text for text in found if text != URL] == ["873 million"]


@pytest.mark.parametrize(("reply", "count"), [(PAGE, 0), (INVENTED, 1)])
def test_late_bare_and_enclosing_spans_add_no_finding(imported, findings, reply, count):
    other_tool = {**TOOL, "gen_ai.tool.name": "clock", "gen_ai.tool.call.result": "noon"}
    late_tool = {**TOOL, "gen_ai.tool.name": "fetch", "gen_ai.tool.call.result": PAGE}
    agent = {"openinference.span.kind": "AGENT", "input.value": ASK, "output.value": reply}
    cut_off = model_span("It was 655 million tonnes.") | {"gen_ai.input.messages": '[{"role": "user", "content": "Ho'}
    nested = [model_span(reply), CHAT, model_span(reply), agent]
    spans = [span(other_tool, spanId="a")]
    spans += [span(each, spanId=str(n), parentSpanId=str(n + 1)) for n, each in enumerate(nested, 1)]
    spans += [span(late_tool, spanId="b"), span(cut_off, spanId="c")]
    assert len(findings(imported(*map(export, spans)))) == count


def test_the_same_reply_in_a_span_beside_the_last_is_checked_again(imported, findings):
    spans = [span(model_span(INVENTED), spanId=name, parentSpanId="f") for name in "ab"]
    assert len(findings(imported(export(*spans)))) == 2


def test_figures_from_pages_that_only_the_provider_saw_are_no_findings(findings):
    search = {"type": "web_search_call", "id": "w", "action": {"query": "harbor", "sources": [{"url": URL}]}}
    turn = read_turn("r1", ASK, [search, {"role": "assistant", "content": PAGE}])
    assert findings([*turn.results, turn.reply]) == []


def test_figures_from_an_image_are_no_findings(findings):
    shown = {"role": "user", "content": [{"image": {"format": "png", "source": {"bytes": "AAAA"}}}]}
    turn = read_turn("r1", [*HISTORIES["bedrock"], shown], INVENTED)
    assert findings([*turn.results, turn.reply]) == []


@pytest.mark.parametrize("provider", citing_responses(PAGE))
def test_the_text_of_a_citation_grounds_the_reply(findings, provider):
    assert findings([read_turn("r1", ASK, citing_responses(PAGE)[provider]).reply]) == []
