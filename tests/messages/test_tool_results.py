import json

import pytest

from evidence_ledger.client.messages.failures import says_it_failed
from evidence_ledger.client.messages.pages import pages_read

URL, OTHER, TEXT = "https://docs.example/tides", "https://blog.example/", "High tide is at nine."
HIT = {"title": "Tides", "url": URL, "content": TEXT}
ENVELOPES = {
    "none": lambda result: result,
    "as JSON": json.dumps,
    "MCP": lambda result: {"content": [{"type": "text", "text": as_text(result)}], "isError": False},
    "JSON-RPC": lambda result: {"jsonrpc": "2.0", "id": 1, "result": {"structuredContent": {"result": result}}},
    "LangChain": lambda result: {"type": "tool", "data": {"content": as_text(result), "tool_call_id": "a"}},
    "Traceloop": lambda result: {"output": result, "kwargs": {"tags": []}},
}
SEARCHES = [
    [HIT],
    {"hits": {"web": {"items": [{"name": "Tides", "link": URL, "description": TEXT}]}}},
    {"data": {"markdown": TEXT, "metadata": {"sourceURL": URL}, "links": [{"url": OTHER, "text": "A blog"}]}},
    {"results": [{"title": "Tides", "url": URL, "highlights": [TEXT]}]},
    [{"type": "search_result", "source": URL, "title": "Tides", "content": [{"type": "text", "text": TEXT}]}],
    {"results": [{"url": URL, "excerpts": [TEXT]}]},
    f"Results:\n1. **[Tides]({URL})**\n   {TEXT}",
    f'<result id="1"><title>Tides</title><url>{URL}</url><snippet>{TEXT}</snippet></result>',
    repr([HIT]),
    f"[Document(id=UUID('1'), metadata={{'source': '{URL}', 'score': -1.5}}, page_content='{TEXT}')]",
    f"Found 1.\n\nTitle: Tides\nDescription: {TEXT}\nURL: {URL}",
    f"1. **Title:** Tides\n   **Link:** {URL}\n   {TEXT}",
    f"snippet: {TEXT}, title: Tides, link: {URL}",
    '[{"title": "Tides \\ud83c", "url": "' + URL + '", "content": "' + TEXT + '"}]',
]
FAILURES = [
    "Error: no such table",
    "<tool_use_error>File does not exist.</tool_use_error>",
    "MCP error -32000: Connection closed",
    "Exit code 127\nsh: tide: not found",
    "Chunk ID: 7f\nWall time: 0.1 seconds\nProcess exited with code 2\nOutput:\n",
    "no rule to make\n[Command finished with exit code 1]",
    "Command failed: make",
    {"ok": False},
    {"exit_code": 1.0},
    {"stdout": "", "returncode": -9},
    {"output": "3 tests", "metadata": {"exitCode": 1}},
    [{"stdout": "", "stderr": "", "outcome": {"type": "timeout"}}],
    {"status": "failed", "message": "quota"},
    {"statusCode": 503, "body": ""},
    {"errors": [{"message": "no such field"}], "data": None},
    "{'success': False}",
]
SUCCESSES = [
    "Exit code: 0\nOutput:\nExit code: 1",
    "Exit code 1 means that nothing matched.",
    "The log ends:\nExit code: 1\nand then restarts.",
    "Script failed tests are listed below.",
    {"success": True, "error": None, "exit_code": 0, "errors": []},
    {"payment": "p-7", "status": "failed"},
    {"job": {"status": "error", "exit_code": 1}},
    {"url": URL, "content": "Error: a word and its history"},
    [{"id": 1, "success": False}, {"id": 2, "success": True}],
    [{"id": 1, "success": False, "test": "login"}],
]


def as_text(result):
    return result if isinstance(result, str) else json.dumps(result)


def found(arguments, result):
    return [(page["url"], page.get("label"), page["content"]) for page in pages_read(arguments, result)]


@pytest.mark.parametrize("envelope", ENVELOPES)
def test_search_results_are_found_by_their_shape(envelope):
    for result in SEARCHES:
        assert found({"query": f"tides {OTHER}"}, ENVELOPES[envelope](result)) == [(URL, 1, TEXT)], result


@pytest.mark.parametrize("envelope", ENVELOPES)
def test_a_fetched_page_is_its_text(envelope):
    for arguments in (URL, {"uri": URL}, {"urls": [URL]}, {"args": [URL], "kwargs": {}}, f"{{'pageUrl': '{URL}'}}"):
        assert found(arguments, ENVELOPES[envelope](TEXT)) == [(URL, None, TEXT)], arguments


def test_a_fetched_page_cannot_pass_for_one_of_another_host():
    for result in SEARCHES:
        assert [url for url, _, _ in found({"url": OTHER}, result)] == [OTHER], result


def test_a_list_of_links_in_a_file_is_no_search_result():
    assert found({"path": "README.md"}, f"- [Tides]({URL}): {TEXT}") == []


def test_a_link_alone_is_no_page():
    for result in (f"{TEXT} See {URL}", f"{TEXT}\nSource: {URL}", [{"title": "Tides", "url": URL}]):
        assert found({"query": "tides"}, result) == []


@pytest.mark.parametrize("envelope", ENVELOPES)
def test_a_failure_is_told_from_a_result_about_one(envelope):
    assert [each for each in FAILURES + SUCCESSES if says_it_failed(ENVELOPES[envelope](each))] == FAILURES
