groups:
  - name: kube-headroom.settings
    rules:
      - record: node_resource:headroom_node_held_back:max
        expr: |
          max by (cluster, node, resource) (
            headroom_node_capacity{resource=~"cpu|memory|ephemeral_storage"}
            - headroom_node_allocatable{resource=~"cpu|memory|ephemeral_storage"}
          )
          * on (cluster, node) group_left (pool, instance_type) node:headroom_node_info:live

      # The range over machines of one size. Disks vary within an instance type, and k3s and RKE2 write their
      # own name in its place.
      - record: pool_type_resource:headroom_node_held_back:max
        expr: |
          max by (cluster, pool, instance_type, resource) (
            headroom_pool_held_back_range{bound="max", instance_type!~"|k3s|rke2"})

      - record: pool_type_resource:headroom_node_held_back:min
        expr: |
          min by (cluster, pool, instance_type, resource) (
            headroom_pool_held_back_range{bound="min", instance_type!~"|k3s|rke2"})

      # A query that read both days would search every block between them for every node, once for each selector.
      - record: node_resource:headroom_node_held_back:yesterday
        expr: |
          node_resource:headroom_node_held_back:max offset 1d

      - record: node_resource:headroom_node_held_back:changed
        expr: |
          node_resource:headroom_node_held_back:max != node_resource:headroom_node_held_back:yesterday

      - record: node_resource:headroom_node_held_back:change1d
        expr: |
          node_resource:headroom_node_held_back:changed - node_resource:headroom_node_held_back:yesterday

      # A node against itself, and an instance type against its range, which outlives a replacement of every node.
      - record: pool_resource:headroom_node_held_back:change1d
        expr: |
          node_resource:headroom_node_held_back:change1d
          or pool_type_resource:headroom_node_held_back:min - min_over_time(pool_type_resource:headroom_node_held_back:min[1h] offset 1d) < 0
          or pool_type_resource:headroom_node_held_back:max - max_over_time(pool_type_resource:headroom_node_held_back:max[1h] offset 1d) > 0

      - alert: KubeHeadroomReserveChanged
        expr: |
          min by (cluster, pool, resource) (
            last_over_time(pool_resource:headroom_node_held_back:change1d[4m])
            and abs(last_over_time(pool_resource:headroom_node_held_back:change1d[4m]))
                / (last_over_time(node_resource:headroom_node_held_back:changed[4m])
                   or last_over_time(pool_type_resource:headroom_node_held_back:max[4m])) > 0.03 # threshold as a share of what is held back
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Nodes hold back a different amount than they did yesterday.
          description: >-
            Since yesterday, the {{ $labels.resource }} that nodes of pool {{ or $labels.pool "(none)" }} hold back has changed by
            {{ if gt $value 0.0 }}+{{ end }}{{ if eq $labels.resource "cpu" }}{{ humanize $value }}{{ else }}{{ humanize1024 $value }}B{{ end }}.
            Check whether a new node image or kubelet configuration was meant to do that.
          runbook_url: docs/runbooks/KubeHeadroomReserveChanged.md

      - alert: KubeHeadroomReserveDrift
        expr: |
          count by (cluster, pool) (group by (cluster, pool, node) (
            node_check:headroom_node_finding:live{check=~"profile_drift|config_drift|pool_drift"}))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Nodes do not hold back what they should.
          description: >-
            The reserve has drifted on {{ $value }} node(s) of pool {{ or $labels.pool "(none)" }}.
            {{- with printf "node_check:headroom_node_finding:live{cluster=%q,pool=%q,check=~'profile_drift|config_drift|pool_drift'}" $labels.cluster $labels.pool | query }}
            {{- $node := sortByLabel "node" . | first | label "node" }}
            {{- range printf "max by (basis, resource, unit) (headroom_node_reserve_drift{cluster=%q,node=%q}) != 0" $labels.cluster $node | query | sortByLabel "resource" | sortByLabel "basis" }}
            {{ $node }} holds back {{ if gt .Value 0.0 }}+{{ end }}{{ if eq .Labels.unit "byte" }}{{ humanize1024 .Value }}B{{ else }}{{ humanize .Value }}{{ end }}
            of {{ .Labels.resource }} against its {{ .Labels.basis }}.{{ end }}
            Run `kube-headroom explain {{ $node }}`.{{ end }}
          runbook_url: docs/runbooks/KubeHeadroomReserveDrift.md

      - alert: KubeHeadroomImageGCAfterEviction
        expr: |
          count by (cluster, pool) (node_check:headroom_node_finding:live{check="image_gc_after_eviction"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Disk eviction starts before image GC does.
          description: >-
            On {{ $value }} node(s) of pool {{ or $labels.pool "(none)" }}, disk eviction comes before image GC.
            {{- with printf "node_check:headroom_node_finding:live{cluster=%q,pool=%q,check='image_gc_after_eviction'}" $labels.cluster $labels.pool | query }}
            {{- $node := sortByLabel "node" . | first | label "node" }}
            {{- with printf "-min(headroom_node_image_gc_eviction_margin_bytes{cluster=%q,node=%q})" $labels.cluster $node | query }}
            On {{ $node }} it comes {{ first . | value | humanize1024 }}B earlier.{{ end }}{{ end }}
            Lower imageGCHighThresholdPercent.
          runbook_url: docs/runbooks/KubeHeadroomImageGCAfterEviction.md

      - alert: KubeHeadroomSignalUnguarded
        expr: |
          count by (cluster, pool) (node_check:headroom_node_finding:live{check="unguarded_signal"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A resource can run out without the kubelet evicting.
          description: >-
            On {{ $value }} node(s) of pool {{ or $labels.pool "(none)" }}, an eviction signal has no threshold.
            A partial evictionHard map turns the others off. Run `kube-headroom check` to see which are missing.
          runbook_url: docs/runbooks/KubeHeadroomSignalUnguarded.md

      - alert: KubeHeadroomRiskySetting
        expr: |
          count by (cluster, pool, check) (node_check:headroom_node_finding:live{
            check=~"settings_drift|nothing_reserved|reserve_for_fewer_pods|image_gc_off|dead_containers_unlimited|hugepages_counted_free"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A kubelet setting is risky or differs from its profile.
          description: >-
            The check {{ $labels.check }} holds on {{ $value }} node(s) of pool {{ or $labels.pool "(none)" }}.
            Run `kube-headroom check` for the setting and its fix.
          runbook_url: docs/runbooks/KubeHeadroomRiskySetting.md
