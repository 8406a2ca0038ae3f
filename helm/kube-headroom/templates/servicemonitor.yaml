{{- $monitor := .Values.serviceMonitor }}
{{- if $monitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "headroom.metadata" (dict "root" . "namespace" $monitor.namespace "labels" $monitor.additionalLabels) }}
spec:
  selector:
    matchLabels: {{- include "headroom.selectorLabels" . | nindent 6 }}
  namespaceSelector:
    matchNames: [{{ include "headroom.namespace" . | quote }}]
  {{- with $monitor.sampleLimit }}
  sampleLimit: {{ int . }}
  {{- end }}
  {{- range $field := list "jobLabel" "targetLabels" }}
  {{- with get $monitor $field }}
  {{- dict $field . | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
  endpoints:
    - port: metrics
      scheme: {{ include "headroom.scheme" . }}
      honorLabels: {{ $monitor.honorLabels }}
      {{- range $field := list "interval" "scrapeTimeout" "relabelings" "metricRelabelings" "tlsConfig" }}
      {{- with get $monitor $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if and .Values.tls.secretName (not $monitor.tlsConfig) }}
      tlsConfig:
        # Prometheus dials each pod's address, which the certificate does not name.
        serverName: {{ include "headroom.fullname" . }}.{{ include "headroom.namespace" . }}.svc
        ca:
          secret: {name: {{ quote .Values.tls.secretName }}, key: ca.crt}
        {{- with $monitor.clientSecretName }}
        cert:
          secret: {name: {{ quote . }}, key: tls.crt}
        keySecret: {name: {{ quote . }}, key: tls.key}
        {{- end }}
      {{- end }}
{{- end }}
