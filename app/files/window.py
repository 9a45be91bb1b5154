"""The part of a stream that has been read but not yet taken."""

import io
import re

from evidence_ledger.app.files.opening import READ_ERRORS

_CHUNK_BYTES = 256 * 1024
_OVERLAP_BYTES = 1024


class Window:
    """Holds bytes as Latin-1 text, one character each, since the `json` module scans only text."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self.text = ""
        self.start = 0
        self.line = 1
        self.column = 0
        self.failure: Exception | None = None
        """What ended the stream early. It waits until all that came before it has been taken."""
        self._stream = stream
        self._ended = False

    def __len__(self) -> int:
        return len(self.text) - self.start

    def more(self) -> bool:
        """Read on; False at the end. What is held doubles, so that a long text is scanned only a few times."""
        chunks = []
        wanted = len(self)
        while chunk := self._read():
            chunks.append(chunk)
            wanted -= len(chunk)
            if wanted <= 0 or (chunk.endswith(b"\n") and not self._is_long_with_lines()):
                break  # the writer of a pipe may be waiting for the answer to this line
        if chunks:
            self.text = self.text[self.start :] + b"".join(chunks).decode("latin-1")
            self.start = 0
        return bool(chunks)

    def _is_long_with_lines(self) -> bool:
        return len(self) > _CHUNK_BYTES and self.text.find("\n", self.start) >= 0

    def _read(self) -> bytes:
        try:
            chunk = b"" if self._ended else self._stream.read1(_CHUNK_BYTES)
        except READ_ERRORS as error:
            chunk = b""
            self.failure = error
        self._ended = not chunk
        return chunk

    def look_ahead(self, size: int) -> None:
        """Hold that many bytes, or the rest of the line."""
        while len(self) < size and self.text.find("\n", self.start) < 0 and self.more():
            pass

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.start)

    def take(self, end: int) -> bytes:
        taken = self.text[self.start : end]
        self.start = end
        lines = taken.count("\n")
        if lines:
            self.line += lines
            self.column = len(taken) - taken.rindex("\n") - 1
        else:
            self.column += len(taken)
        return taken.encode("latin-1")

    def take_until(self, pattern: re.Pattern[str], most_kept: int) -> tuple[bytes, int]:
        """All before the pattern, or before the end of the stream: its first bytes, and its whole size."""
        kept = b""
        size = 0
        is_whole = False
        while True:
            found = pattern.search(self.text, self.start)
            if found:
                end = found.start()
            else:
                end = max(self.start, len(self.text) - (0 if is_whole else _OVERLAP_BYTES))
            piece = self.take(end).rstrip() if found or is_whole else self.take(end)
            kept += piece[: most_kept - len(kept)]
            size += len(piece)
            if found or is_whole:
                return kept, size
            is_whole = not self.more()
