# One ticket for a workload, in its own namespace, however many nodes and shards it is on.
groups:
  - name: kube-headroom.workloads
    rules:
      # The least time of the last hours counts, so that a forecast near the threshold does not come and go.
      - alert: KubeHeadroomWorkloadLeaking
        expr: |
          min by (cluster, workload, workload_namespace, workload_team) (
            min_over_time(headroom_workload_leak_time_left_seconds{bound="node"}[6h])
          ) <= 259200 # threshold in seconds left
          and on (cluster, workload) last_over_time(headroom_workload_leak_time_left_seconds{bound="node"}[4m])
        for: 10m
        labels:
          severity: info
          namespace: "{{ $labels.workload_namespace }}"
        annotations:
          summary: >-
            {{ $labels.workload }} leaks memory
            {{- with printf "bottomk(1, headroom_workload_leak_time_left_seconds{cluster=%q,workload=%q,bound='node'}) / 3600" $labels.cluster $labels.workload | query }}
            {{- with first . }}{{ with .Labels.workload_container }} in container {{ . }}{{ end }}, and
            {{ if eq .Value 0.0 }}has exhausted a node
            {{- else if lt .Value 1.5 }}will exhaust a node within the next hour or so
            {{- else }}will exhaust a node in about {{ printf "%.0f" .Value }} hours{{ end }}{{ end }}{{ end }}
          description: >-
            No limit of its own stops it before the node evicts pods. For its nodes and its fix, run
            `kube-headroom workloads {{ $labels.workload }}`.
          runbook_url: docs/runbooks/KubeHeadroomWorkloadLeaking.md

      # Replicas of the exporter count the same kills, and shards count different ones.
      - alert: KubeHeadroomWorkloadOOMKilled
        expr: |
          sum by (cluster, workload, workload_namespace, workload_team) (
            max by (cluster, workload, workload_namespace, workload_team, workload_container, shard) (
              last_over_time(headroom_workload_recent_oom_kills[4m]))
          ) >= 3 # threshold in kills a day
        labels:
          severity: warning
          namespace: "{{ $labels.workload_namespace }}"
        annotations:
          summary: >-
            {{ $labels.workload }} was killed {{ $value }} times at its memory limit
            {{- with printf "topk(1, headroom_workload_recent_oom_kills{cluster=%q,workload=%q})" $labels.cluster $labels.workload | query }}
            {{- with first . }}: {{ with .Labels.workload_container }}container {{ . }}{{ else }}it{{ end }}
            {{ if eq .Labels.verdict "leaks" }}leaks
            {{- else if eq .Labels.verdict "needs_more" }}seems to need more
            {{- else }}may leak or need more{{ end }}{{ end }}{{ end }}
          description: >-
            The kills are those of the last day, and harm no other pod. For its nodes and its fix, run
            `kube-headroom workloads {{ $labels.workload }}`.
          runbook_url: docs/runbooks/KubeHeadroomWorkloadOOMKilled.md
