groups:
  - name: kube-headroom.exporter
    rules:
      # The number of shards present, where it is not the number expected. PromQL cannot read a label as a number,
      # so count_values turns the count into a label.
      - record: cluster:headroom_shard_info:incomplete
        expr: |
          count by (cluster, shards) (group by (cluster, shards, shard) (last_over_time(headroom_shard_info[4m])))
          unless on (cluster, shards) count_values by (cluster) ("shards",
            count by (cluster, shards) (group by (cluster, shards, shard) (last_over_time(headroom_shard_info[4m]))))

      # Reads its own output, so that it outlasts restarts of the exporter. It is forgotten after a day.
      - record: node_endpoint:headroom_node_kubelet_up:last_timestamp_seconds
        expr: |
          time() * (max by (cluster, node, kubelet_endpoint) (headroom_node_kubelet_up) == 1)
          or (last_over_time(node_endpoint:headroom_node_kubelet_up:last_timestamp_seconds[15m]) > time() - 86400
              and on (cluster, node) node:headroom_node_info:live)

      # A node that is joining or leaving is not expected to answer.
      - record: node_endpoint:headroom_node_kubelet_error_info:settled
        expr: |
          group by (cluster, node, kubelet_endpoint, reason) (last_over_time(headroom_node_kubelet_error_info{reason!="disabled"}[4m]))
          and on (cluster, node) node:headroom_node_ready:max == 1
          and on (cluster, node) node:headroom_node_age:seconds > 600

      - alert: KubeHeadroomKubeletsLost
        expr: |
          count by (cluster, reason) (group by (cluster, node, reason) (
            node_endpoint:headroom_node_kubelet_error_info:settled
            and on (cluster, node, kubelet_endpoint) time() - node_endpoint:headroom_node_kubelet_up:last_timestamp_seconds > 600 # threshold
          ))
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Kubelets that could be read no longer can.
          description: >-
            The kubelets of {{ $value }} Ready node(s) can no longer be read ({{ $labels.reason }}), so eviction there may come without warning.
            The exporter's status page names the nodes and the fix.
          runbook_url: docs/runbooks/KubeHeadroomKubeletsLost.md

      - alert: KubeHeadroomKubeletsUnreadable
        expr: |
          count by (cluster, reason) (group by (cluster, node, reason) (
            node_endpoint:headroom_node_kubelet_error_info:settled
            unless on (cluster, node, kubelet_endpoint) node_endpoint:headroom_node_kubelet_up:last_timestamp_seconds
          ))
        for: 15m
        labels:
          severity: info
        annotations:
          summary: Some kubelets cannot be read.
          description: >-
            The kubelets of {{ $value }} node(s) cannot be read ({{ $labels.reason }}), so some of their figures are missing or assumed.
            {{ if eq $labels.reason "tls_unverified" }}Set kubelet.ca, kubelet.skipVerify or kubelet.access=proxy in the chart.
            {{- else if eq $labels.reason "needs_proxy" }}Before Kubernetes 1.33, only kubelet.access=proxy can read their settings.
            {{- else }}The exporter's status page names the nodes and the fix.{{ end }}
          runbook_url: docs/runbooks/KubeHeadroomKubeletsUnreadable.md

      - alert: KubeHeadroomDataStale
        expr: |
          max by (cluster, resource) (last_over_time(headroom_data_age_seconds{resource=~"nodes|pods|summaries"}[4m])) > 300 # threshold
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The exporter's view of the cluster is out of date.
          description: >-
            The exporter's {{ $labels.resource }} are {{ humanizeDuration $value }} old, so alerts that rest on them cannot be trusted.
            Read the exporter's log for the cause.
          runbook_url: docs/runbooks/KubeHeadroomDataStale.md

      - alert: KubeHeadroomPolicyReloadFailed
        expr: |
          min by (cluster) (last_over_time(headroom_policy_reload_success[4m])) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The exporter refused a changed policy.
          description: >-
            The exporter still uses the last good policy, and will not start again with the new one.
            Read its log for the file and key at fault.
          runbook_url: docs/runbooks/KubeHeadroomPolicyReloadFailed.md

      # not_found means that the collector's API is not installed, as on every cluster but OpenShift.
      - alert: KubeHeadroomCollectorFailing
        expr: |
          group by (cluster, collector, reason) (last_over_time(headroom_collector_error_info{reason!="not_found"}[4m]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: One of the exporter's collectors cannot read its objects.
          description: >-
            The {{ $labels.collector }} collector is failing ({{ $labels.reason }}), so its alerts cannot fire.
            Check the exporter's rights and log, or switch the collector off.
          runbook_url: docs/runbooks/KubeHeadroomCollectorFailing.md

      - alert: KubeHeadroomExporterNotReady
        expr: |
          min by (cluster) (last_over_time(headroom_ready[4m])) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The exporter has not managed to list nodes and pods.
          description: >-
            The exporter runs but serves no node figures. Read its log: it usually lacks a right or a route to the API server.
          runbook_url: docs/runbooks/KubeHeadroomExporterNotReady.md

      - alert: KubeHeadroomShardMissing
        expr: |
          cluster:headroom_shard_info:incomplete
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A shard of the exporter is not being scraped.
          description: >-
            Only {{ $value }} of {{ $labels.shards }} shards report, so the other shards' nodes have no alerts.
            Look at the pods of the exporter's StatefulSet.
          runbook_url: docs/runbooks/KubeHeadroomShardMissing.md

      # absent() cannot name a cluster, so those seen in the last day are listed first.
      - alert: KubeHeadroomExporterAbsent
        expr: |
          (group by (cluster) (last_over_time(headroom_build_info[1d])) unless group by (cluster) (headroom_build_info))
          or absent_over_time(headroom_build_info[1d])
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Prometheus gets nothing from the exporter.
          description: >-
            No other kube-headroom alert can fire. Check that the exporter's pod runs and that Prometheus lists it as a target.
          runbook_url: docs/runbooks/KubeHeadroomExporterAbsent.md
