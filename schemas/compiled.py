"""Avro writers and readers for our own records, as straight Python made from their schemas.

A general library walks the schema for each record, and tries each branch of each union: that took a
seventh of the pipeline's time. These do neither, and give the same bytes. The source comes from the
shipped schemas alone, never from outside text. A reader takes only the usual encoding and raises on
all else, for `codec` to look at closely.
"""

import struct
import sys
from collections.abc import Callable
from datetime import timedelta
from itertools import count
from typing import Any

from msgspec import inspect

from evidence_ledger.schemas.answers import EPOCH
from evidence_ledger.schemas.events import Record
from evidence_ledger.schemas.times import to_micros
from evidence_ledger.schemas.varints import SHORT_SIZES, SIZES, read_long, read_size, write_long

Write = Callable[[Any], bytes]
Read = Callable[[bytes, int], tuple[Any, int]]
"""From the bytes and an offset, to the record and where it ends.

That is past the bytes if they were cut off.
"""

_DOUBLE = struct.Struct("<d")
_HELPERS = {
    "EPOCH": EPOCH,
    "DOUBLE": _DOUBLE,
    "FLAGS": {0: False, 1: True},
    "SIZES": SIZES,
    "SHORT_SIZES": SHORT_SIZES,
    **{each.__name__: each for each in (timedelta, to_micros, read_long, read_size, write_long)},
}

# By Avro type: an expression for the bytes of {value}, and statements that read {value} from `data` at `at`.
_SIZE = "size = SHORT_SIZES[data[at]]; at += 1\nif size is None: size, at = read_size(data, at - 1)\n"
_SCALARS = {
    "string": (
        "SIZES[len(text := {value}.encode())] + text",
        _SIZE + "{value} = data[at : (at := at + size)].decode()",
    ),
    "bytes": ("SIZES[len({value})] + {value}", _SIZE + "{value} = data[at : (at := at + size)]"),
    "boolean": (r"b'\1' if {value} else b'\0'", "{value} = FLAGS[data[at]]; at += 1"),
    "int": ("SIZES[{value}]", "{value}, at = read_long(data, at)"),
    "long": ("write_long({value})", "{value}, at = read_long(data, at)"),
    "double": ("DOUBLE.pack({value})", "{value}, = DOUBLE.unpack_from(data, at); at += 8"),
    "timestamp-micros": (
        "write_long(to_micros({value}))",
        "micros, at = read_long(data, at); {value} = EPOCH + timedelta(0, 0, micros)",
    ),
}


def compile_schema(
    kind: type[Record],
    schema: Any,
    unwritten_fields: int = 0,
) -> tuple[Write, Read]:
    """The writer leaves out the record's first `unwritten_fields`. The reader reads them all."""
    compiler = _Compiler({schema["name"]: unwritten_fields})
    compiler.code(schema, inspect.type_info(kind), "record")
    return compiler.names[f"write_{schema['name']}"], compiler.names[f"read_{schema['name']}"]


def _indented(statements: str) -> str:
    return "    " + statements.replace("\n", "\n    ")


class _Compiler:
    """Makes the functions for a schema and for each type that it names."""

    def __init__(self, unwritten_fields: dict[str, int]) -> None:
        self._unwritten_fields = unwritten_fields
        self.names: dict[str, Any] = dict(_HELPERS)
        self._named: dict[str, Any] = {}
        self._numbers = count()

    def code(self, schema: Any, kind: Any, value: str, target: str = "") -> tuple[str, str]:
        """An expression for the bytes of `value`, and statements that read one into `target`."""
        if isinstance(schema, list):
            return self._optional(schema, kind, value, target)
        if isinstance(schema, str):
            schema = self._named.get(schema, {"type": schema})
        if schema["type"] == "array":
            return self._array(schema, kind, value, target)
        if "name" in schema:
            return self._record_or_enum(schema, kind, value, target)
        write, read = _SCALARS[schema.get("logicalType", schema["type"])]
        return write.format(value=value), read.format(value=target)

    def _optional(self, schema: list[Any], kind: Any, value: str, target: str) -> tuple[str, str]:
        null, present = schema
        assert null == "null"
        kind = next(each for each in kind.types if not isinstance(each, inspect.NoneType))
        write, read = self.code(present, kind, value, target)
        return (
            rf"b'\0' if {value} is None else b'\2' + ({write})",
            f"branch = data[at]; at += 1\nif not branch: {target} = None\n"
            f"elif branch == 2:\n{_indented(read)}\nelse: raise ValueError",
        )

    def _array(self, schema: Any, kind: Any, value: str, target: str) -> tuple[str, str]:
        item = f"item_{next(self._numbers)}"
        write, read = self.code(schema["items"], kind.item_type, item, item)
        loop = "for _ in range(size):\n" + _indented(f"{read}\n{target}.append({item})")
        return (
            rf"b''.join([SIZES[len({value})], *[{write} for {item} in {value}], b'\0']) if {value} else b'\0'",
            f"{target} = []\nwhile data[at]:\n{_indented(_SIZE + loop)}\nat += 1",
        )

    def _record_or_enum(self, schema: Any, kind: Any, value: str, target: str) -> tuple[str, str]:
        name = schema["name"]
        if name not in self._named:
            self._named[name] = schema
            if schema["type"] == "enum":
                self._define_enum(schema)
            else:
                self._define_record(schema, kind)
        if schema["type"] == "enum":
            return f"write_{name}[{value}]", f"{target} = read_{name}[data[at]]; at += 1"
        return f"write_{name}({value})", f"{target}, at = read_{name}(data, at)"

    def _define_enum(self, schema: Any) -> None:
        # Interned, so that msgspec knows a default and leaves it out of state.
        symbols = list(enumerate(map(sys.intern, schema["symbols"])))
        self.names[f"write_{schema['name']}"] = {symbol: write_long(number) for number, symbol in symbols}
        self.names[f"read_{schema['name']}"] = {2 * number: symbol for number, symbol in symbols[:64]}

    def _define_record(self, schema: Any, kind: Any) -> None:
        name = schema["name"]
        kinds = {field.name: field.type for field in kind.fields}
        fields = {field["name"]: field["type"] for field in schema["fields"]}
        code = [self.code(each, kinds[field], f"record.{field}", f"_{field}") for field, each in fields.items()]
        made = f"return {name}({', '.join(f'{field}=_{field}' for field in fields)}), at"
        self.names[name] = kind.cls
        writes = [write for write, _ in code[self._unwritten_fields.get(name, 0) :]]
        writer = f"def write_{name}(record):\n    return b''.join(({', '.join(writes)},))"
        reader = f"def read_{name}(data, at):\n" + _indented("\n".join([*(read for _, read in code), made]))
        exec(compile(f"{writer}\n{reader}", f"<Avro {name}>", "exec"), self.names)
