# kube-prometheus-stack ignores monitors and rules unless their release label is the name of its own Helm release.
# If `helm list -A` shows it under another name, change both labels.
serviceMonitor:
  enabled: true
  additionalLabels:
    release: kube-prometheus-stack
prometheusRule:
  enabled: true
  additionalLabels:
    release: kube-prometheus-stack
dashboards:
  enabled: true
