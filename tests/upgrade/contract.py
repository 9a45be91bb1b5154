"""The first release's contract and client tests, run on today's code with today's fixtures."""

import shutil
import subprocess
import sys
from xml.etree import ElementTree

from tests.support.docs import ROOT

SUITES = [
    "contract",
    *(f"client/test_{name}.py" for name in ("async", "langgraph", "memory_commands", "plans", "steps")),
]

MOVED = {
    "checks.weigh.stage.MOST_LISTED": "checks.stages.weigh.requests.MOST_LISTED",
    "checks.gate.": "checks.stages.gate.",
}
"""Private names that those tests import or patch."""

CORRECTED = {
    "test_a_later_value_succeeds_unless_its_level_is_worse": "level A is no longer flagged single_source",
    "test_another_process_goes_on_with_a_run_by_naming_the_attempts": "opening a run again is no identity_conflict",
}
"""The tests that must now fail, each with the wrong result that it held in place."""


def prove(released, folder):
    tests = folder / "tests"
    shutil.copytree(released / "tests", tests)
    shutil.copytree(ROOT / "tests/support", tests / "support", dirs_exist_ok=True)
    shutil.copy(released / "tests/support/events.py", tests / "support")  # the inputs stay the release's own
    shutil.copy(ROOT / "tests/conftest.py", tests)
    shutil.copy(ROOT / "pyproject.toml", folder)
    for path in tests.rglob("test_*.py"):
        _follow_moves(path)

    paths = [tests / suite for suite in SUITES]
    subprocess.run([sys.executable, "-m", "pytest", "-q", "--tb=line", "--junitxml=results.xml", *paths], cwd=folder)
    cases = list(ElementTree.parse(folder / "results.xml").iter("testcase"))
    not_passed = [case.get("name") for case in cases if len(case)]
    assert {name.partition("[")[0] for name in not_passed} == CORRECTED.keys(), not_passed
    print(f"{len(cases) - len(not_passed)} of the release's {len(cases)} cases pass. The rest are corrected results:")
    print(*(f"  {why}" for why in CORRECTED.values()), sep="\n")


def _follow_moves(path):
    text = path.read_text(encoding="utf-8")
    for old, new in MOVED.items():
        text = text.replace(old, new)
    path.write_text(text, encoding="utf-8")
