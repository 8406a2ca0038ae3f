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

      # Left out: a node that is joining, leaving or restarting, kubelets that are switched off, and settings that
      # a stock kubelet does not give.
      - record: node_reason:headroom_node_kubelet_error_info:lasting
        expr: |
          group by (cluster, node, reason) (
            (last_over_time(headroom_node_kubelet_error_info{kubelet_endpoint="summary", reason!="disabled"}[4m])
             or last_over_time(headroom_node_kubelet_error_info{kubelet_endpoint="configz", reason!~"disabled|needs_proxy|not_found"}[4m]))
            unless on (cluster, node, kubelet_endpoint) max_over_time(headroom_node_kubelet_up[4m]) == 1
          )
          and on (cluster, node) min_over_time(headroom_node_ready[4m]) == 1
          unless on (cluster, node) node:headroom_node_created_timestamp_seconds:recent >= time() - 240
          unless on (cluster, node) last_over_time(headroom_shortage_info{stage="silent"}[4m]) # that has its page

      - alert: KubeHeadroomKubeletsUnreadable
        expr: |
          count by (cluster, reason) (
            node_reason:headroom_node_kubelet_error_info:lasting unless on (cluster, node) node:headroom_node_info:gone)
        for: 4m
        labels:
          severity: warning
        annotations:
          summary: Kubelets cannot be read, so eviction may come without warning.
          description: >-
            The kubelets of {{ $value }} Ready node(s)
            {{- with printf "node_reason:headroom_node_kubelet_error_info:lasting{cluster=%q,reason=%q}" $labels.cluster $labels.reason | query -}}
            , such as {{ sortByLabel "node" . | first | label "node" }},{{ end }} cannot be read ({{ $labels.reason }}).
            {{ if eq $labels.reason "tls_unverified" -}}
            Set kubelet.ca to the CA that signs their certificates or, where each signs its own as on kubeadm, kubelet.skipVerify=true.
            {{- else if match "^(unreachable|timeout)$" $labels.reason -}}
            If they used to answer, their nodes may be overloaded. If they never did, open the kubelet's port to the exporter.
            {{- else if match "^(forbidden|no_token)$" $labels.reason -}}
            Set rbac.create=true, or grant the chart's rights yourself.
            {{- else if match "^(unauthorized|bad_address)$" $labels.reason -}}
            Set kubelet.access=proxy.
            {{- else -}}
            The exporter's status page has the fix.
            {{- end }}
          runbook_url: docs/runbooks/KubeHeadroomKubeletsUnreadable.md

      - alert: KubeHeadroomDataStale
        expr: |
          max by (cluster, resource) (last_over_time(headroom_data_age_seconds{resource=~"nodes|pods|summaries"}[4m])) > 300 # threshold in seconds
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

      # When nodes or pods cannot be read either, DataStale says so.
      - alert: KubeHeadroomHistoryNotSaved
        expr: |
          group by (cluster, reason) (last_over_time(headroom_history_error_info[4m]))
          unless on (cluster) last_over_time(headroom_watch_error_info{resource=~"nodes|pods"}[4m])
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot save its history.
          description: >-
            Saving fails ({{ $labels.reason }}), so a restart would forget peaks and incidents. The exporter's log and
            its status page have the cause and the fix.
          runbook_url: docs/runbooks/KubeHeadroomHistoryNotSaved.md

      # not_found means that the collector's API is not installed, as on every cluster but OpenShift.
      # When nodes or pods cannot be read either, DataStale or ExporterNotReady says so.
      - alert: KubeHeadroomCollectorFailing
        expr: |
          group by (cluster, collector, reason) (last_over_time(headroom_collector_error_info{reason!="not_found"}[4m]))
          unless on (cluster) last_over_time(headroom_data_age_seconds{resource=~"nodes|pods"}[4m]) > 300
          unless on (cluster) last_over_time(headroom_ready[4m]) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: One of the exporter's collectors cannot read its objects.
          description: >-
            The {{ $labels.collector }} collector is failing ({{ $labels.reason }}), so its alerts cannot fire.
            Check the exporter's rights and log, or switch the collector off.
          runbook_url: docs/runbooks/KubeHeadroomCollectorFailing.md

      - alert: KubeHeadroomAssessmentFailing
        expr: |
          max by (cluster) (last_over_time(headroom_assessment_failing_nodes[4m])) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot work out the figures of some nodes.
          description: >-
            At least {{ $value }} node(s) have no current figures, so their alerts cannot be trusted. This is a bug in kube-headroom.
            The exporter's log names the node and has the traceback to report.
          runbook_url: docs/runbooks/KubeHeadroomAssessmentFailing.md

      - alert: KubeHeadroomObjectsUnreadable
        expr: |
          max by (cluster, resource) (last_over_time(headroom_unreadable_objects[4m])) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot read some of the cluster's objects.
          description: >-
            {{ $value }} of the cluster's {{ $labels.resource }} cannot be read, so figures that rest on them are missing or out of date.
            The exporter's log names the field at fault.
          runbook_url: docs/runbooks/KubeHeadroomObjectsUnreadable.md

      # An exporter that is scraped at each start never stays away long enough for ExporterAbsent or ShardMissing.
      # A new pod is a new series, so a rollout does not count.
      - alert: KubeHeadroomExporterRestarting
        expr: |
          max by (cluster) (changes(headroom_start_timestamp_seconds[30m])) >= 2 # threshold in restarts
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: The exporter keeps restarting.
          description: >-
            The exporter restarted {{ $value }} times in 30 minutes, and nothing is watched while it is away.
            If `kubectl describe pod` says OOMKilled, raise the memory in the chart's resources. Otherwise read `kubectl logs --previous`.
          runbook_url: docs/runbooks/KubeHeadroomExporterRestarting.md

      - alert: KubeHeadroomScrapeUnusable
        expr: |
          group by (cluster, reason) (
            label_replace(last_over_time(headroom_node_info{exported_node!=""}[4m]), "reason", "node_label_replaced", "", "")
            or label_replace(last_over_time(headroom_build_info{version=~"0[.]1[.].*"}[4m]), "reason", "old_exporter", "", "")
            or label_replace(
              max by (cluster) (count_over_time(headroom_build_info[10m])) < 6
              unless on (cluster) changes(headroom_start_timestamp_seconds[30m]) > 0,
              "reason", "too_rare", "", "")
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The alerts cannot work with what Prometheus scrapes.
          description: >-
            {{ if eq $labels.reason "node_label_replaced" -}}
            The scrape job puts the exporter's own node in every node label. Set serviceMonitor.honorLabels=true, or honor_labels in your own job.
            {{- else if eq $labels.reason "old_exporter" -}}
            The exporter is older than these rules, and lacks series that they need. Set image.tag to the chart's version.
            {{- else -}}
            Prometheus gets a scrape only every two minutes or less often. Set serviceMonitor.interval=30s, and look for scrapes that time out.
            {{- end }}
          runbook_url: docs/runbooks/KubeHeadroomScrapeUnusable.md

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
