"""What RocksDB takes of memory and of the disk's bandwidth stays bounded."""

import asyncio
import random
import shutil
import threading
import time
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest

from evidence_ledger.checks.stages.state import MemoryDisk
from evidence_ledger.streams import disk as rocks
from evidence_ledger.streams.stores import LocalStore


def test_a_store_that_is_opened_again_keeps_to_the_shared_cache(tmp_path):
    database = rocks.open_database(tmp_path)
    database.put(b"key", b"value")
    database.close()
    database = rocks.open_database(tmp_path)
    assert database.get(b"key") == b"value"
    assert database.property_int_value("rocksdb.block-cache-capacity") == rocks.CACHE_BYTES


@pytest.mark.parametrize(("value_bytes", "most"), [(1_000, 6), (20_000, 4)])
def test_new_state_does_not_rewrite_all_the_old(tmp_path, value_bytes, most):
    chance = random.Random(1)
    with closing(rocks.open_database(tmp_path, write_buffer_bytes=2**17, is_copy=True)) as database:
        for _ in range(200):
            rocks.write(
                database, {chance.randbytes(16): chance.randbytes(value_bytes) for _ in range(60_000 // value_bytes)}
            )
            database.flush()
            while database.property_int_value("rocksdb.num-running-compactions"):
                time.sleep(0.001)
        header, *levels = map(str.split, database.property_value("rocksdb.cfstats").strip().splitlines()[1:])
        total = next(level for level in levels if level[0] == "Sum")
        times_written = float(total[header.index("W-Amp") + 1])  # the size takes two words
    assert 1 <= times_written < most


def test_keys_are_listed_as_in_memory(tmp_path):
    chance = random.Random(1)
    keys = [b"k" + bytes(chance.choices([0, 1, 254, 255], k=chance.randrange(5))) for _ in range(300)]
    with closing(rocks.open_database(tmp_path)) as database:
        rocks.write(database, {b"a": b"", b"z": b""})
        disks = [MemoryDisk(), rocks.RocksDisk(database, b"scope")]
        for disk in disks:
            disk.write(dict.fromkeys(keys, b"") | dict.fromkeys(keys[::3]))
        for prefix in [b"", *keys]:
            expected, found = ([*disk.keys(prefix, prefix)] for disk in disks)
            assert found == expected


def test_a_crash_takes_a_copy_back_to_an_earlier_write_whole(tmp_path):
    with closing(rocks.open_database(tmp_path / "live", is_copy=True)) as database:
        rocks.write(database, {b"key": b"1", b"offset": b"1"})
        database.flush()
        rocks.write(database, {b"key": b"2"})
        database.put(b"offset", b"2")  # as Faust does
        shutil.copytree(tmp_path / "live", tmp_path / "crashed")
    with closing(rocks.open_database(tmp_path / "crashed", is_copy=True)) as database:
        assert database.get([b"key", b"offset"]) == [b"1", b"1"]


@pytest.fixture
def store(tmp_path):
    with closing(rocks.open_database(tmp_path, is_copy=True)) as database:
        yield LocalStore(SimpleNamespace(database=lambda _: database, partition_path=lambda _: tmp_path), 0)


def is_on_disk(store, value):
    while True:
        with suppress(FileNotFoundError):  # a compaction has replaced a file, so list them again
            return any(value[50:80] in file.read_bytes() for file in store.path.iterdir())


@pytest.mark.parametrize("size", [100, 100_000])
def test_a_purge_takes_deleted_values_out_of_every_file(store, size):
    chance = random.Random(1)
    erased = [chance.randbytes(size) for _ in range(10)]
    for number, value in enumerate(erased):
        store.write({b"erased %d" % number: value, b"kept %d" % number: value[::-1]}, number)
        store.disk._database.flush()
    assert all(is_on_disk(store, value) for value in erased)
    store.write({b"erased %d" % number: None for number in range(10)}, 10)
    store.purge_after(1)
    asyncio.run(store.finish_purge())
    assert not any(is_on_disk(store, value) for value in erased)
    assert [store.disk.get(b"kept %d" % number)[::-1] for number in range(10)] == erased


def test_a_long_purge_holds_up_no_checkpoint_and_its_failure_is_raised(store, monkeypatch):
    may_end = threading.Event()

    def fail_in_the_end(_database):
        may_end.wait()
        raise OSError("no space left")

    monkeypatch.setattr(rocks, "purge", fail_in_the_end)
    store.purge_after(1)
    store.write({b"key": b"value"}, 1)
    store.maintain()
    may_end.set()
    asyncio.run(store.finish_purge())
    with pytest.raises(OSError, match="no space"):
        store.maintain()
