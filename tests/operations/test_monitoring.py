"""The alert rules and the dashboard, held against promtool and against what is really exported."""

import asyncio
import json
import re

import pytest
import yaml
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from evidence_ledger.app.webhooks import sender as webhooks
from evidence_ledger.client import Rejected
from evidence_ledger.streams.lag import STATUSES, LagMonitor
from evidence_ledger.streams.lag.metrics import LagCollector
from tests.operations.helpers import ALERTS, alert_rules, check_alerts, check_query, program, scrape, series
from tests.support.docs import ROOT
from tests.support.events import attempt, claim

DASHBOARD = json.loads((ROOT / "deploy/grafana/dashboards/evidence-ledger.json").read_text())
TARGETS = [target for panel in DASHBOARD["panels"] for target in panel["targets"]]
GATE = 'stage="gate",topic="evidence.findings",partition="0"'
OK, STOPPED, STALLED = (f'evidence_lag_status{{{GATE},status="{each}"}}' for each in ("ok", "stopped", "stalled"))
SECONDS, LEFT = f"evidence_lag_seconds{{{GATE}}}", f"evidence_lag_until_deletion_seconds{{{GATE}}}"

STORIES = {  # the series, and the minutes at which the alert is quiet, fires, and is quiet again
    "EvidenceStageStopped": ({STOPPED: "0 1 0 1 1 0"}, 3, 4, 5),
    "EvidenceStageStalled": ({STALLED: "1 1 0 1 1 1 0"}, 4, 5, 6),
    "EvidenceStageFallingBehind": ({OK: "1+0x10 0+0x20 1+0x20", SECONDS: "0+0x10 0+20x20 400-20x20"}, 20, 30, 40),
    "EvidenceRecordsNearDeletion": ({SECONDS: "400 600 1", LEFT: "600 400 999"}, 0, 1, 2),
    "EvidenceRecordsLost": ({f"evidence_lag_lost_records{{{GATE}}}": "0 3 0"}, 0, 1, 2),
    "EvidenceLagUnknown": ({"evidence_lag_up": "1 0 0 0 1"}, 2, 3, 4),
    "EvidenceSinkRetrying": ({"evidence_sink_retries_total": "0 3 3 3 3 3+12x10 123+0x9"}, 4, 14, 20),
    "EvidenceManyRejections": (
        {
            "evidence_verdicts_total": "0+100x80",
            'evidence_rejections_total{code="invalid_json"}': "0+4x25 104+20x25 604+0x29",
        },
        25,
        50,
        65,
    ),
    "EvidenceInternalErrors": ({'evidence_rejections_total{code="internal_error"}': "0 0 1+0x20"}, 1, 2, 15),
    "EvidenceFaultsContained": (
        {'evidence_contained_faults_total{stage="weigh",cause="rule"}': "0 0 1+0x20"},
        1,
        2,
        15,
    ),
    "EvidenceWebhookBehind": ({'evidence_webhook_behind_seconds{webhook="a"}': "30 700 0"}, 0, 1, 2),
    "EvidenceWorkerRestarting": ({'process_start_time_seconds{job="evidence-worker"}': "1 2 3 4 5+0x20"}, 3, 4, 20),
}


@pytest.mark.parametrize("name", [rule["alert"] for rule in alert_rules()])
def test_each_alert_waits_fires_alone_and_clears_and_is_in_the_runbook(name, tmp_path):
    assert f"### {name}\n" in (ROOT / "docs/operate/runbook.md").read_text()
    values, quiet, fires, cleared = STORIES[name]
    check_alerts(tmp_path, {"evidence_lag_up": "1+0x90", **values}, {quiet: [], fires: [name], cleared: []})


def test_a_dead_exporter_is_an_alert(tmp_path):
    check_alerts(tmp_path, {"evidence_lag_up": "1 stale"}, {0: [], 3: ["EvidenceLagUnknown"]})


def test_prometheus_takes_its_configuration_and_every_query_of_the_dashboard(tmp_path):
    program("promtool", "check", "config", ALERTS.with_name("prometheus.yml"))
    queries = [target["expr"].replace("$__rate_interval", "1m") for target in TARGETS]
    rules = [{"record": f"query_{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "queries.yml").write_text(yaml.safe_dump({"groups": [{"name": "dashboard", "rules": rules}]}))
    program("promtool", "check", "rules", tmp_path / "queries.yml")


def test_the_dashboard_shows_the_worst_status_of_a_stage_in_words(tmp_path):
    panel = DASHBOARD["panels"][0]
    words = {
        int(number): each["text"] for number, each in panel["fieldConfig"]["defaults"]["mappings"][0]["options"].items()
    }
    assert words == {number: status.replace("_", " ") for number, status in enumerate(STATUSES)}
    values = {
        f'evidence_lag_status{{stage="{stage}",partition="{partition}",status="{status}"}}': str(int(status == present))
        for stage in STATUSES
        for partition, present in enumerate(("ok", stage))
        for status in STATUSES
    }
    expected = {f'{{stage="{stage}"}}': number for number, stage in enumerate(STATUSES)}
    check_query(tmp_path, values, panel["targets"][0]["expr"], {0: expected})


@pytest.fixture
def exported(deployment, tenant):
    """What a worker and the lag exporter serve, after a verdict, a request and a rejection."""
    with deployment.connect(tenant) as ledger:
        ledger.context(candidates=[ledger.submit(attempt(claim(), run_id=tenant)).claims[0].claim_id])
        with pytest.raises(Rejected):
            ledger.submit(attempt(run_id=tenant))
    deployment.settle()

    async def sample():
        async with LagMonitor(deployment.streams) as monitor:
            return await monitor.sample()

    collector, registry = LagCollector(), CollectorRegistry()
    collector.latest = asyncio.run(sample())
    registry.register(collector)
    webhooks.BEHIND.labels("oncall", "verdict")
    registry.register(webhooks.BEHIND)
    return scrape(deployment.workers[0].port) + generate_latest(registry).decode()


def labels_by_metric(exported):
    """The time left has no series while nothing waits, but its name is exported all the same."""
    labels = (
        {"evidence_lag_until_deletion_seconds": {"stage"}} if "evidence_lag_until_deletion_seconds" in exported else {}
    )
    for family in text_string_to_metric_families(exported):
        for sample in family.samples:
            labels.setdefault(sample.name, set()).update(sample.labels)
    return labels


def test_queries_name_only_metrics_labels_and_values_that_are_exported(exported):
    known = labels_by_metric(exported)
    queries = [target["expr"] + target["legendFormat"] for target in TARGETS] + [rule["expr"] for rule in alert_rules()]
    for query in queries:
        metrics = set(re.findall(r"\b(?:evidence|process)_\w+", query))
        assert metrics
        assert metrics <= set(known), query
        listed = re.findall(r"(?:by|ignoring) \((.*?)\)", query) + re.findall(r"\{\{(\w+)\}\}", query)
        used = set(re.findall(r"\w+", " ".join(listed))) | set(re.findall(r'(\w+)="', query))
        assert used <= {"job", "instance"}.union(*(known[name] for name in metrics)), query
        for pair in re.findall(r'(?:status|code)="\w+"', query):
            assert pair in exported


def test_metrics_count_what_happened_follow_the_conventions_and_are_documented(exported, tenant):
    found = series(exported)
    assert found['evidence_rejections_total{code="identity_conflict"}'] >= 1
    verdicts = sum(value for name, value in found.items() if name.startswith("evidence_verdicts_total"))
    assert found["evidence_verdict_latency_seconds_count"] == verdicts >= 1
    assert tenant not in exported
    manual = (ROOT / "docs/reference/settings.md").read_text()
    names = re.findall(r"(?m)^# TYPE (evidence_\w+)", exported)
    assert [name for name in names if f"`{name}`" not in manual and not name.endswith("_created")] == []
    program("promtool", "check", "metrics", input=exported)
