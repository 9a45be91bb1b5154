"""What the in-process engine keeps in its folder.

State and the rows that are owed to ClickHouse go into RocksDB in one write, before any answer is given. The rows
move on later, in bulk. So a `kill -9` loses no answer, and writes none twice.
"""

import msgspec

from evidence_ledger.app.folder import DataFolder
from evidence_ledger.checks.stages.state import Changes
from evidence_ledger.streams import disk

_OWED = b"owed:"
_ERASING = b"erasing"
_MOST_OWED_BYTES = 32 * 2**20
_rows = msgspec.msgpack.Decoder(list[tuple[str, bytes, bytes]])


class EngineStore:
    """Keeps the stages' state in RocksDB, and the rows that ClickHouse has yet to get."""

    def __init__(self, folder: DataFolder) -> None:
        folder.take("embedded")
        self.folder = folder
        self.rocks = disk.open_database(folder.state)
        self._owed = list(disk.RocksDisk(self.rocks).keys(_OWED, _OWED))
        self._owed_bytes = 0
        self._next = int.from_bytes(self._owed[-1].removeprefix(_OWED)) + 1 if self._owed else 0

    def commit(self, changes: Changes, rows: list[tuple[str, bytes, bytes]], *, erasing: bool) -> None:
        if rows:
            key = _OWED + self._next.to_bytes(8)
            self._next += 1
            changes[key] = owed = msgspec.msgpack.encode(rows)
            self._owed.append(key)
            self._owed_bytes += len(owed)
        disk.write(self.rocks, {**changes, _ERASING: b""} if erasing else changes)
        if erasing or self._owed_bytes > _MOST_OWED_BYTES:
            self.settle()

    def settle(self) -> None:
        """Hand ClickHouse the rows that it is owed, and finish any erasure."""
        if self._owed:
            self._insert_owed()
        if self.rocks.get(_ERASING) is not None:
            from evidence_ledger.sinks.erasure.apply import finish_erasures

            with self.folder.database() as database:
                finish_erasures(database)
            disk.purge(self.rocks)
            self.rocks.delete(_ERASING)

    def _insert_owed(self) -> None:
        from evidence_ledger.sinks import retention, writer

        by_stream: dict[str, list[tuple[bytes, bytes]]] = {}
        for owed in self._owed:
            for stream, key, value in _rows.decode(self.rocks[owed] or b""):
                by_stream.setdefault(stream, []).append((key, value))
        with self.folder.database() as database:
            for stream, records in by_stream.items():
                writer.write(database, stream, records)
            retention.expire(database)
        disk.write(self.rocks, dict.fromkeys(self._owed))
        self._owed = []
        self._owed_bytes = 0
