{{- $sharded := gt (int .Values.shards) 1 }}
apiVersion: apps/v1
kind: {{ ternary "StatefulSet" "Deployment" $sharded }}
{{ include "headroom.metadata" (dict "root" .) }}
spec:
  {{- if $sharded }}
  replicas: {{ .Values.shards }}
  serviceName: {{ include "headroom.fullname" . | quote }}
  podManagementPolicy: Parallel
  {{- else }}
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  {{- end }}
  revisionHistoryLimit: {{ dig "revisionHistoryLimit" 10 .Values.AsMap }}
  minReadySeconds: {{ .Values.minReadySeconds }}
  selector:
    matchLabels: {{- include "headroom.selectorLabels" . | nindent 6 }}
  template: {{- include "headroom.pod" . | nindent 4 }}
