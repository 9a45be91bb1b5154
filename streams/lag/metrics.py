"""Lag as Prometheus metrics. There is a series for each stage, topic and partition, and never for a tenant or a run."""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from evidence_ledger.streams.lag.progress import STATUSES, PartitionLag

_LABELS = ["stage", "topic", "partition"]
_GAUGES = (
    ("evidence_lag_records", "records_behind", "Records that the stage has not committed."),
    ("evidence_lag_seconds", "seconds_behind", "How long the oldest of them has waited."),
    ("evidence_lag_until_deletion_seconds", "seconds_until_deletion", "Time left before Kafka may delete it."),
    ("evidence_lag_lost_records", "records_lost", "Records that Kafka deleted unread."),
)


class LagCollector(Collector):
    """Serves the latest sample of lag to Prometheus."""

    latest: list[PartitionLag] | None = None
    """None while Kafka is away. The series then end, so that no old figure passes for a present one."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        latest = self.latest
        yield GaugeMetricFamily("evidence_lag_up", "Whether lag could be read from Kafka.", int(latest is not None))
        labelled = [([lag.stage, lag.topic, str(lag.partition)], lag) for lag in latest or ()]
        for name, field, meaning in _GAUGES:
            gauge = GaugeMetricFamily(name, meaning, labels=_LABELS)
            for labels, lag in labelled:
                value = getattr(lag, field)
                if value is not None:
                    gauge.add_metric(labels, value)
            yield gauge
        gauge = GaugeMetricFamily("evidence_lag_status", "1 for the present status.", labels=[*_LABELS, "status"])
        for labels, lag in labelled:
            for status in STATUSES:
                gauge.add_metric([*labels, status], int(lag.status == status))
        yield gauge
