groups:
  - name: kube-headroom.system
    rules:
      - alert: KubeHeadroomNodeStrained
        expr: |
          group by (cluster, node, check) (
            node_check:headroom_node_finding:live{check=~"io_stall|swap_nearly_full|reserve_nearly_used|kubelet_restarts"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A node is in trouble that the kubelet does not evict for.
          description: >-
            {{ $labels.node }}
            {{ if eq $labels.check "io_stall" }}spends half its time or more waiting for its disks
            {{- else if eq $labels.check "swap_nearly_full" }}has used nearly all its swap
            {{- else if eq $labels.check "kubelet_restarts" }}has a kubelet that keeps starting again
            {{- else }}has nearly used up a reserve that is enforced as the limit of its daemons{{ end }}.
            Run `kube-headroom explain {{ $labels.node }}` for the figures and the fix.
          runbook_url: docs/runbooks/KubeHeadroomNodeStrained.md

      # Only info, because it always holds on platforms that reserve nothing.
      - alert: KubeHeadroomSystemAboveReserve
        expr: |
          max by (cluster, pool) (last_over_time(headroom_pool_system_above_reserve_bytes[4m])) > 0 # threshold in bytes
        for: 30m
        labels:
          severity: info
        annotations:
          summary: System daemons use more memory than is reserved for them.
          description: >-
            In pool {{ or $labels.pool "(none)" }}, everything outside pods uses up to {{ humanize1024 $value }}B more memory than a node reserves.
            Run `kube-headroom advise --prometheus URL` for a reserve that covers it.
          runbook_url: docs/runbooks/KubeHeadroomSystemAboveReserve.md
