# An example to merge into your own configuration. Replace the receivers' addresses.
templates:
  - kube-headroom.tmpl

route:
  receiver: chat
  routes:
    - matchers: ['alertname =~ "KubeHeadroom.*"']
      receiver: chat
      # One message lists every node or pool that has the same alert.
      group_by: [cluster, alertname]
      group_wait: 30s
      group_interval: 5m
      repeat_interval: 12h
      routes:
        - matchers: ['severity = "critical"']
          receiver: pager
          group_wait: 10s
          repeat_interval: 1h
        - matchers: ['severity = "info"']
          receiver: nobody

# `equal` also holds when both alerts lack a label, so each rule names alerts that have it.
inhibit_rules:
  # A node that pages already needs no tickets. Other nodes are not muted.
  - source_matchers: ['alertname =~ "KubeHeadroom.*"', 'severity = "critical"', 'node != ""']
    target_matchers: ['alertname =~ "KubeHeadroom.*"', 'severity =~ "warning|info"']
    equal: [cluster, node]
  - source_matchers: ['alertname = "KubeHeadroomDiskHeadroomLow"']
    target_matchers: ['alertname = "KubeHeadroomImageGCIneffective"']
    equal: [cluster, node]
  # One page is enough. The rules see to that, unless both start in the same evaluation.
  - source_matchers: ['alertname = "KubeHeadroomNodeOOMKill"']
    target_matchers: ['alertname = "KubeHeadroomEvictionImminent"', 'resource = "memory"']
    equal: [cluster, node]
  # The ticket that gave the warning stands for the evictions too.
  - source_matchers: ['alertname =~ "KubeHeadroom(MemoryPressureHigh|.+HeadroomLow)"']
    target_matchers: ['alertname = "KubeHeadroomPodsEvicted"']
    equal: [cluster, node]
  - source_matchers: ['alertname = "KubeHeadroomReserveDrift"']
    target_matchers: ['alertname = "KubeHeadroomReserveChanged"']
    equal: [cluster, pool]
  - source_matchers: ['alertname = "KubeHeadroomExporterRestarting"']
    target_matchers: ['alertname =~ "KubeHeadroom(ExporterAbsent|ExporterNotReady|ShardMissing)"']
    equal: [cluster]

receivers:
  - name: nobody
  - name: chat
    slack_configs:
      - api_url_file: /etc/alertmanager/secrets/slack-url
        send_resolved: true
        title: '{{ template "kube_headroom.title" . }}'
        text: '{{ template "kube_headroom.text" . }}'
  - name: pager
    webhook_configs:
      - url: https://pager.example/alerts
