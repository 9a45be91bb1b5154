"""JSON and the notations that look like it: Python reprs, JavaScript objects, and a quote cut out of any of them."""

import json
import re
from typing import Any

from evidence_ledger.checks.text.records.model import MAX_DEPTH, Document, Field, Record, TreeBuilder

# Numbers stay text, so that they keep every digit.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
_CONSTANTS = {True: "true", False: "false", None: "null"}
_PYTHON_CONSTANTS = {"True": "true", "False": "false", "None": "null"}
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_START = re.compile(
    r"""(?:\[\s{0,40}+)?\{\s{0,80}+(?:"[^"\n]{1,200}+"|'[^'\n]{1,200}+'|\w{1,60}+)\ ?:
      | \[?\b[A-Z]\w{0,60}+\(\w{1,60}+=
      | (?P<fragment>"[\w\ .-]{1,60}+":\s?(?=["\d\[{-]|true|false|null))""",
    re.VERBOSE,
)
_TOKEN = re.compile(
    r"""\s*+(?: (?P<text>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+') (?P<text_is_key>\ ?:)?
              | (?P<key>\w++)(?::(?![\d/])|(?<!\d):(?=\d)|=|:(?=\s))
              | (?P<mapping>\{|[A-Z]\w*+\((?=\w++=))
              | (?P<list>\[|[\w.]*+\()
              | (?P<close>[\])}])
              | (?P<comma>,|\.\.\.|…)
              | (?P<bare>[\w.+$/:-]++|<[^<>\n]*+>)(?=\s*+(?:[,\])}]|\Z)|\ *+\n) )""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})++|\\(.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}


def read_json(text: str) -> list[Record] | None:
    """The records of a text that is one JSON value, or None."""
    records: list[Record] = []
    try:
        _add(_DECODER.decode(text), "", None, records, depth=0, in_list=False)
    except (ValueError, RecursionError):
        return None
    if "\\ud" in text or "\\uD" in text:
        for record in records:
            record.name = _whole(record.name)
            record.fields = [Field(_whole(field.name), _whole(field.value)) for field in record.fields]
    return records


def _add(
    value: Any,
    name: str,
    parent: Record | None,
    records: list[Record],
    *,
    depth: int,
    in_list: bool,
) -> None:
    if depth > MAX_DEPTH:
        raise ValueError("nested too deep")
    if isinstance(value, dict):
        record = Record(name, parent, in_list)
        records.append(record)
        for key, member in value.items():
            if isinstance(member, str):
                record.fields.append(Field(key, member))
            else:
                _add(member, key, record, records, depth=depth + 1, in_list=False)
    elif isinstance(value, list):
        if parent is None and not all(isinstance(member, dict | list) for member in value):
            parent = Record()
            records.append(parent)
        for member in value:
            _add(member, name, parent, records, depth=depth + 1, in_list=True)
    elif parent is not None:
        parent.fields.append(Field(name, value if isinstance(value, str) else _CONSTANTS[value]))


def _whole(text: str) -> str:
    """Half of a surrogate pair could not be stored."""
    return _LONE_SURROGATE.sub("\ufffd", text)


def find_objects(text: str) -> Document:
    """Every object in a text. One that is cut off gives the fields that it has so far."""
    records: list[Record] = []
    prose = []
    position = 0
    while start := _START.search(text, position):
        builder = TreeBuilder()
        if start["fragment"]:
            builder.open_mapping()
        end = _read_object(text, start.start(), builder)
        if any(record.fields for record in builder.records):
            records += builder.records
            prose.append(text[position : start.start()] + "\n")
        else:
            end = max(end, start.end())
            prose.append(text[position:end])
        position = end
    return Document(records, "".join(prose) + text[position:])


def _read_object(text: str, position: int, builder: TreeBuilder) -> int:
    """Feeds the builder until the object closes or stops making sense, and returns where that is."""
    while builder.depth <= MAX_DEPTH and (token := _TOKEN.match(text, position)):
        kind = token.lastgroup
        if kind == "text_is_key":
            builder.key = _unquote(token["text"])
        elif kind == "key":
            builder.key = token["key"]
        elif kind == "text":
            builder.add_value(_unquote(token["text"]))
        elif kind == "bare":
            builder.add_value(_PYTHON_CONSTANTS.get(token["bare"], token["bare"]))
        elif kind == "mapping":
            builder.open_mapping()
        elif kind == "list":
            builder.open_list()
        elif kind == "close" and builder.depth:
            builder.close()
        position = token.end()
        if not builder.depth:
            break
    return position


def _unquote(quoted: str) -> str:
    return _ESCAPE.sub(_unescape, quoted[1:-1])


def _unescape(match: re.Match[str]) -> str:
    if match[1]:
        return _ESCAPED.get(match[1], match[1])
    return bytes.fromhex(match[0].replace("\\u", "")).decode("utf-16-be", "replace")
