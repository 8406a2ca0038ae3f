# Prometheus keeps no series for an alert that is silent. This lets a dashboard tell silence from missing rules.
groups:
  - name: kube-headroom.dashboards
    rules:
      - record: cluster:headroom_rules:loaded
        expr: |
          group by (cluster) (headroom_build_info) or vector(1)
