"""Judgments that need not be paid for twice."""

import json
from collections import OrderedDict

from evidence_ledger.app.semantic.endpoint.prompt import Judgment
from evidence_ledger.checks.judging import Pair
from evidence_ledger.schemas.digests import digest

MOST_PAIRS = 100_000


class JudgmentCache:
    """In memory, by tenant and digest of the pair. The least recently used goes first.

    Tenants share no entry, or the speed of a verdict would tell one what another has read.
    """

    def __init__(self, most_pairs: int = MOST_PAIRS) -> None:
        self._most_pairs = most_pairs
        self._judgments: OrderedDict[tuple[str, str], Judgment] = OrderedDict()

    def get(self, tenant: str, pair: Pair) -> Judgment | None:
        key = _key(tenant, pair)
        if key in self._judgments:
            self._judgments.move_to_end(key)
        return self._judgments.get(key)

    def put(self, tenant: str, pair: Pair, judgment: Judgment) -> None:
        self._judgments[_key(tenant, pair)] = judgment
        if len(self._judgments) > self._most_pairs:
            self._judgments.popitem(last=False)

    def forget(self, tenant: str | None) -> None:
        """All that one tenant has here, or with None all of every tenant's."""
        for key in list(self._judgments):
            if tenant in (None, key[0]):
                del self._judgments[key]


def _key(tenant: str, pair: Pair) -> tuple[str, str]:
    return tenant, digest(json.dumps([pair.claim, pair.passage]).encode())
