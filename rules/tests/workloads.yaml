rule_files: [../workloads.yaml]
evaluation_interval: 1m
tests:
  - name: "KubeHeadroomWorkloadLeaking: one ticket for two shards"
    interval: 1m
    input_series:
      - {series: 'headroom_workload_leak_time_left_seconds{shard="0", workload="shop/Deployment/cart", workload_namespace="shop", workload_team="web", workload_container="proxy", bound="node"}', values: '36000x20 stale'}
      - {series: 'headroom_workload_leak_time_left_seconds{shard="1", workload="shop/Deployment/cart", workload_namespace="shop", workload_team="web", workload_container="proxy", bound="node"}', values: '18000x20 stale'}
      - {series: 'headroom_workload_leak_time_left_seconds{shard="0", workload="shop/Deployment/near-miss", workload_namespace="shop", workload_team="web", workload_container="proxy", bound="node"}', values: '259300x30'}
      - {series: 'headroom_workload_leak_time_left_seconds{shard="0", workload="shop/Deployment/bounded", workload_namespace="shop", workload_team="web", workload_container="proxy", bound="limit"}', values: '600x30'}
    alert_rule_test:
      - {eval_time: 9m, alertname: KubeHeadroomWorkloadLeaking}
      - eval_time: 10m
        alertname: KubeHeadroomWorkloadLeaking
        exp_alerts:
          - exp_labels: {severity: info, namespace: shop, workload: shop/Deployment/cart, workload_namespace: shop, workload_team: web}
            exp_annotations:
              summary: "shop/Deployment/cart leaks memory in container proxy, and will exhaust a node in about 5 hours"
              description: >-
                No limit of its own stops it before the node evicts pods. For its nodes and its fix, run
                `kube-headroom workloads shop/Deployment/cart`.
              runbook_url: docs/runbooks/KubeHeadroomWorkloadLeaking.md
      - {eval_time: 25m, alertname: KubeHeadroomWorkloadLeaking}

  - name: "KubeHeadroomWorkloadLeaking: it outlasts a restart, a longer forecast and an eviction"
    interval: 1m
    input_series:
      - {series: 'headroom_workload_leak_time_left_seconds{shard="0", workload="shop/Deployment/cart", workload_namespace="shop", workload_team="web", workload_container="proxy", bound="node"}', values: '250000x11 stale _ 270000x5 1800x4 0x5'}
    alert_rule_test:
      - eval_time: 13m
        alertname: KubeHeadroomWorkloadLeaking
        exp_alerts:
          - exp_labels: {severity: info, namespace: shop, workload: shop/Deployment/cart, workload_namespace: shop, workload_team: web}
            exp_annotations:
              summary: "shop/Deployment/cart leaks memory"
              description: >-
                No limit of its own stops it before the node evicts pods. For its nodes and its fix, run
                `kube-headroom workloads shop/Deployment/cart`.
              runbook_url: docs/runbooks/KubeHeadroomWorkloadLeaking.md
      - eval_time: 18m
        alertname: KubeHeadroomWorkloadLeaking
        exp_alerts:
          - exp_labels: {severity: info, namespace: shop, workload: shop/Deployment/cart, workload_namespace: shop, workload_team: web}
            exp_annotations:
              summary: "shop/Deployment/cart leaks memory in container proxy, and will exhaust a node in about 75 hours"
              description: >-
                No limit of its own stops it before the node evicts pods. For its nodes and its fix, run
                `kube-headroom workloads shop/Deployment/cart`.
              runbook_url: docs/runbooks/KubeHeadroomWorkloadLeaking.md
      - eval_time: 22m
        alertname: KubeHeadroomWorkloadLeaking
        exp_alerts:
          - exp_labels: {severity: info, namespace: shop, workload: shop/Deployment/cart, workload_namespace: shop, workload_team: web}
            exp_annotations:
              summary: "shop/Deployment/cart leaks memory in container proxy, and will exhaust a node within the next hour or so"
              description: >-
                No limit of its own stops it before the node evicts pods. For its nodes and its fix, run
                `kube-headroom workloads shop/Deployment/cart`.
              runbook_url: docs/runbooks/KubeHeadroomWorkloadLeaking.md
      - eval_time: 28m
        alertname: KubeHeadroomWorkloadLeaking
        exp_alerts:
          - exp_labels: {severity: info, namespace: shop, workload: shop/Deployment/cart, workload_namespace: shop, workload_team: web}
            exp_annotations:
              summary: "shop/Deployment/cart leaks memory in container proxy, and has exhausted a node"
              description: >-
                No limit of its own stops it before the node evicts pods. For its nodes and its fix, run
                `kube-headroom workloads shop/Deployment/cart`.
              runbook_url: docs/runbooks/KubeHeadroomWorkloadLeaking.md

  - name: "KubeHeadroomWorkloadOOMKilled: the kills of two shards add up"
    interval: 1m
    input_series:
      - {series: 'headroom_workload_recent_oom_kills{shard="0", workload="shop/Deployment/cart", workload_namespace="shop", workload_team="web", workload_container="app", verdict="leaks"}', values: '1x4 2x9 stale'}
      - {series: 'headroom_workload_recent_oom_kills{shard="1", workload="shop/Deployment/cart", workload_namespace="shop", workload_team="web", workload_container="app", verdict="leaks"}', values: '1x14 stale'}
      - {series: 'headroom_workload_recent_oom_kills{shard="0", workload="shop/Deployment/near-miss", workload_namespace="shop", workload_team="web", workload_container="app", verdict="leaks"}', values: '2x20'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomWorkloadOOMKilled}
      - eval_time: 5m
        alertname: KubeHeadroomWorkloadOOMKilled
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, workload: shop/Deployment/cart, workload_namespace: shop, workload_team: web}
            exp_annotations:
              summary: "shop/Deployment/cart was killed 3 times at its memory limit: container app leaks"
              description: >-
                The kills are those of the last day, and harm no other pod. For its nodes and its fix, run
                `kube-headroom workloads shop/Deployment/cart`.
              runbook_url: docs/runbooks/KubeHeadroomWorkloadOOMKilled.md
      - {eval_time: 19m, alertname: KubeHeadroomWorkloadOOMKilled}

  - name: "KubeHeadroomWorkloadOOMKilled: a new verdict is the same ticket"
    interval: 1m
    input_series:
      - {series: 'headroom_workload_recent_oom_kills{shard="0", workload="shop/Deployment/cart", workload_namespace="shop", workload_team="web", workload_container="app", verdict="unknown"}', values: '3x2 stale'}
      - {series: 'headroom_workload_recent_oom_kills{shard="0", workload="shop/Deployment/cart", workload_namespace="shop", workload_team="web", workload_container="app", verdict="needs_more"}', values: '_x3 4x5'}
    alert_rule_test:
      - eval_time: 1m
        alertname: KubeHeadroomWorkloadOOMKilled
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, workload: shop/Deployment/cart, workload_namespace: shop, workload_team: web}
            exp_annotations:
              summary: "shop/Deployment/cart was killed 3 times at its memory limit: container app may leak or need more"
              description: >-
                The kills are those of the last day, and harm no other pod. For its nodes and its fix, run
                `kube-headroom workloads shop/Deployment/cart`.
              runbook_url: docs/runbooks/KubeHeadroomWorkloadOOMKilled.md
      - eval_time: 4m
        alertname: KubeHeadroomWorkloadOOMKilled
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, workload: shop/Deployment/cart, workload_namespace: shop, workload_team: web}
            exp_annotations:
              summary: "shop/Deployment/cart was killed 4 times at its memory limit: container app seems to need more"
              description: >-
                The kills are those of the last day, and harm no other pod. For its nodes and its fix, run
                `kube-headroom workloads shop/Deployment/cart`.
              runbook_url: docs/runbooks/KubeHeadroomWorkloadOOMKilled.md
