"""The README and the pages on rules, run as a newcomer would."""

import re
import tomllib

import msgspec
import pytest

from evidence_ledger.checks.stages.policy import Settings, load_policy
from tests.support.commands import evidence
from tests.support.docs import ROOT, blocks
from tests.support.shell import run_shell

README = "../README.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_readme_shows_what_the_demo_prints():
    printed = evidence("demo", "--in-process").stdout
    assert [shown in printed for shown in blocks(README, "text")] == [True, True]


def test_the_readmes_agent_is_gated_and_can_be_audited(deploy, tmp_path):
    """CI itself runs the first block's `make test`, and `.ci/try-wheel` the demo and the second block."""
    deployment, (_, _, commands), [agent] = deploy(), blocks(README, "sh"), blocks(README, "python")
    deployment.start_worker()
    (tmp_path / "agent.py").write_text(agent)
    first, rest = commands.replace("kafka://127.0.0.1:9092", f"'{deployment.url}'").split("\n", 1)
    assert run_shell(first, tmp_path) == "Acme's revenue was $4.2 billion.\nstopped: ['no_evidence']\n"
    deployment.settle()
    shown = run_shell(rest, tmp_path, deployment.variables)
    assert ("Every stage is ok" in shown, "\tfailed\t['no_evidence']" in shown) == (True, True)


def test_the_commands_on_the_rules_page(tmp_path):
    shown = run_shell("".join(blocks("rules.md", "sh")), tmp_path)
    assert ("is in force" in shown, "Acme: seat" in shown) == (True, True)


def test_the_policies_that_are_shown_are_valid_and_the_defaults_true():
    [defaults], [semantic] = blocks("rules.md", "toml"), blocks("semantic.md", "toml")
    assert msgspec.convert(tomllib.loads(defaults), Settings) == Settings()
    assert load_policy(semantic).semantic == msgspec.structs.replace(Settings().semantic, enabled=True)


def test_a_judge_of_ones_own():
    names = {}
    exec(*blocks("semantic.md", "python"), names)
    assert names["judged"].reasons == ["judged_by_model"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```$|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8")) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], path
