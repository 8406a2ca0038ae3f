# Each shortage gives one ticket and at most one page. The exporter opens it, ends it and words it (docs/forecasts.md),
# so these rules add only thresholds. None has `for`, because a forecast must not wait.
groups:
  - name: kube-headroom.eviction
    rules:
      # While an exporter is away, its last values stand, so that a restart does not resolve an alert and raise it again.
      - record: node_workload:headroom_shortage_opened_timestamp_seconds:min
        expr: |
          min by (cluster, node, resource, workload, workload_namespace, workload_team, system_part) (
            headroom_shortage_opened_timestamp_seconds
            or last_over_time(headroom_shortage_opened_timestamp_seconds[4m])
               unless on (cluster, job, instance) headroom_ready == 1)

      - record: node_workload:headroom_shortage_least_time_left_seconds:min
        expr: |
          min by (cluster, node, resource, workload, workload_namespace, workload_team, system_part) (
            headroom_shortage_least_time_left_seconds
            or last_over_time(headroom_shortage_least_time_left_seconds[4m])
               unless on (cluster, job, instance) headroom_ready == 1)

      - alert: KubeHeadroomEvictionImminent
        expr: |
          node_workload:headroom_shortage_least_time_left_seconds:min <= 300 # threshold in seconds left
        labels:
          severity: critical
        annotations:
          summary: &summary >-
            {{- $node := printf "cluster=%q,node=%q,resource=%q" $labels.cluster $labels.node $labels.resource }}
            {{- $what := $labels.resource | reReplaceAll "disk" "disk space" | reReplaceAll "pids" "process IDs" }}
            {{- with printf "headroom_shortage_info{%s,workload=%q,system_part=%q}" $node $labels.workload $labels.system_part | query }}
            {{- first . | label "summary" }}
            {{- if eq (first . | label "stage") "growing" }}
            {{- $left := printf "headroom_node_outlook_time_left_seconds{%s}" $node }}
            {{- with printf "min(%s + timestamp(%s) - time()) / 60" $left $left | query }}
            in {{ if lt (first . | value) 1.0 }}under a minute{{ else }}{{ first . | value | printf "%.0f" }} min{{ end }}
            {{- end }}{{ end }}
            {{- else }}{{ with printf "max(headroom_node_held_used_ratio{%s}) * 100" $node | query }}
            {{- $labels.node }} has lately been {{ first . | value | printf "%.0f" }}% of the way to running out of {{ $what }}
            {{- else }}{{ $labels.node }} was short of {{ $what }} when it was last seen{{ end }}{{ end }}
          description: &description >-
            {{- $node := printf "cluster=%q,node=%q,resource=%q" $labels.cluster $labels.node $labels.resource }}
            {{- with printf "headroom_shortage_info{%s,workload=%q,system_part=%q}" $node $labels.workload $labels.system_part | query }}
            {{- first . | label "details" }} {{ else }}
            {{- with printf "headroom_node_outlook_info{%s,cause!=''}" $node | query }}
            {{- if eq (first . | label "certainty") "cause" }}The cause{{ else }}A suspect{{ end }} is {{ first . | label "cause" }}. {{ end }}
            {{- end }}For the figures and the fix, run `kube-headroom explain {{ $labels.node }}`.
          runbook_url: docs/runbooks/KubeHeadroomEvictionImminent.md

      - alert: KubeHeadroomMemoryPressureHigh
        expr: |
          node_workload:headroom_shortage_opened_timestamp_seconds:min{resource="memory"}
          or max by (cluster, node, resource) (
            headroom_node_held_used_ratio{resource="memory"}
            or last_over_time(headroom_node_held_used_ratio{resource="memory"}[4m])
               unless on (cluster, job, instance) headroom_ready == 1
          ) >= 0.9 # threshold as the share used
        labels:
          severity: warning
        annotations:
          summary: *summary
          description: *description
          runbook_url: docs/runbooks/KubeHeadroomMemoryPressureHigh.md

      - alert: KubeHeadroomDiskHeadroomLow
        expr: |
          node_workload:headroom_shortage_opened_timestamp_seconds:min{resource="disk"}
          or max by (cluster, node, resource) (
            headroom_node_held_used_ratio{resource="disk"}
            or last_over_time(headroom_node_held_used_ratio{resource="disk"}[4m])
               unless on (cluster, job, instance) headroom_ready == 1
          ) >= 1 - 0.05 # threshold as the share free
        labels:
          severity: warning
        annotations:
          summary: *summary
          description: *description
          runbook_url: docs/runbooks/KubeHeadroomDiskHeadroomLow.md

      - alert: KubeHeadroomInodeHeadroomLow
        expr: |
          node_workload:headroom_shortage_opened_timestamp_seconds:min{resource="inodes"}
          or max by (cluster, node, resource) (
            headroom_node_held_used_ratio{resource="inodes"}
            or last_over_time(headroom_node_held_used_ratio{resource="inodes"}[4m])
               unless on (cluster, job, instance) headroom_ready == 1
          ) >= 1 - 0.05 # threshold as the share free
        labels:
          severity: warning
        annotations:
          summary: *summary
          description: *description
          runbook_url: docs/runbooks/KubeHeadroomInodeHeadroomLow.md

      - alert: KubeHeadroomPidHeadroomLow
        expr: |
          node_workload:headroom_shortage_opened_timestamp_seconds:min{resource="pids"}
          or max by (cluster, node, resource) (
            headroom_node_held_used_ratio{resource="pids"}
            or last_over_time(headroom_node_held_used_ratio{resource="pids"}[4m])
               unless on (cluster, job, instance) headroom_ready == 1
          ) >= 1 - 0.1 # threshold as the share free
        labels:
          severity: warning
        annotations:
          summary: *summary
          description: *description
          runbook_url: docs/runbooks/KubeHeadroomPidHeadroomLow.md
