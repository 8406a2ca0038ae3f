rule_files: [../nodes.yaml, ../exporter.yaml]
group_eval_order: [kube-headroom.nodes, kube-headroom.exporter]
evaluation_interval: 1m
tests:
  - name: "KubeHeadroomKubeletsLost: Ready nodes that used to answer"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="a"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="a"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="a", kubelet_endpoint="summary"}', values: '1x4 0x24 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="a", kubelet_endpoint="summary", reason="forbidden"}', values: '_x5 1x24 stale'}
      - {series: 'headroom_node_kubelet_up{node="a", kubelet_endpoint="configz"}', values: '1x4 0x24 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="a", kubelet_endpoint="configz", reason="forbidden"}', values: '_x5 1x24 stale'}
      - {series: 'headroom_node_info{node="b"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="b"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="b"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="b", kubelet_endpoint="summary"}', values: '1x4 0x24 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="b", kubelet_endpoint="summary", reason="forbidden"}', values: '_x5 1x24 stale'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="near-miss"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="near-miss", kubelet_endpoint="summary"}', values: '1x12 0x8 1x20'}
      - {series: 'headroom_node_kubelet_error_info{node="near-miss", kubelet_endpoint="summary", reason="forbidden"}', values: '_x13 1x8 stale'}
      - {series: 'headroom_node_info{node="not-ready"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="not-ready"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="not-ready"}', values: '1x5 0x40'}
      - {series: 'headroom_node_kubelet_up{node="not-ready", kubelet_endpoint="summary"}', values: '1x4 0x40'}
      - {series: 'headroom_node_kubelet_error_info{node="not-ready", kubelet_endpoint="summary", reason="timeout"}', values: '_x5 1x40'}
      - {series: 'headroom_node_info{node="never"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="never"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="never"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="never", kubelet_endpoint="summary"}', values: '0x40'}
      - {series: 'headroom_node_kubelet_error_info{node="never", kubelet_endpoint="summary", reason="tls_unverified"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 19m, alertname: KubeHeadroomKubeletsLost}
      - eval_time: 20m
        alertname: KubeHeadroomKubeletsLost
        exp_alerts:
          - exp_labels: {reason: forbidden, severity: warning}
            exp_annotations:
              summary: Kubelets that could be read no longer can.
              description: >-
                The kubelets of 2 Ready node(s) can no longer be read (forbidden), so eviction there may come without
                warning. The exporter's status page names the nodes and the fix.
              runbook_url: docs/runbooks/KubeHeadroomKubeletsLost.md
      - {eval_time: 30m, alertname: KubeHeadroomKubeletsLost}

  - name: "KubeHeadroomKubeletsUnreadable: one alert for each cause"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="a"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="a"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="a", kubelet_endpoint="summary"}', values: '0x19 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="a", kubelet_endpoint="summary", reason="tls_unverified"}', values: '1x19 stale'}
      - {series: 'headroom_node_kubelet_up{node="a", kubelet_endpoint="configz"}', values: '0x19 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="a", kubelet_endpoint="configz", reason="tls_unverified"}', values: '1x19 stale'}
      - {series: 'headroom_node_info{node="b"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="b"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="b"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="b", kubelet_endpoint="summary"}', values: '0x19 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="b", kubelet_endpoint="summary", reason="tls_unverified"}', values: '1x19 stale'}
      - {series: 'headroom_node_info{node="old"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="old"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="old"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="old", kubelet_endpoint="configz"}', values: '0x19 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="old", kubelet_endpoint="configz", reason="needs_proxy"}', values: '1x19 stale'}
      - {series: 'headroom_node_info{node="walled"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="walled"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="walled"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="walled", kubelet_endpoint="summary"}', values: '0x19 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="walled", kubelet_endpoint="summary", reason="timeout"}', values: '1x19 stale'}
      # Still joining.
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="near-miss"}', values: '0x60'}
      - {series: 'headroom_node_ready{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="near-miss", kubelet_endpoint="summary"}', values: '0x8 1x20'}
      - {series: 'headroom_node_kubelet_error_info{node="near-miss", kubelet_endpoint="summary", reason="unreachable"}', values: '1x8 stale'}
      - {series: 'headroom_node_info{node="off"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="off"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="off"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="off", kubelet_endpoint="summary"}', values: '0x40'}
      - {series: 'headroom_node_kubelet_error_info{node="off", kubelet_endpoint="summary", reason="disabled"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomKubeletsUnreadable}
      - eval_time: 15m
        alertname: KubeHeadroomKubeletsUnreadable
        exp_alerts:
          - exp_labels: {reason: tls_unverified, severity: info}
            exp_annotations:
              summary: Some kubelets cannot be read.
              description: >-
                The kubelets of 2 node(s) cannot be read (tls_unverified), so some of their figures are missing or
                assumed. Set kubelet.ca, kubelet.skipVerify or kubelet.access=proxy in the chart.
              runbook_url: docs/runbooks/KubeHeadroomKubeletsUnreadable.md
          - exp_labels: {reason: needs_proxy, severity: info}
            exp_annotations:
              summary: Some kubelets cannot be read.
              description: >-
                The kubelets of 1 node(s) cannot be read (needs_proxy), so some of their figures are missing or assumed.
                Before Kubernetes 1.33, only kubelet.access=proxy can read their settings.
              runbook_url: docs/runbooks/KubeHeadroomKubeletsUnreadable.md
          - exp_labels: {reason: timeout, severity: info}
            exp_annotations:
              summary: Some kubelets cannot be read.
              description: >-
                The kubelets of 1 node(s) cannot be read (timeout), so some of their figures are missing or assumed. The
                exporter's status page names the nodes and the fix.
              runbook_url: docs/runbooks/KubeHeadroomKubeletsUnreadable.md
      - {eval_time: 20m, alertname: KubeHeadroomKubeletsUnreadable}

  - name: "KubeHeadroomDataStale: a dead watch, with a near-miss on another"
    interval: 1m
    input_series:
      - {series: 'headroom_data_age_seconds{resource="pods"}', values: '360+60x9 0x9'}
      - {series: 'headroom_data_age_seconds{resource="nodes"}', values: '290x20'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomDataStale}
      - eval_time: 5m
        alertname: KubeHeadroomDataStale
        exp_alerts:
          - exp_labels: {resource: pods, severity: warning}
            exp_annotations:
              summary: The exporter's view of the cluster is out of date.
              description: >-
                The exporter's pods are 11m 0s old, so alerts that rest on them cannot be trusted. Read the exporter's
                log for the cause.
              runbook_url: docs/runbooks/KubeHeadroomDataStale.md
      - {eval_time: 10m, alertname: KubeHeadroomDataStale}

  - name: "KubeHeadroomPolicyReloadFailed: until the policy is mended"
    interval: 1m
    input_series:
      - {series: 'headroom_policy_reload_success', values: '0x9 1x9'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomPolicyReloadFailed}
      - eval_time: 5m
        alertname: KubeHeadroomPolicyReloadFailed
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The exporter refused a changed policy.
              description: >-
                The exporter still uses the last good policy, and will not start again with the new one. Read its log
                for the file and key at fault.
              runbook_url: docs/runbooks/KubeHeadroomPolicyReloadFailed.md
      - {eval_time: 10m, alertname: KubeHeadroomPolicyReloadFailed}

  - name: "KubeHeadroomPolicyReloadFailed: near-miss, mended in time"
    interval: 1m
    input_series:
      - {series: 'headroom_policy_reload_success', values: '0x4 1x9'}
    alert_rule_test:
      - {eval_time: 5m, alertname: KubeHeadroomPolicyReloadFailed}
      - {eval_time: 6m, alertname: KubeHeadroomPolicyReloadFailed}

  - name: "KubeHeadroomCollectorFailing: a missing right, with a missing API as the near-miss"
    interval: 1m
    input_series:
      - {series: 'headroom_collector_error_info{collector="owners", reason="forbidden"}', values: '1x19 stale'}
      - {series: 'headroom_collector_error_info{collector="tuned", reason="not_found"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomCollectorFailing}
      - eval_time: 15m
        alertname: KubeHeadroomCollectorFailing
        exp_alerts:
          - exp_labels: {collector: owners, reason: forbidden, severity: warning}
            exp_annotations:
              summary: One of the exporter's collectors cannot read its objects.
              description: >-
                The owners collector is failing (forbidden), so its alerts cannot fire. Check the exporter's rights and
                log, or switch the collector off.
              runbook_url: docs/runbooks/KubeHeadroomCollectorFailing.md
      - {eval_time: 25m, alertname: KubeHeadroomCollectorFailing}

  - name: "KubeHeadroomExporterNotReady: until the first lists are in"
    interval: 1m
    input_series:
      - {series: 'headroom_ready', values: '0x14 1x9'}
    alert_rule_test:
      - {eval_time: 9m, alertname: KubeHeadroomExporterNotReady}
      - eval_time: 10m
        alertname: KubeHeadroomExporterNotReady
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The exporter has not managed to list nodes and pods.
              description: >-
                The exporter runs but serves no node figures. Read its log: it usually lacks a right or a route to the
                API server.
              runbook_url: docs/runbooks/KubeHeadroomExporterNotReady.md
      - {eval_time: 15m, alertname: KubeHeadroomExporterNotReady}

  - name: "KubeHeadroomExporterNotReady: near-miss, a slow start"
    interval: 1m
    input_series:
      - {series: 'headroom_ready', values: '0x9 1x9'}
    alert_rule_test:
      - {eval_time: 10m, alertname: KubeHeadroomExporterNotReady}
      - {eval_time: 11m, alertname: KubeHeadroomExporterNotReady}

  - name: "KubeHeadroomShardMissing: one of three never came up"
    interval: 1m
    input_series:
      - {series: 'headroom_shard_info{shard="0", shards="3"}', values: '1x30'}
      - {series: 'headroom_shard_info{shard="1", shards="3"}', values: '1x30'}
      - {series: 'headroom_shard_info{shard="2", shards="3"}', values: '_x15 1x15'}
    alert_rule_test:
      - {eval_time: 9m, alertname: KubeHeadroomShardMissing}
      - eval_time: 10m
        alertname: KubeHeadroomShardMissing
        exp_alerts:
          - exp_labels: {shards: "3", severity: warning}
            exp_annotations:
              summary: A shard of the exporter is not being scraped.
              description: >-
                Only 2 of 3 shards report, so the other shards' nodes have no alerts. Look at the pods of the exporter's
                StatefulSet.
              runbook_url: docs/runbooks/KubeHeadroomShardMissing.md
      - {eval_time: 15m, alertname: KubeHeadroomShardMissing}

  - name: "KubeHeadroomShardMissing: near-miss, shards restart one after another"
    interval: 1m
    input_series:
      - {series: 'headroom_shard_info{shard="0", shards="6"}', values: '1x0 stale _ 1x20'}
      - {series: 'headroom_shard_info{shard="1", shards="6"}', values: '1x2 stale _ 1x20'}
      - {series: 'headroom_shard_info{shard="2", shards="6"}', values: '1x4 stale _ 1x20'}
      - {series: 'headroom_shard_info{shard="3", shards="6"}', values: '1x6 stale _ 1x20'}
      - {series: 'headroom_shard_info{shard="4", shards="6"}', values: '1x8 stale _ 1x20'}
      - {series: 'headroom_shard_info{shard="5", shards="6"}', values: '1x10 stale _ 1x20'}
    alert_rule_test:
      - {eval_time: 11m, alertname: KubeHeadroomShardMissing}
      - {eval_time: 12m, alertname: KubeHeadroomShardMissing}
      - {eval_time: 13m, alertname: KubeHeadroomShardMissing}

  - name: "KubeHeadroomExporterAbsent: it was there"
    interval: 1m
    input_series:
      - {series: 'headroom_build_info', values: '1x4 stale _x14 1x9'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomExporterAbsent}
      - eval_time: 15m
        alertname: KubeHeadroomExporterAbsent
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Prometheus gets nothing from the exporter.
              description: >-
                No other kube-headroom alert can fire. Check that the exporter's pod runs and that Prometheus lists it
                as a target.
              runbook_url: docs/runbooks/KubeHeadroomExporterAbsent.md
      - {eval_time: 20m, alertname: KubeHeadroomExporterAbsent}

  - name: "KubeHeadroomExporterAbsent: it never was"
    interval: 1m
    input_series: []
    alert_rule_test:
      - {eval_time: 9m, alertname: KubeHeadroomExporterAbsent}
      - eval_time: 10m
        alertname: KubeHeadroomExporterAbsent
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Prometheus gets nothing from the exporter.
              description: >-
                No other kube-headroom alert can fire. Check that the exporter's pod runs and that Prometheus lists it
                as a target.
              runbook_url: docs/runbooks/KubeHeadroomExporterAbsent.md

  - name: "KubeHeadroomExporterAbsent: near-miss, back in time"
    interval: 1m
    input_series:
      - {series: 'headroom_build_info', values: '1x4 stale _x9 1x9'}
    alert_rule_test:
      - {eval_time: 15m, alertname: KubeHeadroomExporterAbsent}
      - {eval_time: 16m, alertname: KubeHeadroomExporterAbsent}

  - name: "KubeHeadroomExporterAbsent: one cluster of two"
    interval: 1m
    input_series:
      - {series: 'headroom_build_info{cluster="east"}', values: '1x4 stale'}
      - {series: 'headroom_build_info{cluster="west"}', values: '1x20'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomExporterAbsent}
      - eval_time: 15m
        alertname: KubeHeadroomExporterAbsent
        exp_alerts:
          - exp_labels: {cluster: east, severity: warning}
            exp_annotations:
              summary: Prometheus gets nothing from the exporter.
              description: >-
                No other kube-headroom alert can fire. Check that the exporter's pod runs and that Prometheus lists it
                as a target.
              runbook_url: docs/runbooks/KubeHeadroomExporterAbsent.md
