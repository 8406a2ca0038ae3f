rule_files: [../nodes.yaml, ../eviction.yaml]
group_eval_order: [kube-headroom.nodes, kube-headroom.eviction]
evaluation_interval: 1m
tests:
  - name: "KubeHeadroomMemoryPressureHigh: a level that lasts, unless the limits fit"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x90'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x90'}
      - {series: 'headroom_node_info{node="limited"}', values: '1x90'}
      - {series: 'headroom_node_outlook_used_ratio{node="a", resource="memory", limits_fit="false"}', values: '0.92x9 0.6x50'}
      - {series: 'headroom_node_outlook_left{node="a", resource="memory", unit="byte"}', values: '1073741824x9 stale'}
      - {series: 'headroom_node_outlook_info{node="a", resource="memory", mode="hard", source="kubelet", cause="shop/Deployment/cart", cause_pod="shop/cart-1", victim="shop/web-0"}', values: '1x9 stale'}
      - {series: 'headroom_node_outlook_used_ratio{node="near-miss", resource="memory", limits_fit="false"}', values: '0.89x60'}
      - {series: 'headroom_node_outlook_used_ratio{node="limited", resource="memory", limits_fit="true"}', values: '0.94x60'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomMemoryPressureHigh}
      - eval_time: 5m
        alertname: KubeHeadroomMemoryPressureHigh
        exp_alerts:
          - exp_labels: {node: a, resource: memory, severity: warning}
            exp_annotations:
              summary: A node is close to evicting pods for memory.
              description: >-
                a has 1GiB of memory left until its hard eviction threshold. No steady growth is seen. The cause is
                shop/Deployment/cart. Pod shop/web-0 goes first. Restart, move or limit pod shop/cart-1. For the rest,
                run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomMemoryPressureHigh.md
      - {eval_time: 41m, alertname: KubeHeadroomMemoryPressureHigh}

  - name: "KubeHeadroomMemoryPressureHigh: a forecast at once, with an assumed threshold"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x90'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x90'}
      - {series: 'headroom_node_outlook_time_left_seconds{node="a", resource="memory"}', values: '_x2 750x3'}
      - {series: 'headroom_node_outlook_left{node="a", resource="memory", unit="byte"}', values: '2147483648x9'}
      - {series: 'headroom_node_outlook_info{node="a", resource="memory", mode="hard", source="profile", cause="shop/Deployment/cart", cause_pod="shop/cart-1", victim="shop/web-0"}', values: '1x9'}
      - {series: 'headroom_node_outlook_time_left_seconds{node="near-miss", resource="memory"}', values: '3601x9'}
    alert_rule_test:
      - {eval_time: 1m, alertname: KubeHeadroomMemoryPressureHigh}
      - eval_time: 2m
        alertname: KubeHeadroomMemoryPressureHigh
        exp_alerts:
          - exp_labels: {node: a, resource: memory, severity: warning}
            exp_annotations:
              summary: A node is close to evicting pods for memory.
              description: >-
                a has 2GiB of memory left until its hard eviction threshold (assumed, since the kubelet's settings were
                not read). Pods will be killed in about 12m 30s. The cause is shop/Deployment/cart. Pod shop/web-0 goes
                first. Restart, move or limit pod shop/cart-1. For the rest, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomMemoryPressureHigh.md

  - name: "KubeHeadroomMemoryPressureHigh: one ticket for a node that hovers"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x90'}
      - {series: 'headroom_node_outlook_used_ratio{node="a", resource="memory", limits_fit="false"}', values: '0.91x9 0.87x70'}
    alert_rule_test:
      - eval_time: 75m
        alertname: KubeHeadroomMemoryPressureHigh
        exp_alerts:
          - exp_labels: {node: a, resource: memory, severity: warning}
            exp_annotations:
              summary: A node is close to evicting pods for memory.
              description: >-
                a is short of memory. No steady growth is seen. For the rest, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomMemoryPressureHigh.md

  - name: "KubeHeadroomMemoryPressureHigh: a stall"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x90'}
      - {series: 'headroom_node_stall_ratio{node="a", resource="memory"}', values: '0.3x9'}
    alert_rule_test:
      - {eval_time: 2m, alertname: KubeHeadroomMemoryPressureHigh}
      - eval_time: 3m
        alertname: KubeHeadroomMemoryPressureHigh
        exp_alerts:
          - exp_labels: {node: a, resource: memory, severity: warning}
            exp_annotations:
              summary: A node is close to evicting pods for memory.
              description: >-
                a is short of memory. It is stalling while it waits for memory. For the rest, run `kube-headroom explain
                a`.
              runbook_url: docs/runbooks/KubeHeadroomMemoryPressureHigh.md

  - name: "KubeHeadroomDiskHeadroomLow: a disk with no threshold, filled from outside pods"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x90'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x90'}
      - {series: 'headroom_node_outlook_used_ratio{node="a", resource="disk", limits_fit="false"}', values: '0.99x9 0.5x50'}
      - {series: 'headroom_node_outlook_left{node="a", resource="disk", unit="byte"}', values: '104857600x9'}
      - {series: 'headroom_node_outlook_info{node="a", resource="disk", mode="none", source="kubelet", cause="container images", cause_pod="", victim="shop/web-0"}', values: '1x9'}
      - {series: 'headroom_node_outlook_used_ratio{node="near-miss", resource="disk", limits_fit="false"}', values: '0.94x60'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomDiskHeadroomLow}
      - eval_time: 5m
        alertname: KubeHeadroomDiskHeadroomLow
        exp_alerts:
          - exp_labels: {node: a, resource: disk, severity: warning}
            exp_annotations:
              summary: A node is close to evicting pods for disk space.
              description: >-
                a has 100MiB of disk space left until the end, with no eviction threshold. No steady growth is seen. The
                cause is container images. For the rest, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomDiskHeadroomLow.md
      - {eval_time: 41m, alertname: KubeHeadroomDiskHeadroomLow}

  - name: "KubeHeadroomDiskHeadroomLow: a condition that outlasts its transition period, with no kubelet read"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x90'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x90'}
      - {series: 'headroom_node_pressure_condition{node="a", resource="disk"}', values: '1x9'}
      - {series: 'headroom_node_pressure_condition{node="near-miss", resource="disk"}', values: '1x5 stale'}
    alert_rule_test:
      - {eval_time: 6m, alertname: KubeHeadroomDiskHeadroomLow}
      - eval_time: 7m
        alertname: KubeHeadroomDiskHeadroomLow
        exp_alerts:
          - exp_labels: {node: a, resource: disk, severity: warning}
            exp_annotations:
              summary: A node is close to evicting pods for disk space.
              description: >-
                a is short of disk space. The Node reports pressure. For the rest, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomDiskHeadroomLow.md

  - name: "KubeHeadroomInodeHeadroomLow: counts are not bytes"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x90'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x90'}
      - {series: 'headroom_node_outlook_used_ratio{node="a", resource="inodes", limits_fit="false"}', values: '0.97x9 0.5x50'}
      - {series: 'headroom_node_outlook_left{node="a", resource="inodes", unit="integer"}', values: '12000x9'}
      - {series: 'headroom_node_outlook_info{node="a", resource="inodes", mode="hard", source="kubelet", cause="shop/Deployment/cart", cause_pod="shop/cart-1", victim="shop/web-0"}', values: '1x9'}
      - {series: 'headroom_node_outlook_used_ratio{node="near-miss", resource="inodes", limits_fit="false"}', values: '0.94x60'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomInodeHeadroomLow}
      - eval_time: 5m
        alertname: KubeHeadroomInodeHeadroomLow
        exp_alerts:
          - exp_labels: {node: a, resource: inodes, severity: warning}
            exp_annotations:
              summary: A node is close to evicting pods for inodes.
              description: >-
                a has 12000 inodes left until its hard eviction threshold. No steady growth is seen. The cause is
                shop/Deployment/cart. Pod shop/web-0 goes first. Restart, move or limit pod shop/cart-1. For the rest,
                run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomInodeHeadroomLow.md
      - {eval_time: 41m, alertname: KubeHeadroomInodeHeadroomLow}

  - name: "KubeHeadroomPidHeadroomLow: against a soft threshold"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x90'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x90'}
      - {series: 'headroom_node_outlook_used_ratio{node="a", resource="pids", limits_fit="false"}', values: '0.91x9 0.5x50'}
      - {series: 'headroom_node_outlook_left{node="a", resource="pids", unit="integer"}', values: '900x9'}
      - {series: 'headroom_node_outlook_info{node="a", resource="pids", mode="soft", source="kubelet", cause="shop/Deployment/cart", cause_pod="shop/cart-1", victim="shop/web-0"}', values: '1x9'}
      - {series: 'headroom_node_outlook_used_ratio{node="near-miss", resource="pids", limits_fit="false"}', values: '0.89x60'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomPidHeadroomLow}
      - eval_time: 5m
        alertname: KubeHeadroomPidHeadroomLow
        exp_alerts:
          - exp_labels: {node: a, resource: pids, severity: warning}
            exp_annotations:
              summary: A node is close to evicting pods for process IDs.
              description: >-
                a has 900 process IDs left until its soft eviction threshold. No steady growth is seen. The cause is
                shop/Deployment/cart. Pod shop/web-0 goes first. Restart, move or limit pod shop/cart-1. For the rest,
                run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomPidHeadroomLow.md
      - {eval_time: 41m, alertname: KubeHeadroomPidHeadroomLow}

  - name: A node that is deleted before its level has lasted raises nothing
    interval: 1m
    input_series:
      - {series: 'headroom_ready', values: '1x20'}
      - {series: 'headroom_watch_up{resource="nodes"}', values: '1x20'}
      - {series: 'headroom_node_info{node="a"}', values: '1x3 stale'}
      - {series: 'headroom_node_outlook_used_ratio{node="a", resource="memory", limits_fit="false"}', values: '0.99x3 stale'}
      - {series: 'headroom_node_outlook_used_ratio{node="a", resource="disk", limits_fit="false"}', values: '0.99x3 stale'}
      - {series: 'headroom_node_outlook_used_ratio{node="a", resource="inodes", limits_fit="false"}', values: '0.99x3 stale'}
      - {series: 'headroom_node_outlook_used_ratio{node="a", resource="pids", limits_fit="false"}', values: '0.99x3 stale'}
    alert_rule_test:
      - {eval_time: 15m, alertname: KubeHeadroomMemoryPressureHigh}
      - {eval_time: 15m, alertname: KubeHeadroomDiskHeadroomLow}
      - {eval_time: 15m, alertname: KubeHeadroomInodeHeadroomLow}
      - {eval_time: 15m, alertname: KubeHeadroomPidHeadroomLow}

  - name: "KubeHeadroomEvictionImminent: one page, through an eviction and the next"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x90'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x90'}
      - {series: 'headroom_node_outlook_time_left_seconds{node="a", resource="memory"}', values: '360 300 240 stale _x8 0 stale'}
      - {series: 'headroom_node_outlook_left{node="a", resource="memory", unit="byte"}', values: '536870912x11 -1048576 stale'}
      - {series: 'headroom_node_outlook_info{node="a", resource="memory", mode="hard", source="kubelet", cause="shop/Deployment/cart", cause_pod="shop/cart-1", victim="shop/web-0"}', values: '1x12 stale'}
      - {series: 'headroom_node_outlook_time_left_seconds{node="near-miss", resource="memory"}', values: '301x40'}
      - {series: 'headroom_node_outlook_used_ratio{node="near-miss", resource="memory", limits_fit="false"}', values: '0.99x40'}
    alert_rule_test:
      - {eval_time: 0m, alertname: KubeHeadroomEvictionImminent}
      - eval_time: 1m
        alertname: KubeHeadroomEvictionImminent
        exp_alerts:
          - exp_labels: {node: a, resource: memory, severity: critical}
            exp_annotations:
              summary: A node is about to kill pods, or is killing them.
              description: >-
                a has 512MiB of memory left until its hard eviction threshold. Pods will be killed in about 5m 0s. The
                cause is shop/Deployment/cart. Pod shop/web-0 goes first. Restart, move or limit pod shop/cart-1. For
                the rest, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomEvictionImminent.md
      - eval_time: 25m
        alertname: KubeHeadroomEvictionImminent
        exp_alerts:
          - exp_labels: {node: a, resource: memory, severity: critical}
            exp_annotations:
              summary: A node is about to kill pods, or is killing them.
              description: >-
                a is 1MiB of memory past its hard eviction threshold. Pods are being killed now. The cause is
                shop/Deployment/cart. Pod shop/web-0 goes first. Restart, move or limit pod shop/cart-1. For the rest,
                run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomEvictionImminent.md
      - {eval_time: 29m, alertname: KubeHeadroomEvictionImminent}

  - name: "KubeHeadroomEvictionImminent: silence on the way there, at any level, until the kubelet answers"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x90'}
      - {series: 'headroom_node_info{node="outage"}', values: '1x90'}
      - {series: 'headroom_node_info{node="restart"}', values: '1x90'}
      - {series: 'headroom_node_outlook_time_left_seconds{node="a", resource="memory"}', values: '900x2 stale'}
      - {series: 'headroom_node_outlook_used_ratio{node="a", resource="memory", limits_fit="false"}', values: '0.7x2 stale'}
      - {series: 'headroom_node_outlook_left{node="a", resource="memory", unit="byte"}', values: '2147483648x2 stale'}
      - {series: 'headroom_node_outlook_info{node="a", resource="memory", mode="hard", source="kubelet", cause="shop/Deployment/cart", cause_pod="shop/cart-1", victim="shop/web-0"}', values: '1x2 stale'}
      - {series: 'headroom_node_kubelet_up{node="a", kubelet_endpoint="summary"}', values: '1x2 0x39 1x30'}
      - {series: 'headroom_node_kubelet_error_info{node="a", kubelet_endpoint="summary", reason="timeout"}', values: '_x3 1x39 stale'}
      - {series: 'headroom_node_outlook_time_left_seconds{node="outage", resource="memory"}', values: '900x2 stale'}
      - {series: 'headroom_node_kubelet_up{node="outage", kubelet_endpoint="summary"}', values: '1x2 0x70'}
      - {series: 'headroom_node_kubelet_error_info{node="outage", kubelet_endpoint="summary", reason="api_unreachable"}', values: '_x3 1x70'}
      - {series: 'headroom_node_outlook_time_left_seconds{node="restart", resource="memory"}', values: '900x2 stale'}
      - {series: 'headroom_node_kubelet_up{node="restart", kubelet_endpoint="summary"}', values: '1x70'}
    alert_rule_test:
      - {eval_time: 2m, alertname: KubeHeadroomEvictionImminent}
      - eval_time: 4m
        alertname: KubeHeadroomEvictionImminent
        exp_alerts:
          - exp_labels: {node: a, resource: memory, severity: critical}
            exp_annotations:
              summary: A node is about to kill pods, or is killing them.
              description: >-
                a has 2GiB of memory left until its hard eviction threshold. Its kubelet does not answer, so the node
                may have run out. The cause is shop/Deployment/cart. Pod shop/web-0 goes first. Restart, move or limit
                pod shop/cart-1. For the rest, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomEvictionImminent.md
      - eval_time: 40m
        alertname: KubeHeadroomEvictionImminent
        exp_alerts:
          - exp_labels: {node: a, resource: memory, severity: critical}
            exp_annotations:
              summary: A node is about to kill pods, or is killing them.
              description: >-
                a is short of memory. Its kubelet does not answer, so the node may have run out. For the rest, run
                `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomEvictionImminent.md
      - {eval_time: 60m, alertname: KubeHeadroomEvictionImminent}

  - name: "KubeHeadroomEvictionImminent: a node that was only full pages once it is also not ready"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x90'}
      - {series: 'headroom_node_info{node="unreachable"}', values: '1x90'}
      - {series: 'headroom_node_outlook_used_ratio{node="a", resource="memory", limits_fit="false"}', values: '0.93x2 stale'}
      - {series: 'headroom_node_kubelet_up{node="a", kubelet_endpoint="summary"}', values: '1x2 0x20'}
      - {series: 'headroom_node_kubelet_error_info{node="a", kubelet_endpoint="summary", reason="unreachable"}', values: '_x3 1x20'}
      - {series: 'headroom_node_outlook_used_ratio{node="unreachable", resource="memory", limits_fit="false"}', values: '0.93x2 stale'}
      - {series: 'headroom_node_kubelet_up{node="unreachable", kubelet_endpoint="summary"}', values: '1x2 0x20'}
      - {series: 'headroom_node_kubelet_error_info{node="unreachable", kubelet_endpoint="summary", reason="unreachable"}', values: '_x3 1x20'}
      - {series: 'headroom_node_state{node="a", state="not_ready"}', values: '_x5 1x20'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomEvictionImminent}
      - eval_time: 5m
        alertname: KubeHeadroomEvictionImminent
        exp_alerts:
          - exp_labels: {node: a, resource: memory, severity: critical}
            exp_annotations:
              summary: A node is about to kill pods, or is killing them.
              description: >-
                a is short of memory. Its kubelet does not answer, so the node may have run out. For the rest, run
                `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomEvictionImminent.md

  - name: "KubeHeadroomEvictionImminent: comes back with an exporter that went down with the node"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x90'}
      - {series: 'headroom_ready{instance="old"}', values: '1x2 stale'}
      - {series: 'headroom_node_outlook_time_left_seconds{instance="old", node="a", resource="memory"}', values: '900x2 stale'}
      - {series: 'headroom_ready{instance="new"}', values: '_x13 1x9'}
      - {series: 'headroom_node_kubelet_up{instance="new", node="a", kubelet_endpoint="summary"}', values: '_x13 0x9'}
      - {series: 'headroom_node_kubelet_error_info{instance="new", node="a", kubelet_endpoint="summary", reason="unreachable"}', values: '_x13 1x9'}
    alert_rule_test:
      - {eval_time: 12m, alertname: KubeHeadroomEvictionImminent}
      - eval_time: 13m
        alertname: KubeHeadroomEvictionImminent
        exp_alerts:
          - exp_labels: {node: a, resource: memory, severity: critical}
            exp_annotations:
              summary: A node is about to kill pods, or is killing them.
              description: >-
                a is short of memory. Its kubelet does not answer, so the node may have run out. For the rest, run
                `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomEvictionImminent.md

  - name: "KubeHeadroomEvictionImminent: no second page for memory after that of an OOM kill"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x30'}
      - {series: 'ALERTS{alertname="KubeHeadroomNodeOOMKill", alertstate="firing", node="a"}', values: '1x10 stale'}
      - {series: 'headroom_node_outlook_time_left_seconds{node="a", resource="memory"}', values: '_ _ 60x20'}
      - {series: 'headroom_node_outlook_time_left_seconds{node="a", resource="disk"}', values: '_ _ 60x20'}
    promql_expr_test:
      - expr: group by (resource) (ALERTS{alertname="KubeHeadroomEvictionImminent"})
        eval_time: 5m
        exp_samples: [{labels: '{resource="disk"}', value: 1}]
      - expr: count(ALERTS{alertname="KubeHeadroomEvictionImminent"})
        eval_time: 15m
        exp_samples: [{labels: '{}', value: 2}]
