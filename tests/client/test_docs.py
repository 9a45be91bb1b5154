"""The snippets of `client.md`, `gating.md` and `actions.md`, run as they stand."""

import shlex

import pytest

from tests.support.commands import evidence
from tests.support.docs import blocks
from tests.support.events import attempt

WORKED_EXAMPLE, *OTHERS = blocks("guide/actions.md", "python")


def run(code):
    exec(compile(code, "<docs>", "exec"), {"__name__": "__main__"})


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "code", [*blocks("guide/client.md", "python"), *blocks("guide/gating.md", "python"), *OTHERS], ids=lambda _: "block"
)
def test_a_snippet_runs_and_its_assertions_hold(code):
    run(code)


def test_the_worked_example_leaves_what_the_page_shows(capsys, tmp_path):
    run(WORKED_EXAMPLE)
    assert capsys.readouterr().out == "dependency_changed\n"
    [query], [rows], [commands] = (blocks("guide/actions.md", language) for language in ("sql", "text", "sh"))
    assert evidence("sql", query, "--data-dir", tmp_path / "ledger").stdout.replace("\\", "").split() == rows.split()
    context, due = (evidence(*shlex.split(line)[1:], cwd=tmp_path) for line in commands.splitlines())
    assert "The price of SKU 7 is $14." in context.stdout
    assert due.stderr == "nothing is due\n"


@pytest.mark.parametrize("query", blocks("guide/gating.md", "sql"), ids=lambda _: "query")
def test_a_query_about_a_rollout_shows_an_observed_step(in_process, tenant, query):
    in_process.connect(tenant).submit(attempt(let_through="observed"))
    assert in_process.rows(query)
