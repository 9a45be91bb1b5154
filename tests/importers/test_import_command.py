import json

from tests.importers.exports import CHAT, MESSAGES, PARENT, export, span
from tests.support.commands import json_lines
from tests.support.docs import blocks
from tests.support.events import PRIMARY_URL, REVENUE
from tests.support.shell import run_shell


def test_cited_prose_is_checked_against_what_was_retrieved_and_a_second_import_changes_nothing(
    deployment, tenant, tmp_path
):
    answer = span({**CHAT, "gen_ai.completion": f"{REVENUE} [1]"}, endTimeUnixNano="1772355609000000000")
    retrieval = span({"gen_ai.retrieval.documents": [{"url": PRIMARY_URL, "content": REVENUE}]}, spanId=PARENT)
    (tmp_path / "trace.json").write_text(json.dumps(export(answer, retrieval)))
    (tmp_path / "chat.json").write_text(json.dumps(MESSAGES))
    (tmp_path / "policy.toml").write_text("[claims]\nfrom_citations = true\n")
    command = ["import", "trace.json", "chat.json", "--json", "--tenant", tenant, "--policy", "policy.toml"]
    first, second = (json_lines(deployment.evidence(*command, cwd=tmp_path)) for _ in range(2))
    assert [line["verdict"] for line in first] == ["unchecked", "flagged", "passed", "unchecked", "unchecked"]
    assert [(each["level"], each["decision"]) for each in first[1]["claims"]] == [("B", "store_fact")]
    assert second == first
    assert len(deployment.rows("SELECT 1 FROM attempts WHERE tenant = {tenant:String}", tenant=tenant)) == len(first)


def test_the_example_in_the_docs(tmp_path):
    (example,) = blocks("guide/logs.md", "sh")
    assert run_shell(example, tmp_path).startswith(blocks("guide/logs.md", "text")[0])
