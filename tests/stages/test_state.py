"""Through rollbacks and checkpoints, finished or under way, a stage's store behaves as a dict."""

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from evidence_ledger.checks.stages.state import MemoryDisk, State

NUMBER = msgspec.msgpack.Decoder(int)
STEPS = st.tuples(
    st.sampled_from(["put", "delete", "get", "keys", "commit", "rollback", "checkpoint"]),
    st.sampled_from([b"a1", b"a2", b"b"]),
)


@given(st.lists(STEPS, min_size=30, max_size=80))
def test_it_agrees_with_a_dict(steps):
    disk, model, in_flight = MemoryDisk(), {}, None
    state = State(disk)
    committed = {}
    for number, (step, key) in enumerate(steps):
        if step == "put":
            model[key] = number
            state.put(key, number)
        elif step == "delete":
            state.delete(key)
            model.pop(key, None)
        elif step == "get":
            assert state.get(key, NUMBER) == model.get(key)
        elif step == "keys":
            assert state.keys(b"a", 1) == sorted(each for each in model if each.startswith(b"a"))[:1]
        elif step == "commit":
            state.commit()
            committed = dict(model)
        elif step == "rollback":
            state.rollback()
            model = dict(committed)
        elif in_flight is None:
            committed = dict(model)
            in_flight = state.take_changes()
        else:
            disk.write(in_flight)
            in_flight = state.changes_stored()
    assert {key: state.get(key, NUMBER) for key in state.keys(b"")} == model
