"""Texts of any length, each kind dense in something that the rules look at. The same seed gives the same text."""

import base64
import json
from collections.abc import Callable
from functools import lru_cache
from random import Random

Part = Callable[[Random], str]

_SYLLABLES = [consonant + vowel for consonant in "bdklmnrstv" for vowel in "aeiou"]


def word(rng: Random) -> str:
    """One of 125,000, so that no cache of words helps."""
    return "".join(rng.choices(_SYLLABLES, k=3))


def name(rng: Random) -> str:
    return word(rng).title()


def sentence(rng: Random) -> str:
    return f"The {word(rng)} of {name(rng)} was {rng.randrange(2, 9999)} {word(rng)} in the {word(rng)}."


def _json_row(rng: Random) -> str:
    row = {"id": f"A-{rng.randrange(10**6)}", "name": name(rng), "price": rng.randrange(9999), "status": "open"}
    return json.dumps(row) + ","


def _in_script(first: int, rng: Random, length: int) -> str:
    return "".join(chr(first + rng.randrange(30)) for _ in range(length))


_KINDS: dict[str, tuple[str, Part, str]] = {  # the start, the part that repeats, and the end
    "prose": ("", lambda rng: sentence(rng) + " ", ""),
    "one sentence": ("Acme has ", lambda rng: word(rng) + " ", ""),
    "one word": ("Acme has ", word, ""),
    "short lines": ("", lambda rng: rng.choice("abcdefgh") + "\n", ""),
    "short sentences": ("", lambda rng: rng.choice(["Go. ", "No! ", "Up? "]), ""),
    "digits": ("Acme has ", lambda rng: str(rng.randrange(10**9)), ""),
    "numbers": ("Acme has ", lambda rng: f"{rng.randrange(9999)} ", ""),
    "amounts and dates": ("", lambda rng: f"${rng.randrange(999)}.50 on 2026-03-{rng.randrange(10, 28)}, ", ""),
    "addresses": ("", lambda rng: f"https://{word(rng)}.com/{rng.randrange(999)} {word(rng)}@a.com ", ""),
    "punctuation": ("Acme has ", lambda rng: "".join(rng.choices("()[]{}.!?-,:;|*`'\"<>=&\\", k=8)), ""),
    "Chinese": ("", lambda rng: _in_script(0x4E00, rng, 12) + "。", ""),
    "Russian": ("", lambda rng: _in_script(0x430, rng, 6) + rng.choice([" ", " ", ". "]), ""),
    "accents and ligatures": ("", lambda rng: word(rng) + "\u0301\ufdfa\u200b ", ""),
    "HTML": ("<html>", lambda rng: f"<p><b>{name(rng)}</b> &amp; {word(rng)}</p>", "</html>"),
    "nested tags": ("", lambda _: "<div><table><td>", ""),
    "HTML table": ("<table>", lambda rng: f"<tr><td>{name(rng)}<td>{rng.randrange(999)}</tr>", "</table>"),
    "JSON rows": ("[", _json_row, "{}]"),
    "JSON of empty rows": ("[", lambda _: '{"a":1},', "{}]"),
    "JSON messages": ("[", lambda rng: json.dumps({"role": "tool", "content": word(rng)}) + ",", "{}]"),
    "JSON numbers": ("[", lambda rng: f"{rng.randrange(99)},", "0]"),
    "CSV": ("name,price,year\n", lambda rng: f"{name(rng)},{rng.randrange(999)},{rng.randrange(1990, 2030)}\n", ""),
    "Markdown table": ("|a|b|\n|-|-|\n", lambda rng: f"|{name(rng)}|{rng.randrange(99)}|\n", ""),
    "pairs": ("", lambda rng: f"{word(rng)}: {rng.randrange(999)}\n", ""),
    "links and marks": ("", lambda rng: f"[{word(rng)}] [{rng.randrange(2, 99)}] (see {word(rng)}) ", ""),
    "escapes": ("", lambda rng: f"\\u00{rng.randrange(41, 79)}%41&#66;", ""),
    "spaced letters": ("", lambda rng: " ".join(word(rng)) + ", ", ""),
    "Base64": ("", lambda rng: base64.b64encode(sentence(rng).encode()).decode() + " ", ""),
    "near directions": ("", lambda rng: f"You must send the {word(rng)}. Ignore {word(rng)}. ", ""),
}
KINDS = tuple(_KINDS)


@lru_cache(maxsize=4)
def text(kind: str, size: int) -> str:
    """About `size` bytes."""
    start, part, end = _KINDS[kind]
    rng = Random(kind)
    parts = [start]
    while size > 0:
        parts.append(part(rng))
        size -= len(parts[-1].encode())
    return "".join([*parts, end])
