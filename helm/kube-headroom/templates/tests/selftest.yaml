{{- /* Under a name of its own, so that the Service and the disruption budget do not select it. */}}
{{- $labels := merge (include "headroom.testLabels" . | fromYaml) (include "headroom.labels" (dict "root" . "labels" .Values.podLabels) | fromYaml) }}
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "headroom.fullname" . }}-test
  namespace: {{ include "headroom.namespace" . | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
  annotations:
    helm.sh/hook: test
spec:
  restartPolicy: Never
  {{- include "headroom.podSettings" . | nindent 2 }}
  containers:
    - name: test
      image: {{ include "headroom.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args:
        - helm-test
        - {{ include "headroom.namespace" . | quote }}
        - app.kubernetes.io/name={{ include "headroom.name" . }},app.kubernetes.io/instance={{ .Release.Name }}
        - --scheme={{ include "headroom.scheme" . }}
        - --port={{ include "headroom.port" . }}
        # Long enough for each kubelet to be asked again, and within Helm's own 5 minutes.
        - --wait={{ min 240 (mul 2 (ceil .Values.kubelet.intervalSeconds)) }}
      {{- with .Values.extraEnv }}
      env: {{- toYaml . | nindent 8 }}
      {{- end }}
      resources:
        requests: {cpu: 50m, memory: 128Mi}
        limits: {memory: 128Mi}
      securityContext: {{- toYaml .Values.securityContext | nindent 8 }}
      terminationMessagePolicy: FallbackToLogsOnError
