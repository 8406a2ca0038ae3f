groups:
  - name: kube-headroom.deletions
    rules:
      - alert: KubeHeadroomPodsOverdue
        expr: |
          max by (cluster, node) (last_over_time(headroom_node_overdue_pod_age_seconds[4m])) > 900 # threshold
          and on (cluster, node) node:headroom_node_info:live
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
      - alert: KubeHeadroomOwnerDeletionStuck
        expr: |
          max by (cluster, kind, namespace, name) (
            label_join(last_over_time(headroom_owner_deletion_age_seconds[4m]), "object", "/", "kind", "namespace", "name")
            and on (cluster, object) last_over_time(headroom_cluster_finding{check="stuck_owner"}[4m])
          ) > 1800 # threshold
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The deletion of a workload does not finish.
          description: >-
            {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} was deleted {{ humanizeDuration $value }} ago and is still there.
            {{- with printf "headroom_owner_blocker_info{cluster=%q,kind=%q,namespace=%q,name=%q}" $labels.cluster $labels.kind $labels.namespace $labels.name | query }}
            {{- with sortByLabel "blocker_name" . | first }}
            It waits for {{ .Labels.blocker_kind }} {{ .Labels.blocker_name }}.{{ end }}{{ end }}
            Run `kube-headroom check` for the chain down to what blocks it.
          runbook_url: docs/runbooks/KubeHeadroomOwnerDeletionStuck.md
