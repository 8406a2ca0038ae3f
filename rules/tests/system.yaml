rule_files: [../nodes.yaml, ../system.yaml]
group_eval_order: [kube-headroom.nodes, kube-headroom.system]
evaluation_interval: 1m
tests:
  - name: "KubeHeadroomNodeStrained: a stall that lasts"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x90'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x90'}
      - {series: 'headroom_node_finding{node="a", check="io_stall", severity="warning"}', values: '1x19 stale'}
      - {series: 'headroom_node_finding{node="near-miss", check="io_stall", severity="warning"}', values: '1x9 stale'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomNodeStrained}
      - eval_time: 15m
        alertname: KubeHeadroomNodeStrained
        exp_alerts:
          - exp_labels: {node: a, check: io_stall, severity: warning}
            exp_annotations:
              summary: A node is in trouble that the kubelet does not evict for.
              description: >-
                a spends half its time or more waiting for its disks. Run `kube-headroom explain a` for the figures and
                the fix.
              runbook_url: docs/runbooks/KubeHeadroomNodeStrained.md
      - {eval_time: 25m, alertname: KubeHeadroomNodeStrained}

  - name: "KubeHeadroomSystemAboveReserve: one alert a pool, also where nothing is reserved"
    interval: 1m
    input_series:
      - {series: 'headroom_pool_system_above_reserve_bytes{shard="0", pool="web"}', values: '209715200x34 -419430400x9'}
      - {series: 'headroom_pool_system_above_reserve_bytes{shard="1", pool="web"}', values: '52428800x34 -419430400x9'}
      - {series: 'headroom_pool_system_above_reserve_bytes{shard="0", pool="kubeadm"}', values: '314572800x34 stale'}
      - {series: 'headroom_pool_system_above_reserve_bytes{shard="0", pool="near-miss"}', values: '-1048576x60'}
    alert_rule_test:
      - {eval_time: 29m, alertname: KubeHeadroomSystemAboveReserve}
      - eval_time: 30m
        alertname: KubeHeadroomSystemAboveReserve
        exp_alerts:
          - exp_labels: {pool: web, severity: info}
            exp_annotations:
              summary: System daemons use more memory than is reserved for them.
              description: >-
                In pool web, everything outside pods uses up to 200MiB more memory than a node reserves. Run
                `kube-headroom advise --prometheus URL` for a reserve that covers it.
              runbook_url: docs/runbooks/KubeHeadroomSystemAboveReserve.md
          - exp_labels: {pool: kubeadm, severity: info}
            exp_annotations:
              summary: System daemons use more memory than is reserved for them.
              description: >-
                In pool kubeadm, everything outside pods uses up to 300MiB more memory than a node reserves. Run
                `kube-headroom advise --prometheus URL` for a reserve that covers it.
              runbook_url: docs/runbooks/KubeHeadroomSystemAboveReserve.md
      - {eval_time: 40m, alertname: KubeHeadroomSystemAboveReserve}
