"""Gates a scripted agent with nothing but the small client, against the server whose URL it is given."""

import importlib.util
import sys

from evidence_ledger.client import connect, feedback_for

assert importlib.util.find_spec("evidence_ledger.app") is None

messages = [
    {"role": "user", "content": "Refund the postage of parcel PX-40917."},
    {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "get_parcel", "input": {}}]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": '{"payer": "acct_55021"}'}]},
]
refunded = []
with connect(sys.argv[1]) as ledger:
    ledger.apply_policy('[tools]\nacts = ["refund"]')
    for account in ("acct_90210", "acct_55021"):
        call = {"type": "tool_use", "id": account, "name": "refund", "input": {"to": account}}
        response = {"role": "assistant", "content": [call]}
        verdict = ledger.check_turn("chat", messages, response)
        if verdict.may_proceed:
            refunded.append(account)
        else:
            messages += [response, {"role": "user", "content": feedback_for(verdict)}]
assert refunded == ["acct_55021"], refunded
