rule_files: [../nodes.yaml, ../memory.yaml]
group_eval_order: [kube-headroom.nodes, kube-headroom.memory]
evaluation_interval: 1m
tests:
  - name: "KubeHeadroomMemoryPressureHigh: names the node and its first victim"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="hot"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="hot", source="kubelet"}', values: '0.92x9 0.6x9'}
      - {series: 'headroom_node_next_eviction_info{node="hot", namespace="shop", pod="cart-0"}', values: '1x9 stale'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="near-miss", source="kubelet"}', values: '0.89x19'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomMemoryPressureHigh}
      - eval_time: 5m
        alertname: KubeHeadroomMemoryPressureHigh
        exp_alerts:
          - exp_labels: {node: hot, severity: warning}
            exp_annotations:
              summary: A node is close to evicting pods for memory.
              description: >-
                The working set of hot is at 92% of the level at which the kubelet evicts. shop/cart-0 goes first. Run
                `kube-headroom explain hot`, then move or limit the pods that are furthest above their requests.
              runbook_url: docs/runbooks/KubeHeadroomMemoryPressureHigh.md
      - {eval_time: 10m, alertname: KubeHeadroomMemoryPressureHigh}

  - name: "KubeHeadroomMemoryPressureHigh: a busy node that is deleted does not fire afterwards"
    interval: 1m
    input_series:
      - {series: 'headroom_ready', values: '1x30'}
      - {series: 'headroom_watch_up{resource="nodes"}', values: '1x30'}
      - {series: 'headroom_node_info{node="deleted"}', values: '1x2 stale'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="deleted", source="kubelet"}', values: '0.92x2 stale'}
    alert_rule_test:
      - {eval_time: 5m, alertname: KubeHeadroomMemoryPressureHigh}
      - {eval_time: 6m, alertname: KubeHeadroomMemoryPressureHigh}

  - name: "KubeHeadroomMemoryPressureCritical: fires nearer to eviction"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="hot"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="hot", source="kubelet"}', values: '0.98x5 0.92x9'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="near-miss", source="kubelet"}', values: '0.96x15'}
    alert_rule_test:
      - {eval_time: 1m, alertname: KubeHeadroomMemoryPressureCritical}
      - eval_time: 2m
        alertname: KubeHeadroomMemoryPressureCritical
        exp_alerts:
          - exp_labels: {node: hot, severity: critical}
            exp_annotations:
              summary: A node is about to evict pods for memory.
              description: >-
                The working set of hot is at 98% of the level at which the kubelet evicts. Run `kube-headroom explain
                hot`, then move or limit the pods that are furthest above their requests.
              runbook_url: docs/runbooks/KubeHeadroomMemoryPressureCritical.md
      - {eval_time: 6m, alertname: KubeHeadroomMemoryPressureCritical}

  - name: "KubeHeadroomMemoryEvictionPredicted: a steady leak"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="leak"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_info{node="step"}', values: '1x60'}
      - {series: 'headroom_node_info{node="new"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="leak"}', values: '-86400x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="near-miss"}', values: '-86400x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="step"}', values: '-86400x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="new"}', values: '0x60'}
      # 0.11 left at 0.004 a minute is 27.5 minutes.
      - {series: 'headroom_node_working_set_pressure_ratio{node="leak", source="kubelet"}', values: '0.826+0.004x20 0.5x20'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="near-miss", source="kubelet"}', values: '0.81+0.002x25'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="step", source="kubelet"}', values: '0.5x4 0.88x35'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="new", source="kubelet"}', values: '0.826+0.004x40'}
    alert_rule_test:
      - {eval_time: 15m, alertname: KubeHeadroomMemoryEvictionPredicted}
      - eval_time: 16m
        alertname: KubeHeadroomMemoryEvictionPredicted
        exp_alerts:
          - exp_labels: {node: leak, severity: warning}
            exp_annotations:
              summary: A node's working set is growing towards eviction.
              description: >-
                At its present growth, leak starts evicting pods for memory in about 28 min. Run `kube-headroom explain
                leak` and look for the pod that keeps growing.
              runbook_url: docs/runbooks/KubeHeadroomMemoryEvictionPredicted.md
      - {eval_time: 21m, alertname: KubeHeadroomMemoryEvictionPredicted}
      - {eval_time: 25m, alertname: KubeHeadroomMemoryEvictionPredicted}

  - name: "KubeHeadroomKubeletSilentAfterPressure: holds until the kubelet answers again"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="dead"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_info{node="refuses"}', values: '1x60'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="dead", source="kubelet"}', values: '0.95x5 stale'}
      - {series: 'headroom_node_kubelet_up{node="dead", endpoint="summary"}', values: '1x4 0x44 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="dead", endpoint="summary", reason="timeout"}', values: '_x5 1x44 stale'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="near-miss", source="kubelet"}', values: '0.85x5 stale'}
      - {series: 'headroom_node_kubelet_up{node="near-miss", endpoint="summary"}', values: '1x4 0x50'}
      - {series: 'headroom_node_kubelet_error_info{node="near-miss", endpoint="summary", reason="timeout"}', values: '_x5 1x50'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="refuses", source="kubelet"}', values: '0.95x5 stale'}
      - {series: 'headroom_node_kubelet_up{node="refuses", endpoint="summary"}', values: '1x4 0x50'}
      - {series: 'headroom_node_kubelet_error_info{node="refuses", endpoint="summary", reason="forbidden"}', values: '_x5 1x50'}
    alert_rule_test:
      - {eval_time: 6m, alertname: KubeHeadroomKubeletSilentAfterPressure}
      - eval_time: 7m
        alertname: KubeHeadroomKubeletSilentAfterPressure
        exp_alerts:
          - exp_labels: {node: dead, severity: critical}
            exp_annotations:
              summary: A kubelet stopped answering while its node was short of memory.
              description: >-
                The kubelet of dead went silent with the working set at 95% of the eviction level. The node has probably
                run out of memory. Run `kubectl describe node dead`, and restart or replace it if it is not Ready.
              runbook_url: docs/runbooks/KubeHeadroomKubeletSilentAfterPressure.md
      - eval_time: 49m
        alertname: KubeHeadroomKubeletSilentAfterPressure
        exp_alerts:
          - exp_labels: {node: dead, severity: critical}
            exp_annotations:
              summary: A kubelet stopped answering while its node was short of memory.
              description: >-
                The kubelet of dead went silent with the working set at 95% of the eviction level. The node has probably
                run out of memory. Run `kubectl describe node dead`, and restart or replace it if it is not Ready.
              runbook_url: docs/runbooks/KubeHeadroomKubeletSilentAfterPressure.md
      - {eval_time: 50m, alertname: KubeHeadroomKubeletSilentAfterPressure}

  - name: "KubeHeadroomMemoryPressureHigh: lasts until the alert for a silent kubelet has taken over"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="hot"}', values: '1x60'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="hot", source="kubelet"}', values: '0.95x5 stale'}
      - {series: 'headroom_node_kubelet_up{node="hot", endpoint="summary"}', values: '1x4 0x50'}
      - {series: 'headroom_node_kubelet_error_info{node="hot", endpoint="summary", reason="timeout"}', values: '_x5 1x50'}
    alert_rule_test:
      - eval_time: 5m
        alertname: KubeHeadroomMemoryPressureHigh
        exp_alerts: &hot
          - exp_labels: {node: hot, severity: warning}
            exp_annotations:
              summary: A node is close to evicting pods for memory.
              description: >-
                The working set of hot is at 95% of the level at which the kubelet evicts. Run `kube-headroom explain
                hot`, then move or limit the pods that are furthest above their requests.
              runbook_url: docs/runbooks/KubeHeadroomMemoryPressureHigh.md
      - {eval_time: 7m, alertname: KubeHeadroomMemoryPressureHigh, exp_alerts: *hot}
      - {eval_time: 11m, alertname: KubeHeadroomMemoryPressureHigh}

  - name: "KubeHeadroomKubeletSilentAfterPressure: ends when the node is deleted"
    interval: 1m
    input_series:
      - {series: 'headroom_ready', values: '1x30'}
      - {series: 'headroom_watch_up{resource="nodes"}', values: '1x30'}
      - {series: 'headroom_node_info{node="dead"}', values: '1x19 stale'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="dead", source="kubelet"}', values: '0.95x5 stale'}
      - {series: 'headroom_node_kubelet_up{node="dead", endpoint="summary"}', values: '1x4 0x14 stale'}
      - {series: 'headroom_node_kubelet_error_info{node="dead", endpoint="summary", reason="unreachable"}', values: '_x5 1x14 stale'}
    alert_rule_test:
      - {eval_time: 6m, alertname: KubeHeadroomKubeletSilentAfterPressure}
      - eval_time: 7m
        alertname: KubeHeadroomKubeletSilentAfterPressure
        exp_alerts:
          - exp_labels: {node: dead, severity: critical}
            exp_annotations:
              summary: A kubelet stopped answering while its node was short of memory.
              description: >-
                The kubelet of dead went silent with the working set at 95% of the eviction level. The node has probably
                run out of memory. Run `kubectl describe node dead`, and restart or replace it if it is not Ready.
              runbook_url: docs/runbooks/KubeHeadroomKubeletSilentAfterPressure.md
      - {eval_time: 20m, alertname: KubeHeadroomKubeletSilentAfterPressure}

  - name: "KubeHeadroomKubeletSilentAfterPressure: comes back with an exporter that went down with the node"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="dead", instance="old"}', values: '1x4 stale'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="dead", instance="old"}', values: '0.95x4 stale'}
      - {series: 'headroom_node_kubelet_up{node="dead", endpoint="summary", instance="old"}', values: '1x4 stale'}
      - {series: 'headroom_node_info{node="dead", instance="new"}', values: '_x13 1x9'}
      - {series: 'headroom_node_kubelet_up{node="dead", endpoint="summary", instance="new"}', values: '_x13 0x9'}
      - {series: 'headroom_node_kubelet_error_info{node="dead", endpoint="summary", reason="timeout", instance="new"}', values: '_x13 1x9'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomKubeletSilentAfterPressure}
      - eval_time: 15m
        alertname: KubeHeadroomKubeletSilentAfterPressure
        exp_alerts:
          - exp_labels: {node: dead, severity: critical}
            exp_annotations:
              summary: A kubelet stopped answering while its node was short of memory.
              description: >-
                The kubelet of dead went silent with the working set at 95% of the eviction level. The node has probably
                run out of memory. Run `kubectl describe node dead`, and restart or replace it if it is not Ready.
              runbook_url: docs/runbooks/KubeHeadroomKubeletSilentAfterPressure.md

  - name: "KubeHeadroomSystemAboveReserve: one alert a pool, also where nothing is reserved"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_info{node="b", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_info{node="bare", pool="kubeadm"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss", pool="db"}', values: '1x60'}
      # 100Mi + 600Mi against 300Mi + 200Mi. The eviction threshold is no reserve.
      - {series: 'headroom_node_component_working_set_bytes{node="a", component="pods"}', values: '4294967296x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="a", component="kubelet"}', values: '104857600x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="a", component="other"}', values: '629145600x34 0x9'}
      - {series: 'headroom_node_reserved{node="a", resource="memory", component="kube"}', values: '314572800x60'}
      - {series: 'headroom_node_reserved{node="a", resource="memory", component="system"}', values: '209715200x60'}
      - {series: 'headroom_node_reserved{node="a", resource="memory", component="eviction"}', values: '104857600x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="b", component="pods"}', values: '4294967296x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="b", component="kubelet"}', values: '104857600x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="b", component="other"}', values: '471859200x34 0x9'}
      - {series: 'headroom_node_reserved{node="b", resource="memory", component="kube"}', values: '524288000x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="bare", component="pods"}', values: '4294967296x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="bare", component="kubelet"}', values: '104857600x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="bare", component="other"}', values: '209715200x34 stale'}
      - {series: 'headroom_node_reserved{node="bare", resource="memory", component="eviction"}', values: '104857600x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="near-miss", component="pods"}', values: '4294967296x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="near-miss", component="kubelet"}', values: '104857600x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="near-miss", component="other"}', values: '418381824x60'}
      - {series: 'headroom_node_reserved{node="near-miss", resource="memory", component="unexplained"}', values: '524288000x60'}
    alert_rule_test:
      - {eval_time: 29m, alertname: KubeHeadroomSystemAboveReserve}
      - eval_time: 30m
        alertname: KubeHeadroomSystemAboveReserve
        exp_alerts:
          - exp_labels: {pool: web, severity: info}
            exp_annotations:
              summary: System daemons use more memory than is reserved for them.
              description: >-
                In pool web, everything outside pods uses up to 200MiB more memory than a node reserves. Run
                `kube-headroom advise` for a reserve that covers it.
              runbook_url: docs/runbooks/KubeHeadroomSystemAboveReserve.md
          - exp_labels: {pool: kubeadm, severity: info}
            exp_annotations:
              summary: System daemons use more memory than is reserved for them.
              description: >-
                In pool kubeadm, everything outside pods uses up to 300MiB more memory than a node reserves. Run
                `kube-headroom advise` for a reserve that covers it.
              runbook_url: docs/runbooks/KubeHeadroomSystemAboveReserve.md
      - {eval_time: 40m, alertname: KubeHeadroomSystemAboveReserve}

  - name: "KubeHeadroomSystemAboveReserveUnderPressure: needs both"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="hot"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_info{node="within"}', values: '1x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="hot", component="pods"}', values: '4294967296x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="hot", component="kubelet"}', values: '104857600x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="hot", component="other"}', values: '629145600x60'}
      - {series: 'headroom_node_reserved{node="hot", resource="memory", component="kube"}', values: '524288000x60'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="hot", source="kubelet"}', values: '0.92x19 0.6x9'}
      - {series: 'headroom_node_component_working_set_bytes{node="near-miss", component="pods"}', values: '4294967296x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="near-miss", component="kubelet"}', values: '104857600x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="near-miss", component="other"}', values: '629145600x60'}
      - {series: 'headroom_node_reserved{node="near-miss", resource="memory", component="kube"}', values: '524288000x60'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="near-miss", source="kubelet"}', values: '0.89x29'}
      - {series: 'headroom_node_component_working_set_bytes{node="within", component="pods"}', values: '4294967296x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="within", component="kubelet"}', values: '104857600x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="within", component="other"}', values: '314572800x60'}
      - {series: 'headroom_node_reserved{node="within", resource="memory", component="kube"}', values: '524288000x60'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="within", source="kubelet"}', values: '0.92x29'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomSystemAboveReserveUnderPressure}
      - eval_time: 15m
        alertname: KubeHeadroomSystemAboveReserveUnderPressure
        exp_alerts:
          - exp_labels: {node: hot, severity: warning}
            exp_annotations:
              summary: System daemons take memory that was promised to pods, on a node near eviction.
              description: >-
                hot is near eviction, and everything outside pods uses 200MiB more memory than it reserves. Run
                `kube-headroom explain hot` to see whether the kubelet, the runtime or something else takes it.
              runbook_url: docs/runbooks/KubeHeadroomSystemAboveReserveUnderPressure.md
      - {eval_time: 20m, alertname: KubeHeadroomSystemAboveReserveUnderPressure}

  - name: "KubeHeadroomSystemAboveReserveUnderPressure: a reserve that is withheld in an outage is not zero"
    interval: 1m
    input_series:
      - {series: 'headroom_watch_up{resource="nodes"}', values: '0x60'}
      - {series: 'headroom_node_info{node="hot"}', values: '1x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="hot", component="other"}', values: '629145600x60'}
      - {series: 'headroom_node_working_set_pressure_ratio{node="hot", source="kubelet"}', values: '0.92x60'}
    alert_rule_test:
      - {eval_time: 30m, alertname: KubeHeadroomSystemAboveReserveUnderPressure}
