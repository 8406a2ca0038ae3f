rule_files: [../nodes.yaml, ../eviction.yaml]
group_eval_order: [kube-headroom.nodes, kube-headroom.eviction]
evaluation_interval: 1m
tests:
  - name: "KubeHeadroomDiskHeadroomLow: only once image GC cannot help"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="full"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_info{node="cycling"}', values: '1x60'}
      - {series: 'headroom_node_info{node="split"}', values: '1x60'}
      # Disks of 100Gi. GC is due at 84% used and eviction comes at 85%.
      - {series: 'headroom_node_eviction_headroom{node="full", signal="imagefs.available", mode="hard"}', values: '536870912x14 21474836480x9'}
      - {series: 'headroom_node_eviction_capacity{node="full", signal="imagefs.available"}', values: '107374182400x60'}
      - {series: 'headroom_node_eviction_headroom{node="full", signal="nodefs.available", mode="hard"}', values: '5905580032x14 26843545600x9'}
      - {series: 'headroom_node_eviction_capacity{node="full", signal="nodefs.available"}', values: '107374182400x60'}
      - {series: 'headroom_node_image_gc_headroom_bytes{node="full"}', values: '-536870912x14 20401094656x9'}
      - {series: 'headroom_node_image_gc_eviction_margin_bytes{node="full"}', values: '1073741824x60'}
      - {series: 'headroom_node_eviction_headroom{node="near-miss", signal="nodefs.available", mode="hard"}', values: '5476083302x30'}
      - {series: 'headroom_node_eviction_capacity{node="near-miss", signal="nodefs.available"}', values: '107374182400x60'}
      # From 80% used to 84.4%, where GC takes five minutes to come round.
      - {series: 'headroom_node_eviction_headroom{node="cycling", signal="imagefs.available", mode="hard"}', values: '5368709120-1073741824x3 644245094x4 5368709120-1073741824x3 644245094x4 5368709120-1073741824x3'}
      - {series: 'headroom_node_eviction_capacity{node="cycling", signal="imagefs.available"}', values: '107374182400x60'}
      - {series: 'headroom_node_image_gc_headroom_bytes{node="cycling"}', values: '4294967296-1073741824x3 -429496730x4 4294967296-1073741824x3 -429496730x4 4294967296-1073741824x3'}
      - {series: 'headroom_node_image_gc_eviction_margin_bytes{node="cycling"}', values: '1073741824x60'}
      # GC has room to act on the image disk, but the root disk is another one.
      - {series: 'headroom_node_eviction_headroom{node="split", signal="imagefs.available", mode="hard"}', values: '3221225472x30'}
      - {series: 'headroom_node_eviction_capacity{node="split", signal="imagefs.available"}', values: '107374182400x60'}
      - {series: 'headroom_node_image_gc_headroom_bytes{node="split"}', values: '2147483648x30'}
      - {series: 'headroom_node_image_gc_eviction_margin_bytes{node="split"}', values: '1073741824x60'}
      - {series: 'headroom_node_eviction_headroom{node="split", signal="nodefs.available", mode="hard"}', values: '2147483648x14 21474836480x9'}
      - {series: 'headroom_node_eviction_capacity{node="split", signal="nodefs.available"}', values: '53687091200x60'}
    alert_rule_test:
      - {eval_time: 9m, alertname: KubeHeadroomDiskHeadroomLow}
      - eval_time: 10m
        alertname: KubeHeadroomDiskHeadroomLow
        exp_alerts:
          - exp_labels: {node: full, severity: warning}
            exp_annotations:
              summary: A node is close to evicting pods for disk space.
              description: >-
                full has 0.5% of a disk left above its eviction threshold (512MiB of imagefs.available), and image GC is
                not making room. Look for large logs, emptyDir volumes and writable layers.
              runbook_url: docs/runbooks/KubeHeadroomDiskHeadroomLow.md
          - exp_labels: {node: split, severity: warning}
            exp_annotations:
              summary: A node is close to evicting pods for disk space.
              description: >-
                split has 4% of a disk left above its eviction threshold (2GiB of nodefs.available), and image GC is not
                making room. Look for large logs, emptyDir volumes and writable layers.
              runbook_url: docs/runbooks/KubeHeadroomDiskHeadroomLow.md
      - {eval_time: 15m, alertname: KubeHeadroomDiskHeadroomLow}

  - name: "KubeHeadroomInodeHeadroomLow: one alert for a disk with two signals"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="full"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_eviction_headroom{node="full", signal="nodefs.inodesFree", mode="hard"}', values: '30000x14 500000x9'}
      - {series: 'headroom_node_eviction_capacity{node="full", signal="nodefs.inodesFree"}', values: '1000000x60'}
      - {series: 'headroom_node_eviction_headroom{node="full", signal="imagefs.inodesFree", mode="hard"}', values: '30000x14 500000x9'}
      - {series: 'headroom_node_eviction_capacity{node="full", signal="imagefs.inodesFree"}', values: '1000000x60'}
      - {series: 'headroom_node_eviction_headroom{node="near-miss", signal="nodefs.inodesFree", mode="hard"}', values: '51000x30'}
      - {series: 'headroom_node_eviction_capacity{node="near-miss", signal="nodefs.inodesFree"}', values: '1000000x60'}
    alert_rule_test:
      - {eval_time: 9m, alertname: KubeHeadroomInodeHeadroomLow}
      - eval_time: 10m
        alertname: KubeHeadroomInodeHeadroomLow
        exp_alerts:
          - exp_labels: {node: full, severity: warning}
            exp_annotations:
              summary: A node is close to evicting pods for inodes.
              description: >-
                full has 3% of a disk's inodes left above its eviction threshold. Find what holds many small files with
                `du --inodes -x /var/lib` on the node.
              runbook_url: docs/runbooks/KubeHeadroomInodeHeadroomLow.md
      - {eval_time: 15m, alertname: KubeHeadroomInodeHeadroomLow}

  - name: "KubeHeadroomPidHeadroomLow: against the threshold of the node"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="forks"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_eviction_headroom{node="forks", signal="pid.available", mode="hard"}', values: '2048x9 20000x9'}
      - {series: 'headroom_node_eviction_capacity{node="forks", signal="pid.available"}', values: '32768x60'}
      - {series: 'headroom_node_eviction_headroom{node="near-miss", signal="pid.available", mode="hard"}', values: '3300x20'}
      - {series: 'headroom_node_eviction_capacity{node="near-miss", signal="pid.available"}', values: '32768x60'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomPidHeadroomLow}
      - eval_time: 5m
        alertname: KubeHeadroomPidHeadroomLow
        exp_alerts:
          - exp_labels: {node: forks, severity: warning}
            exp_annotations:
              summary: A node is close to evicting pods for process IDs.
              description: >-
                forks has 6.25% of its process IDs left above its eviction threshold. Find what leaks threads or
                processes with `ps -eo nlwp,pid,comm --sort=-nlwp` on the node.
              runbook_url: docs/runbooks/KubeHeadroomPidHeadroomLow.md
      - {eval_time: 10m, alertname: KubeHeadroomPidHeadroomLow}

  - name: "KubeHeadroomDiskEvictionPredicted: logs count, image pulls do not"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="logs"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_info{node="pulls"}', values: '1x60'}
      - {series: 'headroom_node_info{node="new"}', values: '1x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="logs"}', values: '-86400x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="near-miss"}', values: '-86400x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="pulls"}', values: '-86400x60'}
      - {series: 'headroom_node_created_timestamp_seconds{node="new"}', values: '0x60'}
      # Of 100Gi, 16.1 are left and GC can add 4. At 0.25 a minute that is 80.4 minutes.
      - {series: 'headroom_node_eviction_headroom{node="logs", signal="imagefs.available", mode="hard"}', values: '21582210662-268435456x20 64424509440x9'}
      - {series: 'headroom_node_eviction_capacity{node="logs", signal="imagefs.available"}', values: '107374182400x60'}
      - {series: 'headroom_node_image_store_bytes{node="logs"}', values: '10737418240x40'}
      - {series: 'headroom_node_eviction_headroom{node="near-miss", signal="imagefs.available", mode="hard"}', values: '21474836480-134217728x40'}
      - {series: 'headroom_node_eviction_capacity{node="near-miss", signal="imagefs.available"}', values: '107374182400x60'}
      - {series: 'headroom_node_image_store_bytes{node="near-miss"}', values: '10737418240x40'}
      - {series: 'headroom_node_eviction_headroom{node="pulls", signal="imagefs.available", mode="hard"}', values: '5368709120-214748365x19 5368709120-214748365x19'}
      - {series: 'headroom_node_eviction_capacity{node="pulls", signal="imagefs.available"}', values: '107374182400x60'}
      - {series: 'headroom_node_image_store_bytes{node="pulls"}', values: '10737418240+214748365x19 10737418240+214748365x19'}
      - {series: 'headroom_node_eviction_headroom{node="new", signal="imagefs.available", mode="hard"}', values: '21474836480-268435456x40'}
      - {series: 'headroom_node_eviction_capacity{node="new", signal="imagefs.available"}', values: '107374182400x60'}
      - {series: 'headroom_node_image_store_bytes{node="new"}', values: '10737418240x40'}
    alert_rule_test:
      - {eval_time: 15m, alertname: KubeHeadroomDiskEvictionPredicted}
      - eval_time: 16m
        alertname: KubeHeadroomDiskEvictionPredicted
        exp_alerts:
          - exp_labels: {node: logs, severity: warning}
            exp_annotations:
              summary: A node's disk is filling with data that image GC cannot free.
              description: >-
                At its present growth, logs starts evicting pods for disk space within about 81 min. Look for a log,
                emptyDir volume or writable layer that keeps growing.
              runbook_url: docs/runbooks/KubeHeadroomDiskEvictionPredicted.md
      - {eval_time: 21m, alertname: KubeHeadroomDiskEvictionPredicted}

  - name: "KubeHeadroomImageGCIneffective: says how much GC wants and how much images take"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="stuck"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_image_gc_headroom_bytes{node="stuck"}', values: '-1073741824x19 4294967296x9'}
      - {series: 'headroom_node_image_gc_to_free_bytes{node="stuck"}', values: '5368709120x19 0x9'}
      - {series: 'headroom_node_image_store_bytes{node="stuck"}', values: '2147483648x30'}
      - {series: 'headroom_node_image_gc_headroom_bytes{node="near-miss"}', values: '-1073741824x9 4294967296 -1073741824x13'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomImageGCIneffective}
      - eval_time: 15m
        alertname: KubeHeadroomImageGCIneffective
        exp_alerts:
          - exp_labels: {node: stuck, severity: warning}
            exp_annotations:
              summary: Image GC is due but does not free enough.
              description: >-
                The image disk of stuck stays above the level at which image GC starts. GC wants to free 5GiB. All
                images together take 2GiB. Find what else fills the disk, or which images are still in use.
              runbook_url: docs/runbooks/KubeHeadroomImageGCIneffective.md
      - {eval_time: 20m, alertname: KubeHeadroomImageGCIneffective}

  - name: "KubeHeadroomEvictionThresholdMet: a soft threshold counts"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="soft"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_eviction_headroom{node="soft", signal="memory.available", mode="soft"}', values: '-83886080x5 1073741824x9'}
      - {series: 'headroom_node_eviction_capacity{node="soft", signal="memory.available"}', values: '8388608000x60'}
      - {series: 'headroom_node_eviction_headroom{node="soft", signal="memory.available", mode="hard"}', values: '1073741824x20'}
      - {series: 'headroom_node_eviction_headroom{node="near-miss", signal="memory.available", mode="hard"}', values: '0x20'}
      - {series: 'headroom_node_eviction_capacity{node="near-miss", signal="memory.available"}', values: '8388608000x60'}
    alert_rule_test:
      - {eval_time: 1m, alertname: KubeHeadroomEvictionThresholdMet}
      - eval_time: 2m
        alertname: KubeHeadroomEvictionThresholdMet
        exp_alerts:
          - exp_labels: {node: soft, signal: memory.available, severity: warning}
            exp_annotations:
              summary: One of a kubelet's eviction thresholds is met.
              description: >-
                On soft, memory.available is past its eviction threshold (headroom -1% of capacity), so the kubelet
                evicts pods or soon will. Run `kube-headroom explain soft`.
              runbook_url: docs/runbooks/KubeHeadroomEvictionThresholdMet.md
      - {eval_time: 6m, alertname: KubeHeadroomEvictionThresholdMet}

  - name: "KubeHeadroomPodsEvicted: the first eviction"
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds', values: '-86400x40'}
      - {series: 'headroom_node_evicted_pods_total{node="first", cause="memory"}', values: '0x14 1x20'}
      - {series: 'headroom_node_evicted_pods_total{node="near-miss", cause="pod_limit"}', values: '0x14 1x20'}
      # Counted before Prometheus began to scrape.
      - {series: 'headroom_node_evicted_pods_total{node="long-ago", cause="memory"}', values: '_x14 7x20'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomPodsEvicted}
      - eval_time: 15m
        alertname: KubeHeadroomPodsEvicted
        exp_alerts:
          - exp_labels: {node: first, cause: memory, severity: warning}
            exp_annotations:
              summary: A kubelet evicted pods because its node was short of a resource.
              description: >-
                first evicted about 1 pod(s) in the last 10 minutes (cause: memory). Run `kubectl get events -A
                --field-selector reason=Evicted` to see which.
              runbook_url: docs/runbooks/KubeHeadroomPodsEvicted.md
      - {eval_time: 26m, alertname: KubeHeadroomPodsEvicted}

  - name: "KubeHeadroomPodsEvicted: before the first scrape of a new node"
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds', values: '-86400x40'}
      - {series: 'headroom_node_created_timestamp_seconds{node="new"}', values: '_x5 280x20'}
      - {series: 'headroom_node_evicted_pods_total{node="new", cause="disk"}', values: '_x5 2x20'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomPodsEvicted}
      - eval_time: 5m
        alertname: KubeHeadroomPodsEvicted
        exp_alerts:
          - exp_labels: {node: new, cause: disk, severity: warning}
            exp_annotations:
              summary: A kubelet evicted pods because its node was short of a resource.
              description: >-
                new evicted about 2 pod(s) in the last 10 minutes (cause: disk). Run `kubectl get events -A
                --field-selector reason=Evicted` to see which.
              runbook_url: docs/runbooks/KubeHeadroomPodsEvicted.md
      - {eval_time: 16m, alertname: KubeHeadroomPodsEvicted}

  - name: "KubeHeadroomPodsEvicted: before the first scrape of a new exporter"
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds', values: '_x5 280x20'}
      - {series: 'headroom_node_evicted_pods_total{node="first", cause="memory"}', values: '_x5 1x20'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomPodsEvicted}
      - eval_time: 5m
        alertname: KubeHeadroomPodsEvicted
        exp_alerts:
          - exp_labels: {node: first, cause: memory, severity: warning}
            exp_annotations:
              summary: A kubelet evicted pods because its node was short of a resource.
              description: >-
                first evicted about 1 pod(s) in the last 10 minutes (cause: memory). Run `kubectl get events -A
                --field-selector reason=Evicted` to see which.
              runbook_url: docs/runbooks/KubeHeadroomPodsEvicted.md
      - {eval_time: 16m, alertname: KubeHeadroomPodsEvicted}

  - name: "KubeHeadroomPodsEvicted: a restart of the exporter is no eviction"
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds', values: '-86400x14 880x20'}
      - {series: 'headroom_node_evicted_pods_total{node="quiet", cause="memory"}', values: '3x14 0x20'}
    alert_rule_test:
      - {eval_time: 15m, alertname: KubeHeadroomPodsEvicted}
      - {eval_time: 20m, alertname: KubeHeadroomPodsEvicted}
