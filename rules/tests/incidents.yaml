rule_files: [../nodes.yaml, ../eviction.yaml, ../incidents.yaml]
group_eval_order: [kube-headroom.nodes, kube-headroom.eviction, kube-headroom.incidents]
evaluation_interval: 1m
tests:
  - name: "KubeHeadroomNodeOOMKill: names the victim and the cause"
    interval: 1m
    input_series:
      - {series: 'headroom_node_recent_incidents{node="a", kind="node_oom", resource="memory"}', values: '_x5 1x9 stale'}
      - {series: 'headroom_node_incident_timestamp_seconds{node="a", kind="node_oom", resource="memory", cause="shop/Deployment/cart", victim="shop/web-0"}', values: '_x5 290x40'}
      - {series: 'headroom_node_recent_incidents{node="near-miss", kind="container_oom", resource="memory"}', values: '3x40'}
      - {series: 'headroom_node_recent_incidents{node="near-miss", kind="unknown_oom", resource="memory"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomNodeOOMKill}
      - eval_time: 5m
        alertname: KubeHeadroomNodeOOMKill
        exp_alerts: &killed
          - exp_labels: {node: a, severity: critical}
            exp_annotations:
              summary: A node ran out of memory, and the kernel killed a process.
              description: >-
                a ran out of memory before its kubelet could evict. The kernel killed a container of pod shop/web-0.
                The cause was shop/Deployment/cart. For the limit to set, open the node's page or run
                `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomNodeOOMKill.md
      - {eval_time: 20m, alertname: KubeHeadroomNodeOOMKill}

  - name: "KubeHeadroomNodeOOMKill: no second page, also when the first one ends before the kill stops being recent"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x60'}
      - {series: 'headroom_node_outlook_time_left_seconds{node="a", resource="memory"}', values: '200x2 stale'}
      - {series: 'headroom_node_recent_incidents{node="a", kind="node_oom", resource="memory"}', values: '_x15 1x9 stale'}
      - {series: 'headroom_node_incident_timestamp_seconds{node="a", kind="node_oom", resource="memory"}', values: '_x15 890x40'}
    alert_rule_test:
      - {eval_time: 15m, alertname: KubeHeadroomNodeOOMKill}
      - {eval_time: 21m, alertname: KubeHeadroomNodeOOMKill}
      - {eval_time: 27m, alertname: KubeHeadroomNodeOOMKill}

  - name: "KubeHeadroomNodeOOMKill: an old page, one for the disk, or one that follows, does not stand for it"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x60'}
      - {series: 'headroom_node_outlook_time_left_seconds{node="a", resource="memory"}', values: '200x2 stale _x28 200x9'}
      - {series: 'headroom_node_outlook_time_left_seconds{node="a", resource="disk"}', values: '200x60'}
      - {series: 'headroom_node_recent_incidents{node="a", kind="node_oom", resource="memory"}', values: '_x30 1x9 stale'}
      - {series: 'headroom_node_incident_timestamp_seconds{node="a", kind="node_oom", resource="memory", cause="shop/Deployment/cart", victim="shop/web-0"}', values: '_x30 1790x20'}
    alert_rule_test:
      - {eval_time: 30m, alertname: KubeHeadroomNodeOOMKill, exp_alerts: *killed}
      - {eval_time: 36m, alertname: KubeHeadroomNodeOOMKill, exp_alerts: *killed}

  - name: "KubeHeadroomPodsEvicted: names the victim and the cause, and not a pod's own limit"
    interval: 1m
    input_series:
      - {series: 'headroom_node_recent_incidents{node="a", kind="eviction", resource="disk"}', values: '_x5 3x9 stale'}
      - {series: 'headroom_node_recent_incidents{node="a", kind="eviction", resource="inodes"}', values: '_x5 1x9 stale'}
      - {series: 'headroom_node_incident_timestamp_seconds{node="a", kind="eviction", resource="disk", cause="ci/Job/build", victim="shop/web-0"}', values: '_x5 290x40'}
      - {series: 'headroom_node_incident_timestamp_seconds{node="a", kind="eviction", resource="inodes", victim="shop/web-1"}', values: '_x5 280x40'}
      - {series: 'headroom_node_recent_incidents{node="near-miss", kind="storage_limit", resource="disk"}', values: '1x40'}
      - {series: 'headroom_node_recent_incidents{node="near-miss", kind="refusal", resource="memory"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomPodsEvicted}
      - eval_time: 5m
        alertname: KubeHeadroomPodsEvicted
        exp_alerts:
          - exp_labels: {node: a, cause: disk, severity: warning}
            exp_annotations:
              summary: A kubelet evicted pods because its node was short of a resource.
              description: >-
                a evicted 4 pod(s) in the last 10 minutes (cause: disk). The last was shop/web-0. The shortage came
                from ci/Job/build. For what to change, open the node's page or run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomPodsEvicted.md
      - {eval_time: 20m, alertname: KubeHeadroomPodsEvicted}

  - name: "KubeHeadroomPodsEvicted: a running pod that a restarted kubelet ended, noticed after a long outage"
    interval: 1m
    input_series:
      - {series: 'headroom_node_recent_incidents{node="a", kind="displacement", resource="memory"}', values: '_x40 1x9 stale'}
      - {series: 'headroom_node_incident_timestamp_seconds{node="a", kind="displacement", resource="memory", victim="shop/web-0"}', values: '_x40 60x9'}
    alert_rule_test:
      - eval_time: 40m
        alertname: KubeHeadroomPodsEvicted
        exp_alerts:
          - exp_labels: {node: a, cause: other, severity: warning}
            exp_annotations:
              summary: A kubelet evicted pods because its node was short of a resource.
              description: >-
                a evicted 1 pod(s) in the last 10 minutes (cause: other). The last was shop/web-0, which no longer
                fitted when the kubelet restarted. For what to change, open the node's page or run
                `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomPodsEvicted.md

  - name: "KubeHeadroomImageGCIneffective: due for three rounds, unless the disk has a ticket already"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_info{node="low"}', values: '1x60'}
      - {series: 'headroom_node_image_gc_headroom_bytes{node="a"}', values: '-1000x19 1000x40'}
      - {series: 'headroom_node_image_gc_to_free_bytes{node="a"}', values: '4294967296x19 0x40'}
      - {series: 'headroom_node_unused_images_bytes{node="a"}', values: '1048576x60'}
      - {series: 'headroom_node_outlook_info{node="a", resource="disk", cause="ci/Job/build"}', values: '1x60'}
      - {series: 'headroom_node_image_gc_headroom_bytes{node="near-miss"}', values: '-1000x9 1000x50'}
      - {series: 'headroom_node_image_gc_headroom_bytes{node="low"}', values: '-1000x60'}
      - {series: 'headroom_node_outlook_used_ratio{node="low", resource="disk", limits_fit="false"}', values: '0.97x60'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomImageGCIneffective}
      - eval_time: 15m
        alertname: KubeHeadroomImageGCIneffective
        exp_alerts:
          - exp_labels: {node: a, severity: warning}
            exp_annotations:
              summary: Garbage collection does not free enough.
              description: >-
                The image disk of a stays above the level at which image GC starts. GC wants to free 4GiB. Unused
                images take about 1MiB. The largest user is ci/Job/build. For what fills the disk, run
                `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomImageGCIneffective.md
      - {eval_time: 25m, alertname: KubeHeadroomImageGCIneffective}

  - name: "KubeHeadroomImageGCIneffective: container GC that keeps failing"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x60'}
      - {series: 'headroom_node_recent_incidents{node="a", kind="container_gc", resource="disk"}', values: '9x30'}
      - {series: 'headroom_node_finding{node="a", check="gc_fell_short", severity="warning"}', values: '1x30'}
    alert_rule_test:
      - eval_time: 15m
        alertname: KubeHeadroomImageGCIneffective
        exp_alerts:
          - exp_labels: {node: a, severity: warning}
            exp_annotations:
              summary: Garbage collection does not free enough.
              description: Container GC keeps failing on a. For what fills the disk, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomImageGCIneffective.md
