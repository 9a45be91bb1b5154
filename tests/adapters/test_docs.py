"""The snippets of `adapters.md`, run as they stand."""

import shlex

import pytest
from click.testing import CliRunner

from evidence_ledger.app.cli import main
from tests.support.docs import blocks


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("code", blocks("guide/adapters.md", "python"), ids=lambda _: "block")
def test_a_snippet_runs_and_its_assertions_hold(code):
    exec(compile(code, "<docs>", "exec"), {"__name__": "__main__"})


def test_the_commands_put_the_recommended_policy_in_force():
    [commands] = blocks("guide/gating.md", "sh")
    runner = CliRunner(env={"EVIDENCE_DATA_DIR": "ledger"})
    _, applied = (runner.invoke(main, shlex.split(line)[1:]) for line in commands.splitlines())
    assert "is in force" in applied.stdout
