"""A much-cited claim's index goes on from the pages that the first release's code wrote."""

import json
from hashlib import sha256
from pathlib import Path

from evidence_ledger.checks.stages.state import MemoryDisk, State
from evidence_ledger.checks.stages.weigh.index import Index


def hash_of(number):
    return sha256(b"%d" % number).digest()[:8]


def test_old_pages_are_read_added_to_and_deleted():
    """In the fixture, each value from 0 to 129 lies under the hash of its last two digits."""
    stored = json.loads(Path(__file__).with_name("index-pages.json").read_bytes())
    disk = MemoryDisk()
    disk.write({bytes.fromhex(key): bytes.fromhex(value) for key, value in stored["state"].items()})
    state = State(disk)
    index = Index(state, b"i", stored["entries"])
    for number in range(110):
        old = [value.to_bytes(5) for value in range(130) if value % 100 == number]
        assert index.claim([hash_of(number)], b"first", room=2) == old
        assert index.claim([hash_of(number)], b"later", room=2) == [*old, b"first"][:2]
    index.delete()
    assert state.keys(b"") == []
