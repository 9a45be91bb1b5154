"""Small files that people write or keep by hand: policies, webhooks, tokens, checkpoints and queries."""

from io import BytesIO, TextIOWrapper
from os import PathLike
from pathlib import Path

from evidence_ledger.schemas.errors import LedgerError


def read_text(path: str | PathLike[str]) -> str:
    """Raises LedgerError, which names the file and the cause."""
    try:
        return decode_text(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise LedgerError(f"{path}: {error.strerror}") from None


def decode_text(content: bytes, name: str) -> str:
    """As a file opened as text gives it: every line end is a line feed. A byte order mark is dropped."""
    try:
        return TextIOWrapper(BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise LedgerError(f"{name}: the file is not UTF-8; save it as UTF-8 text") from None
