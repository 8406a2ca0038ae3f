groups:
  - name: kube-headroom.memory
    rules:
      - record: node:headroom_node_working_set_pressure:max
        expr: |
          max by (cluster, node) (headroom_node_working_set_pressure_ratio)

      - record: node:headroom_node_kubelet_silent:bool
        expr: |
          group by (cluster, node) (last_over_time(
            headroom_node_kubelet_error_info{endpoint="summary", reason=~"unreachable|timeout|server_error"}[4m]))
          unless on (cluster, node) last_over_time(headroom_node_kubelet_up{endpoint="summary"}[4m]) == 1

      # Reads its own output, to remember the last pressure for as long as the kubelet stays silent.
      # The long window covers an exporter that went down with the node.
      - record: node:headroom_node_working_set_pressure:last
        expr: |
          node:headroom_node_working_set_pressure:max
          or (last_over_time(node:headroom_node_working_set_pressure:last[15m])
              and on (cluster, node) node:headroom_node_kubelet_silent:bool)

      # Summed for each exporter first, since replicas may itemise one reserve differently. No reserve has no series.
      # Nor has any reserve while the watch of nodes is dead.
      - record: node:headroom_node_system_memory_above_reserve:bytes
        expr: |
          max by (cluster, node) (
            sum by (cluster, job, instance, node) (
              headroom_node_component_working_set_bytes{component!="pods"}
              or -headroom_node_reserved{resource="memory", component=~"kube|system|unexplained"}
            )
            and on (cluster, job, instance, node) headroom_node_component_working_set_bytes{component="other"}
            unless on (cluster, job, instance) headroom_watch_up{resource="nodes"} == 0
          )

      - alert: KubeHeadroomMemoryPressureHigh
        expr: |
          last_over_time(node:headroom_node_working_set_pressure:max[4m]) >= 0.9 # threshold
          and on (cluster, node) node:headroom_node_info:live
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A node is close to evicting pods for memory.
          description: &pressure >-
            The working set of {{ $labels.node }} is at {{ humanizePercentage $value }} of the level at which the kubelet evicts.
            {{- with printf "headroom_node_next_eviction_info{cluster=%q,node=%q}" $labels.cluster $labels.node | query }}
            {{ (first .).Labels.namespace }}/{{ (first .).Labels.pod }} goes first.{{ end }}
            Run `kube-headroom explain {{ $labels.node }}`, then move or limit the pods that are furthest above their requests.
          runbook_url: docs/runbooks/KubeHeadroomMemoryPressureHigh.md

      - alert: KubeHeadroomMemoryPressureCritical
        expr: |
          last_over_time(node:headroom_node_working_set_pressure:max[4m]) >= 0.97 # threshold
          and on (cluster, node) node:headroom_node_info:live
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: A node is about to evict pods for memory.
          description: *pressure
          runbook_url: docs/runbooks/KubeHeadroomMemoryPressureCritical.md

      # A step, such as one large pod starting, leaves the 10-minute trend before `for` is over.
      - alert: KubeHeadroomMemoryEvictionPredicted
        expr: |
          (1 - (last_over_time(node:headroom_node_working_set_pressure:max[4m]) > 0.8 < 1))
          / (deriv(node:headroom_node_working_set_pressure:max[10m]) > 0) < 3600 # threshold
          and on (cluster, node) node:headroom_node_age:seconds > 3600
          and on (cluster, node) node:headroom_node_info:live
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A node's working set is growing towards eviction.
          description: >-
            At its present growth, {{ $labels.node }} starts evicting pods for memory in
            about {{ printf "ceil(vector(%f / 60))" $value | query | first | value }} min.
            Run `kube-headroom explain {{ $labels.node }}` and look for the pod that keeps growing.
          runbook_url: docs/runbooks/KubeHeadroomMemoryEvictionPredicted.md

      - alert: KubeHeadroomKubeletSilentAfterPressure
        expr: |
          node:headroom_node_working_set_pressure:last >= 0.9 # threshold
          and on (cluster, node) node:headroom_node_kubelet_silent:bool
          and on (cluster, node) node:headroom_node_info:live
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: A kubelet stopped answering while its node was short of memory.
          description: >-
            The kubelet of {{ $labels.node }} went silent with the working set at {{ humanizePercentage $value }} of the eviction level.
            The node has probably run out of memory. Run `kubectl describe node {{ $labels.node }}`, and restart or replace it if it is not Ready.
          runbook_url: docs/runbooks/KubeHeadroomKubeletSilentAfterPressure.md

      # Only info, because it always holds on platforms that reserve nothing.
      - alert: KubeHeadroomSystemAboveReserve
        expr: |
          max by (cluster, pool) (
            last_over_time(node:headroom_node_system_memory_above_reserve:bytes[4m])
            * on (cluster, node) group_left (pool) node:headroom_node_info:live
          ) > 0 # threshold
        for: 30m
        labels:
          severity: info
        annotations:
          summary: System daemons use more memory than is reserved for them.
          description: >-
            In pool {{ or $labels.pool "(none)" }}, everything outside pods uses up to {{ humanize1024 $value }}B more memory than a node reserves.
            Run `kube-headroom advise` for a reserve that covers it.
          runbook_url: docs/runbooks/KubeHeadroomSystemAboveReserve.md

      - alert: KubeHeadroomSystemAboveReserveUnderPressure
        expr: |
          last_over_time(node:headroom_node_system_memory_above_reserve:bytes[4m]) > 0
          and on (cluster, node) last_over_time(node:headroom_node_working_set_pressure:max[4m]) >= 0.9 # threshold
          and on (cluster, node) node:headroom_node_info:live
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: System daemons take memory that was promised to pods, on a node near eviction.
          description: >-
            {{ $labels.node }} is near eviction, and everything outside pods uses {{ humanize1024 $value }}B more memory than it reserves.
            Run `kube-headroom explain {{ $labels.node }}` to see whether the kubelet, the runtime or something else takes it.
          runbook_url: docs/runbooks/KubeHeadroomSystemAboveReserveUnderPressure.md
