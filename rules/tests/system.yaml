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
              summary: A node is short of something that the kubelet does not evict for.
              description: >-
                a spends half its time or more waiting for its disks. Run `kube-headroom explain a` for the figures and
                the fix.
              runbook_url: docs/runbooks/KubeHeadroomNodeStrained.md
      - {eval_time: 25m, alertname: KubeHeadroomNodeStrained}

  - name: "KubeHeadroomSystemAboveReserve: one alert a pool, also where nothing is reserved"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_info{node="b", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_info{node="bare", pool="kubeadm"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss", pool="db"}', values: '1x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="a", component="pods"}', values: '4294967296x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="a", component="kubelet"}', values: '104857600x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="a", component="other"}', values: '629145600x34 0x9'}
      - {series: 'headroom_node_component_working_set_bytes{node="b", component="pods"}', values: '4294967296x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="b", component="kubelet"}', values: '104857600x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="b", component="other"}', values: '471859200x34 0x9'}
      - {series: 'headroom_node_component_working_set_bytes{node="bare", component="pods"}', values: '4294967296x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="bare", component="kubelet"}', values: '104857600x34 stale'}
      - {series: 'headroom_node_component_working_set_bytes{node="bare", component="other"}', values: '209715200x34 stale'}
      - {series: 'headroom_node_component_working_set_bytes{node="near-miss", component="pods"}', values: '4294967296x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="near-miss", component="kubelet"}', values: '104857600x60'}
      - {series: 'headroom_node_component_working_set_bytes{node="near-miss", component="other"}', values: '418381824x60'}
      - {series: 'headroom_node_system_reserve{node="a", resource="memory"}', values: '524288000x60'}
      - {series: 'headroom_node_system_reserve{node="b", resource="memory"}', values: '524288000x60'}
      - {series: 'headroom_node_system_reserve{node="bare", resource="memory"}', values: '0x60'}
      - {series: 'headroom_node_system_reserve{node="near-miss", resource="memory"}', values: '524288000x60'}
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
                `kube-headroom advise` for a reserve that covers it.
              runbook_url: docs/runbooks/KubeHeadroomSystemAboveReserve.md
          - exp_labels: {pool: kubeadm, severity: info}
            exp_annotations:
              summary: System daemons use more memory than is reserved for them.
              description: >-
                In pool kubeadm, everything outside pods uses up to 300MiB more memory than a node reserves. Run
                `kube-headroom advise` for a reserve that covers it.
              runbook_url: docs/runbooks/KubeHeadroomSystemAboveReserve.md
      - {eval_time: 40m, alertname: KubeHeadroomSystemAboveReserve}
