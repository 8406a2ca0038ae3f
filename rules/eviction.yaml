groups:
  - name: kube-headroom.eviction
    rules:
      # The share of each signal's capacity that is left above its nearer threshold, hard or soft.
      - record: node_signal:headroom_node_eviction_headroom:ratio
        expr: |
          min by (cluster, node, signal) (headroom_node_eviction_headroom)
          / (max by (cluster, node, signal) (headroom_node_eviction_capacity) > 0)

      - record: node_signal:headroom_node_disk_capacity:bytes
        expr: |
          max by (cluster, node, signal) (headroom_node_eviction_capacity{signal=~".+fs.available"}) > 0

      # Bytes until image GC is due, for the signals on the image disk, where GC comes before eviction.
      - record: node_signal:headroom_node_image_gc_headroom:bytes
        expr: |
          0 * (node_signal:headroom_node_disk_capacity:bytes
               == on (cluster, node) group_left () node_signal:headroom_node_disk_capacity:bytes{signal="imagefs.available"})
          + on (cluster, node) group_left () min by (cluster, node) (headroom_node_image_gc_headroom_bytes)
          and on (cluster, node) headroom_node_image_gc_eviction_margin_bytes > 0

      # Pulling and collecting images leaves this level, so its trend is that of everything else on the disk.
      - record: node_signal:headroom_node_eviction_headroom_plus_images:ratio
        expr: |
          node_signal:headroom_node_eviction_headroom:ratio{signal=~".+fs.available"}
          + (max by (cluster, node) (headroom_node_image_store_bytes)
             / on (cluster, node) group_right () node_signal:headroom_node_disk_capacity:bytes)

      # A healthy disk lives within a few points of eviction, so it counts as low only once image GC has had its turn.
      - alert: KubeHeadroomDiskHeadroomLow
        expr: |
          min by (cluster, node) (
            last_over_time(node_signal:headroom_node_eviction_headroom:ratio{signal=~".+fs.available"}[4m]) < 0.05 # threshold
            unless on (cluster, node, signal) last_over_time(node_signal:headroom_node_image_gc_headroom:bytes[4m]) >= 0
          )
          and on (cluster, node) node:headroom_node_info:live
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A node is close to evicting pods for disk space.
          description: >-
            {{ $labels.node }} has {{ humanizePercentage $value }} of a disk left above its eviction threshold
            {{- with printf "bottomk(1, headroom_node_eviction_headroom{cluster=%q,node=%q,signal=~'.+fs.available'})" $labels.cluster $labels.node | query }}
            ({{ first . | value | humanize1024 }}B of {{ first . | label "signal" }}){{ end }}, and image GC is not making room.
            Look for large logs, emptyDir volumes and writable layers.
          runbook_url: docs/runbooks/KubeHeadroomDiskHeadroomLow.md

      - alert: KubeHeadroomInodeHeadroomLow
        expr: |
          min by (cluster, node) (last_over_time(node_signal:headroom_node_eviction_headroom:ratio{signal=~".+fs.inodesFree"}[4m]))
          < 0.05 # threshold
          and on (cluster, node) node:headroom_node_info:live
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A node is close to evicting pods for inodes.
          description: >-
            {{ $labels.node }} has {{ humanizePercentage $value }} of a disk's inodes left above its eviction threshold.
            Find what holds many small files with `du --inodes -x /var/lib` on the node.
          runbook_url: docs/runbooks/KubeHeadroomInodeHeadroomLow.md

      - alert: KubeHeadroomPidHeadroomLow
        expr: |
          min by (cluster, node) (last_over_time(node_signal:headroom_node_eviction_headroom:ratio{signal="pid.available"}[4m]))
          < 0.1 # threshold
          and on (cluster, node) node:headroom_node_info:live
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A node is close to evicting pods for process IDs.
          description: >-
            {{ $labels.node }} has {{ humanizePercentage $value }} of its process IDs left above its eviction threshold.
            Find what leaks threads or processes with `ps -eo nlwp,pid,comm --sort=-nlwp` on the node.
          runbook_url: docs/runbooks/KubeHeadroomPidHeadroomLow.md

      # 0.04 credits image GC with the four points that it frees by default.
      - alert: KubeHeadroomDiskEvictionPredicted
        expr: |
          min by (cluster, node) (
            ((last_over_time(node_signal:headroom_node_eviction_headroom:ratio{signal=~".+fs.available"}[4m]) > 0 < 0.25) + 0.04)
            / (-deriv(node_signal:headroom_node_eviction_headroom_plus_images:ratio[10m]) > 0)
          ) < 7200 # threshold
          and on (cluster, node) node:headroom_node_age:seconds > 3600
          and on (cluster, node) node:headroom_node_info:live
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A node's disk is filling with data that image GC cannot free.
          description: >-
            At its present growth, {{ $labels.node }} starts evicting pods for disk space within
            about {{ printf "ceil(vector(%f / 60))" $value | query | first | value }} min.
            Look for a log, emptyDir volume or writable layer that keeps growing.
          runbook_url: docs/runbooks/KubeHeadroomDiskEvictionPredicted.md

      - alert: KubeHeadroomImageGCIneffective
        expr: |
          min by (cluster, node) (last_over_time(headroom_node_image_gc_headroom_bytes[4m])) < 0
          and on (cluster, node) node:headroom_node_info:live
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Image GC is due but does not free enough.
          description: >-
            The image disk of {{ $labels.node }} stays above the level at which image GC starts.
            {{- with printf "max(headroom_node_image_gc_to_free_bytes{cluster=%q,node=%q})" $labels.cluster $labels.node | query }}
            GC wants to free {{ first . | value | humanize1024 }}B.{{ end }}
            {{- with printf "max(headroom_node_image_store_bytes{cluster=%q,node=%q})" $labels.cluster $labels.node | query }}
            All images together take {{ first . | value | humanize1024 }}B.{{ end }}
            Find what else fills the disk, or which images are still in use.
          runbook_url: docs/runbooks/KubeHeadroomImageGCIneffective.md

      # The only warning that a soft memory threshold gives: it can be met at any pressure.
      - alert: KubeHeadroomEvictionThresholdMet
        expr: |
          last_over_time(node_signal:headroom_node_eviction_headroom:ratio[4m]) < 0
          and on (cluster, node) node:headroom_node_info:live
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: One of a kubelet's eviction thresholds is met.
          description: >-
            On {{ $labels.node }}, {{ $labels.signal }} is past its eviction threshold
            (headroom {{ humanizePercentage $value }} of capacity), so the kubelet evicts pods or soon will.
            Run `kube-headroom explain {{ $labels.node }}`.
          runbook_url: docs/runbooks/KubeHeadroomEvictionThresholdMet.md

      # increase() misses what was counted before the first scrape. While the exporter or the node is younger
      # than the window, the counter itself is the answer.
      - alert: KubeHeadroomPodsEvicted
        expr: |
          max by (cluster, node, cause) (
            (headroom_node_evicted_pods_total{cause!="pod_limit"} > 0
             and on (cluster, job, instance) time() - process_start_time_seconds < 600)
            or (headroom_node_evicted_pods_total{cause!="pod_limit"} > 0 and on (cluster, node) node:headroom_node_age:seconds < 600)
            or round(increase(headroom_node_evicted_pods_total{cause!="pod_limit"}[10m]))
          ) > 0 # threshold
        labels:
          severity: warning
        annotations:
          summary: A kubelet evicted pods because its node was short of a resource.
          description: >-
            {{ $labels.node }} evicted about {{ $value }} pod(s) in the last 10 minutes (cause: {{ $labels.cause }}).
            Run `kubectl get events -A --field-selector reason=Evicted` to see which.
          runbook_url: docs/runbooks/KubeHeadroomPodsEvicted.md
