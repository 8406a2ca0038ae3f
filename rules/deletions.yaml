groups:
  - name: kube-headroom.deletions
    rules:
      - alert: KubeHeadroomPodsOverdue
        expr: |
          max by (cluster, node) (last_over_time(headroom_node_overdue_pod_age_seconds[4m])) > 900 # threshold in seconds
          unless on (cluster, node) node:headroom_node_info:gone
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Deleted pods are not going away.
          description: >-
            A pod on {{ $labels.node }} is {{ humanizeDuration $value }} past its deletion deadline.
            {{- with printf "max(headroom_node_overdue_pod_requests{cluster=%q,node=%q,resource='memory'})" $labels.cluster $labels.node | query }}
            Overdue pods there still request {{ first . | value | humanize1024 }}B of memory.{{ end }}
            Run `kube-headroom explain {{ $labels.node }}` to see what holds them.
          runbook_url: docs/runbooks/KubeHeadroomPodsOverdue.md

      # The finding is on the top of a chain, so a Deployment and its ReplicaSet are one alert.
      # The namespace is taken from `object`, because a job that does not honour labels puts the exporter's in its place.
      - alert: KubeHeadroomOwnerDeletionStuck
        expr: |
          label_replace(
            max by (cluster, object, kind, name) (last_over_time(headroom_owner_deletion_age_seconds[4m]))
            and on (cluster, object) last_over_time(headroom_cluster_finding{check="stuck_owner"}[4m]),
            "namespace", "$1", "object", "[^/]*/([^/]*)/.*"
          ) > 1800 # threshold in seconds
        for: 5m
        labels:
          severity: warning
          namespace: "{{ $labels.namespace }}"  # the workload's
        annotations:
          summary: The deletion of a workload does not finish.
          description: >-
            {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} was deleted {{ humanizeDuration $value }} ago and is still there.
            {{- with printf "headroom_owner_blocker_info{cluster=%q,object=%q}" $labels.cluster $labels.object | query }}
            {{- with sortByLabel "blocker_name" . | first }}
            It waits for {{ .Labels.blocker_kind }} {{ .Labels.blocker_name }}.{{ end }}{{ end }}
            Run `kube-headroom check` for the chain down to what blocks it.
          runbook_url: docs/runbooks/KubeHeadroomOwnerDeletionStuck.md
