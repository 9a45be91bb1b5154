"""The README and the pages on rules, run as a newcomer would."""

import json
import re
import tomllib

import msgspec
import pytest
from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel

from evidence_ledger.checks.stages.policy import Settings, load_policy
from evidence_ledger.client import StepFailed
from tests.support.commands import evidence
from tests.support.docs import ROOT, blocks
from tests.support.shell import run_shell

README = "../README.md"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def excerpt(whole, shown):
    """The parts of a JSON value that a shortened copy of it has."""
    if isinstance(shown, dict):
        return {key: excerpt(whole[key], value) for key, value in shown.items()}
    if isinstance(shown, list):
        return [excerpt(*pair) for pair in zip(whole, shown, strict=True)]
    return whole


def test_the_readme_shows_what_an_import_prints(tmp_path):
    [example] = blocks("guide/logs.md", "sh")
    assert blocks(README, "text")[0].rstrip() in run_shell(example.rstrip() + " 2>&1", tmp_path)


def test_the_readmes_one_line_stops_an_invented_citation(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    evidence("policy", "init", cwd=tmp_path)
    model = FakeListChatModel(responses=["Refunds take 14 days ([terms](https://shop.example/terms))."])
    with pytest.raises(StepFailed, match="no_evidence"):
        exec(blocks(README, "python")[0], {"create_agent": create_agent, "model": model, "tools": []})
    assert not (tmp_path / "evidence-data").exists(), "`evidence up`, the next step, would refuse this folder"


def test_the_attempt_that_the_guide_follows_gets_the_verdict_that_it_shows(tmp_path):
    verdict = json.loads(run_shell(*blocks("guide/verdicts.md", "sh"), tmp_path))
    shown = json.loads(*blocks("guide/verdicts.md", "json"))
    assert excerpt(verdict, shown) == shown


def test_the_readmes_agent_is_gated_and_can_be_audited(deploy, tmp_path):
    """CI itself runs the first block's `make test`, and `.ci/try-wheel` the demo and the second block."""
    deployment = deploy()
    commands = blocks(README, "sh")[2]
    agent = blocks(README, "python")[1]
    deployment.start_worker()
    (tmp_path / "agent.py").write_text(agent)
    first, rest = commands.replace("kafka://127.0.0.1:9092", f"'{deployment.url}'").split("\n", 1)
    assert run_shell(first, tmp_path) == "Acme's revenue was $4.2 billion.\nstopped: ['no_evidence']\n"
    deployment.settle()
    shown = run_shell(rest, tmp_path, deployment.variables)
    assert ("Every stage is ok" in shown, "\tfailed\t['no_evidence']" in shown) == (True, True)


def test_the_commands_on_the_policy_page(tmp_path):
    assert "is in force" in run_shell(*blocks("reference/policy.md", "sh"), tmp_path)


@pytest.mark.parametrize(
    ("day", "held"), [("2026-02-01", "$10\tcurrent\n"), ("2026-06-01", "$12\tcontested\n$15\tcontested\n")]
)
def test_the_example_of_succession_ends_as_the_rules_say(fees, day, held):
    query = f"SELECT value, status FROM memory_at(subject = 'Permit', at = '{day}', known_at = '2100-01-01') ORDER BY 1"
    assert evidence("sql", query, "--data-dir", fees).stdout == held


@pytest.fixture(scope="module")
def fees(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fees")
    run_shell(*blocks("reference/rules.md", "sh"), folder)
    return folder / "ledger"


def test_the_policy_page_has_every_key():
    [defaults] = blocks("reference/policy.md", "toml")
    tables = msgspec.structs.asdict(Settings()).values()
    assert [key for table in tables for key in table.__struct_fields__ if f"{key} = " not in defaults] == []


def test_the_policies_that_are_shown_are_valid_and_the_defaults_true():
    [defaults], [semantic] = blocks("reference/policy.md", "toml"), blocks("guide/semantic.md", "toml")
    assert msgspec.convert(tomllib.loads(defaults), Settings) == Settings()
    assert load_policy(semantic).semantic == msgspec.structs.replace(Settings().semantic, enabled=True)


def test_a_judge_of_ones_own():
    names = {}
    exec(*blocks("guide/semantic.md", "python"), names)
    assert names["judged"].reasons == ["judged_by_model"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```$|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8")) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], path
