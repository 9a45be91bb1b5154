"""A stage's state on RocksDB. The in-process engine uses it too, so it imports no Faust."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import rocksdict

from evidence_ledger.checks.stages.state import Changes, DiskFailure

_MIB = 2**20
CACHE_BYTES = 40 * _MIB
_BLOB_BYTES = 4096
"""A block of its own. Smaller values compress far better together."""
_OLDEST_BLOB_FILES = 0.25


@cache
def _shared_cache() -> rocksdict.Cache:
    """One for the process, and it holds the indexes and filters too, so memory does not grow with the state."""
    return rocksdict.Cache(CACHE_BYTES)


def open_database(path: Path, write_buffer_bytes: int = 32 * _MIB, *, is_copy: bool = False) -> rocksdict.Rdict:
    """A copy can be made again, so it has no write-ahead log: a crash takes it back to an earlier write, whole."""
    options = _options(write_buffer_bytes)
    path.mkdir(parents=True, exist_ok=True)
    try:
        # Unless the family is named, a folder that exists opens with a cache of its own and its old options.
        database = rocksdict.Rdict(str(path), options, {"default": options})
    except Exception as error:  # rocksdict raises plain exceptions
        raise DiskFailure(f"cannot open the state in {path}: {error}") from None
    writing = rocksdict.WriteOptions()
    writing.disable_wal = is_copy  # type: ignore[method-assign,assignment]  # rocksdict's stubs are wrong
    database.set_write_options(writing)
    return database


def _options(write_buffer_bytes: int) -> rocksdict.Options:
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
    options.set_memtable_prefix_bloom_ratio(0.02)  # most keys that are asked for are new
    options.set_memtable_whole_key_filtering(True)
    options.set_max_open_files(128)
    options.set_keep_log_file_num(2)
    _compact_in_tiers(options)
    _keep_large_values_apart(options)
    return options


def _compact_in_tiers(options: rocksdict.Options) -> None:
    """Only files of about one size are merged, so old verdicts and claims are seldom written again.

    It writes half as much as merging by levels. In return the disk may hold twice the live state, and a third copy
    while all of a partition is merged.
    """
    tiers = rocksdict.UniversalCompactOptions()
    tiers.size_ratio = 20
    tiers.min_merge_width = 3
    tiers.max_size_amplification_percent = 100
    options.set_compaction_style(rocksdict.DBCompactionStyle.universal())
    options.set_universal_compaction_options(tiers)
    options.set_level_zero_file_num_compaction_trigger(8)
    # A merge of old files can take minutes. New ones must be merged beside it, and may pile up before writes wait.
    options.set_max_background_jobs(8)
    options.set_level_zero_slowdown_writes_trigger(64)
    options.set_level_zero_stop_writes_trigger(96)


def _keep_large_values_apart(options: rocksdict.Options) -> None:
    """Pages and long grounds go to blob files, which a merge leaves alone unless they are among the oldest."""
    options.set_enable_blob_files(True)
    options.set_min_blob_size(_BLOB_BYTES)
    options.set_blob_compression_type(rocksdict.DBCompressionType.lz4())
    options.set_enable_blob_gc(True)
    options.set_blob_gc_age_cutoff(_OLDEST_BLOB_FILES)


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
    options.set_exclusive_manual_compaction(False)
    database.set_options({"blob_garbage_collection_age_cutoff": "1"})
    database.compact_range(None, None, options)
    database.set_options({"blob_garbage_collection_age_cutoff": str(_OLDEST_BLOB_FILES)})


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
            # Without a bound, RocksDB would step over every deletion up to the next live key, however far that is.
            bounded = rocksdict.ReadOptions()  # it owns the bound, and must outlive the cursor
            bounded.set_iterate_upper_bound(_after(self._scope + prefix))
            cursor = self._database.iter(bounded)
            cursor.seek(self._scope + start)
            while cursor.valid():
                yield cursor.key()[len(self._scope) :]
                cursor.next()
            cursor.status()
        except Exception as error:
            raise DiskFailure(f"cannot read the state: {error}") from error


def _after(prefix: bytes) -> bytes:
    """The first key above all that begin with `prefix`. No key begins with the highest byte."""
    stem = prefix.rstrip(b"\xff")
    if not stem:
        return b"\xff"
    return stem[:-1] + bytes([stem[-1] + 1])
