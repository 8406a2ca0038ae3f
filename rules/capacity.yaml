groups:
  - name: kube-headroom.capacity
    rules:
      - record: cluster_resource:headroom_node_allocatable:without_largest
        expr: |
          sum by (cluster, resource) (
            max by (cluster, shard, resource) (last_over_time(headroom_shard_amount{measure="schedulable"}[4m])))
          - max by (cluster, resource) (last_over_time(headroom_shard_largest_schedulable[4m]))

      - record: cluster_resource:headroom_node_demand:sum
        expr: |
          sum by (cluster, resource, measure) (max by (cluster, shard, resource, measure) (
            last_over_time(headroom_shard_amount{resource=~"cpu|memory", measure="requests"}[4m])
            or label_replace(
              last_over_time(headroom_shard_amount{resource="memory", measure="pods_use"}[4m]), "measure", "working_set", "", "")
          ))

      # Only info, because autoscalers keep no spare node. One node alone leaves 0, and is not judged.
      - alert: KubeHeadroomNoSpareNode
        expr: |
          cluster_resource:headroom_node_demand:sum
          / on (cluster, resource) group_left () (cluster_resource:headroom_node_allocatable:without_largest > 0)
          > 1 # threshold as a share of what is allocatable
          unless on (cluster) cluster:headroom_shard_info:incomplete
        for: 30m
        labels:
          severity: info
        annotations:
          summary: The cluster's pods would not fit after losing its largest node.
          description: >-
            Without the largest node, the pods' {{ $labels.resource }} {{ reReplaceAll "_" " " $labels.measure }}
            would be {{ humanizePercentage $value }} of what is allocatable. Add a node, unless an autoscaler would.
          runbook_url: docs/runbooks/KubeHeadroomNoSpareNode.md
