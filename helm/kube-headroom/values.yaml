# docs/install.md explains the choices. values.schema.json refuses any key that is not here.

image:
  # A published chart names its image here. From a checkout, build one and name your own registry.
  registry: ""
  repository: kube-headroom
  tag: ""  # the chart's appVersion when empty
  sha: ""  # sha256:..., to pin the image
  pullPolicy: IfNotPresent
imagePullSecrets: []
global:
  imageRegistry: ""  # wins over image.registry
  imagePullSecrets: []  # names, or {name: NAME}; added to imagePullSecrets

nameOverride: ""
fullnameOverride: ""
namespaceOverride: ""
commonLabels: {}

# Copies of the exporter that each see every node.
replicas: 1
# More than 1 splits the nodes over a StatefulSet of that many pods. It needs replicas: 1.
shards: 1
revisionHistoryLimit: 10

history:
  # Keeps peaks, open shortages and a week of incidents through restarts, in one ConfigMap for each shard.
  # Grants get and patch on those ConfigMaps alone.
  enabled: true

# Profiles and the rules that pick them, as a map or as text (--set-file policy=FILE). Changes need no restart.
policy: {}
# A ConfigMap of policy files that you manage yourself, in place of policy.
existingPolicyConfigMap: ""
# One profile for every node, in place of recognising the platform.
profile: ""
# The node label that names a pool, in place of the platform's own.
poolLabel: ""
# The pod label that names a workload's team. Alerts then carry it as workload_team.
teamLabel: ""

kubelet:
  # direct: ask each kubelet, with a token that can read only its statistics and settings.
  # proxy: go through the API server. This grants nodes/proxy, which also allows exec in every container.
  # "off" (keep the quotes): use only what Nodes and pods tell.
  access: direct
  intervalSeconds: 30
  # With direct access, PEM certificates that verify the kubelets (--set-file kubelet.ca=FILE).
  ca: ""
  # With direct access, accept any certificate.
  skipVerify: false

collectors:
  # OpenShift's Node Tuning Operator. Idle on other platforms.
  tuned: true
  # Pods past their deletion deadline, and finished pods that leave containers behind.
  deletions: true
  # Workloads whose deletion is held up. Grants list and watch on six workload kinds.
  owners: false
  # The Nodes' warning events, for OOM kills and failures of GC. Grants list and watch on events.
  events: true

tls:
  # A Secret with tls.crt and tls.key. Naming one turns on HTTPS.
  secretName: ""
  # A Secret with ca.crt. Naming one makes /metrics and the status page ask for a certificate that it signed.
  clientCASecretName: ""

rbac:
  create: true
  # Who besides admins may ask the exporter with `kube-headroom check` and the like, such as [{kind: Group, name: on-call}].
  readers: []
serviceAccount:
  # Creates the exporter's account and, for direct access, NAME-kubelet.
  create: true
  name: ""
  annotations: {}

service:
  type: ClusterIP
  port: 9877
  labels: {}
  annotations: {}
  ipDualStack:
    enabled: false
    ipFamilyPolicy: PreferDualStack

# Publishes the status page and the metrics. They have no login, and show the names of nodes, namespaces and pods,
# so have your ingress controller ask for one. With several shards, each request shows only one shard's nodes.
ingress:
  enabled: false
  ingressClassName: ""
  labels: {}
  annotations: {}
  hosts: []  # such as [headroom.example.com]
  tls: []

# prometheus.io/* annotations on the pods, for a Prometheus without the operator.
scrapeAnnotations: false

serviceMonitor:
  enabled: false
  namespace: ""
  additionalLabels: {}
  # The alerts need a sample at least every minute.
  interval: 30s
  scrapeTimeout: 10s
  # Keeps the namespace and pod labels of our series from being renamed to exported_*. The alerts work either way.
  honorLabels: true
  sampleLimit: 0
  # A label of the Service whose value becomes the job label, and labels of the Service to copy to every series.
  jobLabel: ""
  targetLabels: []
  relabelings: []
  metricRelabelings: []
  # A Secret with the tls.crt and tls.key that Prometheus presents, in the monitor's namespace.
  clientSecretName: ""
  # Replaces the TLS settings that the chart works out from tls and clientSecretName.
  tlsConfig: {}

prometheusRule:
  enabled: false
  namespace: ""
  additionalLabels: {}
  # Where you publish docs/runbooks. An alert links to BASE/ALERTNAME.md.
  runbookBase: docs/runbooks
  # Where people open the status page, or else Grafana. Each alert then links to its node there.
  statusPageUrl: ""
  grafanaUrl: ""
  # Added to every alert. Each already has the PrometheusRule's namespace as its namespace label, except that
  # without alertmanagerConfig an alert about a workload has the workload's.
  alertLabels: {}
  alertAnnotations: {}
  # Changes to single alerts, which docs/alerts.md lists. For example:
  #   KubeHeadroomMemoryPressureHigh: {threshold: 0.85, severity: critical, labels: {team: nodes}}
  #   KubeHeadroomReserveDrift: {for: 1h}
  #   KubeHeadroomNoSpareNode: {enabled: false}
  alerts: {}
  # Rules of your own, added as one more group.
  rules: []

# The routes, inhibitions and message templates of rules/alertmanager, for the Prometheus operator.
# Without them, kube-prometheus-stack holds a page back for up to 5 minutes after any other alert of this namespace.
alertmanagerConfig:
  enabled: false
  additionalLabels: {}
  # Your receivers, as in an AlertmanagerConfig but without a name. Their Secrets are in the PrometheusRule's namespace.
  #   pager: {pagerdutyConfigs: [{routingKey: {name: pagerduty, key: routing-key}}]}
  #   chat: {slackConfigs: [{apiURL: {name: slack, key: url}, channel: "#nodes"}]}
  pager: {}
  chat: {}

dashboards:
  # ConfigMaps for Grafana's dashboard sidecar.
  enabled: false
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}

networkPolicy:
  enabled: false
  # Peers that may reach the metrics port. Empty allows any. Commands come through the API server, so add its ipBlock.
  from: []
  # Egress rules. Empty leaves egress open; otherwise allow the API server and the kubelets.
  egress: []

podDisruptionBudget:
  enabled: false
  maxUnavailable: 1

# Sized for up to 1,000 nodes; docs/performance.md has a table for more.
# The kubelet evicts pods that use more than they request first, so keep the memory request equal to the limit.
resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 256Mi
# Among the rest, it evicts lower priorities first.
priorityClassName: ""

# No user or group ID is fixed, so that OpenShift can assign its own. The image has a numeric user.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

# Timings only: the chart sets each probe's path, port and scheme.
startupProbe: {periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 60}
livenessProbe: {periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 3}
readinessProbe: {periodSeconds: 10, timeoutSeconds: 10, failureThreshold: 3}
# In a rollout, gives the new pod time to read every kubelet and be scraped before the next old one stops.
minReadySeconds: 60

nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
topologySpreadConstraints: []
podLabels: {}
podAnnotations: {}
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
# Objects of your own, as maps or as text. Each is a template.
extraManifests: []
