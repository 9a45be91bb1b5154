"""A program written against the first release. A test runs it with that release's `client` and `schemas`.

Its arguments are the URL of a ledger and a tenant. Without any, it decodes the hex lines of standard input.
"""

import json
import sys
from contextlib import suppress

from evidence_ledger.client import ActionRefused, Rejected, connect
from evidence_ledger.schemas import Verdict, codec

SAID = "Bin 7 holds 40 bolts."
SEEN = {"kind": "command", "locator": "count", "passage": SAID, "content": SAID}
ATTEMPT = {"run_id": "r", "step_id": "s", "claims": [{"text": SAID, "evidence": [SEEN]}]}


def use(ledger):
    verdict = ledger.submit(ATTEMPT)
    assert ledger.submit(ATTEMPT) == verdict
    claim = verdict.claims[0].claim_id
    happened = [verdict.claims[0].decision]
    plan = ledger.prepare_action("reorder", {}, depends_on=[claim], complete=True, ttl=60)
    for _ in range(2):
        with suppress(ActionRefused):
            ledger.execute_action(plan, lambda name, _: happened.append(name))
    ledger.watch(claim, max_age=60)
    happened.append(ledger.context([claim]).withheld[claim])
    try:
        ledger.submit({**ATTEMPT, "output": "other"})
    except Rejected as rejected:
        happened.append(rejected.code)
    return happened


if __name__ == "__main__":
    assert "rules" not in Verdict.__struct_fields__, "this is not the first release"
    if sys.argv[1:]:
        with connect(sys.argv[1], tenant=sys.argv[2], timeout=90) as connected:
            print(json.dumps(use(connected)))
    else:
        print(json.dumps(sorted({type(codec.decode(bytes.fromhex(line))).__name__ for line in sys.stdin})))
