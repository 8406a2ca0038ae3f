rule_files: [../nodes.yaml, ../eviction.yaml, ../incidents.yaml]
group_eval_order: [kube-headroom.nodes, kube-headroom.eviction, kube-headroom.incidents]
evaluation_interval: 1m
tests:
  - name: "KubeHeadroomNodeOOMKill: names the victim and the cause"
    interval: 1m
    input_series:
      - {series: 'headroom_incident_timestamp_seconds{incident="k1", node="a", kind="node_oom", resource="memory", victim="shop/web-0", cause="ci/Job/build", certainty="cause", workload="ci/Job/build"}', values: '_x5 290x9 stale'}
      - {series: 'headroom_incident_timestamp_seconds{incident="k2", node="near-miss", kind="container_oom", resource="memory"}', values: '10x9'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomNodeOOMKill}
      - eval_time: 5m
        alertname: KubeHeadroomNodeOOMKill
        exp_alerts:
          - exp_labels: {node: a, workload: ci/Job/build, severity: critical}
            exp_annotations:
              summary: a ran out of memory without warning, because of ci/build
              description: The kernel killed a container of pod shop/web-0. The cause was ci/Job/build. For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomNodeOOMKill.md
      - {eval_time: 19m, alertname: KubeHeadroomNodeOOMKill}

  - name: "KubeHeadroomNodeOOMKill: no second page, also when the first one ends before the kill stops being served"
    interval: 1m
    input_series:
      - {series: 'headroom_shortage_least_time_left_seconds{node="a", resource="memory"}', values: '200x5 stale'}
      - {series: 'headroom_incident_timestamp_seconds{incident="k1", node="a", kind="node_oom", resource="memory", victim="shop/web-0", cause="ci/Job/build", certainty="cause", workload="ci/Job/build"}', values: '_x5 290x9 stale'}
    alert_rule_test:
      - {eval_time: 5m, alertname: KubeHeadroomNodeOOMKill}
      - {eval_time: 18m, alertname: KubeHeadroomNodeOOMKill}

  - name: "KubeHeadroomNodeOOMKill: an earlier page, a ticket, or a page for the disk does not stand for it"
    interval: 1m
    input_series:
      - {series: 'headroom_shortage_least_time_left_seconds{node="a", resource="memory"}', values: '200x2 stale _x4 900x20'}
      - {series: 'headroom_shortage_least_time_left_seconds{node="a", resource="disk"}', values: '200x30'}
      - {series: 'headroom_incident_timestamp_seconds{incident="k1", node="a", kind="node_oom", resource="memory", cause="ci/Job/build", certainty="suspect"}', values: '_x10 590x9 stale'}
    alert_rule_test:
      - eval_time: 10m
        alertname: KubeHeadroomNodeOOMKill
        exp_alerts:
          - exp_labels: {node: a, severity: critical}
            exp_annotations:
              summary: a ran out of memory without warning
              description: The kernel killed a process. The cause is not known. A suspect is ci/Job/build. For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomNodeOOMKill.md

  - name: "KubeHeadroomPodsEvicted: one alert for each victim, and none for a pod's own limit"
    interval: 1m
    input_series:
      - {series: 'headroom_incident_timestamp_seconds{incident="k1", node="a", kind="eviction", resource="inodes", victim="shop/web-0", cause="ci/Job/build", certainty="cause", workload="ci/Job/build", victim_role="bystander"}', values: '_x5 290x9 stale'}
      # The same kill, from a replica that did not see what grew.
      - {series: 'headroom_incident_timestamp_seconds{incident="k1", node="a", kind="eviction", resource="inodes", victim="shop/web-0", cause="ci/Job/build", certainty="suspect"}', values: '_x5 290x9 stale'}
      - {series: 'headroom_incident_timestamp_seconds{incident="k2", node="a", kind="node_oom", resource="memory", victim="shop/web-1", cause="ci/Job/test", certainty="suspect"}', values: '_x6 350x9 stale'}
      - {series: 'headroom_incident_timestamp_seconds{incident="k3", node="a", kind="displacement", resource="memory", victim="shop/web-2"}', values: '_x6 350x9 stale'}
      - {series: 'headroom_shortage_info{node="a", workload="ci/Job/build", details="This is a loop: so."}', values: '_x6 1x9'}
      - {series: 'headroom_incident_timestamp_seconds{incident="k4", node="near-miss", kind="storage_limit", resource="disk"}', values: '10x9'}
      - {series: 'headroom_incident_timestamp_seconds{incident="k5", node="near-miss", kind="refusal", resource="memory"}', values: '10x9'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomPodsEvicted}
      - eval_time: 5m
        alertname: KubeHeadroomPodsEvicted
        exp_alerts:
          - exp_labels: {node: a, incident: k1, kind: eviction, resource: inodes, cause: disk, victim: shop/web-0, workload: ci/Job/build, severity: warning}
            exp_annotations:
              summary: a evicted shop/web-0 for inodes, because of ci/build
              description: The cause was ci/Job/build. The victim was a bystander. For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomPodsEvicted.md
      - eval_time: 6m
        alertname: KubeHeadroomPodsEvicted
        exp_alerts:
          - exp_labels: {node: a, incident: k1, kind: eviction, resource: inodes, cause: disk, victim: shop/web-0, workload: ci/Job/build, severity: warning}
            exp_annotations:
              summary: a evicted shop/web-0 for inodes, because of ci/build
              description: The cause was ci/Job/build. The victim was a bystander. This is a loop. For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomPodsEvicted.md
          - exp_labels: {node: a, incident: k2, kind: node_oom, resource: memory, cause: node_oom, victim: shop/web-1, severity: warning}
            exp_annotations:
              summary: a ran out of memory and killed shop/web-1
              description: The cause is not known. A suspect is ci/Job/test. For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomPodsEvicted.md
          - exp_labels: {node: a, incident: k3, kind: displacement, resource: memory, cause: other, victim: shop/web-2, severity: warning}
            exp_annotations:
              summary: a ended shop/web-2, which no longer fitted when the kubelet restarted
              description: For the figures and the fix, run `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomPodsEvicted.md
      - {eval_time: 20m, alertname: KubeHeadroomPodsEvicted}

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
      - {series: 'headroom_shortage_opened_timestamp_seconds{node="low", resource="disk"}', values: '0x60'}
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
