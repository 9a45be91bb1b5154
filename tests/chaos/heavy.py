"""Valid events of a few megabytes, in the shapes that cost the rules most."""

import json

from evidence_ledger.client.messages.turns import read_turn
from evidence_ledger.schemas.json_form import read_attempt
from tests.support.events import WORDS, attempt, claim
from tests.support.turns import calling, saying


def _sentence(rng):
    return f"{' '.join(rng.choices(WORDS, k=9))} {rng.randrange(10**6)}."


def misquotes(rng, run_id):
    """One page, and 30,000 quotes that are not on it."""
    url = "https://long.example/page"
    page = " ".join(_sentence(rng) for _ in range(20_000))
    claims = [claim(_sentence(rng), *({"url": url, "passage": _sentence(rng)} for _ in range(100))) for _ in range(300)]
    return [read_attempt(attempt(*claims, run_id=run_id, sources=[{"url": url, "content": page}]))]


def versions_of_one_page(rng, run_id):
    sources = [{"url": "https://same.example/", "content": _sentence(rng)} for _ in range(10_000)]
    return [read_attempt(attempt(run_id=run_id, sources=sources))]


def long_labels(rng, run_id):
    sources = [{"url": f"https://a.example/{n}", "label": rng.randbytes(25_000).hex()} for n in range(100)]
    return [read_attempt(attempt(run_id=run_id, sources=sources))]


def long_turn(rng, run_id):
    """A tool gives 20,000 rows, and the reply names 2,000 values that are not among them."""
    rows = [{"parcel": f"PX-{rng.randrange(10**7)}", "postage": rng.randrange(10**5) / 100} for _ in range(20_000)]
    messages = [calling("list_parcels"), {"role": "tool", "tool_call_id": "c1", "content": json.dumps(rows)}]
    reply = " ".join(f"PX-{rng.randrange(10**7)} cost ${rng.randrange(10**5) / 100}." for _ in range(1_000))
    turn = read_turn(run_id, messages, saying(reply))
    return [*turn.results, turn.reply]


SHAPES = (misquotes, long_turn, versions_of_one_page, long_labels)
