# What has happened. The exporter says what it has just noticed, so these fire after an outage or a restart too.
groups:
  - name: kube-headroom.incidents
    rules:
      # Where only one replica has seen the cause, its word stands for both.
      - record: incident:headroom_incident_timestamp_seconds:max
        expr: |
          max by (cluster, incident, node, kind, resource, victim, workload, workload_namespace, workload_team) (
            last_over_time(headroom_incident_timestamp_seconds{kind=~"eviction|displacement|node_oom",workload!=""}[4m])
            or on (cluster, incident)
            last_over_time(headroom_incident_timestamp_seconds{kind=~"eviction|displacement|node_oom"}[4m]))

      # A shortage's page that was open a minute before the kill, or later, stands for it.
      - alert: KubeHeadroomNodeOOMKill
        expr: |
          count by (cluster, node, workload, workload_namespace, workload_team) (
            incident:headroom_incident_timestamp_seconds:max{kind="node_oom"}
            unless incident:headroom_incident_timestamp_seconds:max - 60 <= on (cluster, node) group_left ()
              max by (cluster, node) (max_over_time(timestamp(
                headroom_shortage_least_time_left_seconds{resource="memory"} <= 300 # as in KubeHeadroomEvictionImminent
              )[20m:5s]))
          ) > 0 # threshold in kills
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.node }} ran out of memory without warning
            {{- with $labels.workload }}, because of {{ reReplaceAll "/.*/" "/" . }}{{ end }}
          description: >-
            {{- with printf "topk(1, last_over_time(headroom_incident_timestamp_seconds{cluster=%q,node=%q,kind='node_oom',workload=%q}[4m]))" $labels.cluster $labels.node $labels.workload | query }}
            {{- with first . }}The kernel killed {{ with .Labels.victim }}a container of pod {{ . }}{{ else }}a process{{ end }}.
            {{ if eq .Labels.certainty "cause" }}The cause was {{ .Labels.cause }}.
            {{- else }}The cause is not known.{{ with .Labels.cause }} A suspect is {{ . }}.{{ end }}{{ end }} {{ end }}
            {{- end }}For the figures and the fix, run `kube-headroom explain {{ $labels.node }}`.
          runbook_url: docs/runbooks/KubeHeadroomNodeOOMKill.md

      - alert: KubeHeadroomPodsEvicted
        expr: |
          incident:headroom_incident_timestamp_seconds:max
          and on (cluster, node) count by (cluster, node) (incident:headroom_incident_timestamp_seconds:max) > 0 # threshold in pods
        labels:
          severity: warning
          cause: >-
            {{ if eq $labels.kind "node_oom" }}node_oom
            {{- else if eq $labels.kind "displacement" }}other
            {{- else }}{{ or $labels.resource "other" | reReplaceAll "inodes" "disk" }}{{ end }}
        annotations:
          summary: >-
            {{ $labels.node }}
            {{ if eq $labels.kind "node_oom" }}ran out of memory and killed {{ or $labels.victim "a process" }}
            {{- else if eq $labels.kind "displacement" }}ended {{ $labels.victim }}, which no longer fitted when the kubelet restarted
            {{- else }}evicted {{ $labels.victim }}
            {{- with $labels.resource }} for {{ reReplaceAll "disk" "disk space" . | reReplaceAll "pids" "process IDs" }}{{ end }}{{ end }}
            {{- with $labels.workload }}, because of {{ reReplaceAll "/.*/" "/" . }}{{ end }}
          description: >-
            {{- with printf "last_over_time(headroom_incident_timestamp_seconds{cluster=%q,incident=%q,workload=%q,kind!='displacement'}[4m])" $labels.cluster $labels.incident $labels.workload | query }}
            {{- with first . }}{{ if eq .Labels.certainty "cause" }}The cause was {{ .Labels.cause }}{{ with .Labels.cause_container }} (container {{ . }}){{ end }}.
            {{- else }}The cause is not known.{{ with .Labels.cause }} A suspect is {{ . }}.{{ end }}{{ end }}
            {{- if eq .Labels.victim_role "bystander" }} The victim was a bystander.{{ end }} {{ end }}{{ end }}
            {{- if printf "headroom_shortage_info{cluster=%q,workload=%q,details=~'.*This is a loop.*'}" $labels.cluster $labels.workload | query }}This is a loop. {{ end -}}
            For the figures and the fix, run `kube-headroom explain {{ $labels.node }}`.
          runbook_url: docs/runbooks/KubeHeadroomPodsEvicted.md

      # A disk that is running short has a ticket of its own.
      - alert: KubeHeadroomImageGCIneffective
        expr: |
          group by (cluster, node) (
            last_over_time(headroom_node_image_gc_headroom_bytes[4m]) < 0
            or (last_over_time(headroom_node_recent_incidents{kind=~"image_gc|container_gc"}[4m])
                and on (cluster, node) last_over_time(headroom_node_finding{check="gc_fell_short"}[4m]))
          )
          unless on (cluster, node) node:headroom_node_info:gone
          unless on (cluster, node) node_workload:headroom_shortage_opened_timestamp_seconds:min{resource="disk"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Garbage collection does not free enough.
          description: >-
            {{ if printf "last_over_time(headroom_node_recent_incidents{cluster=%q,node=%q,kind='container_gc'}[4m])" $labels.cluster $labels.node | query -}}
            Container GC keeps failing on {{ $labels.node }}.
            {{- else -}}
            The image disk of {{ $labels.node }} stays above the level at which image GC starts.{{ end }}
            {{- with printf "max(headroom_node_image_gc_to_free_bytes{cluster=%q,node=%q}) > 0" $labels.cluster $labels.node | query }}
            GC wants to free {{ first . | value | humanize1024 }}B.{{ end }}
            {{- with printf "max(headroom_node_unused_images_bytes{cluster=%q,node=%q})" $labels.cluster $labels.node | query }}
            Unused images take about {{ first . | value | humanize1024 }}B.{{ end }}
            {{- with printf "headroom_node_outlook_info{cluster=%q,node=%q,resource='disk',cause!=''}" $labels.cluster $labels.node | query }}
            The largest user is {{ first . | label "cause" }}.{{ end }}
            For what fills the disk, run `kube-headroom explain {{ $labels.node }}`.
          runbook_url: docs/runbooks/KubeHeadroomImageGCIneffective.md
