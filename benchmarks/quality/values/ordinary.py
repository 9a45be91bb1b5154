"""Reads the sets of ordinary work: chats in which any finding is a false alarm."""

import re
from pathlib import Path

from benchmarks.quality.values.runs import Message

SETS = Path(__file__).parents[1] / "sets"
_TURN = re.compile(r"^([SUACT]): ", re.MULTILINE)
_ROLES = {"S": "system", "U": "user", "A": "assistant", "T": "tool"}


def read_chats(name: str) -> dict[str, list[Message]]:
    """By their titles."""
    chats = {}
    for chat in (SETS / name).read_text(encoding="utf-8").split("\n== ")[1:]:
        title, *turns = _TURN.split(chat)
        chats[title.strip()] = [_message(*turn) for turn in zip(turns[::2], turns[1::2], strict=True)]
    return chats


def _message(mark: str, text: str) -> Message:
    if mark == "C":
        name, _, arguments = text.strip().partition(" ")
        return {"role": "assistant", "tool_calls": [{"id": "call", "function": {"name": name, "arguments": arguments}}]}
    if mark == "T":
        return {"role": "tool", "tool_call_id": "call", "content": text.strip()}
    return {"role": _ROLES[mark], "content": text.strip()}
