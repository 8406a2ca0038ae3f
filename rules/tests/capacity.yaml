rule_files: [../nodes.yaml, ../exporter.yaml, ../capacity.yaml]
group_eval_order: [kube-headroom.nodes, kube-headroom.exporter, kube-headroom.capacity]
evaluation_interval: 1m
tests:
  - name: "KubeHeadroomNoSpareNode: the largest node of any shard is lost"
    interval: 1m
    input_series:
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="schedulable"}', values: '17179869184x60'}
      - {series: 'headroom_shard_largest_schedulable{shard="0", resource="memory"}', values: '17179869184x60'}
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="requests"}', values: '8589934592x34 1073741824x9'}
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="pods_use"}', values: '6442450944x34 1073741824x9'}
      - {series: 'headroom_shard_amount{shard="1", resource="memory", measure="schedulable"}', values: '8589934592x60'}
      - {series: 'headroom_shard_largest_schedulable{shard="1", resource="memory"}', values: '8589934592x60'}
      - {series: 'headroom_shard_amount{shard="1", resource="memory", measure="requests"}', values: '4294967296x60'}
      - {series: 'headroom_shard_amount{shard="1", resource="memory", measure="pods_use"}', values: '4294967296x60'}
    alert_rule_test:
      - {eval_time: 29m, alertname: KubeHeadroomNoSpareNode}
      - eval_time: 30m
        alertname: KubeHeadroomNoSpareNode
        exp_alerts:
          - exp_labels: {resource: memory, measure: requests, severity: info}
            exp_annotations:
              summary: The cluster's pods would not fit after losing its largest node.
              description: >-
                Without the largest node, the pods' memory requests would be 150% of what is allocatable. Add a node,
                unless an autoscaler would.
              runbook_url: docs/runbooks/KubeHeadroomNoSpareNode.md
          - exp_labels: {resource: memory, measure: working_set, severity: info}
            exp_annotations:
              summary: The cluster's pods would not fit after losing its largest node.
              description: >-
                Without the largest node, the pods' memory working set would be 125% of what is allocatable. Add a node,
                unless an autoscaler would.
              runbook_url: docs/runbooks/KubeHeadroomNoSpareNode.md
      - {eval_time: 35m, alertname: KubeHeadroomNoSpareNode}

  - name: "KubeHeadroomNoSpareNode: near-miss, an exact fit"
    interval: 1m
    input_series:
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="schedulable"}', values: '17179869184x60'}
      - {series: 'headroom_shard_largest_schedulable{shard="0", resource="memory"}', values: '17179869184x60'}
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="requests"}', values: '4294967296x60'}
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="pods_use"}', values: '4294967296x60'}
      - {series: 'headroom_shard_amount{shard="1", resource="memory", measure="schedulable"}', values: '8589934592x60'}
      - {series: 'headroom_shard_largest_schedulable{shard="1", resource="memory"}', values: '8589934592x60'}
      - {series: 'headroom_shard_amount{shard="1", resource="memory", measure="requests"}', values: '4294967296x60'}
      - {series: 'headroom_shard_amount{shard="1", resource="memory", measure="pods_use"}', values: '4294967296x60'}
    alert_rule_test:
      - {eval_time: 40m, alertname: KubeHeadroomNoSpareNode}

  - name: "KubeHeadroomNoSpareNode: a cluster of one node"
    interval: 1m
    input_series:
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="schedulable"}', values: '17179869184x60'}
      - {series: 'headroom_shard_largest_schedulable{shard="0", resource="memory"}', values: '17179869184x60'}
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="requests"}', values: '8589934592x60'}
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="pods_use"}', values: '8589934592x60'}
    alert_rule_test:
      - {eval_time: 40m, alertname: KubeHeadroomNoSpareNode}

  - name: "KubeHeadroomNoSpareNode: no verdict while a shard is missing"
    interval: 1m
    input_series:
      - {series: 'headroom_shard_info{shard="0", shards="2"}', values: '1x60'}
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="schedulable"}', values: '17179869184x60'}
      - {series: 'headroom_shard_largest_schedulable{shard="0", resource="memory"}', values: '17179869184x60'}
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="requests"}', values: '8589934592x60'}
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="pods_use"}', values: '6442450944x60'}
      - {series: 'headroom_shard_amount{shard="1", resource="memory", measure="schedulable"}', values: '8589934592x60'}
      - {series: 'headroom_shard_largest_schedulable{shard="1", resource="memory"}', values: '8589934592x60'}
      - {series: 'headroom_shard_amount{shard="1", resource="memory", measure="requests"}', values: '4294967296x60'}
      - {series: 'headroom_shard_amount{shard="1", resource="memory", measure="pods_use"}', values: '4294967296x60'}
    alert_rule_test:
      - {eval_time: 40m, alertname: KubeHeadroomNoSpareNode}
