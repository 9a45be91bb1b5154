"""A stage's state on RocksDB. The in-process engine uses it too, so it imports no Faust."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import rocksdict

from evidence_ledger.checks.stages.state import Changes, DiskFailure

_MIB = 2**20
CACHE_BYTES = 40 * _MIB


@cache
def _shared_cache() -> rocksdict.Cache:
    """One for the process, and it holds the indexes and filters too, so memory does not grow with the state."""
    return rocksdict.Cache(CACHE_BYTES)


def open_database(path: Path, write_buffer_bytes: int = 32 * _MIB) -> rocksdict.Rdict:
    table = rocksdict.BlockBasedOptions()
    table.set_block_cache(_shared_cache())
    table.set_bloom_filter(10, False)
    table.set_cache_index_and_filter_blocks(True)
    # In pieces: a large file's whole filter would not fit a shard of the cache, and be read again for every key.
    table.set_index_type(rocksdict.BlockBasedIndexType.two_level_index_search())
    table.set_partition_filters(True)
    table.set_pin_l0_filter_and_index_blocks_in_cache(True)
    options = rocksdict.Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_block_based_table_factory(table)
    options.set_compression_type(rocksdict.DBCompressionType.lz4())
    options.set_write_buffer_size(write_buffer_bytes)
    # Four buffers are merged into the first level at a time. At its default of 256 MB, they would rewrite all of that.
    options.set_max_bytes_for_level_base(4 * write_buffer_bytes)
    options.set_max_bytes_for_level_multiplier(4)
    options.set_memtable_prefix_bloom_ratio(0.02)  # most keys that are asked for are new
    options.set_memtable_whole_key_filtering(True)
    options.set_max_open_files(128)
    options.set_keep_log_file_num(2)
    path.mkdir(parents=True, exist_ok=True)
    try:
        # Unless the family is named, a folder that exists opens with a cache of its own and its old options.
        return rocksdict.Rdict(str(path), options, {"default": options})
    except Exception as error:  # rocksdict raises plain exceptions
        raise DiskFailure(f"cannot open the state in {path}: {error}") from None


def write(database: rocksdict.Rdict, changes: Changes) -> None:
    """All or nothing."""
    batch = rocksdict.WriteBatch(raw_mode=True)
    for key, value in changes.items():
        if value is None:
            batch.delete(key)
        else:
            batch.put(key, value)
    database.write(batch)


def purge(database: rocksdict.Rdict) -> None:
    """Rewrite the files, so that deleted values are gone from the disk and not merely hidden (E1)."""
    database.flush()
    options = rocksdict.CompactOptions()
    options.set_bottommost_level_compaction(rocksdict.BottommostLevelCompaction.force())
    database.compact_range(None, None, options)


class RocksDisk:
    """The keys of a database that begin with `scope`, as a `Disk`."""

    def __init__(self, database: rocksdict.Rdict, scope: bytes = b"") -> None:
        self._database = database
        self._scope = scope

    def get(self, key: bytes) -> bytes | None:
        try:
            value: bytes | None = self._database.get(self._scope + key)
        except Exception as error:
            raise DiskFailure(f"cannot read the state: {error}") from error
        return value

    def write(self, changes: Changes) -> None:
        write(self._database, {self._scope + key: value for key, value in changes.items()})

    def keys(self, prefix: bytes, start: bytes) -> Iterator[bytes]:
        try:
            cursor = self._database.iter()
            cursor.seek(self._scope + start)
            while cursor.valid():
                key = cursor.key()
                if not key.startswith(self._scope + prefix):
                    break
                yield key[len(self._scope) :]
                cursor.next()
            cursor.status()
        except Exception as error:
            raise DiskFailure(f"cannot read the state: {error}") from error
