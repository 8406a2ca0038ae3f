apiVersion: v1
kind: Service
{{ include "headroom.metadata" (dict "root" . "labels" .Values.service.labels "annotations" .Values.service.annotations) }}
spec:
  type: {{ .Values.service.type }}
  {{- if .Values.service.ipDualStack.enabled }}
  ipFamilyPolicy: {{ .Values.service.ipDualStack.ipFamilyPolicy }}
  {{- end }}
  selector: {{- include "headroom.selectorLabels" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ .Values.service.port }}
      targetPort: metrics
