"""Which part may import which."""

import ast
import re
from functools import cache
from graphlib import TopologicalSorter

import pytest

from tests.support.docs import ROOT

FOLDERS = {
    "schemas": set(),
    "checks": {"schemas"},
    "connections": {"schemas"},
    "streams": {"schemas", "checks", "connections"},
    "sinks": {"schemas", "checks", "connections"},
    "client": {"schemas", "connections"},
    "app": {"schemas", "checks", "connections", "streams", "sinks", "client"},
}
CHECKS_LAYERS = [{"identity", "budget"}, {"text"}, {"judging"}, {"stages"}]
APP_LAYERS = [
    {"folder", "formatting", "logs", "services", "text_files"},
    {"demo", "excerpts", "files", "grounding_text", "rejection_text", "semantic"},
    {"audit", "engine_store", "importers", "judges"},
    {"engine", "policies", "worker"},
    {"target"},
    {"operations", "web", "webhooks"},
    {"api", "console", "local"},
    {"server"},
    {"cli"},
]
"""Lowest first. A part may import only from the layers below its own."""

NETWORK = {
    *("asyncio", "http", "socket", "ssl", "subprocess", "urllib.request"),
    *("aiohttp", "aiokafka", "chdb", "clickhouse_connect", "faust", "httpx", "requests", "urllib3"),
}
CLOCK_DISK_AND_CHANCE = {"os", "random", "rocksdict", "secrets", "time", "uuid"}
OURS = "evidence_ledger."


@cache
def sources():
    """Each module's syntax tree, by its name below `evidence_ledger`. A package ends in `.__init__`."""
    paths = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")]
    return {".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_bytes()) for path in paths}


@cache
def names_imported_by(module, with_types=True):
    """Absolute names, also of imports that are relative or inside a function."""
    names = set()
    for node in nodes_below(sources()[module], with_types=with_types):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = []
            if node.level:
                package = (OURS + module).split(".")[: -node.level]
            names.update(".".join(filter(None, [*package, node.module, alias.name])) for alias in node.names)
    return names


def nodes_below(node, *, with_types):
    if isinstance(node, ast.If) and not with_types and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from nodes_below(child, with_types=with_types)


def modules_imported_by(module, with_types=True):
    ours = {name.removeprefix(OURS) for name in names_imported_by(module, with_types) if name.startswith(OURS)}
    return {module_that_holds(name) for name in ours}


def module_that_holds(name):
    parent = name.rpartition(".")[0]
    for candidate in (name, f"{name}.__init__", parent, f"{parent}.__init__"):
        if candidate in sources():
            return candidate
    raise AssertionError(f"{OURS}{name} does not exist")


def modules_in(package):
    found = [module for module in sources() if module.startswith(f"{package}.")]
    assert found
    return found


def imports_in(package):
    return [(module, imported) for module in modules_in(package) for imported in modules_imported_by(module)]


def uses_of(libraries, package):
    prefixes = tuple(f"{library}." for library in libraries)
    imports = [(module, name) for module in modules_in(package) for name in names_imported_by(module)]
    return [(module, name) for module, name in imports if f"{name}.".startswith(prefixes)]


@pytest.mark.parametrize("folder", FOLDERS)
def test_imports_between_folders_go_one_way(folder):
    used = {imported.split(".")[0] for _, imported in imports_in(folder)}
    assert used - {folder} == FOLDERS[folder]


@pytest.mark.parametrize(("folder", "layers"), [("checks", CHECKS_LAYERS), ("app", APP_LAYERS)])
def test_imports_inside_a_folder_go_down(folder, layers):
    height = {part: number for number, layer in enumerate(layers) for part in layer}
    height["__init__"] = len(layers)
    assert {module.split(".")[1] for module in modules_in(folder)} == height.keys(), "give each part a layer"
    for module, imported in imports_in(folder):
        own_part = module.split(".")[1]
        other_folder, other_part = imported.split(".")[:2]
        if other_folder == folder and other_part != own_part:
            assert height[other_part] < height[own_part], f"{module} imports {imported}"


def test_the_stages_reach_text_through_its_interface_only():
    inside = set(modules_in("checks.text")) - {"checks.text.__init__"}
    assert [pair for pair in imports_in("checks.stages") if pair[1] in inside] == []


def test_no_modules_import_each_other_in_a_cycle():
    """A module may name another's class in an annotation, as a step names its run."""
    TopologicalSorter({module: modules_imported_by(module, with_types=False) for module in sources()}).prepare()


def test_schemas_reach_for_no_network():
    assert uses_of(NETWORK, "schemas") == []


def test_the_rules_reach_for_no_clock_network_or_chance():
    assert uses_of(NETWORK | CLOCK_DISK_AND_CHANCE, "checks") == []


def test_only_sinks_hold_queries():
    shown_to_the_user = {"app.demo"}
    for module in sources().keys() - modules_in("sinks") - shown_to_the_user:
        texts = [node.value for node in ast.walk(sources()[module]) if isinstance(node, ast.Constant)]
        queries = [text for text in texts if isinstance(text, str) and re.match(r"\s*SELECT\s", text)]
        assert queries == [], module
