# OpenShift's Node Tuning Operator. A node is left alone for its first 15 minutes, while its profile is applied.
groups:
  - name: kube-headroom.tuning
    rules:
      - alert: KubeHeadroomTunedWrongProfile
        expr: |
          count by (cluster, pool) (
            node_check:headroom_node_finding:live{check="tuned_wrong_profile"}
            unless on (cluster, node) node:headroom_node_created_timestamp_seconds:recent >= time() - 900
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Nodes run another TuneD profile than their rules select.
          description: >-
            The wrong TuneD profile is applied on {{ $value }} node(s) of pool {{ or $labels.pool "(none)" }}.
            {{- with printf "node_check:headroom_node_finding:live{cluster=%q,pool=%q,check='tuned_wrong_profile'}" $labels.cluster $labels.pool | query }}
            {{- with sortByLabel "node" . | first | label "node" | printf "headroom_node_tuned_profile_info{cluster=%q,node=%q}" $labels.cluster | query }}
            {{ first . | label "node" }} has {{ or (first . | label "applied") "none" }} in place of {{ first . | label "expected" }}.{{ end }}{{ end }}
            Run `oc get profile -n openshift-cluster-node-tuning-operator`.
          runbook_url: docs/runbooks/KubeHeadroomTunedWrongProfile.md

      - alert: KubeHeadroomTunedDegraded
        expr: |
          count by (cluster, pool) (
            node_check:headroom_node_finding:live{check="tuned_degraded"}
            unless on (cluster, node) node:headroom_node_created_timestamp_seconds:recent >= time() - 900
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: TuneD could not apply all of a profile.
          description: >-
            The TuneD profile is degraded on {{ $value }} node(s) of pool {{ or $labels.pool "(none)" }}.
            Run `oc get profile -n openshift-cluster-node-tuning-operator` and read the message.
          runbook_url: docs/runbooks/KubeHeadroomTunedDegraded.md

      - alert: KubeHeadroomTunedDeferred
        expr: |
          count by (cluster, pool) (
            node:headroom_node_info:live
            and on (cluster, node) last_over_time(headroom_node_finding{check="tuned_deferred"}[4m])
          )
        for: 15m
        labels:
          severity: info
        annotations:
          summary: A TuneD change is waiting for a reboot.
          description: >-
            A TuneD change is deferred on {{ $value }} node(s) of pool {{ or $labels.pool "(none)" }}. Reboot them when it suits you.
          runbook_url: docs/runbooks/KubeHeadroomTunedDeferred.md

      - alert: KubeHeadroomTunedTie
        expr: |
          count by (cluster, pool) (node_check:headroom_node_finding:live{check="tuned_tie"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Two Tuned entries of equal priority select the same nodes.
          description: >-
            On {{ $value }} node(s) of pool {{ or $labels.pool "(none)" }}, only their order decides between two TuneD profiles.
            Run `kube-headroom check` to see the entries, and give them different priorities.
          runbook_url: docs/runbooks/KubeHeadroomTunedTie.md

      - alert: KubeHeadroomTunedNeverWins
        expr: |
          group by (cluster, object) (last_over_time(headroom_cluster_finding{check="tuned_never_wins"}[4m]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A Tuned entry can never be selected.
          description: >-
            An entry of {{ $labels.object }} comes after one that always applies first, so it is never used. Give it a lower priority number.
          runbook_url: docs/runbooks/KubeHeadroomTunedNeverWins.md

      - alert: KubeHeadroomTunedUnmanaged
        expr: |
          group by (cluster) (last_over_time(headroom_cluster_finding{check="tuned_unmanaged"}[4m]))
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: The Node Tuning Operator is not managing nodes.
          description: >-
            Changes to Tuned objects and node labels have no effect. Set spec.managementState of the Tuned named default to Managed.
          runbook_url: docs/runbooks/KubeHeadroomTunedUnmanaged.md
