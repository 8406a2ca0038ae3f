rule_files: [../nodes.yaml, ../exporter.yaml, ../capacity.yaml]
group_eval_order: [kube-headroom.nodes, kube-headroom.exporter, kube-headroom.capacity]
evaluation_interval: 1m
tests:
  - name: "KubeHeadroomNoSpareNode: cordoned and dead nodes offer no room"
    interval: 1m
    input_series:
      - {series: 'headroom_node_ready{node="large"}', values: '1x60'}
      - {series: 'headroom_node_unschedulable{node="large"}', values: '0x60'}
      - {series: 'headroom_node_allocatable{node="large", resource="memory"}', values: '17179869184x60'}
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="requests"}', values: '8589934592x34 1073741824x9'}
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="pods_use"}', values: '6442450944x34 1073741824x9'}
      - {series: 'headroom_node_ready{node="small"}', values: '1x60'}
      - {series: 'headroom_node_unschedulable{node="small"}', values: '0x60'}
      - {series: 'headroom_node_allocatable{node="small", resource="memory"}', values: '8589934592x60'}
      - {series: 'headroom_shard_amount{shard="1", resource="memory", measure="requests"}', values: '4294967296x60'}
      - {series: 'headroom_shard_amount{shard="1", resource="memory", measure="pods_use"}', values: '4294967296x60'}
      - {series: 'headroom_node_ready{node="cordoned"}', values: '1x60'}
      - {series: 'headroom_node_unschedulable{node="cordoned"}', values: '1x60'}
      - {series: 'headroom_node_allocatable{node="cordoned", resource="memory"}', values: '8589934592x60'}
      - {series: 'headroom_node_ready{node="dead"}', values: '0x60'}
      - {series: 'headroom_node_unschedulable{node="dead"}', values: '0x60'}
      - {series: 'headroom_node_allocatable{node="dead", resource="memory"}', values: '8589934592x60'}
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
      - {series: 'headroom_node_ready{node="large"}', values: '1x60'}
      - {series: 'headroom_node_unschedulable{node="large"}', values: '0x60'}
      - {series: 'headroom_node_allocatable{node="large", resource="memory"}', values: '17179869184x60'}
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="requests"}', values: '4294967296x60'}
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="pods_use"}', values: '4294967296x60'}
      - {series: 'headroom_node_ready{node="small"}', values: '1x60'}
      - {series: 'headroom_node_unschedulable{node="small"}', values: '0x60'}
      - {series: 'headroom_node_allocatable{node="small", resource="memory"}', values: '8589934592x60'}
      - {series: 'headroom_shard_amount{shard="1", resource="memory", measure="requests"}', values: '4294967296x60'}
      - {series: 'headroom_shard_amount{shard="1", resource="memory", measure="pods_use"}', values: '4294967296x60'}
    alert_rule_test:
      - {eval_time: 40m, alertname: KubeHeadroomNoSpareNode}

  - name: "KubeHeadroomNoSpareNode: a cluster of one node"
    interval: 1m
    input_series:
      - {series: 'headroom_node_ready{node="only"}', values: '1x60'}
      - {series: 'headroom_node_unschedulable{node="only"}', values: '0x60'}
      - {series: 'headroom_node_allocatable{node="only", resource="memory"}', values: '17179869184x60'}
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="requests"}', values: '8589934592x60'}
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="pods_use"}', values: '8589934592x60'}
    alert_rule_test:
      - {eval_time: 40m, alertname: KubeHeadroomNoSpareNode}

  - name: "KubeHeadroomNoSpareNode: no verdict while a shard is missing"
    interval: 1m
    input_series:
      - {series: 'headroom_shard_info{shard="0", shards="2"}', values: '1x60'}
      - {series: 'headroom_node_ready{node="large"}', values: '1x60'}
      - {series: 'headroom_node_unschedulable{node="large"}', values: '0x60'}
      - {series: 'headroom_node_allocatable{node="large", resource="memory"}', values: '17179869184x60'}
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="requests"}', values: '8589934592x60'}
      - {series: 'headroom_shard_amount{shard="0", resource="memory", measure="pods_use"}', values: '6442450944x60'}
      - {series: 'headroom_node_ready{node="small"}', values: '1x60'}
      - {series: 'headroom_node_unschedulable{node="small"}', values: '0x60'}
      - {series: 'headroom_node_allocatable{node="small", resource="memory"}', values: '8589934592x60'}
      - {series: 'headroom_shard_amount{shard="1", resource="memory", measure="requests"}', values: '4294967296x60'}
      - {series: 'headroom_shard_amount{shard="1", resource="memory", measure="pods_use"}', values: '4294967296x60'}
    alert_rule_test:
      - {eval_time: 40m, alertname: KubeHeadroomNoSpareNode}
