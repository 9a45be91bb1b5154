"""An event that cannot be parsed is shown to no tenant but its own."""

import pytest

from evidence_ledger.app.files import read_events
from evidence_ledger.schemas.json_form import read_line
from evidence_ledger.schemas.owners import NOBODY


@pytest.mark.parametrize(
    ("line", "owner"),
    [
        (b'{"run_id": "r", "output": "cut of', "gamma"),
        (b'{"tenant": "gamma", "run_id": r}', "gamma"),
        (b'{"tenant": null, "run_id": r}', "gamma"),
        (rb'{"output": "{\"tenant\": \"acme\"}", "run_id": r}', "gamma"),
        (b'{"tenant": "acme", "run_id": "r", "output": "cut of', "acme"),
        (b'{"output": "a } and a {{", "run_id": r, "tenant" : "\\u0061cme"}', "acme"),
        (b'{"tenant": "acme", "output": NaN}', "acme"),
        (b'{"tenant": "acme", "output": "\xff"}', "acme"),
        (b'{"tenant": "acme", "input": ' + b"[" * 2_000, "acme"),
        (b'{"input": {"tenant": "acme"}, "run_id": r}', NOBODY),
        (b'{"tenant": "acme", "run_id": r}{"tenant": "beta", "run_id": r}', NOBODY),
        (b'{"run_id": "r", "tenant": "ac', NOBODY),
        (b"{'tenant': 'acme', 'run_id': 'r'}", NOBODY),
        (b'{tenant: "acme", run_id: "r"}', NOBODY),
        (b'{"tenant": "*", "run_id": r}', NOBODY),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_broken_event_goes_to_the_tenant_that_it_names_or_to_nobody(tmp_path, line, owner):
    file = tmp_path / "events.jsonl"
    file.write_bytes(b'{"run_id": "r", "step_id": "s"}\n' + line + b"\n")
    assert [event.tenant for _, event in read_events(str(file), "gamma")] == ["gamma", owner]
    assert read_line(line, "gamma").tenant == owner
