# promtool test rules deploy/prometheus/alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - name: a busy fleet that keeps up raises nothing
    interval: 15s
    input_series:
      - { series: 'up{job="afterlog"}', values: 1x120 }
      - { series: 'afterlog_store_up{store="log"}', values: 1x120 }
      - { series: 'afterlog_log_records{log="events"}', values: 0+15000x120 }
      - { series: 'afterlog_projection_lag_records{projection="tables"}', values: 1000x120 }
      - { series: 'afterlog_quarantined_records{origin="foreign"}', values: 3x120 }
      - { series: 'afterlog_calls_total{status="200"}', values: 0+15000x120 }
      - { series: 'afterlog_calls_total{status="503"}', values: 0+1x120 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 25m, exp_samples: [] }

  - name: a fleet in trouble raises every alert
    interval: 15s
    input_series:
      - { series: 'up{job="afterlog"}', values: 0x120 }
      - { series: 'afterlog_store_up{store="log"}', values: 0x120 }
      - { series: 'afterlog_log_records{log="events"}', values: 500x120 }
      - { series: 'afterlog_projection_lag_records{projection="tables"}', values: 5x120 }
      - { series: 'afterlog_job_held_up{name="consumer"}', values: 1x120 }
      - { series: 'afterlog_quarantined_records{origin="own"}', values: 1x120 }
      - { series: 'afterlog_quarantined_records{origin="foreign"}', values: 0+1x120 }
      - { series: afterlog_stale_reads_total, values: 0+1x120 }
      - { series: 'afterlog_calls_total{status="429"}', values: 0+30x120 }
      - { series: 'afterlog_calls_total{status="503"}', values: 0+30x120 }
      - { series: 'afterlog_call_seconds_bucket{call="search",le="1"}', values: 0x120 }
      - { series: 'afterlog_call_seconds_bucket{call="search",le="+Inf"}', values: 0+1x120 }
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples: [{ labels: "{}", value: 10 }]
