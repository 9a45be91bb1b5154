"""Reads the TOML files that ship in the `data/` folders of these packages."""

import tomllib
from importlib.resources import files
from typing import Any


def read_lists(package: str, name: str) -> dict[str, Any]:
    return tomllib.loads((files(package) / "data" / f"{name}.toml").read_text(encoding="utf-8"))
