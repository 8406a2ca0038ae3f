# What has happened. The exporter says what it has just noticed, so these fire after an outage or a restart too.
groups:
  - name: kube-headroom.incidents
    rules:
      - record: node:headroom_node_memory_page:timestamp
        expr: |
          time() * group by (cluster, node) (
            ALERTS{alertname="KubeHeadroomEvictionImminent", alertstate="firing", resource="memory"})

      # A page that was still open five minutes before the kill stands for it. Once this one is out, it stays out.
      - alert: KubeHeadroomNodeOOMKill
        expr: |
          max by (cluster, node) (last_over_time(headroom_node_recent_incidents{kind="node_oom"}[4m])) > 0 # threshold
          unless on (cluster, node) (
            max by (cluster, node) (max_over_time(node:headroom_node_memory_page:timestamp[2h])) + 300
            >= max by (cluster, node) (last_over_time(headroom_node_incident_timestamp_seconds{kind="node_oom"}[4m]))
            unless on (cluster, node) ALERTS{alertname="KubeHeadroomNodeOOMKill", alertstate="firing"}
          )
        labels:
          severity: critical
        annotations:
          summary: A node ran out of memory, and the kernel killed a process.
          description: >-
            {{ $labels.node }} ran out of memory before its kubelet could evict.
            {{- $kill := printf "headroom_node_incident_timestamp_seconds{cluster=%q,node=%q,kind='node_oom'}" $labels.cluster $labels.node }}
            {{- with printf "topk(1, %s or on (cluster) last_over_time(%s[4m]))" $kill $kill | query }}{{ with first . }}
            The kernel killed {{ with .Labels.victim }}a container of pod {{ . }}{{ else }}a process{{ end }}.
            {{- with .Labels.cause }} The cause was {{ . }}.{{ end }}{{ end }}{{ end }}
            For the limit to set, open the node's page or run `kube-headroom explain {{ $labels.node }}`.
          runbook_url: docs/runbooks/KubeHeadroomNodeOOMKill.md

      # Inodes count as disk. A running pod that a restarted kubelet ended counts as other.
      - alert: KubeHeadroomPodsEvicted
        expr: |
          sum by (cluster, node, cause) (
            label_replace(label_replace(label_replace(label_replace(
              max by (cluster, node, kind, resource) (
                last_over_time(headroom_node_recent_incidents{kind=~"eviction|displacement"}[4m])),
              "cause", "other", "", ""),
              "cause", "$1", "resource", "(memory|disk|pids)"),
              "cause", "disk", "resource", "inodes"),
              "cause", "other", "kind", "displacement")
          ) > 0 # threshold
        labels:
          severity: warning
        annotations:
          summary: A kubelet evicted pods because its node was short of a resource.
          description: >-
            {{ $labels.node }} evicted {{ $value }} pod(s) in the last 10 minutes (cause: {{ $labels.cause }}).
            {{- $which := printf "kind='eviction',resource=~%q" (reReplaceAll "disk" "disk|inodes" $labels.cause) }}
            {{- if eq $labels.cause "other" }}{{ $which = "kind='displacement'" }}{{ end }}
            {{- $last := printf "headroom_node_incident_timestamp_seconds{cluster=%q,node=%q,%s}" $labels.cluster $labels.node $which }}
            {{- with printf "topk(1, %s or on (cluster) last_over_time(%s[4m]))" $last $last | query }}{{ with first . }}
            The last was {{ .Labels.victim }}{{ if eq .Labels.kind "displacement" }}, which no longer fitted when the kubelet restarted{{ end }}.
            {{- with .Labels.cause }} The shortage came from {{ . }}.{{ end }}{{ end }}{{ end }}
            For what to change, open the node's page or run `kube-headroom explain {{ $labels.node }}`.
          runbook_url: docs/runbooks/KubeHeadroomPodsEvicted.md

      # A disk that has a ticket of its own needs no second one.
      - alert: KubeHeadroomImageGCIneffective
        expr: |
          group by (cluster, node) (
            last_over_time(headroom_node_image_gc_headroom_bytes[4m]) < 0
            or (last_over_time(headroom_node_recent_incidents{kind=~"image_gc|container_gc"}[4m])
                and on (cluster, node) last_over_time(headroom_node_finding{check="gc_fell_short"}[4m]))
          )
          unless on (cluster, node) node:headroom_node_info:gone
          unless on (cluster, node) ALERTS{alertname="KubeHeadroomDiskHeadroomLow"}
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
