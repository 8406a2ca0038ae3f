rule_files: [../nodes.yaml, ../exporter.yaml]
group_eval_order: [kube-headroom.nodes, kube-headroom.exporter]
evaluation_interval: 1m
tests:
  - name: "KubeHeadroomKubeletsUnreadable: from the first scrape, as on kubeadm, with one alert for each cause"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="a"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="a"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="a", kubelet_endpoint="summary"}', values: '0x19 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="a", kubelet_endpoint="summary", reason="tls_unverified"}', values: '1x19 stale'}
      - {series: 'headroom_node_kubelet_up{node="a", kubelet_endpoint="configz"}', values: '0x19 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="a", kubelet_endpoint="configz", reason="tls_unverified"}', values: '1x19 stale'}
      - {series: 'headroom_node_info{node="b", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="b"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="b"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="b", kubelet_endpoint="summary"}', values: '0x19 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="b", kubelet_endpoint="summary", reason="tls_unverified"}', values: '1x19 stale'}
      - {series: 'headroom_node_info{node="anonymous", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="anonymous"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="anonymous"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="anonymous", kubelet_endpoint="summary"}', values: '0x19 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="anonymous", kubelet_endpoint="summary", reason="unauthorized"}', values: '1x19 stale'}
      - {series: 'headroom_node_info{node="stuck", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="stuck"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="stuck"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="stuck", kubelet_endpoint="summary"}', values: '0x19 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="stuck", kubelet_endpoint="summary", reason="frozen"}', values: '1x19 stale'}
      - {series: 'headroom_node_info{node="no-settings", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="no-settings"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="no-settings"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="no-settings", kubelet_endpoint="summary"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="no-settings", kubelet_endpoint="configz"}', values: '0x19 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="no-settings", kubelet_endpoint="configz", reason="forbidden"}', values: '1x19 stale'}
      # Before Kubernetes 1.33, and with kubelet.access=off.
      - {series: 'headroom_node_info{node="near-miss", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="near-miss"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="near-miss", kubelet_endpoint="summary"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="near-miss", kubelet_endpoint="configz"}', values: '0x60'}
      - {series: 'headroom_node_kubelet_error_info{node="near-miss", kubelet_endpoint="configz", reason="needs_proxy"}', values: '1x60'}
      - {series: 'headroom_node_info{node="off", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="off"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="off"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="off", kubelet_endpoint="summary"}', values: '0x60'}
      - {series: 'headroom_node_kubelet_error_info{node="off", kubelet_endpoint="summary", reason="disabled"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="off", kubelet_endpoint="configz"}', values: '0x60'}
      - {series: 'headroom_node_kubelet_error_info{node="off", kubelet_endpoint="configz", reason="disabled"}', values: '1x60'}
    alert_rule_test:
      - {eval_time: 3m, alertname: KubeHeadroomKubeletsUnreadable}
      - eval_time: 4m
        alertname: KubeHeadroomKubeletsUnreadable
        exp_alerts:
          - exp_labels: {reason: tls_unverified, severity: warning}
            exp_annotations:
              summary: Kubelets cannot be read, so eviction may come without warning.
              description: >-
                The kubelets of 2 Ready node(s), such as a, cannot be read (tls_unverified). Set kubelet.ca to the CA
                that signs their certificates or, where each signs its own as on kubeadm, kubelet.skipVerify=true.
              runbook_url: docs/runbooks/KubeHeadroomKubeletsUnreadable.md
          - exp_labels: {reason: unauthorized, severity: warning}
            exp_annotations:
              summary: Kubelets cannot be read, so eviction may come without warning.
              description: >-
                The kubelets of 1 Ready node(s), such as anonymous, cannot be read (unauthorized). Set
                kubelet.access=proxy.
              runbook_url: docs/runbooks/KubeHeadroomKubeletsUnreadable.md
          - exp_labels: {reason: frozen, severity: warning}
            exp_annotations:
              summary: Kubelets cannot be read, so eviction may come without warning.
              description: >-
                The kubelets of 1 Ready node(s), such as stuck, cannot be read (frozen). The exporter's status page has
                the fix.
              runbook_url: docs/runbooks/KubeHeadroomKubeletsUnreadable.md
          - exp_labels: {reason: forbidden, severity: warning}
            exp_annotations:
              summary: Kubelets cannot be read, so eviction may come without warning.
              description: >-
                The kubelets of 1 Ready node(s), such as no-settings, cannot be read (forbidden). Set rbac.create=true,
                or grant the chart's rights yourself.
              runbook_url: docs/runbooks/KubeHeadroomKubeletsUnreadable.md
      - {eval_time: 20m, alertname: KubeHeadroomKubeletsUnreadable}

  - name: "KubeHeadroomKubeletsUnreadable: a pool that used to answer, within 10 minutes"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="walled", pool="db"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="walled"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="walled"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="walled", kubelet_endpoint="summary"}', values: '1x4 0x24 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="walled", kubelet_endpoint="summary", reason="timeout"}', values: '_x5 1x24 stale'}
      - {series: 'headroom_node_info{node="paged", pool="db"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="paged"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="paged"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="paged", kubelet_endpoint="summary"}', values: '1x4 0x24 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="paged", kubelet_endpoint="summary", reason="timeout"}', values: '_x5 1x24 stale'}
      - {series: 'headroom_shortage_info{node="paged", stage="silent"}', values: '_x6 1x23'}
      - {series: 'headroom_node_info{node="fine", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="fine"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="fine"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="fine", kubelet_endpoint="summary"}', values: '1x60'}
      - {series: 'headroom_node_info{node="not-ready", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="not-ready"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="not-ready"}', values: '1x5 0x40'}
      - {series: 'headroom_node_kubelet_up{node="not-ready", kubelet_endpoint="summary"}', values: '1x4 0x40'}
      - {series: 'headroom_node_kubelet_error_info{node="not-ready", kubelet_endpoint="summary", reason="timeout"}', values: '_x5 1x40'}
      - {series: 'headroom_node_info{node="brief", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="brief"}', values: '-86400x60'}
      - {series: 'headroom_node_ready{node="brief"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="brief", kubelet_endpoint="summary"}', values: '1x9 0x2 1x40'}
      - {series: 'headroom_node_kubelet_error_info{node="brief", kubelet_endpoint="summary", reason="timeout"}', values: '_x10 1x2 stale'}
    alert_rule_test:
      - {eval_time: 12m, alertname: KubeHeadroomKubeletsUnreadable}
      - eval_time: 13m
        alertname: KubeHeadroomKubeletsUnreadable
        exp_alerts:
          - exp_labels: {reason: timeout, severity: warning}
            exp_annotations:
              summary: Kubelets cannot be read, so eviction may come without warning.
              description: >-
                The kubelets of 1 Ready node(s), such as walled, cannot be read (timeout). If they used to answer,
                their nodes may be overloaded. If they never did, open the kubelet's port to the exporter.
              runbook_url: docs/runbooks/KubeHeadroomKubeletsUnreadable.md
      - {eval_time: 30m, alertname: KubeHeadroomKubeletsUnreadable}

  - name: "KubeHeadroomKubeletsUnreadable: a new cluster, within 10 minutes"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="new", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="new"}', values: '0x60'}
      - {series: 'headroom_node_ready{node="new"}', values: '1x60'}
      - {series: 'headroom_node_kubelet_up{node="new", kubelet_endpoint="summary"}', values: '0x19 1x9'}
      - {series: 'headroom_node_kubelet_error_info{node="new", kubelet_endpoint="summary", reason="unreachable"}', values: '1x19 stale'}
    alert_rule_test:
      - {eval_time: 8m, alertname: KubeHeadroomKubeletsUnreadable}
      - eval_time: 9m
        alertname: KubeHeadroomKubeletsUnreadable
        exp_alerts:
          - exp_labels: {reason: unreachable, severity: warning}
            exp_annotations:
              summary: Kubelets cannot be read, so eviction may come without warning.
              description: >-
                The kubelets of 1 Ready node(s), such as new, cannot be read (unreachable). If they used to answer,
                their nodes may be overloaded. If they never did, open the kubelet's port to the exporter.
              runbook_url: docs/runbooks/KubeHeadroomKubeletsUnreadable.md

  - name: "KubeHeadroomDataStale: a dead watch, with a near-miss on another"
    interval: 1m
    input_series:
      - {series: 'headroom_data_age_seconds{resource="pods"}', values: '360+60x9 0x9'}
      - {series: 'headroom_data_age_seconds{resource="nodes"}', values: '290x20'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomDataStale}
      - eval_time: 5m
        alertname: KubeHeadroomDataStale
        exp_alerts:
          - exp_labels: {resource: pods, severity: warning}
            exp_annotations:
              summary: The exporter's view of the cluster is out of date.
              description: >-
                The exporter's pods are 11m 0s old, so alerts that rest on them cannot be trusted. Read the exporter's
                log for the cause.
              runbook_url: docs/runbooks/KubeHeadroomDataStale.md
      - {eval_time: 10m, alertname: KubeHeadroomDataStale}

  - name: "KubeHeadroomPolicyReloadFailed: until the policy is mended"
    interval: 1m
    input_series:
      - {series: 'headroom_policy_reload_success', values: '0x9 1x9'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomPolicyReloadFailed}
      - eval_time: 5m
        alertname: KubeHeadroomPolicyReloadFailed
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The exporter refused a changed policy.
              description: >-
                The exporter still uses the last good policy, and will not start again with the new one. Read its log
                for the file and key at fault.
              runbook_url: docs/runbooks/KubeHeadroomPolicyReloadFailed.md
      - {eval_time: 10m, alertname: KubeHeadroomPolicyReloadFailed}

  - name: "KubeHeadroomPolicyReloadFailed: near-miss, mended in time"
    interval: 1m
    input_series:
      - {series: 'headroom_policy_reload_success', values: '0x4 1x9'}
    alert_rule_test:
      - {eval_time: 5m, alertname: KubeHeadroomPolicyReloadFailed}
      - {eval_time: 6m, alertname: KubeHeadroomPolicyReloadFailed}

  - name: "KubeHeadroomHistoryNotSaved: until the store is emptied, with a short fault as the near-miss"
    interval: 1m
    input_series:
      - {series: 'headroom_history_error_info{reason="damaged"}', values: '1x19 stale'}
      - {series: 'headroom_history_error_info{reason="timeout"}', values: '1x5 stale'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomHistoryNotSaved}
      - eval_time: 15m
        alertname: KubeHeadroomHistoryNotSaved
        exp_alerts:
          - exp_labels: {reason: damaged, severity: warning}
            exp_annotations:
              summary: The exporter cannot save its history.
              description: >-
                Saving fails (damaged), so a restart would forget peaks and incidents. The exporter's log and its status
                page have the cause and the fix.
              runbook_url: docs/runbooks/KubeHeadroomHistoryNotSaved.md
      - {eval_time: 25m, alertname: KubeHeadroomHistoryNotSaved}

  - name: "KubeHeadroomCollectorFailing: a missing right, with a missing API as the near-miss"
    interval: 1m
    input_series:
      - {series: 'headroom_collector_error_info{collector="owners", reason="forbidden"}', values: '1x19 stale'}
      - {series: 'headroom_collector_error_info{collector="tuned", reason="not_found"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomCollectorFailing}
      - eval_time: 15m
        alertname: KubeHeadroomCollectorFailing
        exp_alerts:
          - exp_labels: {collector: owners, reason: forbidden, severity: warning}
            exp_annotations:
              summary: One of the exporter's collectors cannot read its objects.
              description: >-
                The owners collector is failing (forbidden), so its alerts cannot fire. Check the exporter's rights and
                log, or switch the collector off.
              runbook_url: docs/runbooks/KubeHeadroomCollectorFailing.md
      - {eval_time: 25m, alertname: KubeHeadroomCollectorFailing}

  - name: "KubeHeadroomCollectorFailing: an outage of the API server is left to DataStale"
    interval: 1m
    input_series:
      - {series: 'headroom_collector_error_info{collector="deletions", reason="unreachable"}', values: '1x30'}
      - {series: 'headroom_data_age_seconds{resource="pods"}', values: '0+60x30'}
    alert_rule_test:
      - {eval_time: 20m, alertname: KubeHeadroomCollectorFailing}

  - name: "KubeHeadroomAssessmentFailing: until the node can be assessed again"
    interval: 1m
    input_series:
      - {series: 'headroom_assessment_failing_nodes', values: '2x9 0x9'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomAssessmentFailing}
      - eval_time: 5m
        alertname: KubeHeadroomAssessmentFailing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The exporter cannot work out the figures of some nodes.
              description: >-
                At least 2 node(s) have no current figures, so their alerts cannot be trusted. This is a bug in
                kube-headroom. The exporter's log names the node and has the traceback to report.
              runbook_url: docs/runbooks/KubeHeadroomAssessmentFailing.md
      - {eval_time: 10m, alertname: KubeHeadroomAssessmentFailing}

  - name: "KubeHeadroomAssessmentFailing: near-miss, a passing fault"
    interval: 1m
    input_series:
      - {series: 'headroom_assessment_failing_nodes', values: '1x4 0x9'}
    alert_rule_test:
      - {eval_time: 5m, alertname: KubeHeadroomAssessmentFailing}
      - {eval_time: 6m, alertname: KubeHeadroomAssessmentFailing}

  - name: "KubeHeadroomObjectsUnreadable: pods that stay, with a node that is soon mended as the near-miss"
    interval: 1m
    input_series:
      - {series: 'headroom_unreadable_objects{resource="pods"}', values: '3x9 0x9'}
      - {series: 'headroom_unreadable_objects{resource="nodes"}', values: '1 0x19'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomObjectsUnreadable}
      - eval_time: 5m
        alertname: KubeHeadroomObjectsUnreadable
        exp_alerts:
          - exp_labels: {resource: pods, severity: warning}
            exp_annotations:
              summary: The exporter cannot read some of the cluster's objects.
              description: >-
                3 of the cluster's pods cannot be read, so figures that rest on them are missing or out of date. The
                exporter's log names the field at fault.
              runbook_url: docs/runbooks/KubeHeadroomObjectsUnreadable.md
      - {eval_time: 10m, alertname: KubeHeadroomObjectsUnreadable}

  - name: "KubeHeadroomExporterRestarting: CrashLoopBackOff, scraped once at each start, for 110 minutes"
    interval: 1m
    input_series:
      - {series: 'headroom_start_timestamp_seconds{instance="pod"}', values: '0 stale _x4 360 stale _x4 720 stale _x4 1080 stale _x4 1440 stale _x4 1800 stale _x4 2160 stale _x4 2520 stale _x4 2880 stale _x4 3240 stale _x4 3600 stale _x4 3960 stale _x4 4320 stale _x4 4680 stale _x4 5040 stale _x4 5400 stale _x4 5760 stale _x4 6120 stale _x4 6480 stale _x4 6840x40'}
    alert_rule_test:
      - {eval_time: 13m, alertname: KubeHeadroomExporterRestarting}
      - eval_time: 14m
        alertname: KubeHeadroomExporterRestarting
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The exporter keeps restarting.
              description: >-
                The exporter restarted 2 times in 30 minutes, and nothing is watched while it is away. If
                `kubectl describe pod` says OOMKilled, raise the memory in the chart's resources. Otherwise read
                `kubectl logs --previous`.
              runbook_url: docs/runbooks/KubeHeadroomExporterRestarting.md
      - eval_time: 110m
        alertname: KubeHeadroomExporterRestarting
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The exporter keeps restarting.
              description: >-
                The exporter restarted 4 times in 30 minutes, and nothing is watched while it is away. If
                `kubectl describe pod` says OOMKilled, raise the memory in the chart's resources. Otherwise read
                `kubectl logs --previous`.
              runbook_url: docs/runbooks/KubeHeadroomExporterRestarting.md
      - {eval_time: 140m, alertname: KubeHeadroomExporterRestarting}

  - name: "KubeHeadroomExporterRestarting: one shard of two, killed every 12 minutes"
    interval: 1m
    input_series:
      - {series: 'headroom_start_timestamp_seconds{instance="one"}', values: '0x60'}
      - {series: 'headroom_start_timestamp_seconds{instance="two"}', values: '0x11 720x11 1440x11 2160x11'}
    alert_rule_test:
      - eval_time: 26m
        alertname: KubeHeadroomExporterRestarting
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The exporter keeps restarting.
              description: >-
                The exporter restarted 2 times in 30 minutes, and nothing is watched while it is away. If
                `kubectl describe pod` says OOMKilled, raise the memory in the chart's resources. Otherwise read
                `kubectl logs --previous`.
              runbook_url: docs/runbooks/KubeHeadroomExporterRestarting.md

  - name: "KubeHeadroomExporterRestarting: near-miss, one restart and two rollouts"
    interval: 1m
    input_series:
      - {series: 'headroom_start_timestamp_seconds{instance="one"}', values: '0x4 300x4 stale'}
      - {series: 'headroom_start_timestamp_seconds{instance="two"}', values: '_x10 600x4 stale'}
      - {series: 'headroom_start_timestamp_seconds{instance="three"}', values: '_x15 900x20'}
    alert_rule_test:
      - {eval_time: 20m, alertname: KubeHeadroomExporterRestarting}

  - name: "KubeHeadroomScrapeUnusable: a job that sets the node label, and an image that was not upgraded"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="own", exported_node="a"}', values: '1x19 stale'}
      - {series: 'headroom_build_info{version="0.1.0"}', values: '1x19 stale'}
      - {series: 'headroom_build_info{version="0.2.0"}', values: '_x20 1x20'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomScrapeUnusable}
      - eval_time: 15m
        alertname: KubeHeadroomScrapeUnusable
        exp_alerts:
          - exp_labels: {reason: node_label_replaced, severity: warning}
            exp_annotations:
              summary: The alerts cannot work with what Prometheus scrapes.
              description: >-
                The scrape job puts the exporter's own node in every node label. Set serviceMonitor.honorLabels=true, or
                honor_labels in your own job.
              runbook_url: docs/runbooks/KubeHeadroomScrapeUnusable.md
          - exp_labels: {reason: old_exporter, severity: warning}
            exp_annotations:
              summary: The alerts cannot work with what Prometheus scrapes.
              description: >-
                The exporter is older than these rules, and lacks series that they need. Set image.tag to the chart's
                version.
              runbook_url: docs/runbooks/KubeHeadroomScrapeUnusable.md
      - {eval_time: 30m, alertname: KubeHeadroomScrapeUnusable}

  - name: "KubeHeadroomScrapeUnusable: a scrape every 5 minutes"
    interval: 1m
    input_series:
      - {series: 'headroom_build_info{instance="pod"}', values: '1 _x4 1 _x4 1 _x4 1 _x4 1 _x4'}
    alert_rule_test:
      - eval_time: 15m
        alertname: KubeHeadroomScrapeUnusable
        exp_alerts:
          - exp_labels: {reason: too_rare, severity: warning}
            exp_annotations:
              summary: The alerts cannot work with what Prometheus scrapes.
              description: >-
                Prometheus gets a scrape only every two minutes or less often. Set serviceMonitor.interval=30s, and look
                for scrapes that time out.
              runbook_url: docs/runbooks/KubeHeadroomScrapeUnusable.md

  - name: "KubeHeadroomScrapeUnusable: near-miss, a new exporter that then goes away"
    interval: 1m
    input_series:
      - {series: 'headroom_build_info{version="0.10.0"}', values: '1x9 stale'}
    alert_rule_test:
      - {eval_time: 15m, alertname: KubeHeadroomScrapeUnusable}
      - {eval_time: 19m, alertname: KubeHeadroomScrapeUnusable}

  - name: "KubeHeadroomScrapeUnusable: a crash loop is left to ExporterRestarting"
    interval: 1m
    input_series:
      - {series: 'headroom_build_info{instance="pod"}', values: '1 stale _x4 1 stale _x4 1 stale _x4 1 stale _x4 1 stale _x4'}
      - {series: 'headroom_start_timestamp_seconds{instance="pod"}', values: '0 stale _x4 360 stale _x4 720 stale _x4 1080 stale _x4 1440 stale _x4'}
    alert_rule_test:
      - {eval_time: 24m, alertname: KubeHeadroomScrapeUnusable}

  - name: "KubeHeadroomExporterNotReady: until the first lists are in"
    interval: 1m
    input_series:
      - {series: 'headroom_ready', values: '0x14 1x9'}
    alert_rule_test:
      - {eval_time: 9m, alertname: KubeHeadroomExporterNotReady}
      - eval_time: 10m
        alertname: KubeHeadroomExporterNotReady
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The exporter has not managed to list nodes and pods.
              description: >-
                The exporter runs but serves no node figures. Read its log: it usually lacks a right or a route to the
                API server.
              runbook_url: docs/runbooks/KubeHeadroomExporterNotReady.md
      - {eval_time: 15m, alertname: KubeHeadroomExporterNotReady}

  - name: "KubeHeadroomExporterNotReady: near-miss, a slow start"
    interval: 1m
    input_series:
      - {series: 'headroom_ready', values: '0x9 1x9'}
    alert_rule_test:
      - {eval_time: 10m, alertname: KubeHeadroomExporterNotReady}
      - {eval_time: 11m, alertname: KubeHeadroomExporterNotReady}

  - name: "KubeHeadroomShardMissing: one of three never came up"
    interval: 1m
    input_series:
      - {series: 'headroom_shard_info{shard="0", shards="3"}', values: '1x30'}
      - {series: 'headroom_shard_info{shard="1", shards="3"}', values: '1x30'}
      - {series: 'headroom_shard_info{shard="2", shards="3"}', values: '_x15 1x15'}
    alert_rule_test:
      - {eval_time: 9m, alertname: KubeHeadroomShardMissing}
      - eval_time: 10m
        alertname: KubeHeadroomShardMissing
        exp_alerts:
          - exp_labels: {shards: "3", severity: warning}
            exp_annotations:
              summary: A shard of the exporter is not being scraped.
              description: >-
                Only 2 of 3 shards report, so the other shards' nodes have no alerts. Look at the pods of the exporter's
                StatefulSet.
              runbook_url: docs/runbooks/KubeHeadroomShardMissing.md
      - {eval_time: 15m, alertname: KubeHeadroomShardMissing}

  - name: "KubeHeadroomShardMissing: near-miss, shards restart one after another"
    interval: 1m
    input_series:
      - {series: 'headroom_shard_info{shard="0", shards="6"}', values: '1x0 stale _ 1x20'}
      - {series: 'headroom_shard_info{shard="1", shards="6"}', values: '1x2 stale _ 1x20'}
      - {series: 'headroom_shard_info{shard="2", shards="6"}', values: '1x4 stale _ 1x20'}
      - {series: 'headroom_shard_info{shard="3", shards="6"}', values: '1x6 stale _ 1x20'}
      - {series: 'headroom_shard_info{shard="4", shards="6"}', values: '1x8 stale _ 1x20'}
      - {series: 'headroom_shard_info{shard="5", shards="6"}', values: '1x10 stale _ 1x20'}
    alert_rule_test:
      - {eval_time: 11m, alertname: KubeHeadroomShardMissing}
      - {eval_time: 12m, alertname: KubeHeadroomShardMissing}
      - {eval_time: 13m, alertname: KubeHeadroomShardMissing}

  - name: "KubeHeadroomExporterAbsent: it was there"
    interval: 1m
    input_series:
      - {series: 'headroom_build_info', values: '1x4 stale _x14 1x9'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomExporterAbsent}
      - eval_time: 15m
        alertname: KubeHeadroomExporterAbsent
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Prometheus gets nothing from the exporter.
              description: >-
                No other kube-headroom alert can fire. Check that the exporter's pod runs and that Prometheus lists it
                as a target.
              runbook_url: docs/runbooks/KubeHeadroomExporterAbsent.md
      - {eval_time: 20m, alertname: KubeHeadroomExporterAbsent}

  - name: "KubeHeadroomExporterAbsent: it never was"
    interval: 1m
    input_series: []
    alert_rule_test:
      - {eval_time: 9m, alertname: KubeHeadroomExporterAbsent}
      - eval_time: 10m
        alertname: KubeHeadroomExporterAbsent
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Prometheus gets nothing from the exporter.
              description: >-
                No other kube-headroom alert can fire. Check that the exporter's pod runs and that Prometheus lists it
                as a target.
              runbook_url: docs/runbooks/KubeHeadroomExporterAbsent.md

  - name: "KubeHeadroomExporterAbsent: near-miss, back in time"
    interval: 1m
    input_series:
      - {series: 'headroom_build_info', values: '1x4 stale _x9 1x9'}
    alert_rule_test:
      - {eval_time: 15m, alertname: KubeHeadroomExporterAbsent}
      - {eval_time: 16m, alertname: KubeHeadroomExporterAbsent}

  - name: "KubeHeadroomExporterAbsent: one cluster of two"
    interval: 1m
    input_series:
      - {series: 'headroom_build_info{cluster="east"}', values: '1x4 stale'}
      - {series: 'headroom_build_info{cluster="west"}', values: '1x20'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomExporterAbsent}
      - eval_time: 15m
        alertname: KubeHeadroomExporterAbsent
        exp_alerts:
          - exp_labels: {cluster: east, severity: warning}
            exp_annotations:
              summary: Prometheus gets nothing from the exporter.
              description: >-
                No other kube-headroom alert can fire. Check that the exporter's pod runs and that Prometheus lists it
                as a target.
              runbook_url: docs/runbooks/KubeHeadroomExporterAbsent.md
