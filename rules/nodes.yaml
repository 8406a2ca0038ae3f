# Recording rules that the other files rely on. docs/alerts.md explains the conventions of all of them.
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

      # Warnings with their node's pool, so that one wrong setting makes one alert.
      - record: node_check:headroom_node_finding:live
        expr: |
          group by (cluster, node, check) (last_over_time(headroom_node_finding{severity="warning"}[4m]))
          * on (cluster, node) group_left (pool) node:headroom_node_info:live
