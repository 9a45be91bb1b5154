"""Splits a stream into JSON texts: lines, objects one after another, or the items of arrays.

The `json` module finds where a text ends. A broken one ends where the layout shows that the next starts, so that it
costs its neighbours nothing.
"""

import io
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from evidence_ledger.app.files.window import Window
from evidence_ledger.schemas.events import Unreadable
from evidence_ledger.schemas.json_form import parse_json
from evidence_ledger.schemas.limits import MAX_KEPT_BYTES, InvalidEvent, over_limit, too_deep

_scan = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len).raw_decode  # builds nothing

_GAP = re.compile(r"(?:[ \t\r\n,\x1e\x1a]|\xef\xbb\xbf)+")  # with record separators, and the BOMs of joined files
_LINE_WITHOUT_OBJECTS = re.compile(r"\[[ \t\r]*+[^{\n]++(?:\n|\Z)")
_EMPTY_ARRAY = re.compile(r"\[\s*\]")
_FIRST_KEY = re.compile(r'\{\s*("\w{1,40}")')
_UNFINISHED_LINE = re.compile(r"[^\n]*[,:{\[][ \t\r]*\n")
_LINE_END = re.compile(r"\n")
_MAY_FOLLOW = re.compile(r"[ \t\r,]*+(?:[\n{\[\]\x1e\x1a\xef]|\Z)")
_REST_OF_AN_OBJECT = re.compile(r'[\s,]*+(?:"[^"\n]{0,40}"\s*:|\})')
_TOKEN_BYTES = 64
_OPENING_LINE_BYTES = 2**20
_DEEPEST_INDENT = 200


class Text(NamedTuple):
    """`array` numbers the file's outer arrays and `item` the texts in one, both from 1; outside an array they are 0."""

    line: int
    array: int
    item: int
    original: bytes
    size: int
    value: Any
    fault: InvalidEvent | None

    def origin(self, name: str) -> str:
        if self.item:
            return f"{name}, line {self.line}, item {self.item}"
        return f"{name}, line {self.line}"

    def unreadable(self, error: InvalidEvent, tenant: str) -> Unreadable:
        kept = self.original[:MAX_KEPT_BYTES]
        return Unreadable(tenant=tenant, code=error.code, message=error.message, original=kept, original_size=self.size)


def split_texts(stream: io.BufferedIOBase, limit: int) -> Iterator[Text]:
    """A text of over `limit` bytes comes with a fault, and memory stays within a few times that."""
    return _Splitter(Window(stream), limit).texts()


class _Splitter:
    """Takes one text after another from the window, and knows which array it is in."""

    def __init__(self, window: Window, limit: int) -> None:
        self._window = window
        self._limit = limit
        self._arrays = self._array = self._item = 0
        self._damaged = False
        """Whether a broken item may have taken the array's closing bracket with it."""

    def texts(self) -> Iterator[Text]:
        window = self._window
        is_first = True
        while self._skip_gap():
            first = window.text[window.start]
            if first == "[" and self._opens_array(is_first):
                self._arrays += 1
                self._array = self._arrays
                self._item = 0
                self._damaged = False
                window.take(window.start + 1)
            elif first == "]" and self._array:
                self._array = self._item = 0
                window.take(window.start + 1)
            else:
                if self._array:
                    self._item += 1
                yield self._next_text()
            is_first = False
        if window.failure:
            raise window.failure
        if self._array and not self._damaged:
            fault = InvalidEvent("invalid_json", "the array is never closed, so the file may be cut off")
            yield Text(window.line, self._array, 0, b"", 0, None, fault)

    def _skip_gap(self) -> bool:
        window = self._window
        while window or window.more():
            window.look_ahead(_TOKEN_BYTES)
            gap = window.match(_GAP)
            if not gap:
                return True
            window.take(gap.end())
        return False

    def _opens_array(self, is_first: bool) -> bool:
        """Such a line as `[1, 2]` or `[INFO] started` is one bad event, not several."""
        window = self._window
        if self._array and not (self._damaged and window.column == 0):
            return False
        window.look_ahead(_OPENING_LINE_BYTES)
        return bool(is_first and window.match(_EMPTY_ARRAY)) or not window.match(_LINE_WITHOUT_OBJECTS)

    def _next_text(self) -> Text:
        window = self._window
        line = self._window.line
        try:
            end = self._find_end()
        except InvalidEvent as broken:
            self._damaged = True
            original, size = window.take_until(self._neighbour(), min(self._limit, MAX_KEPT_BYTES))
            if size > self._limit:
                fault = over_limit("the JSON text", size, self._limit, "bytes")
            else:
                fault = broken
            return Text(line, self._array, self._item, original, size, None, fault)
        original = window.take(end)
        try:
            if len(original) > self._limit:
                raise over_limit("the JSON text", len(original), self._limit, "bytes")
            return Text(line, self._array, self._item, original, len(original), parse_json(original), None)
        except InvalidEvent as error:
            return Text(line, self._array, self._item, original, len(original), None, error)

    def _find_end(self) -> int:
        window = self._window
        while True:
            try:
                _, end = _scan(window.text, window.start)
            except RecursionError:
                raise too_deep() from None
            except json.JSONDecodeError as error:
                may_go_on = error.msg.startswith("Unterminated") or self._is_at_edge(error.pos)
                if not (may_go_on and len(window) <= self._limit and window.more()):
                    raise self._malformed(error.msg.removesuffix(" at").removesuffix(" starting"), error.pos) from None
            else:
                if not (self._is_at_edge(end) and len(window) <= self._limit and window.more()):
                    self._check_sequel(end)
                    return end

    def _is_at_edge(self, position: int) -> bool:
        text = self._window.text
        return len(text) - position < _TOKEN_BYTES and "\n" not in text[position:]

    def _check_sequel(self, end: int) -> None:
        """A stray bracket can close an object early, and its first part must not pass for the event."""
        text = self._window.text
        rest = _REST_OF_AN_OBJECT.match(text, end)
        if rest and ("\n" not in rest[0] or text.find("\n", self._window.start, end) >= 0):
            raise self._malformed("A bracket closes the object too early", end - 1)
        if not self._array and not _MAY_FOLLOW.match(text, end):
            raise self._malformed("Extra data", end)

    def _malformed(self, cause: str, position: int) -> InvalidEvent:
        window = self._window
        *lines, last = window.text[window.start : position].split("\n")
        if not lines and window.text.startswith("\n", position):
            return InvalidEvent("invalid_json", "not valid JSON: the line ends inside a string")
        if position == len(window.text) or (len(lines) == 1 and not last):
            return InvalidEvent("invalid_json", "not valid JSON: it ends too early, so it may be cut off")
        where = f"line {window.line + len(lines)}, " if lines else ""
        column = len(last) + 1 + (0 if lines else window.column)
        return InvalidEvent("invalid_json", f"not valid JSON: {cause[0].lower()}{cause[1:]} at {where}column {column}")

    def _neighbour(self) -> re.Pattern[str]:
        """What comes before the next text: a line that is indented no further, or in an array the same first key."""
        window = self._window
        next_line = rf"\n(?=[ \t]{{0,{min(window.column, _DEEPEST_INDENT)}}}%s)"
        if self._array:
            key = window.match(_FIRST_KEY)
            return re.compile(next_line % r"[{\[]" + (rf"|,(?=\s*\{{\s*{key[1]})" if key else ""))
        if window.text[window.start] == "{" and window.match(_UNFINISHED_LINE):
            return re.compile(next_line % r'[^\s"}\],]')
        return _LINE_END
