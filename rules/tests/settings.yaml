rule_files: [../nodes.yaml, ../settings.yaml]
group_eval_order: [kube-headroom.nodes, kube-headroom.settings]
evaluation_interval: 1m
tests:
  - name: "KubeHeadroomReserveDrift: one alert a pool, whichever bases disagree"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_info{node="b", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_info{node="c", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_finding{node="a", check="profile_drift", severity="warning"}', values: '1x19 stale'}
      - {series: 'headroom_node_finding{node="a", check="pool_drift", severity="warning"}', values: '1x19 stale'}
      - {series: 'headroom_node_finding{node="b", check="config_drift", severity="warning"}', values: '1x19 stale'}
      - {series: 'headroom_node_finding{node="c", check="profile_drift", severity="warning"}', values: '1x19 stale'}
      - {series: 'headroom_node_reserve_drift{node="a", basis="profile", resource="memory", unit="byte"}', values: '-524288000x19 0x9'}
      - {series: 'headroom_node_reserve_drift{node="a", basis="profile", resource="cpu", unit="core"}', values: '0.07x19 0x9'}
      - {series: 'headroom_node_reserve_drift{node="a", basis="pool", resource="memory", unit="byte"}', values: '-524288000x19 0x9'}
      - {series: 'headroom_node_reserve_drift{node="a", basis="config", resource="memory", unit="byte"}', values: '0x19 0x9'}
      - {series: 'headroom_node_finding{node="near-miss", check="pool_drift", severity="info"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomReserveDrift}
      - eval_time: 15m
        alertname: KubeHeadroomReserveDrift
        exp_alerts:
          - exp_labels: {pool: web, severity: warning}
            exp_annotations:
              summary: Nodes do not hold back what they should.
              description: >-
                The reserve has drifted on 3 node(s) of pool web. a holds back -500MiB of memory against its pool. a
                holds back +70m of cpu against its profile. a holds back -500MiB of memory against its profile. Run
                `kube-headroom explain a`.
              runbook_url: docs/runbooks/KubeHeadroomReserveDrift.md
      - {eval_time: 25m, alertname: KubeHeadroomReserveDrift}

  - name: "KubeHeadroomImageGCAfterEviction: says by how much"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_info{node="b", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_finding{node="a", check="image_gc_after_eviction", severity="warning"}', values: '1x19 stale'}
      - {series: 'headroom_node_finding{node="b", check="image_gc_after_eviction", severity="warning"}', values: '1x19 stale'}
      - {series: 'headroom_node_image_gc_eviction_margin_bytes{node="a"}', values: '-4294967296x19'}
      - {series: 'headroom_node_finding{node="near-miss", check="image_gc_after_eviction", severity="info"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomImageGCAfterEviction}
      - eval_time: 15m
        alertname: KubeHeadroomImageGCAfterEviction
        exp_alerts:
          - exp_labels: {pool: web, severity: warning}
            exp_annotations:
              summary: Disk eviction starts before image GC does.
              description: >-
                On 2 node(s) of pool web, disk eviction comes before image GC. On a it comes 4GiB earlier. Lower
                imageGCHighThresholdPercent.
              runbook_url: docs/runbooks/KubeHeadroomImageGCAfterEviction.md
      - {eval_time: 25m, alertname: KubeHeadroomImageGCAfterEviction}

  - name: "KubeHeadroomSignalUnguarded: nodes without a pool, but not the defaults of a platform"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a"}', values: '1x60'}
      - {series: 'headroom_node_info{node="b"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_finding{node="a", check="unguarded_signal", severity="warning"}', values: '1x19 stale'}
      - {series: 'headroom_node_finding{node="b", check="unguarded_signal", severity="warning"}', values: '1x19 stale'}
      - {series: 'headroom_node_finding{node="near-miss", check="unguarded_signal", severity="info"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomSignalUnguarded}
      - eval_time: 15m
        alertname: KubeHeadroomSignalUnguarded
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A resource can run out without the kubelet evicting.
              description: >-
                On 2 node(s) of pool (none), an eviction signal has no threshold. A partial evictionHard map turns the
                others off. Run `kube-headroom check` to see which are missing.
              runbook_url: docs/runbooks/KubeHeadroomSignalUnguarded.md
      - {eval_time: 25m, alertname: KubeHeadroomSignalUnguarded}

  - name: "KubeHeadroomRiskySetting: one alert for each check"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="a", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss", pool="web"}', values: '1x60'}
      - {series: 'headroom_node_finding{node="a", check="image_gc_off", severity="warning"}', values: '1x19 stale'}
      - {series: 'headroom_node_finding{node="a", check="settings_drift", severity="warning"}', values: '1x19 stale'}
      - {series: 'headroom_node_finding{node="near-miss", check="nothing_reserved", severity="info"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubeHeadroomRiskySetting}
      - eval_time: 15m
        alertname: KubeHeadroomRiskySetting
        exp_alerts:
          - exp_labels: {pool: web, check: image_gc_off, severity: warning}
            exp_annotations:
              summary: A kubelet setting is risky or differs from its profile.
              description: >-
                The check image_gc_off holds on 1 node(s) of pool web. Run `kube-headroom check` for the setting and its
                fix.
              runbook_url: docs/runbooks/KubeHeadroomRiskySetting.md
          - exp_labels: {pool: web, check: settings_drift, severity: warning}
            exp_annotations:
              summary: A kubelet setting is risky or differs from its profile.
              description: >-
                The check settings_drift holds on 1 node(s) of pool web. Run `kube-headroom check` for the setting and
                its fix.
              runbook_url: docs/runbooks/KubeHeadroomRiskySetting.md
      - {eval_time: 25m, alertname: KubeHeadroomRiskySetting}

  - name: "KubeHeadroomReserveChanged: a new image replaces every node, and one node changes in place"
    interval: 1m
    input_series:
      # Both are undone after 18 minutes.
      - {series: 'headroom_node_info{node="old", pool="web", instance_type="m5"}', values: '1x1449 stale'}
      - {series: 'headroom_node_capacity{node="old", resource="memory"}', values: '17179869184x1449 stale'}
      - {series: 'headroom_node_allocatable{node="old", resource="memory"}', values: '16106127360x1449 stale'}
      - {series: 'headroom_node_info{node="new", pool="web", instance_type="m5"}', values: '_x1450 1x17 stale'}
      - {series: 'headroom_node_capacity{node="new", resource="memory"}', values: '_x1450 17179869184x17 stale'}
      - {series: 'headroom_node_allocatable{node="new", resource="memory"}', values: '_x1450 13958643712x17 stale'}
      - {series: 'headroom_pool_held_back_range{pool="web", instance_type="m5", resource="memory", bound="min"}', values: '1073741824x1449 3221225472x17 stale'}
      - {series: 'headroom_pool_held_back_range{pool="web", instance_type="m5", resource="memory", bound="max"}', values: '1073741824x1449 3221225472x17 stale'}
      - {series: 'headroom_node_info{node="metal", pool="rack", instance_type=""}', values: '1x1480'}
      - {series: 'headroom_node_capacity{node="metal", resource="cpu"}', values: '4x1480'}
      - {series: 'headroom_node_allocatable{node="metal", resource="cpu"}', values: '3.5x1449 3.9x17 3.5x12'}
      - {series: 'headroom_node_info{node="near-miss", pool="db", instance_type="m5"}', values: '1x1480'}
      - {series: 'headroom_node_capacity{node="near-miss", resource="memory"}', values: '17179869184x1480'}
      - {series: 'headroom_node_allocatable{node="near-miss", resource="memory"}', values: '16106127360x1449 16085155840x30'}
      # No change: an autoscaler brings a like node, another type, another disk, another k3s machine.
      - {series: 'headroom_node_info{node="like", pool="db", instance_type="m5"}', values: '_x1450 1x30'}
      - {series: 'headroom_node_capacity{node="like", resource="memory"}', values: '_x1450 17179869184x30'}
      - {series: 'headroom_node_allocatable{node="like", resource="memory"}', values: '_x1450 16106127360x30'}
      - {series: 'headroom_pool_held_back_range{pool="db", instance_type="m5", resource="memory", bound="min"}', values: '1073741824x1480'}
      - {series: 'headroom_pool_held_back_range{pool="db", instance_type="m5", resource="memory", bound="max"}', values: '1073741824x1449 1094713344x30'}
      - {series: 'headroom_node_info{node="larger", pool="db", instance_type="m6"}', values: '_x1450 1x30'}
      - {series: 'headroom_node_capacity{node="larger", resource="memory"}', values: '_x1450 68719476736x30'}
      - {series: 'headroom_node_allocatable{node="larger", resource="memory"}', values: '_x1450 64424509440x30'}
      - {series: 'headroom_pool_held_back_range{pool="db", instance_type="m6", resource="memory", bound="min"}', values: '_x1450 4294967296x30'}
      - {series: 'headroom_pool_held_back_range{pool="db", instance_type="m6", resource="memory", bound="max"}', values: '_x1450 4294967296x30'}
      - {series: 'headroom_node_info{node="small-disk", pool="logs", instance_type="m5"}', values: '1x1449 stale'}
      - {series: 'headroom_node_capacity{node="small-disk", resource="ephemeral_storage"}', values: '107374182400x1449 stale'}
      - {series: 'headroom_node_allocatable{node="small-disk", resource="ephemeral_storage"}', values: '95563022336x1449 stale'}
      - {series: 'headroom_node_info{node="large-disk", pool="logs", instance_type="m5"}', values: '_x1450 1x30'}
      - {series: 'headroom_node_capacity{node="large-disk", resource="ephemeral_storage"}', values: '_x1450 214748364800x30'}
      - {series: 'headroom_node_allocatable{node="large-disk", resource="ephemeral_storage"}', values: '_x1450 192199786496x30'}
      - {series: 'headroom_node_info{node="small", pool="edge", instance_type="k3s"}', values: '1x1449 stale'}
      - {series: 'headroom_node_capacity{node="small", resource="memory"}', values: '17179869184x1449 stale'}
      - {series: 'headroom_node_allocatable{node="small", resource="memory"}', values: '16106127360x1449 stale'}
      - {series: 'headroom_node_info{node="large", pool="edge", instance_type="k3s"}', values: '_x1450 1x30'}
      - {series: 'headroom_node_capacity{node="large", resource="memory"}', values: '_x1450 68719476736x30'}
      - {series: 'headroom_node_allocatable{node="large", resource="memory"}', values: '_x1450 64424509440x30'}
      - {series: 'headroom_pool_held_back_range{pool="edge", instance_type="k3s", resource="memory", bound="min"}', values: '1073741824x1449 4294967296x30'}
      - {series: 'headroom_pool_held_back_range{pool="edge", instance_type="k3s", resource="memory", bound="max"}', values: '1073741824x1449 4294967296x30'}
    alert_rule_test:
      - {eval_time: 1464m, alertname: KubeHeadroomReserveChanged}
      - eval_time: 1465m
        alertname: KubeHeadroomReserveChanged
        exp_alerts:
          - exp_labels: {pool: web, resource: memory, severity: warning}
            exp_annotations:
              summary: Nodes hold back a different amount than they did yesterday.
              description: >-
                Since yesterday, the memory that nodes of pool web hold back has changed by +2GiB. Check whether a new
                node image or kubelet configuration was meant to do that.
              runbook_url: docs/runbooks/KubeHeadroomReserveChanged.md
          - exp_labels: {pool: rack, resource: cpu, severity: warning}
            exp_annotations:
              summary: Nodes hold back a different amount than they did yesterday.
              description: >-
                Since yesterday, the cpu that nodes of pool rack hold back has changed by -400m. Check whether a new
                node image or kubelet configuration was meant to do that.
              runbook_url: docs/runbooks/KubeHeadroomReserveChanged.md
      - {eval_time: 1478m, alertname: KubeHeadroomReserveChanged}

  - name: "KubeHeadroomReserveChanged: ends by itself a day after the change"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="metal", pool="rack", instance="one"}', values: '1x1470'}
      - {series: 'headroom_node_capacity{node="metal", resource="cpu", instance="one"}', values: '4x1470'}
      - {series: 'headroom_node_allocatable{node="metal", resource="cpu", instance="one"}', values: '3.5x19 3.9x1450'}
    alert_rule_test:
      - eval_time: 1455m
        alertname: KubeHeadroomReserveChanged
        exp_alerts:
          - exp_labels: {pool: rack, resource: cpu, severity: warning}
            exp_annotations:
              summary: Nodes hold back a different amount than they did yesterday.
              description: >-
                Since yesterday, the cpu that nodes of pool rack hold back has changed by -400m. Check whether a new
                node image or kubelet configuration was meant to do that.
              runbook_url: docs/runbooks/KubeHeadroomReserveChanged.md
      - {eval_time: 1465m, alertname: KubeHeadroomReserveChanged}
