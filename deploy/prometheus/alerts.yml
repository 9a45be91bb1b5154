# docs/operate/runbook.md has a section for each alert. One deployment to a job.
groups:
  - name: evidence-lag
    rules:
      - alert: EvidenceStageStopped
        expr: max by (job, stage) (evidence_lag_status{status="stopped"}) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Records wait for {{ $labels.stage }}, and no worker reads them."

      - alert: EvidenceStageStalled
        expr: max by (job, stage) (evidence_lag_status{status="stalled"}) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "A partition of {{ $labels.stage }} has an owner, but does not move."

      # Any status but ok counts: a worker that keeps dying turns from one to another, and none of them lasts.
      - alert: EvidenceStageFallingBehind
        expr: |
          count by (job, stage) (
            avg_over_time(evidence_lag_status{status="ok"}[10m]) < 0.5
            and ignoring (status) delta(evidence_lag_seconds[10m]) > 0
          )
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The backlog of {{ $labels.stage }} keeps growing."

      - alert: EvidenceRecordsNearDeletion
        expr: count by (job, stage) (evidence_lag_until_deletion_seconds < evidence_lag_seconds) > 0
        labels: { severity: critical }
        annotations:
          summary: "Records that {{ $labels.stage }} has not read have used up half of their retention."

      - alert: EvidenceRecordsLost
        expr: sum by (job, stage) (evidence_lag_lost_records) > 0
        labels: { severity: critical }
        annotations:
          summary: "Kafka deleted records before {{ $labels.stage }} read them."

      - alert: EvidenceLagUnknown
        expr: evidence_lag_up == 0 or absent(evidence_lag_up)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Kafka or the lag exporter is away, so no alert on lag can fire.

  - name: evidence-workers
    rules:
      - alert: EvidenceSinkRetrying
        expr: sum by (job) (rate(evidence_sink_retries_total[2m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: ClickHouse does not take inserts. Verdicts still flow.

      - alert: EvidenceManyRejections
        expr: sum by (job) (rate(evidence_rejections_total[10m])) > sum by (job) (rate(evidence_verdicts_total[10m])) / 19
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: More than one record in twenty is rejected.

      - alert: EvidenceInternalErrors
        expr: sum by (job) (increase(evidence_rejections_total{code="internal_error"}[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A record made a rule fail, and was rejected.

      - alert: EvidenceFaultsContained
        expr: sum by (job, stage, cause) (increase(evidence_contained_faults_total[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "An event failed in {{ $labels.stage }} through no fault of its own ({{ $labels.cause }})."

      - alert: EvidenceWorkerRestarting
        expr: changes(process_start_time_seconds{job="evidence-worker"}[15m]) > 3
        labels: { severity: warning }
        annotations:
          summary: "The worker at {{ $labels.instance }} keeps ending."

      - alert: EvidenceWebhookBehind
        expr: max by (job, webhook) (evidence_webhook_behind_seconds) > 600
        labels: { severity: warning }
        annotations:
          summary: "The webhook {{ $labels.webhook }} is over ten minutes behind. Verdicts still flow."
