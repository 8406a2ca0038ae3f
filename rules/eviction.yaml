# A node that runs short of a resource gives one ticket, by level or by forecast, and at most one page.
# The exporter judges the outlook (docs/forecasts.md). These rules add only thresholds and time.
groups:
  - name: kube-headroom.eviction
    rules:
      # These two find a node that hovers around the threshold for memory, and read two hours only of nodes that are
      # high. Inside the alert, so long a range would make all its selectors search the blocks on disk.
      - record: node:headroom_node_outlook_used_ratio:memory_high
        expr: |
          max by (cluster, node, resource) (headroom_node_outlook_used_ratio{resource="memory", limits_fit="false"} >= 0.85)

      - record: node:headroom_node_outlook_used_ratio:memory_hovering
        expr: |
          node:headroom_node_outlook_used_ratio:memory_high
          and max_over_time(node:headroom_node_outlook_used_ratio:memory_high[2h]) >= 0.9

      # A forecast must not wait, so there is no `for`; what has to last looks back itself. The last term keeps one
      # ticket open on a node that hovers.
      - alert: KubeHeadroomMemoryPressureHigh
        expr: |
          group by (cluster, node, resource) (
            headroom_node_outlook_time_left_seconds{resource="memory"} <= 3600
            or (min_over_time(headroom_node_outlook_used_ratio{resource="memory", limits_fit="false"}[5m]) >= 0.9 # threshold
                and headroom_node_outlook_used_ratio{resource="memory"} offset 5m)
            or (min_over_time(headroom_node_stall_ratio{resource="memory"}[3m]) >= 0.1
                and headroom_node_stall_ratio{resource="memory"} offset 3m)
            or (headroom_node_pressure_condition{resource="memory"}
                and headroom_node_pressure_condition{resource="memory"} offset 7m)
            or (node:headroom_node_outlook_used_ratio:memory_hovering
                and on (cluster, node) ALERTS{alertname="KubeHeadroomMemoryPressureHigh", alertstate="firing"})
          )
          unless on (cluster, node) node:headroom_node_info:gone
        keep_firing_for: 30m
        labels:
          severity: warning
        annotations:
          summary: A node is close to evicting pods for memory.
          description: &outlook >-
            {{ $labels.node }}
            {{- $what := $labels.resource | reReplaceAll "disk" "disk space" | reReplaceAll "pids" "process IDs" }}
            {{- with printf "bottomk(1, last_over_time(headroom_node_outlook_left{cluster=%q,node=%q,resource=%q}[10m]))" $labels.cluster $labels.node $labels.resource | query }}
            {{- $left := first . }}
            {{- $amount := printf "%.0f" $left.Value }}
            {{- if eq $left.Labels.unit "byte" }}{{ $amount = printf "%sB of" (humanize1024 $left.Value) }}{{ end }}
            {{ if lt $left.Value 0.0 }}is {{ reReplaceAll "^-" "" $amount }} {{ $what }} past{{ else }}has {{ $amount }} {{ $what }} left until{{ end }}
            {{- else }} is short of {{ $what }}{{ end }}
            {{- $info := printf "headroom_node_outlook_info{cluster=%q,node=%q,resource=%q}" $labels.cluster $labels.node $labels.resource }}
            {{- $outlook := printf "%s or topk(1, max_over_time(timestamp(%s)[10m:15s]))" $info $info | query }}
            {{- with $outlook }}{{ with first . }}
            {{ if eq .Labels.mode "none" }}the end, with no eviction threshold{{ else }}its {{ .Labels.mode }} eviction threshold{{ end }}
            {{- if match "profile|default" .Labels.source }} (assumed, since the kubelet's settings were not read){{ end }}{{ end }}{{ end }}.
            {{- with printf "min(headroom_node_outlook_time_left_seconds{cluster=%q,node=%q,resource=%q})" $labels.cluster $labels.node $labels.resource | query }}
            {{ if gt (first . | value) 0.0 }}Pods will be killed in about {{ first . | value | humanizeDuration }}{{ else }}Pods are being killed now{{ end }}.
            {{- else }}
            {{- if printf "max(headroom_node_kubelet_up{cluster=%q,node=%q,kubelet_endpoint='summary'}) == 0" $labels.cluster $labels.node | query }}
            Its kubelet does not answer, so the node may have run out.
            {{- else if printf "headroom_node_pressure_condition{cluster=%q,node=%q,resource=%q}" $labels.cluster $labels.node $labels.resource | query }}
            The Node reports pressure.
            {{- else if printf "headroom_node_stall_ratio{cluster=%q,node=%q,resource='memory',resource=%q} >= 0.1" $labels.cluster $labels.node $labels.resource | query }}
            It is stalling while it waits for memory.
            {{- else }} No steady growth is seen.{{ end }}{{ end }}
            {{- with $outlook }}{{ with first . }}
            {{- with .Labels.cause }} The cause is {{ . }}.{{ end }}
            {{- if and .Labels.victim (ne .Labels.mode "none") }} Pod {{ .Labels.victim }} goes first.{{ end }}
            {{- with .Labels.cause_pod }} Restart, move or limit pod {{ . }}.{{ end }}{{ end }}{{ end }}
            For the rest, run `kube-headroom explain {{ $labels.node }}`.
          runbook_url: docs/runbooks/KubeHeadroomMemoryPressureHigh.md

      - alert: KubeHeadroomDiskHeadroomLow
        expr: |
          group by (cluster, node, resource) (
            headroom_node_outlook_time_left_seconds{resource="disk"} <= 3600
            or (min_over_time(headroom_node_outlook_used_ratio{resource="disk"}[5m]) >= 1 - 0.05 # threshold
                and headroom_node_outlook_used_ratio{resource="disk"} offset 5m)
            or (headroom_node_pressure_condition{resource="disk"}
                and headroom_node_pressure_condition{resource="disk"} offset 7m
                unless on (cluster, node) headroom_node_outlook_used_ratio{resource="inodes"} >= 0.95)
          )
          unless on (cluster, node) node:headroom_node_info:gone
        keep_firing_for: 30m
        labels:
          severity: warning
        annotations:
          summary: A node is close to evicting pods for disk space.
          description: *outlook
          runbook_url: docs/runbooks/KubeHeadroomDiskHeadroomLow.md

      - alert: KubeHeadroomInodeHeadroomLow
        expr: |
          group by (cluster, node, resource) (
            headroom_node_outlook_time_left_seconds{resource="inodes"} <= 3600
            or (min_over_time(headroom_node_outlook_used_ratio{resource="inodes"}[5m]) >= 1 - 0.05 # threshold
                and headroom_node_outlook_used_ratio{resource="inodes"} offset 5m)
          )
          unless on (cluster, node) node:headroom_node_info:gone
        keep_firing_for: 30m
        labels:
          severity: warning
        annotations:
          summary: A node is close to evicting pods for inodes.
          description: *outlook
          runbook_url: docs/runbooks/KubeHeadroomInodeHeadroomLow.md

      - alert: KubeHeadroomPidHeadroomLow
        expr: |
          group by (cluster, node, resource) (
            headroom_node_outlook_time_left_seconds{resource="pids"} <= 3600
            or (min_over_time(headroom_node_outlook_used_ratio{resource="pids"}[5m]) >= 1 - 0.1 # threshold
                and headroom_node_outlook_used_ratio{resource="pids"} offset 5m)
            or (headroom_node_pressure_condition{resource="pids"}
                and headroom_node_pressure_condition{resource="pids"} offset 7m)
          )
          unless on (cluster, node) node:headroom_node_info:gone
        keep_firing_for: 30m
        labels:
          severity: warning
        annotations:
          summary: A node is close to evicting pods for process IDs.
          description: *outlook
          runbook_url: docs/runbooks/KubeHeadroomPidHeadroomLow.md

      # Below 80% a rise may still end by itself, as a pod that loads its data does, so the page waits until the last
      # three minutes. The ticket does not wait.
      # The second half is a kubelet that has been silent for a minute. A fast leak often freezes it before it can evict.
      # A new exporter looks further back, since the old one may have gone down with the node.
      # A node that was only full must also have turned NotReady, since the fault may lie on the way to it.
      # The page of an OOM kill that came first stands for this one.
      - alert: KubeHeadroomEvictionImminent
        expr: |
          group by (cluster, node, resource) (
            headroom_node_outlook_time_left_seconds <= 300 # threshold
            unless on (cluster, node, resource) (
              headroom_node_outlook_time_left_seconds > 180
              and on (cluster, node, resource) headroom_node_outlook_used_ratio < 0.8)
            or (
              (last_over_time(headroom_node_outlook_time_left_seconds[5m]) <= 3600
               or (last_over_time(headroom_node_outlook_time_left_seconds[15m]) <= 3600
                   and on (cluster) (headroom_ready unless headroom_ready offset 10m))
               or (last_over_time(headroom_node_outlook_used_ratio{resource="memory", limits_fit="false"}[5m]) >= 0.9
                   and on (cluster, node) headroom_node_state{state="not_ready"})
               or ALERTS{alertname="KubeHeadroomEvictionImminent", alertstate="firing"})
              and on (cluster, node)
                headroom_node_kubelet_error_info{kubelet_endpoint="summary", reason=~"unreachable|timeout|server_error"}
              unless on (cluster, node) max_over_time(headroom_node_kubelet_up{kubelet_endpoint="summary"}[1m]) == 1
            )
          )
          unless on (cluster, node) node:headroom_node_info:gone
          unless on (cluster, node, resource) (
            label_replace(ALERTS{alertname="KubeHeadroomNodeOOMKill", alertstate="firing"}, "resource", "memory", "", "")
            unless on (cluster, node, resource) ALERTS{alertname="KubeHeadroomEvictionImminent"})
        keep_firing_for: 15m
        labels:
          severity: critical
        annotations:
          summary: A node is about to kill pods, or is killing them.
          description: *outlook
          runbook_url: docs/runbooks/KubeHeadroomEvictionImminent.md
