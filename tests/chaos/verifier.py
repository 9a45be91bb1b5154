"""Counts what went wrong, class by class. It reads only topics and tables, and shares nothing with a worker."""

import sys
from collections import defaultdict
from hashlib import sha256

from evidence_ledger.schemas import codec, public_form, topics
from tests.chaos.load import JUDGED_TENANT, identity
from tests.chaos.recompute import memory_without_faults, recomputed_chains

_ATTEMPT = "run_id, step_id, attempt"
_VIEW_KEYS = {
    "attempts": _ATTEMPT,
    "verdicts": _ATTEMPT,
    "claims": f"{_ATTEMPT}, position",
    "evidence": f"{_ATTEMPT}, claim_position, position",
    "rejections": "rejection_id",
    "requests": "request_id",
    "actions": "plan_id",
    "claim_changes": "claim_id, sequence",
}
_MEMORY = f"""
SELECT claim_id, argMax(status, sequence), argMax(level, sequence), argMax(independent_sources, sequence)
FROM claim_changes WHERE tenant != '{JUDGED_TENANT}' GROUP BY claim_id
"""


class Verifier:
    def __init__(self, deployment, load):
        self._deployment, self._load = deployment, load
        self._inputs = {name: deployment.records(topic) for name, topic in topics.STAGE_INPUTS.items()}
        self._written, self._verdicts, self.longest_wait = defaultdict(set), defaultdict(set), 0
        for topic in topics.LEDGERED:
            for record in deployment.records(topic):
                self._note(topic, record)

    def _note(self, topic, record):
        value = public_form.join(record.value, record.headers)
        written = codec.decode(record.key if topic in (topics.ADMITTED, topics.REQUESTS) else value)
        self._written[topic.name, written.partition, written.sequence].add(written.chain)
        if topic is topics.VERDICTS:
            if not self._verdicts[identity(written)]:
                self.longest_wait = max(self.longest_wait, record.timestamp / 1000 - written.received_at.timestamp())
            self._verdicts[identity(written)].add(value)

    def _rows(self, sql):
        return [tuple(row.values()) for row in self._deployment.database.rows(sql)]

    def report(self):
        return {
            "lost": self._lost(),
            "duplicates in a view": self._duplicates(),
            "attempts with two verdicts": sum(len(each) > 1 for each in self._verdicts.values()),
            "records unlike a recomputation": self._unlike_recomputation(),
            "claims unlike a run without faults": self._unlike_faultless(),
            "aborted attempts with a verdict": len(self._load.aborted & self._verdicts.keys()),
            "plans that ran twice": sum(count > 1 for count in self._load.handlers_run.values()),
        }

    def coverage(self):
        """So that a run cannot pass because part of its load did nothing."""
        [(scores,)] = self._rows("SELECT count() FROM scores")
        [(ungrounded,)] = self._rows("SELECT countIf(has(reasons, 'ungrounded_value')) FROM verdicts")
        return {"scores by the judge": scores, "turns with an ungrounded value": ungrounded}

    def _lost(self):
        """Acknowledged, but without a verdict, an outcome or a rejection, on its topic or in its view."""
        kept = set(self._verdicts)
        for view in ("attempts", "verdicts"):
            kept &= set(self._rows(f"SELECT {_ATTEMPT} FROM {view}"))
        rejected = {each for (each,) in self._rows("SELECT lower(hex(SHA256(original))) FROM rejections")}
        [(unanswered,)] = self._rows("SELECT countIf(isNull(answered_at)) FROM requests")
        unrejected = sum(sha256(bad).hexdigest() not in rejected for bad in self._load.bad)
        answered_runs = {run_id for run_id, _, _ in kept} | {
            each for (each,) in self._rows("SELECT run_id FROM rejections")
        }
        heavy = len(set(self._load.heavy_runs) - answered_runs)
        lost = self._load.attempts - kept
        if lost:
            print(f"lost, among others: {sorted(lost)[:10]}", file=sys.stderr)
        return len(lost) + unrejected + unanswered + heavy

    def _duplicates(self):
        counts = (self._rows(f"SELECT count() - uniqExact({key}) FROM {view}") for view, key in _VIEW_KEYS.items())
        return sum(count for [(count,)] in counts)

    def _unlike_recomputation(self):
        expected = recomputed_chains(self._inputs, self._deployment.streams.partitions)
        in_table = self._rows("SELECT partition, sequence, chain FROM verdict_log")
        unlike = {
            place for place in expected.keys() | self._written.keys() if self._written[place] != {expected.get(place)}
        }
        return len(
            unlike | {("verdicts", *place) for *place, chain in in_table if expected.get(("verdicts", *place)) != chain}
        )

    def _unlike_faultless(self):
        """But for the judged tenant, whose questions depend on the order in which runs met."""
        expected = memory_without_faults(self._inputs["classify"], except_tenant=JUDGED_TENANT)
        found = {claim_id: tuple(rest) for claim_id, *rest in self._rows(_MEMORY)}
        assert expected, "the load stored no claim"
        return sum(expected.get(name) != found.get(name) for name in expected.keys() | found.keys())
