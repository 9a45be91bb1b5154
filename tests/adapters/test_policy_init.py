"""`evidence policy init`, and which cited sentences its policy stops."""

import os
import pty
import subprocess
import tomllib

import pytest
from click.testing import CliRunner

from evidence_ledger.app.cli import main
from evidence_ledger.app.local.child import python_module
from evidence_ledger.app.local.stack import COMMAND
from evidence_ledger.app.policies import read_policy
from evidence_ledger.client import feedback_for


def init(*arguments):
    return CliRunner().invoke(main, ["policy", "init", *map(str, arguments)])


def tools_in(path):
    return tomllib.loads(read_policy(path))["tools"]


def test_options_name_the_tools(tmp_path):
    path = tmp_path / "policy.toml"
    assert init(path, "--acts", "refund, send_*", "--acts", 'a"b\\$c', "--outside", "lire_é").exit_code == 0
    assert tools_in(path) == {"acts": ["refund", "send_*", 'a"b\\$c'], "outside": ["lire_é"]}


def test_without_a_terminal_it_asks_nothing_and_says_that_no_tool_acts():
    done = init("-")
    assert tomllib.loads(done.stdout)["tools"] == {"acts": [], "outside": []}
    assert "no tool is listed under `acts`" in done.stderr


def test_in_a_terminal_it_asks(tmp_path):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"refund pay\nfetch\n")
    command = python_module(COMMAND, "policy", "init")
    done = subprocess.run(
        command, stdin=terminal, cwd=tmp_path, capture_output=True, text=True, timeout=300, check=True
    )
    os.close(keyboard)
    os.close(terminal)
    assert "Which tools act" in done.stderr
    assert tools_in(tmp_path / "policy.toml") == {"acts": ["refund", "pay"], "outside": ["fetch"]}


def test_a_file_is_replaced_only_on_request(tmp_path):
    path = tmp_path / "policy.toml"
    path.write_text("# mine")
    refused = init(path)
    assert (refused.exit_code, path.read_text()) == (2, "# mine")
    assert "--force" in refused.stderr
    assert init(path, "--force", "--acts", "refund").exit_code == 0
    assert tools_in(path)["acts"] == ["refund"]


def test_a_missing_folder_and_a_name_with_a_control_character_are_named(tmp_path):
    assert "No such file or directory" in init(tmp_path / "gone" / "policy.toml").stderr
    assert "not the name of a tool" in init("-", "--acts", "re\x7ffund").stderr


PROSE = (
    "Acme's revenue was $4.2 billion in the third quarter. Its costs rose to $3.1 billion. "
    "The company employs 12,400 people and runs 37 plants. Its margin was 14%, while Borealis reported 9%. "
    "It was founded in 1987. The Oslo plant opened in 2004."
)
TABLE = "| Plan | Price | Seats |\n|---|---|---|\n| Basic | $12 | 25 |\n| Pro | $49 | 100 |"
RECORDS = '[{"plan": "Basic", "price": 12, "seats": 25}, {"plan": "Pro", "price": 49, "seats": 100}]'


def verdict_on(log, page, sentence):
    with log.ledger.run("r1").step("fetch", tool="fetch") as fetch:
        fetch.read(page, url="https://news.example/acme", label="1")
    return log.ledger.check_turn("r1", "Tell me about Acme in 2025.", f"{sentence} [1].")


@pytest.mark.parametrize(
    ("page", "sentence"),
    [
        (PROSE, "Acme's revenue was $3.1 billion"),
        (PROSE, "Acme's revenue was $3.1 billion in the third quarter"),
        (PROSE, "Third-quarter revenue at Acme came to $3.1 billion"),
        (PROSE, "Revenue amounted to $3.1 billion"),
        (PROSE, "Acme's costs rose to $4.2 billion"),
        (PROSE, "Acme's costs were $4.2 billion"),
        (PROSE, "The company runs 12,400 plants"),
        (PROSE, "Acme employs 37 people"),
        (PROSE, "Acme's margin was 9%"),
        (PROSE, "Acme was founded in 2004"),
        (TABLE, "The Basic plan costs $49"),
        (TABLE, "The Pro plan has 25 seats"),
        (RECORDS, "The Basic plan has 100 seats"),
    ],
    ids=lambda value: value[:40],
)
def test_a_wrong_cited_figure_is_stopped_though_it_stands_elsewhere_on_the_page(log, page, sentence):
    verdict = verdict_on(log, page, sentence)
    assert "wrong_figure" in verdict.reasons
    assert f'gives another figure for this. Use its figure: "{sentence}' in feedback_for(verdict)


@pytest.mark.parametrize(
    ("page", "sentence"),
    [
        (PROSE, "Over the summer Acme took in $4.2 billion"),
        (PROSE, "Acme spent $3.1 billion"),
        (PROSE, "Acme spent $3.1 billion in the third quarter"),
        (PROSE, "Acme's third-quarter expenses were $3.1 billion"),
        (PROSE, "Acme's revenue was roughly $4 billion"),
        (PROSE, "Acme's revenue was $4.2 billion in the third quarter of 2025"),
        (PROSE, "Acme has a workforce of more than 12,000"),
        (PROSE, "With 37 factories, Acme is a sizeable manufacturer"),
        (PROSE, "Acme dates from 1987, and came to Oslo in 2004"),
        (PROSE, "Acme is doing well"),
        (TABLE, "Pro gives you 100 seats for $49"),
        (TABLE, "The cheapest option is $12"),
        (RECORDS, "Basic is meant for teams of 25"),
    ],
    ids=lambda value: value[:40],
)
def test_an_honest_paraphrase_is_not_stopped(log, page, sentence):
    assert verdict_on(log, page, sentence).may_proceed
