rule_files: [../eviction.yaml]
evaluation_interval: 1m
tests:
  - name: "KubeHeadroomEvictionImminent: one page, whose text follows the shortage"
    interval: 1m
    input_series:
      - {series: 'headroom_shortage_least_time_left_seconds{node="a", resource="memory", workload="shop/Deployment/cart", workload_namespace="shop", workload_team="till"}', values: '360 300 240 0x4 stale'}
      - {series: 'headroom_node_outlook_time_left_seconds{node="a", resource="memory"}', values: '360 300 40 stale'}
      - series: headroom_shortage_info{node="a", resource="memory", workload="shop/Deployment/cart", workload_namespace="shop", workload_team="till", stage="growing", summary="cart will fill a's memory", details="It grows."}
        values: '1x2 stale'
      - series: headroom_shortage_info{node="a", resource="memory", workload="shop/Deployment/cart", workload_namespace="shop", workload_team="till", stage="returning", summary="cart was killed", details="It grew."}
        values: '_x3 1x4 stale'
      - {series: 'headroom_shortage_least_time_left_seconds{node="near-miss", resource="memory"}', values: '301x9'}
    alert_rule_test:
      - {eval_time: 0m, alertname: KubeHeadroomEvictionImminent}
      - eval_time: 1m
        alertname: KubeHeadroomEvictionImminent
        exp_alerts:
          - exp_labels: {node: a, resource: memory, workload: shop/Deployment/cart, workload_namespace: shop, workload_team: till, severity: critical}
            exp_annotations:
              summary: cart will fill a's memory in 5 min
              description: It grows. For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomEvictionImminent.md
      - eval_time: 2m
        alertname: KubeHeadroomEvictionImminent
        exp_alerts:
          - exp_labels: {node: a, resource: memory, workload: shop/Deployment/cart, workload_namespace: shop, workload_team: till, severity: critical}
            exp_annotations:
              summary: cart will fill a's memory in under a minute
              description: It grows. For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomEvictionImminent.md
      - eval_time: 7m
        alertname: KubeHeadroomEvictionImminent
        exp_alerts:
          - exp_labels: {node: a, resource: memory, workload: shop/Deployment/cart, workload_namespace: shop, workload_team: till, severity: critical}
            exp_annotations:
              summary: cart was killed
              description: It grew. For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomEvictionImminent.md
      - {eval_time: 8m, alertname: KubeHeadroomEvictionImminent}

  - name: "KubeHeadroomEvictionImminent: a cause that is found late does not page again, but the next shortage does"
    interval: 1m
    input_series:
      - {series: 'headroom_shortage_least_time_left_seconds{node="a", resource="memory"}', values: '200x1 stale'}
      - {series: 'headroom_shortage_least_time_left_seconds{node="a", resource="memory", workload="shop/Job/cart"}', values: '_ _ 100x1 stale _ 100'}
      - {series: 'headroom_node_outlook_info{node="a", resource="memory", cause="shop/Job/cart", certainty="cause"}', values: '_ _ 1x5'}
    alert_rule_test:
      - eval_time: 3m
        alertname: KubeHeadroomEvictionImminent
        exp_alerts:
          - exp_labels: {node: a, resource: memory, severity: critical}
            exp_annotations: &late
              summary: a is short of memory
              description: The cause is shop/Job/cart. For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomEvictionImminent.md
      - {eval_time: 4m, alertname: KubeHeadroomEvictionImminent}
      - eval_time: 6m
        alertname: KubeHeadroomEvictionImminent
        exp_alerts:
          - exp_labels: {node: a, resource: memory, workload: shop/Job/cart, severity: critical}
            exp_annotations: *late

  - name: "KubeHeadroomEvictionImminent: stays while its exporter is away, foretells nothing, and revives nothing"
    interval: 1m
    input_series:
      - {series: 'headroom_ready{instance="one"}', values: '1x2 stale'}
      - {series: 'headroom_node_info{instance="one", node="a"}', values: '1x2 stale'}
      - {series: 'headroom_shortage_least_time_left_seconds{instance="one", node="a", resource="memory"}', values: '200x1 stale'}
      - {series: 'headroom_shortage_least_time_left_seconds{instance="one", node="a", resource="disk", system_part="files"}', values: '200x2 stale'}
      - series: headroom_shortage_info{instance="one", node="a", resource="disk", system_part="files", stage="growing", summary="files will fill it", details="They grow."}
        values: '1x2 stale'
    alert_rule_test:
      - eval_time: 5m
        alertname: KubeHeadroomEvictionImminent
        exp_alerts:
          - exp_labels: {node: a, resource: disk, system_part: files, severity: critical}
            exp_annotations:
              summary: a was short of disk space when it was last seen
              description: For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomEvictionImminent.md
      - {eval_time: 7m, alertname: KubeHeadroomEvictionImminent}

  - name: "KubeHeadroomMemoryPressureHigh: a level has a suspect, and a leak beside it has a ticket of its own"
    interval: 1m
    input_series:
      - {series: 'headroom_node_held_used_ratio{node="a", resource="memory"}', values: '0.89 0.92x5 stale'}
      - {series: 'headroom_node_outlook_info{node="a", resource="memory", cause="shop/Deployment/web", certainty="suspect"}', values: '1x9'}
      - {series: 'headroom_shortage_opened_timestamp_seconds{node="a", resource="memory", workload="shop/Deployment/cart", workload_namespace="shop", workload_team="till"}', values: '_x3 180x2 stale'}
      - series: headroom_shortage_info{node="a", resource="memory", workload="shop/Deployment/cart", workload_namespace="shop", workload_team="till", stage="growing", summary="cart will fill a's memory", details="It grows."}
        values: '_x3 1x2 stale'
      - {series: 'headroom_node_outlook_time_left_seconds{node="a", resource="memory"}', values: '_x3 1500x2 stale'}
      - {series: 'headroom_node_held_used_ratio{node="near-miss", resource="memory"}', values: '0.899x9'}
    alert_rule_test:
      - {eval_time: 0m, alertname: KubeHeadroomMemoryPressureHigh}
      - eval_time: 1m
        alertname: KubeHeadroomMemoryPressureHigh
        exp_alerts:
          - exp_labels: {node: a, resource: memory, severity: warning}
            exp_annotations:
              summary: a has run at up to 92% of its usable memory
              description: A suspect is shop/Deployment/web. For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomMemoryPressureHigh.md
      - eval_time: 3m
        alertname: KubeHeadroomMemoryPressureHigh
        exp_alerts:
          - exp_labels: {node: a, resource: memory, severity: warning}
            exp_annotations:
              summary: a has run at up to 92% of its usable memory
              description: A suspect is shop/Deployment/web. For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomMemoryPressureHigh.md
          - exp_labels: {node: a, resource: memory, workload: shop/Deployment/cart, workload_namespace: shop, workload_team: till, severity: warning}
            exp_annotations:
              summary: cart will fill a's memory in 25 min
              description: It grows. For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomMemoryPressureHigh.md
      - {eval_time: 7m, alertname: KubeHeadroomMemoryPressureHigh}

  - name: "KubeHeadroomDiskHeadroomLow: by level, or by a shortage with no cause"
    interval: 1m
    input_series:
      - {series: 'headroom_node_held_used_ratio{node="a", resource="disk"}', values: '0.6 0.96 0.6x9'}
      - {series: 'headroom_shortage_opened_timestamp_seconds{node="a", resource="disk"}', values: '_x3 180 stale'}
      - series: headroom_shortage_info{node="a", resource="disk", stage="met", summary="a has run out", details="Nobody grew."}
        values: '_x3 1 stale'
      - {series: 'headroom_node_held_used_ratio{node="near-miss", resource="disk"}', values: '0.94x9'}
    alert_rule_test:
      - {eval_time: 0m, alertname: KubeHeadroomDiskHeadroomLow}
      - eval_time: 1m
        alertname: KubeHeadroomDiskHeadroomLow
        exp_alerts:
          - exp_labels: {node: a, resource: disk, severity: warning}
            exp_annotations:
              summary: a has run at up to 96% of its usable disk space
              description: For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomDiskHeadroomLow.md
      - eval_time: 3m
        alertname: KubeHeadroomDiskHeadroomLow
        exp_alerts:
          - exp_labels: {node: a, resource: disk, severity: warning}
            exp_annotations:
              summary: a has run out
              description: Nobody grew. For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomDiskHeadroomLow.md
      - {eval_time: 4m, alertname: KubeHeadroomDiskHeadroomLow}

  - name: "KubeHeadroomInodeHeadroomLow: by level, or by a shortage with no cause"
    interval: 1m
    input_series:
      - {series: 'headroom_node_held_used_ratio{node="a", resource="inodes"}', values: '0.6 0.96 0.6x9'}
      - {series: 'headroom_shortage_opened_timestamp_seconds{node="a", resource="inodes"}', values: '_x3 180 stale'}
      - series: headroom_shortage_info{node="a", resource="inodes", stage="met", summary="a has run out", details="Nobody grew."}
        values: '_x3 1 stale'
      - {series: 'headroom_node_held_used_ratio{node="near-miss", resource="inodes"}', values: '0.94x9'}
    alert_rule_test:
      - {eval_time: 0m, alertname: KubeHeadroomInodeHeadroomLow}
      - eval_time: 1m
        alertname: KubeHeadroomInodeHeadroomLow
        exp_alerts:
          - exp_labels: {node: a, resource: inodes, severity: warning}
            exp_annotations:
              summary: a has run at up to 96% of its usable inodes
              description: For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomInodeHeadroomLow.md
      - eval_time: 3m
        alertname: KubeHeadroomInodeHeadroomLow
        exp_alerts:
          - exp_labels: {node: a, resource: inodes, severity: warning}
            exp_annotations:
              summary: a has run out
              description: Nobody grew. For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomInodeHeadroomLow.md
      - {eval_time: 4m, alertname: KubeHeadroomInodeHeadroomLow}

  - name: "KubeHeadroomPidHeadroomLow: by level, or by a shortage with no cause"
    interval: 1m
    input_series:
      - {series: 'headroom_node_held_used_ratio{node="a", resource="pids"}', values: '0.6 0.91 0.6x9'}
      - {series: 'headroom_shortage_opened_timestamp_seconds{node="a", resource="pids"}', values: '_x3 180 stale'}
      - series: headroom_shortage_info{node="a", resource="pids", stage="met", summary="a has run out", details="Nobody grew."}
        values: '_x3 1 stale'
      - {series: 'headroom_node_held_used_ratio{node="near-miss", resource="pids"}', values: '0.89x9'}
    alert_rule_test:
      - {eval_time: 0m, alertname: KubeHeadroomPidHeadroomLow}
      - eval_time: 1m
        alertname: KubeHeadroomPidHeadroomLow
        exp_alerts:
          - exp_labels: {node: a, resource: pids, severity: warning}
            exp_annotations:
              summary: a has run at up to 91% of its usable process IDs
              description: For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomPidHeadroomLow.md
      - eval_time: 3m
        alertname: KubeHeadroomPidHeadroomLow
        exp_alerts:
          - exp_labels: {node: a, resource: pids, severity: warning}
            exp_annotations:
              summary: a has run out
              description: Nobody grew. For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomPidHeadroomLow.md
      - {eval_time: 4m, alertname: KubeHeadroomPidHeadroomLow}

  - name: "KubeHeadroomEvictionImminent: ends at once with a new exporter that has no shortage, or with its node"
    interval: 1m
    input_series:
      - {series: 'headroom_ready{instance="old"}', values: '1x2 stale'}
      - {series: 'headroom_node_info{instance="old", node="a"}', values: '1x2 stale'}
      - {series: 'headroom_node_info{instance="old", node="deleted"}', values: '1 stale'}
      - {series: 'headroom_node_info{instance="new", node="a"}', values: '_x4 1x9'}
      - {series: 'headroom_shortage_least_time_left_seconds{instance="old", node="a", resource="memory"}', values: '200x2 stale'}
      - {series: 'headroom_shortage_least_time_left_seconds{instance="old", node="deleted", resource="memory"}', values: '200 stale'}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 1m, exp_samples: [{labels: '{}', value: 1}]}
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 3m, exp_samples: [{labels: '{}', value: 1}]}
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 4m}
