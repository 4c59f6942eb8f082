# promtool test rules deploy/prometheus/alerts_test.yml
rule_files: [alerts.yml]

tests:
  - name: a healthy service, with callers' mistakes and one bad minute, raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="beliefd", instance="a"}', values: "1x10 0 1x20"}
      - {series: 'beliefd_ready{instance="a"}', values: "1x31"}
      - {series: 'beliefd_requests_total{code="OK"}', values: "0+600x31"}
      - {series: 'beliefd_requests_total{code="INVALID_ARGUMENT"}', values: "0+600x31"}
      - {series: 'beliefd_requests_total{code="INTERNAL"}', values: "0+1x31"}
      - {series: 'beliefd_requests_total{code="DEADLINE_EXCEEDED"}', values: "0+6x31"}
      - {series: 'beliefd_refusals_total{reason="too_large"}', values: "0+300x31"}
      - {series: 'beliefd_refusals_total{reason="overloaded"}', values: "0+6x31"}
      - {series: 'beliefd_store_up{instance="a"}', values: "1x10 0 1x20"}
      - {series: 'beliefd_store_errors_total{instance="a"}', values: "0x10 5x20"}
      - {series: 'beliefd_store_rollbacks_total{instance="a"}', values: "0x31"}
      - {series: 'beliefd_worker_restarts_total{instance="a"}', values: "0x10 1x20"}
      - {series: 'beliefd_model_cache_evictions_total{instance="a"}', values: "0+1x31"}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}

  - name: one replica goes, then the other
    interval: 1m
    input_series:
      - {series: 'up{job="beliefd", instance="a"}', values: "1 0x20"}
      - {series: 'beliefd_ready{instance="a"}', values: "1 stale"}
      - {series: 'beliefd_ready{instance="b"}', values: "1x10 0x10"}
    alert_rule_test:
      - {alertname: BeliefdDown, eval_time: 10m, exp_alerts: []}
      - alertname: BeliefdReplicaDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: beliefd, instance: a}
            exp_annotations: {summary: "a is not answering, or is not ready."}
      - alertname: BeliefdDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica is ready. A starting replica waits for Redis; read its log.

  - name: the store is out
    interval: 1m
    input_series:
      - {series: 'beliefd_store_up{instance="a"}', values: "1 0x10"}
      - {series: 'beliefd_store_errors_total{instance="a"}', values: "0+2x10"}
    alert_rule_test:
      - alertname: BeliefdStoreUnreachable
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: a cannot reach the store, and answers from the versions it last knew.
      - alertname: BeliefdStoreErrors
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: The store keeps failing a. It may be down or full.}

  - name: calls fail
    interval: 1m
    input_series:
      - {series: 'beliefd_requests_total{code="OK"}', values: "0+680x20"}
      - {series: 'beliefd_requests_total{code="INTERNAL"}', values: "0+20x20"}
      - {series: 'beliefd_requests_total{code="DEADLINE_EXCEEDED"}', values: "0+100x20"}
      - {series: 'beliefd_requests_total{code="UNAVAILABLE"}', values: "0+200x20"}
      - {series: 'beliefd_refusals_total{reason="overloaded"}', values: "0+200x20"}
    alert_rule_test:
      - alertname: BeliefdInternalErrors
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: 2% of calls fail inside the server. The log has each request's ID.
      - alertname: BeliefdOverloaded
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 20% of calls are turned away. Add replicas or workers.}
      - alertname: BeliefdDeadlinesMissed
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 10% of calls run out of time.}

  - name: memory is short
    interval: 1m
    input_series:
      - {series: 'beliefd_worker_restarts_total{instance="a"}', values: "0+1x20"}
      - {series: 'beliefd_model_cache_evictions_total{instance="a"}', values: "0+30x20"}
    alert_rule_test:
      - alertname: BeliefdWorkersDying
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: Workers of a keep dying. Compare its memory limit with its budgets.
      - alertname: BeliefdModelCacheTooSmall
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a keeps evicting models. Raise --model-memory.}

  - name: the store loses writes once
    interval: 1m
    input_series:
      - {series: 'beliefd_store_rollbacks_total{instance="a"}', values: "0x10 1x80"}
    alert_rule_test:
      - alertname: BeliefdStoreWentBack
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: a saw the store lose writes. Its log names the models; check their versions and labels.
      - {alertname: BeliefdStoreWentBack, eval_time: 80m, exp_alerts: []}

  - name: after a day the cases of one model drift; one stays as it was, and one has too few to tell
    interval: 1m
    input_series:
      - {series: 'beliefd_log_evidence_per_finding_bucket{model="drifting", le="-2.0"}', values: "0x1600"}
      - {series: 'beliefd_log_evidence_per_finding_bucket{model="drifting", le="-1.0"}', values: "0x1500 0+10x99"}
      - {series: 'beliefd_log_evidence_per_finding_bucket{model="drifting", le="-0.5"}', values: "0+10x1600"}
      - {series: 'beliefd_log_evidence_per_finding_bucket{model="drifting", le="+Inf"}', values: "0+10x1600"}
      - {series: 'beliefd_log_evidence_per_finding_count{model="drifting"}', values: "0+10x1600"}
      - {series: 'beliefd_log_evidence_per_finding_bucket{model="steady", le="-2.0"}', values: "0x1600"}
      - {series: 'beliefd_log_evidence_per_finding_bucket{model="steady", le="-1.0"}', values: "0x1600"}
      - {series: 'beliefd_log_evidence_per_finding_bucket{model="steady", le="-0.5"}', values: "0+10x1600"}
      - {series: 'beliefd_log_evidence_per_finding_bucket{model="steady", le="+Inf"}', values: "0+10x1600"}
      - {series: 'beliefd_log_evidence_per_finding_count{model="steady"}', values: "0+10x1600"}
      - {series: 'beliefd_log_evidence_per_finding_bucket{model="rare", le="-2.0"}', values: "0x1600"}
      - {series: 'beliefd_log_evidence_per_finding_bucket{model="rare", le="-1.0"}', values: "0x1500 0+1x99"}
      - {series: 'beliefd_log_evidence_per_finding_bucket{model="rare", le="-0.5"}', values: "0+1x1600"}
      - {series: 'beliefd_log_evidence_per_finding_bucket{model="rare", le="+Inf"}', values: "0+1x1600"}
      - {series: 'beliefd_log_evidence_per_finding_count{model="rare"}', values: "0+1x1600"}
    alert_rule_test:
      - {alertname: BeliefdEvidenceDrift, eval_time: 25h, exp_alerts: []}
      - alertname: BeliefdEvidenceDrift
        eval_time: 26h35m
        exp_alerts:
          - exp_labels: {severity: warning, model: drifting}
            exp_annotations:
              summary: The cases sent to drifting are much less likely under it than yesterday's. Its inputs or its version have changed.
