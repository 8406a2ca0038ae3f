rule_files: [../nodes.yaml, ../tuning.yaml]
group_eval_order: [kube-headroom.nodes, kube-headroom.tuning]
evaluation_interval: 1m
tests:
  - name: "KubeHeadroomTunedWrongProfile: names both profiles"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a", pool="worker"}', values: '1x60'}
      - {series: 'headroom_node_info{node="b", pool="worker"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss", pool="worker"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="a"}', values: '-86400x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="b"}', values: '-86400x60'}
      - {series: 'headroom_node_finding{node="a", check="tuned_wrong_profile", severity="warning"}', values: '1x19 stale'}
      - {series: 'headroom_node_finding{node="b", check="tuned_wrong_profile", severity="warning"}', values: '1x19 stale'}
      # It joined a moment ago.
      - {series: 'headroom_node_created_timestamp_seconds{node="near-miss"}', values: '300x60'}
      - {series: 'headroom_node_finding{node="near-miss", check="tuned_wrong_profile", severity="warning"}', values: '_x5 1x10 stale'}
      - {series: 'headroom_node_tuned_profile_info{node="a", expected="low-latency", applied="openshift-node"}', values: '1x19'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomTunedWrongProfile}
      - eval_time: 15m
        alertname: KubeHeadroomTunedWrongProfile
        exp_alerts:
          - exp_labels: {pool: worker, severity: warning}
            exp_annotations:
              summary: Nodes run another TuneD profile than their rules select.
              description: >-
                The wrong TuneD profile is applied on 2 node(s) of pool worker. a has openshift-node in place of
                low-latency. Run `oc get profile -n openshift-cluster-node-tuning-operator`.
              runbook_url: docs/runbooks/KubeHeadroomTunedWrongProfile.md
      - {eval_time: 25m, alertname: KubeHeadroomTunedWrongProfile}

  - name: "KubeHeadroomTunedDegraded: one alert a pool"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a", pool="worker"}', values: '1x60'}
      - {series: 'headroom_node_info{node="b", pool="worker"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss", pool="worker"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="a"}', values: '-86400x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="b"}', values: '-86400x60'}
      - {series: 'headroom_node_finding{node="a", check="tuned_degraded", severity="warning"}', values: '1x19 stale'}
      - {series: 'headroom_node_finding{node="b", check="tuned_degraded", severity="warning"}', values: '1x19 stale'}
      # It joined a moment ago.
      - {series: 'headroom_node_created_timestamp_seconds{node="near-miss"}', values: '300x60'}
      - {series: 'headroom_node_finding{node="near-miss", check="tuned_degraded", severity="warning"}', values: '_x5 1x10 stale'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomTunedDegraded}
      - eval_time: 15m
        alertname: KubeHeadroomTunedDegraded
        exp_alerts:
          - exp_labels: {pool: worker, severity: warning}
            exp_annotations:
              summary: TuneD could not apply all of a profile.
              description: >-
                The TuneD profile is degraded on 2 node(s) of pool worker. Run `oc get profile -n
                openshift-cluster-node-tuning-operator` and read the message.
              runbook_url: docs/runbooks/KubeHeadroomTunedDegraded.md
      - {eval_time: 25m, alertname: KubeHeadroomTunedDegraded}

  - name: "KubeHeadroomTunedDeferred: is only info"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a", pool="worker"}', values: '1x60'}
      - {series: 'headroom_node_finding{node="a", check="tuned_deferred", severity="info"}', values: '1x19 stale'}
      - {series: 'headroom_node_info{node="near-miss", pool="infra"}', values: '1x60'}
      - {series: 'headroom_node_finding{node="near-miss", check="tuned_deferred", severity="info"}', values: '1x9 stale'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomTunedDeferred}
      - eval_time: 15m
        alertname: KubeHeadroomTunedDeferred
        exp_alerts:
          - exp_labels: {pool: worker, severity: info}
            exp_annotations:
              summary: A TuneD change is waiting for a reboot.
              description: >-
                A TuneD change is deferred on 1 node(s) of pool worker. Reboot them when it suits you.
              runbook_url: docs/runbooks/KubeHeadroomTunedDeferred.md
      - {eval_time: 25m, alertname: KubeHeadroomTunedDeferred}

  - name: "KubeHeadroomTunedTie: lasting ties only"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a", pool="worker"}', values: '1x60'}
      - {series: 'headroom_node_finding{node="a", check="tuned_tie", severity="warning"}', values: '1x19 stale'}
      - {series: 'headroom_node_info{node="near-miss", pool="infra"}', values: '1x60'}
      - {series: 'headroom_node_finding{node="near-miss", check="tuned_tie", severity="warning"}', values: '1x9 stale'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomTunedTie}
      - eval_time: 15m
        alertname: KubeHeadroomTunedTie
        exp_alerts:
          - exp_labels: {pool: worker, severity: warning}
            exp_annotations:
              summary: Two Tuned entries of equal priority select the same nodes.
              description: >-
                On 1 node(s) of pool worker, only their order decides between two TuneD profiles. Run `kube-headroom
                check` to see the entries, and give them different priorities.
              runbook_url: docs/runbooks/KubeHeadroomTunedTie.md
      - {eval_time: 25m, alertname: KubeHeadroomTunedTie}

  - name: "KubeHeadroomTunedNeverWins: names the object"
    interval: 1m
    input_series:
      - {series: 'headroom_cluster_finding{check="tuned_never_wins", severity="warning", object="Tuned/late"}', values: '1x19 stale'}
      - {series: 'headroom_cluster_finding{check="tuned_never_wins", severity="warning", object="Tuned/near-miss"}', values: '1x9 stale'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomTunedNeverWins}
      - eval_time: 15m
        alertname: KubeHeadroomTunedNeverWins
        exp_alerts:
          - exp_labels: {object: Tuned/late, severity: warning}
            exp_annotations:
              summary: A Tuned entry can never be selected.
              description: >-
                An entry of Tuned/late comes after one that always applies first, so it is never used. Give it a lower
                priority number.
              runbook_url: docs/runbooks/KubeHeadroomTunedNeverWins.md
      - {eval_time: 25m, alertname: KubeHeadroomTunedNeverWins}

  - name: "KubeHeadroomTunedUnmanaged: left that way"
    interval: 1m
    input_series:
      - {series: 'headroom_cluster_finding{check="tuned_unmanaged", severity="warning", object="Tuned/default"}', values: '1x64 stale'}
    alert_rule_test:
      - {eval_time: 59m, alertname: KubeHeadroomTunedUnmanaged}
      - eval_time: 60m
        alertname: KubeHeadroomTunedUnmanaged
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The Node Tuning Operator is not managing nodes.
              description: >-
                Changes to Tuned objects and node labels have no effect. Set spec.managementState of the Tuned named
                default to Managed.
              runbook_url: docs/runbooks/KubeHeadroomTunedUnmanaged.md
      - {eval_time: 70m, alertname: KubeHeadroomTunedUnmanaged}

  - name: "KubeHeadroomTunedUnmanaged: near-miss, a spell of maintenance"
    interval: 1m
    input_series:
      - {series: 'headroom_cluster_finding{check="tuned_unmanaged", severity="warning", object="Tuned/default"}', values: '1x50 stale'}
    alert_rule_test:
      - {eval_time: 60m, alertname: KubeHeadroomTunedUnmanaged}
