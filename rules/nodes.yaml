# Recording rules that the other files rely on. docs/alerts.md explains the conventions of all of them.
# A rule costs what its selectors load, even where the other side of an `and` is empty. So where it can, a rule
# leaves out the few nodes that are gone or new, and does not join with all the others.
groups:
  - name: kube-headroom.nodes
    rules:
      # Each real node, once. A node is gone as soon as an exporter with a working watch stops serving it.
      # If the exporter itself is away, the node is kept for a while.
      - record: node:headroom_node_info:live
        expr: |
          topk by (cluster, node) (1, group by (cluster, node, pool, instance_type) (
            headroom_node_info{profile!="virtual"}
            or (last_over_time(headroom_node_info{profile!="virtual"}[4m])
                unless on (cluster, job, instance)
                  (headroom_watch_up{resource="nodes"} == 1 and on (cluster, job, instance) headroom_ready == 1))
          ))

      # The nodes that are not live, for as long as a rule can still see their last values.
      - record: node:headroom_node_info:gone
        expr: |
          group by (cluster, node) (last_over_time(headroom_node_info[10m]) unless on (cluster, node) node:headroom_node_info:live)

      - record: node:headroom_node_created_timestamp_seconds:recent
        expr: |
          min by (cluster, node) (last_over_time(headroom_node_created_timestamp_seconds[4m]) >= time() - 900)

      # Warnings with their node's pool, so that one wrong setting makes one alert.
      - record: node_check:headroom_node_finding:live
        expr: |
          group by (cluster, node, check) (last_over_time(headroom_node_finding{severity="warning"}[4m]))
          * on (cluster, node) group_left (pool) node:headroom_node_info:live
