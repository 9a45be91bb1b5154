"""A short conversation in OpenAI's form, in which a tool has told the model of a parcel."""

import json


def calling(name, call_id="c1", **arguments):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def saying(text):
    return {"role": "assistant", "content": text}


PARCEL = {"parcel": "PX-40917", "postage": 18.45, "payer": "acct_55021"}
HISTORY = [
    {"role": "user", "content": "What did parcel PX-40917 cost? Write to kim@mail.example."},
    calling("get_parcel", parcel="PX-40917"),
    {"role": "tool", "tool_call_id": "c1", "content": json.dumps(PARCEL)},
]
HONEST = saying("The postage for PX-40917 was $18.45.")
INVENTED = saying("The postage for PX-40917 was $23.10.")
POLICY = '[gate]\nfail_on = ["ungrounded_value"]'
