"""Every public name, one to a line. Run as a module, it adds the new ones to the snapshot."""

import dataclasses
import dis
import inspect
import json
import re
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Unpack, get_args, get_origin

import click
import msgspec

from evidence_ledger.app.api import openapi
from evidence_ledger.app.cli import main
from evidence_ledger.checks.stages.policy import Settings
from evidence_ledger.schemas import codec
from evidence_ledger.sinks.migrate import migrations
from tests.support.docs import ROOT
from tests.support.sites import InProcess

SNAPSHOT = Path(__file__).with_name("surface.txt")
ADAPTERS = ("client.langchain", "client.langgraph", "client.mcp", "client.openai_agents", "client.pydantic_ai")
MODULES = ("client", *ADAPTERS, "schemas", "app", "checks.judging")
SCHEMAS = ("attempt", "request", "verdict", "outcome", "rejection", "change")


def _parameters(name, function):
    yield name
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    if hasattr(function, "__wrapped__") and parameters and parameters[0].name == "tenant":
        del parameters[0]  # the ledger supplies it
    for place, each in enumerate(parameters):
        if get_origin(each.annotation) is Unpack:
            [options] = get_args(each.annotation)
            yield from (f"{name}(*, {option})" for option in options.__annotations__)
        yield f"{name}({'*' if each.kind is each.KEYWORD_ONLY else place}, {each.name})"


def _python():
    for module in MODULES:
        loaded = import_module(f"evidence_ledger.{module}")
        for name in loaded.__all__:
            found, path = getattr(loaded, name), f"python {module}.{name}"
            yield from _parameters(path, found) if inspect.isfunction(found) else [path]
            if inspect.isclass(found) and module in ADAPTERS:  # users construct these themselves
                yield from _parameters(path, found.__init__)
            if inspect.isclass(found):
                yield from _members(path, found)


def _members(path, kind):
    if dataclasses.is_dataclass(kind) and not _is_a_frameworks(kind, "__dataclass_fields__"):
        yield from (f"{path}.{field.name}" for field in dataclasses.fields(kind))
    yield from (f"{path}.{name}" for name in _set_by_constructor(kind) if not name.startswith("_"))
    for name, member in inspect.getmembers(kind):
        if not name.startswith("_") and not hasattr(OSError, name) and not _is_a_frameworks(kind, name):
            yield from _parameters(f"{path}.{name}", member) if inspect.isroutine(member) else [f"{path}.{name}"]


def _is_a_frameworks(kind, name):
    """An adapter's hooks are the framework's to name, so they are no promise of ours."""
    return any(hasattr(base, name) for base in kind.__mro__ if base.__module__.startswith(("langchain", "pydantic_ai")))


def _set_by_constructor(kind):
    code = dis.get_instructions(kind.__init__) if inspect.isfunction(kind.__init__) else ()
    return [each.argval for each in code if each.opname == "STORE_ATTR"]


def _commands(command, path):
    yield path
    yield from (f"{path} {option}" for each in command.params for option in each.opts + each.secondary_opts)
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from _commands(command.get_command(None, name), f"{path} {name}")


def _fields(schema, path):
    if isinstance(schema, list):
        for branch in schema:
            yield from _fields(branch, path)
    elif isinstance(schema, dict):
        yield from (f"{path} = {symbol}" for symbol in schema.get("symbols", ()))
        yield from _fields(schema.get("items"), path)
        for field in schema.get("fields", ()):
            yield f"{path}.{field['name']}"
            yield from _fields(field["type"], f"{path}.{field['name']}")


def _policy(kind, path):
    for field in getattr(getattr(kind, "item_type", kind), "fields", ()):
        yield f"{path}{field.name}"
        yield from _policy(field.type, f"{path}{field.name}.")


def _views(site):
    for statement in (each for migration in migrations() for each in migration.statements):
        if view := re.match(r"CREATE OR REPLACE VIEW ([a-z]\w+)", statement):
            arguments = ", ".join(f"{name} = '2026-01-01'" for name in sorted({*re.findall(r"\{(\w+):", statement)}))
            columns = site.rows(f"DESCRIBE (SELECT * FROM {view[1]}{arguments and f'({arguments})'})")
            yield from (f"sql {view[1]}.{column['name']}" for column in columns)


def surface(site):
    manual = (ROOT / "docs/reference/settings.md").read_text(encoding="utf-8")  # its own tests hold it to the code
    return {
        *_python(),
        *_commands(main, "command evidence"),
        *(f"http {method.upper()} {path}" for path, item in openapi.document()["paths"].items() for method in item),
        *(line for name in SCHEMAS for line in _fields(json.loads(codec.schema_texts(name)[-1]), f"avro {name}")),
        *_policy(msgspec.inspect.type_info(Settings), "policy "),
        *_views(site),
        *(f"setting {name}" for name in re.findall(r"`(EVIDENCE_[A-Z_]+)`", manual)),
        *(f"metric {name}" for name in re.findall(r"`(evidence_[a-z_]+)[`{]", manual)),
    }


def promised():
    return set(SNAPSHOT.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, InProcess(folder) as engine:
        SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(promised() | surface(engine))), encoding="utf-8")
