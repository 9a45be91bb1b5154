"""A worker's Prometheus metrics. Every label has a small, fixed set of values."""

import time
from collections import Counter as Tally

from prometheus_client import Counter, Gauge, Histogram

from evidence_ledger.checks.stages.outbox import Outbox
from evidence_ledger.schemas.answers import Grounding, Outcome, Rejection, Verdict
from evidence_ledger.schemas.reasons import REJECTION_CODES
from evidence_ledger.schemas.topics import STAGE_INPUTS

RECORDS = Counter("evidence_stage_records_total", "Input records that a stage has handled.", ["stage"])
DIRECT_RECORDS = Counter(
    "evidence_stage_direct_records_total", "Input records that came from this worker without a fetch.", ["stage"]
)
BUSY = Counter("evidence_stage_busy_seconds_total", "Time that a stage has spent on its input.", ["stage"])
VERDICTS = Counter("evidence_verdicts_total", "Verdicts, by what they say.", ["verdict"])
REJECTIONS = Counter("evidence_rejections_total", "Rejected records, by code.", ["code"])
OUTCOMES = Counter("evidence_outcomes_total", "Answered requests.", ["kind", "refused"])
FAULTS = Counter("evidence_contained_faults_total", "Faults that cost only their own event.", ["stage", "cause"])
FINDINGS = Counter("evidence_findings_total", "What grounding found, by reason.", ["reason"])
TRACED = Counter("evidence_traced_values_total", "Values that grounding traced to their origin.")
LATENCY = Histogram(
    "evidence_verdict_latency_seconds",
    "From an attempt's arrival in Kafka to its verdict.",
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 60, 600),
)
CHECKPOINTS = Histogram("evidence_checkpoint_duration_seconds", "Duration of a checkpoint.", ["stage"])
STATE_BYTES = Gauge("evidence_state_bytes", "Size of the state that this worker holds on disk.", ["stage"])

# A series that began at 1 would hide its first rise.
for _stage in STAGE_INPUTS:
    RECORDS.labels(_stage)
    DIRECT_RECORDS.labels(_stage)
    BUSY.labels(_stage)
    FAULTS.labels(_stage, "rule")
FAULTS.labels("gate", "lost")
for _verdict in ("passed", "flagged", "failed", "unchecked"):
    VERDICTS.labels(_verdict)
for _reason in ("ungrounded_value", "ungrounded_sentence", "untrusted_argument"):
    FINDINGS.labels(_reason)
for _code in (*REJECTION_CODES, "other"):
    REJECTIONS.labels(_code)


def count(stage: str, outbox: Outbox) -> None:
    for cause in outbox.faults:
        FAULTS.labels(stage, cause).inc()
    verdicts: Tally[str] = Tally()
    now = time.time()
    for _, _, record, _ in outbox.records:
        if isinstance(record, Verdict):
            verdicts[record.verdict] += 1
            LATENCY.observe(max(0, now - record.received_at.timestamp()))
            if record.grounding:
                _count_grounding(record.grounding)
        elif isinstance(record, Rejection):
            REJECTIONS.labels(record.code if record.code in REJECTION_CODES else "other").inc()
        elif isinstance(record, Outcome):
            OUTCOMES.labels(record.kind, str(record.refused is not None).lower()).inc()
    for verdict, number in verdicts.items():
        VERDICTS.labels(verdict).inc(number)


def _count_grounding(grounding: Grounding) -> None:
    TRACED.inc(grounding.traced)
    for finding in grounding.findings:
        FINDINGS.labels(finding.reason).inc()
