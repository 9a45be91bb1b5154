"""From a path to its plain bytes, with one clear error for whatever prevents that."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import cast

from evidence_ledger.schemas.errors import LedgerError

READ_ERRORS = (OSError, EOFError, zlib.error)
_GZIP = b"\x1f\x8b"
_OTHER_BINARY_FORMATS = (b"BZh", b"\x28\xb5\x2f\xfd", b"PAR1")  # bzip2, Zstandard, Parquet
_SIGNATURE_BYTES = 8


@contextmanager
def open_content(path: str) -> Iterator[tuple[io.BufferedReader, str]]:
    """The uncompressed bytes, and the name that messages give them. `-` is standard input."""
    name = "standard input" if path == "-" else path.encode(errors="backslashreplace").decode()
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
            content = cast("io.BufferedReader", stream)
            if signature(content).startswith(_GZIP):
                content = cast("io.BufferedReader", gzip.GzipFile(fileobj=content))
            yield content, name
    except IsADirectoryError:
        raise LedgerError(f"{name}: is a folder; name the files in it") from None
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise LedgerError(f"{name}: the gzip data is damaged or cut off: {error}") from None
    except OSError as error:
        raise LedgerError(f"{name}: cannot be read: {error.strerror or error}") from None


def signature(content: io.BufferedReader) -> bytes:
    return content.peek(_SIGNATURE_BYTES)[:_SIGNATURE_BYTES]


def require_text(content: io.BufferedReader, name: str) -> None:
    """Else each line of a UTF-16 file or a spreadsheet would be ledgered as a rejection."""
    beginning = signature(content)
    if b"\0" in beginning or beginning.startswith(_OTHER_BINARY_FORMATS):
        raise LedgerError(f"{name}: is not UTF-8 text; save it as JSON in UTF-8, plain or gzipped")
