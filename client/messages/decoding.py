"""JSON values from what is nearly JSON: an SDK's objects, a Python `repr`, text that ends in half an emoji."""

import ast
import inspect
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from evidence_ledger.schemas.json_form import json_text, parse_json
from evidence_ledger.schemas.limits import InvalidEvent, too_deep

_ESCAPE_OR_HALF = re.compile(
    rb"""(?P<whole> \\\\ | \\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2} )
       | \\u[dD][89a-fA-F][0-9a-fA-F]{2}
       | \xed[\xa0-\xbf][\x80-\xbf]
       | \xf0\x9f[\x80-\xbf]?+(?![\x80-\xbf])""",
    re.VERBOSE,
)
_REPLACEMENT = "\ufffd".encode()
_REPR = re.compile(r"""[\[(]{0,3}\s*(?:\{['"]|[A-Z]\w{1,60}\(\w{1,60}=)|\(['"]""")
_LONGEST_REPR = 2**20


def mended(json_bytes: bytes) -> bytes:
    """With U+FFFD for each half of an emoji, as a program leaves one when it cuts text to a length."""
    return _ESCAPE_OR_HALF.sub(lambda found: found["whole"] or _REPLACEMENT, json_bytes)


def plain(value: object) -> Any:
    """JSON values for any mix of dicts, dataclasses and pydantic models, just as if they had come over HTTP."""
    try:
        return parse_json(_as_json(value))
    except RecursionError:
        raise too_deep() from None
    except TypeError as error:
        raise InvalidEvent("invalid_field", f"the messages cannot be written as JSON: {error}") from None


def _as_json(value: object) -> bytes:
    try:
        return msgspec.json.Encoder(enc_hook=_dumped, decimal_format="number").encode(value)
    except UnicodeError:
        return mended(json.dumps(msgspec.to_builtins(value, enc_hook=_dumped)).encode())


def _dumped(value: Any) -> Any:
    if isinstance(value, type):  # a tool's arguments, as a model class
        if hasattr(value, "model_json_schema"):
            return value.model_json_schema()
        return value.__name__
    if hasattr(value, "model_dump"):
        return value.model_dump(exclude_none=True, warnings=False)
    if inspect.isroutine(value):  # a tool, as a function
        return {"name": value.__name__, "description": value.__doc__}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, str):
        return list(value)
    return str(value)


def decoded(value: Any) -> Any:
    """What a tool's text spells out, as JSON or as Python prints it. Else the value itself."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if text.startswith(("{", "[", '"')):
        with suppress(InvalidEvent):
            return decoded(parse_json(text))
        with suppress(InvalidEvent):
            return decoded(parse_json(mended(text.encode(errors="surrogatepass"))))
    if _REPR.match(text) and len(text) <= _LONGEST_REPR:
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            return parse_json(json_text(_literal(ast.parse(text, mode="eval").body)))
    return value


def _literal(node: ast.expr | None) -> Any:
    """Nothing is evaluated. `Document(page_content='…')` is read as an object of its keywords."""
    match node:
        case ast.Constant(value=str() | int() | float() as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as value)):
            return -value
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_literal(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {str(_literal(key)): _literal(each) for key, each in zip(keys, values, strict=True)}
        case ast.Call(keywords=keywords):
            return {str(keyword.arg): _literal(keyword.value) for keyword in keywords}
    return None
