rule_files: [../nodes.yaml, ../deletions.yaml]
group_eval_order: [kube-headroom.nodes, kube-headroom.deletions]
evaluation_interval: 1m
tests:
  - name: "KubeHeadroomPodsOverdue: says what they still hold"
    interval: 1m
    input_series:
      - {series: 'headroom_node_info{node="held"}', values: '1x60'}
      - {series: 'headroom_node_info{node="near-miss"}', values: '1x60'}
      - {series: 'headroom_node_overdue_pod_age_seconds{node="held"}', values: '960+60x9 stale'}
      - {series: 'headroom_node_overdue_pod_requests{node="held", resource="memory"}', values: '2147483648x9 stale'}
      - {series: 'headroom_node_overdue_pod_age_seconds{node="near-miss"}', values: '600+60x5 stale'}
      - {series: 'headroom_node_info{node="virtual", profile="virtual"}', values: '1x60'}
      - {series: 'headroom_node_overdue_pod_age_seconds{node="virtual"}', values: '960+60x9 stale'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomPodsOverdue}
      - eval_time: 5m
        alertname: KubeHeadroomPodsOverdue
        exp_alerts:
          - exp_labels: {node: held, severity: warning}
            exp_annotations:
              summary: Deleted pods are not going away.
              description: >-
                A pod on held is 21m 0s past its deletion deadline. Overdue pods there still request 2GiB of memory. Run
                `kube-headroom explain held` to see what holds them.
              runbook_url: docs/runbooks/KubeHeadroomPodsOverdue.md
      - {eval_time: 15m, alertname: KubeHeadroomPodsOverdue}

  - name: "KubeHeadroomOwnerDeletionStuck: names a blocker, once for a chain"
    interval: 1m
    input_series:
      - {series: 'headroom_owner_deletion_age_seconds{kind="Deployment", namespace="shop", name="cart", object="Deployment/shop/cart", finalizer="foregroundDeletion"}', values: '3600+60x9 stale'}
      - {series: 'headroom_owner_blocker_info{kind="Deployment", namespace="shop", name="cart", object="Deployment/shop/cart", blocker_kind="Pod", blocker_name="cart-0"}', values: '1x9 stale'}
      - {series: 'headroom_owner_deletion_age_seconds{kind="Deployment", namespace="shop", name="near-miss", object="Deployment/shop/near-miss", finalizer="orphan"}', values: '1500+60x5 stale'}
      - {series: 'headroom_owner_deletion_age_seconds{kind="ReplicaSet", namespace="shop", name="cart-1", object="ReplicaSet/shop/cart-1", finalizer="foregroundDeletion"}', values: '3600+60x9 stale'}
      - {series: 'headroom_cluster_finding{check="stuck_owner", severity="warning", object="Deployment/shop/cart"}', values: '1x9 stale'}
      - {series: 'headroom_cluster_finding{check="stuck_owner", severity="warning", object="Deployment/shop/near-miss"}', values: '1x5 stale'}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHeadroomOwnerDeletionStuck}
      - eval_time: 5m
        alertname: KubeHeadroomOwnerDeletionStuck
        exp_alerts:
          - exp_labels: {kind: Deployment, namespace: shop, name: cart, object: Deployment/shop/cart, severity: warning}
            exp_annotations:
              summary: The deletion of a workload does not finish.
              description: >-
                Deployment shop/cart was deleted 1h 5m 0s ago and is still there. It waits for Pod cart-0. Run
                `kube-headroom check` for the chain down to what blocks it.
              runbook_url: docs/runbooks/KubeHeadroomOwnerDeletionStuck.md
      - {eval_time: 15m, alertname: KubeHeadroomOwnerDeletionStuck}
