{{- $ingress := .Values.ingress | default dict }}
{{- if $ingress.enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "headroom.metadata" (dict "root" . "labels" $ingress.labels "annotations" $ingress.annotations) }}
spec:
  {{- with $ingress.ingressClassName }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tls }}
  tls: {{- toYaml . | nindent 4 }}
  {{- end }}
  rules:
    {{- range $host := required "ingress.enabled needs ingress.hosts" ($ingress.hosts | default nil) }}
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "headroom.fullname" $ | quote }}
                port: {name: metrics}
    {{- end }}
{{- end }}
