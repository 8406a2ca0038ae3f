{{- $config := .Values.networkPolicy }}
{{- if $config.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "headroom.metadata" (dict "root" .) }}
spec:
  podSelector:
    matchLabels: {{- include "headroom.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress{{ if $config.egress }}, Egress{{ end }}]
  ingress:
    - ports:
        - port: {{ include "headroom.port" . }}
      {{- with $config.from }}
      from:
        {{- toYaml . | nindent 8 }}
        - podSelector:
            matchLabels: {{- include "headroom.testLabels" $ | nindent 14 }}
      {{- end }}
  {{- with $config.egress }}
  egress: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
