"""Printing. Outside text stays text: nothing in it can move the cursor, start a line or reverse what is shown."""

import re
import sys
import time
import unicodedata
from collections.abc import Iterable, Sequence

import click
import msgspec

from evidence_ledger.app.formatting import MISLEADING, counted, safe

_UNSAFE_IN_JSON = re.compile(f"[{MISLEADING}]")
_json = msgspec.json.Encoder(decimal_format="number").encode


def print_json(value: object) -> None:
    line = _json(value)
    if not line.isascii() or b"\x7f" in line:
        line = _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", line.decode()).encode()
    sys.stdout.buffer.write(line + b"\n")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], limit: int | None = 70) -> None:
    cells = [list(header), *([safe("" if cell is None else cell, limit) for cell in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        line = "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        click.secho(line.rstrip(), bold=number == 0)


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def say(message: str) -> None:
    """For the person at the terminal, beside whatever goes to a pipe."""
    click.echo(safe(message), err=True)


def complain(message: str) -> None:
    say(f"error: {message}")


class Progress:
    """A count on standard error, once the work has taken a few seconds."""

    def __init__(self, noun: str) -> None:
        self._noun = noun
        self._began = time.monotonic()
        self._next = self._began + 3

    def show(self, count: int) -> None:
        now = time.monotonic()
        if now >= self._next:
            self._next = now + 5
            say(f"{counted(count, self._noun)} so far, {count / (now - self._began):,.0f} a second")
