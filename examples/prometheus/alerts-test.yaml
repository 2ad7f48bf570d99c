# For `make alerts-test`: every rule fires for the pipeline "ill" or "new", and none for "well".
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'tenon_up{pipeline="well", instance="a"}', values: 1x180}
      - {series: 'tenon_up{pipeline="well", instance="b"}', values: 0x180}
      - {series: 'tenon_up{pipeline="ill"}', values: 0x180}
      - {series: 'tenon_feed_waited_for{pipeline="well", feed="payments"}', values: 1x180}
      - {series: 'tenon_feed_waited_for{pipeline="ill", feed="orders"}', values: 0x180}
      - {series: 'tenon_feed_waited_for{pipeline="ill", feed="payments"}', values: 1x180}
      - {series: 'tenon_feed_waited_for{pipeline="new", feed="orders"}', values: 1x180}
      - {series: 'tenon_watermark_lag_seconds{pipeline="well"}', values: 6x180}
      - {series: 'tenon_watermark_lag_seconds{pipeline="ill"}', values: 6+60x180}
      - {series: 'tenon_watermark_lag_seconds{pipeline="new"}', values: NaN+0x180}
      - {series: 'tenon_events_total{pipeline="well", feed="orders", outcome="accepted"}', values: 0+1000x180}
      - {series: 'tenon_events_total{pipeline="well", feed="orders", outcome="late"}', values: 0+1x180}
      - {series: 'tenon_events_total{pipeline="ill", feed="orders", outcome="accepted"}', values: 0+1000x180}
      - {series: 'tenon_events_total{pipeline="ill", feed="orders", outcome="late"}', values: 0+20x180}
      - {series: 'tenon_join_arrivals_total{pipeline="well", join="1", side="left"}', values: 0+100x180}
      - {series: 'tenon_join_matches_total{pipeline="well", join="1"}', values: 0+90x180}
      - {series: 'tenon_join_arrivals_total{pipeline="ill", join="1", side="left"}', values: 0+100x180}
      - {series: 'tenon_join_matches_total{pipeline="ill", join="1"}', values: 0+90x140 12600+5x39}
      - {series: 'tenon_state_bytes{pipeline="well"}', values: 21000000x180}
      - {series: 'tenon_state_steady_bytes{pipeline="well"}', values: 20000000x180}
      - {series: 'tenon_state_bytes{pipeline="ill"}', values: 20000000+1000000x180}
      - {series: 'tenon_state_steady_bytes{pipeline="ill"}', values: 20000000x180}
      - {series: 'tenon_outbox_bytes{pipeline="well"}', values: 2000x180}
      - {series: 'tenon_outbox_bytes{pipeline="ill"}', values: 0+1000000x180}
      - {series: 'tenon_set_aside_total{pipeline="well"}', values: 3x180}
      - {series: 'tenon_set_aside_total{pipeline="ill"}', values: 0+1x180}
      - {series: 'tenon_expectation_failing{pipeline="well", feed="orders", expectation="alive"}', values: 0x180}
      - {series: 'tenon_expectation_failing{pipeline="ill", feed="orders", expectation="alive"}', values: 1x180}
      - {series: 'tenon_expectation_breaches_total{pipeline="well", feed="orders", expectation="positive"}', values: 7x180}
      - {series: 'tenon_expectation_breaches_total{pipeline="ill", feed="orders", expectation="positive"}', values: 0+1x180}
    promql_expr_test:
      - eval_time: 3h
        expr: count by (alertname, pipeline) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="TenonDown", pipeline="ill"}', value: 1}
          - {labels: '{alertname="TenonWatermarkStalled", pipeline="ill"}', value: 1}
          - {labels: '{alertname="TenonNoWatermark", pipeline="new"}', value: 1}
          - {labels: '{alertname="TenonRowsLeftOut", pipeline="ill"}', value: 1}
          - {labels: '{alertname="TenonMatchRateFell", pipeline="ill"}', value: 1}
          - {labels: '{alertname="TenonStateGrowing", pipeline="ill"}', value: 1}
          - {labels: '{alertname="TenonSinkBehind", pipeline="ill"}', value: 1}
          - {labels: '{alertname="TenonOutputRefused", pipeline="ill"}', value: 1}
          - {labels: '{alertname="TenonExpectationNotMet", pipeline="ill"}', value: 2}
