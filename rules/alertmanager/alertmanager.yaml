# Merge this into your own configuration, and replace the receivers' addresses. The chart can make an AlertmanagerConfig of it.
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
        - matchers: ['severity = "info"']
          receiver: nobody
        # A message waits for the last one of its group, so each cause has a group of its own: a workload on all its
        # nodes, or else one node. A page goes on to the chat.
        - matchers: ['severity = "critical"']
          receiver: pager
          continue: true
          group_by: [cluster, alertname, resource, node, system_part]
          group_wait: 5s
          group_interval: 1m
          repeat_interval: 1h
          routes:
            - matchers: ['workload =~ ".+"']
              group_by: [cluster, alertname, resource, workload]
        # The chat hears of a kill through KubeHeadroomPodsEvicted.
        - matchers: ['alertname = "KubeHeadroomNodeOOMKill"']
          receiver: nobody
        - matchers: ['alertname = "KubeHeadroomPodsEvicted"']
          receiver: chat-once
          group_by: [cluster, alertname, node]
          group_wait: 10s
          group_interval: 30s  # the template lists only the victims of the last 30 s
          routes:
            - matchers: ['workload =~ ".+"']
              group_by: [cluster, alertname, workload]
        # A ticket waits for one more evaluation of the rules, so that a page that follows at once mutes it.
        - matchers: ['workload =~ ".+"']
          group_by: [cluster, alertname, resource, workload]
          group_wait: 45s
          group_interval: 1m
          routes:
            - matchers: ['severity = "critical"']
              group_wait: 15s
        - matchers: ['alertname =~ "KubeHeadroom(EvictionImminent|MemoryPressureHigh|.+HeadroomLow)"']
          group_by: [cluster, alertname, resource, node, system_part]
          group_wait: 45s
          group_interval: 1m
          routes:
            - matchers: ['severity = "critical"']
              group_wait: 15s

# `equal` also holds when both alerts lack a label, so each rule names alerts that have it.
inhibit_rules:
  # A page stands for the tickets of its own cause, and for that of its node's level.
  - source_matchers: ['alertname = "KubeHeadroomEvictionImminent"', 'workload =~ ".+"']
    target_matchers: ['alertname =~ "KubeHeadroom(MemoryPressureHigh|.+HeadroomLow)"']
    equal: [cluster, resource, workload]
  - source_matchers: ['alertname = "KubeHeadroomEvictionImminent"']
    target_matchers: ['alertname =~ "KubeHeadroom(MemoryPressureHigh|.+HeadroomLow)"', 'workload = ""']
    equal: [cluster, node, resource]
  # A ticket with a cause takes the place of one without, which must not then be told as resolved.
  - source_matchers: ['alertname =~ "KubeHeadroom(MemoryPressureHigh|.+HeadroomLow)"', 'workload =~ ".+"']
    target_matchers: ['workload = ""', 'system_part = ""']
    equal: [cluster, alertname, node, resource]
  - source_matchers: ['alertname =~ "KubeHeadroom(MemoryPressureHigh|.+HeadroomLow)"', 'system_part =~ ".+"']
    target_matchers: ['workload = ""', 'system_part = ""']
    equal: [cluster, alertname, node, resource]
  # One page is enough. The rules see to that, unless both start within seconds.
  - source_matchers: ['alertname = "KubeHeadroomNodeOOMKill"']
    target_matchers: ['alertname = "KubeHeadroomEvictionImminent"', 'resource = "memory"']
    equal: [cluster, node, workload]
  - source_matchers: ['alertname = "KubeHeadroomDiskHeadroomLow"']
    target_matchers: ['alertname = "KubeHeadroomImageGCIneffective"']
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
      - &slack
        api_url_file: /etc/alertmanager/secrets/slack-url
        send_resolved: true
        title: '{{ template "kube_headroom.title" . }}'
        fallback: '{{ template "kube_headroom.title" . }}'  # what a phone's notification shows
        title_link: '{{ template "kube_headroom.link" . }}'
        color: '{{ template "kube_headroom.color" . }}'
        text: '{{ template "kube_headroom.text" . }}'
  # For what has happened, and so cannot be resolved.
  - name: chat-once
    slack_configs:
      - <<: *slack
        send_resolved: false
  - name: pager
    webhook_configs:
      - url: https://pager.example/alerts
