"""The lists that ship in `data/`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


@cache
def shipped(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / f"{name}.toml").read_text(encoding="utf-8"))
