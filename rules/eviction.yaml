# Each shortage gives one ticket and at most one page. The exporter opens it, ends it and words it (docs/forecasts.md),
# so these rules add only thresholds. None has `for`, because a forecast must not wait.
groups:
  - name: kube-headroom.eviction
    rules:
      # While a node's exporter is away, for up to 4 minutes, each of the next three rules keeps its own last result.
      # A restart then resolves nothing. A look back at the exporter's series would also revive what had just ended.
      - record: node:headroom_node_info:away
        expr: |
          group by (cluster, node) (
            last_over_time(headroom_node_info[4m])
            unless on (cluster, job, instance) headroom_ready == 1
            unless on (cluster, node) headroom_node_info)

      - record: node_workload:headroom_shortage_opened_timestamp_seconds:min
        expr: |
          min by (cluster, node, resource, workload, workload_namespace, workload_team, system_part) (headroom_shortage_opened_timestamp_seconds)
          or node_workload:headroom_shortage_opened_timestamp_seconds:min and on (cluster, node) node:headroom_node_info:away

      - record: node_workload:headroom_shortage_least_time_left_seconds:min
        expr: |
          min by (cluster, node, resource, workload, workload_namespace, workload_team, system_part) (headroom_shortage_least_time_left_seconds)
          or node_workload:headroom_shortage_least_time_left_seconds:min and on (cluster, node) node:headroom_node_info:away

      - record: node_resource:headroom_node_held_used_ratio:max
        expr: |
          max by (cluster, node, resource) (headroom_node_held_used_ratio)
          or node_resource:headroom_node_held_used_ratio:max and on (cluster, node) node:headroom_node_info:away

      # The last value of a shortage before its cause was found, for as long as that shortage goes on.
      - record: node_resource:headroom_shortage_least_time_left_seconds:unexplained
        expr: |
          node_workload:headroom_shortage_least_time_left_seconds:min{workload="",system_part=""}
          or node_resource:headroom_shortage_least_time_left_seconds:unexplained
            >= min by (cluster, node, resource) (node_workload:headroom_shortage_least_time_left_seconds:min)

      - alert: KubeHeadroomMemoryPressureHigh
        expr: |
          node_workload:headroom_shortage_opened_timestamp_seconds:min{resource="memory"}
          or node_resource:headroom_node_held_used_ratio:max{resource="memory"} >= 0.9 # threshold as the share used
        labels:
          severity: warning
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
            {{- else }}{{ $labels.node }}
            {{ if printf "node:headroom_node_info:away{cluster=%q,node=%q}" $labels.cluster $labels.node | query }}was short of {{ $what }} when it was last seen
            {{- else if and (ge $value 0.5) (lt $value 2.0) }}has run at up to {{ humanizePercentage $value | reReplaceAll "[.][0-9]+" "" }} of its usable {{ $what }}
            {{- else }}is short of {{ $what }}{{ end }}{{ end }}
          description: &description >-
            {{- $node := printf "cluster=%q,node=%q,resource=%q" $labels.cluster $labels.node $labels.resource }}
            {{- with printf "headroom_shortage_info{%s,workload=%q,system_part=%q}" $node $labels.workload $labels.system_part | query }}
            {{- first . | label "details" }} {{ else }}
            {{- with printf "headroom_node_outlook_info{%s,cause!=''}" $node | query }}
            {{- if eq (first . | label "certainty") "cause" }}The cause{{ else }}A suspect{{ end }} is {{ first . | label "cause" }}. {{ end }}
            {{- end }}For the figures and the fix, run `kube-headroom explain {{ $labels.node }}`.
          runbook_url: docs/runbooks/KubeHeadroomMemoryPressureHigh.md

      - alert: KubeHeadroomDiskHeadroomLow
        expr: |
          node_workload:headroom_shortage_opened_timestamp_seconds:min{resource="disk"}
          or node_resource:headroom_node_held_used_ratio:max{resource="disk"} >= 1 - 0.05 # threshold as the share free
        labels:
          severity: warning
        annotations:
          summary: *summary
          description: *description
          runbook_url: docs/runbooks/KubeHeadroomDiskHeadroomLow.md

      - alert: KubeHeadroomInodeHeadroomLow
        expr: |
          node_workload:headroom_shortage_opened_timestamp_seconds:min{resource="inodes"}
          or node_resource:headroom_node_held_used_ratio:max{resource="inodes"} >= 1 - 0.05 # threshold as the share free
        labels:
          severity: warning
        annotations:
          summary: *summary
          description: *description
          runbook_url: docs/runbooks/KubeHeadroomInodeHeadroomLow.md

      - alert: KubeHeadroomPidHeadroomLow
        expr: |
          node_workload:headroom_shortage_opened_timestamp_seconds:min{resource="pids"}
          or node_resource:headroom_node_held_used_ratio:max{resource="pids"} >= 1 - 0.1 # threshold as the share free
        labels:
          severity: warning
        annotations:
          summary: *summary
          description: *description
          runbook_url: docs/runbooks/KubeHeadroomPidHeadroomLow.md

      # It comes last, so that it is resolved after the ticket that it mutes.
      # A page that began with no cause keeps its labels, since new ones would page again. The ticket names the cause.
      - alert: KubeHeadroomEvictionImminent
        expr: |
          node_resource:headroom_shortage_least_time_left_seconds:unexplained <= 300 # as in the next line
          or on (cluster, node, resource) node_workload:headroom_shortage_least_time_left_seconds:min <= 300 # threshold in seconds left
        labels:
          severity: critical
        annotations:
          summary: *summary
          description: *description
          runbook_url: docs/runbooks/KubeHeadroomEvictionImminent.md
