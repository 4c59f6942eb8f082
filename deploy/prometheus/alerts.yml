groups:
  - name: beliefd
    rules:
      - alert: BeliefdDown
        expr: absent(beliefd_ready > 0)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No replica is ready. A starting replica waits for Redis; read its log.

      - alert: BeliefdReplicaDown
        expr: up{job="beliefd"} == 0 or beliefd_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is not answering, or is not ready."

      - alert: BeliefdStoreUnreachable
        expr: beliefd_store_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the store, and answers from the versions it last knew."

      - alert: BeliefdStoreErrors
        expr: sum by (instance) (rate(beliefd_store_errors_total[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The store keeps failing {{ $labels.instance }}. It may be down or full.

      - alert: BeliefdStoreWentBack
        expr: sum by (instance) (increase(beliefd_store_rollbacks_total[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} saw the store lose writes. Its log names the models; check their versions and labels."

      # Callers' mistakes, such as an unknown name or impossible evidence, are no fault of the service.
      - alert: BeliefdInternalErrors
        expr: |
          sum(rate(beliefd_requests_total{code=~"INTERNAL|UNKNOWN"}[5m]))
            / sum(rate(beliefd_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls fail inside the server. The log has each request's ID."

      - alert: BeliefdOverloaded
        expr: |
          sum(rate(beliefd_refusals_total{reason="overloaded"}[5m]))
            / sum(rate(beliefd_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls are turned away. Add replicas or workers."

      - alert: BeliefdDeadlinesMissed
        expr: |
          sum(rate(beliefd_requests_total{code="DEADLINE_EXCEEDED"}[5m]))
            / sum(rate(beliefd_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls run out of time."

      - alert: BeliefdWorkersDying
        expr: sum by (instance) (increase(beliefd_worker_restarts_total[15m])) > 2
        labels: {severity: warning}
        annotations:
          summary: Workers of {{ $labels.instance }} keep dying. Compare its memory limit with its budgets.

      - alert: BeliefdModelCacheTooSmall
        expr: sum by (instance) (rate(beliefd_model_cache_evictions_total[5m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps evicting models. Raise --model-memory."

      # The same hour yesterday is the baseline, as many kinds of cases follow the clock.
      - alert: BeliefdEvidenceDrift
        expr: |
          (
            histogram_quantile(0.5, sum by (model, le) (rate(beliefd_log_evidence_per_finding_bucket[1h] offset 1d)))
              - histogram_quantile(0.5, sum by (model, le) (rate(beliefd_log_evidence_per_finding_bucket[1h])))
          ) > 0.4
            and sum by (model) (increase(beliefd_log_evidence_per_finding_count[1h])) > 200
            and sum by (model) (increase(beliefd_log_evidence_per_finding_count[1h] offset 1d)) > 200
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The cases sent to {{ $labels.model }} are much less likely under it than yesterday's. Its inputs or its version have changed.
