"""Which folder may import what."""

import ast

import pytest

from tests.support.docs import ROOT

MAY_IMPORT = {
    "schemas": set(),
    "checks": {"schemas"},
    "connections": {"schemas"},
    "streams": {"schemas", "checks", "connections"},
    "sinks": {"schemas", "checks", "connections"},
    "client": {"schemas", "connections"},
}
IMPURE = {"asyncio", "os", "random", "socket", "subprocess", "time", "uuid", "aiokafka", "faust", "rocksdict"}


def imports_of(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_go_one_way(folder):
    ours = {parts[1] for parts in imports_of(folder) if parts[0] == "evidence_ledger"}
    assert ours - {folder} == MAY_IMPORT[folder]


def test_the_rules_reach_for_no_clock_network_or_chance():
    assert {parts[0] for parts in imports_of("checks")} & IMPURE == set()
