# They expect servers and workers under job="afterlog". docs/operations.md says what to do.
groups:
  - name: afterlog
    rules:
      - alert: AfterlogDown
        expr: absent(up{job="afterlog"} == 1)
        for: 2m
        labels: { severity: page }
        annotations: { summary: No Afterlog process answers. }
      - alert: AfterlogStoreDown
        expr: max by (store) (afterlog_store_up) == 0
        for: 1m
        labels: { severity: page }
        annotations: { summary: "No process can reach the store: {{ $labels.store }}." }
      - alert: AfterlogCallsFailing
        expr: sum(rate(afterlog_calls_total{status=~"5.."}[5m])) / sum(rate(afterlog_calls_total[5m])) > 0.01
        for: 5m
        labels: { severity: page }
        annotations: { summary: Over 1% of calls fail. }
      - alert: AfterlogReadsStale
        expr: sum(rate(afterlog_stale_reads_total[2m])) > 0
        for: 5m
        labels: { severity: page }
        annotations: { summary: "Reads miss the latest writes, as the workers are behind." }
      - alert: AfterlogProjectionBehind
        # More than a minute's worth of records, or any at all that stay while nothing is written.
        expr: >-
          max by (projection) (afterlog_projection_lag_records)
          > on () group_left max(delta(afterlog_log_records{log="events"}[1m]))
        for: 10m
        labels: { severity: ticket }
        annotations: { summary: "A projection is over a minute behind: {{ $labels.projection }}." }
      - alert: AfterlogJobHeldUp
        expr: afterlog_job_held_up == 1
        for: 5m
        labels: { severity: ticket }
        annotations: { summary: "A background job keeps failing: {{ $labels.name }}." }
      - alert: AfterlogRecordsQuarantined
        expr: max(afterlog_quarantined_records{origin="own"}) > 0
        labels: { severity: ticket }
        annotations: { summary: Acknowledged records are missing from reads. }
      - alert: AfterlogForeignRecords
        # These stay in the log for ever, so only new ones count.
        expr: max(delta(afterlog_quarantined_records{origin="foreign"}[1h])) > 0
        labels: { severity: ticket }
        annotations: { summary: "The log holds new records that are damaged, or another program's." }
      - alert: AfterlogReadsSlow
        expr: >-
          histogram_quantile(0.95, sum by (le) (rate(afterlog_call_seconds_bucket{call=~"search|context"}[5m])))
          > 0.5
        for: 10m
        labels: { severity: ticket }
        annotations: { summary: One read in twenty takes over half a second. }
      - alert: AfterlogSheddingLoad
        expr: sum(rate(afterlog_calls_total{status="429"}[5m])) > 1
        for: 15m
        labels: { severity: ticket }
        annotations: { summary: A tenant keeps going over its share of the servers. }
