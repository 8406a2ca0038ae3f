{{- define "headroom.args" -}}
{{- $kubelet := .Values.kubelet -}}
- serve
- --listen=:{{ include "headroom.port" . }}
- --policy=/etc/kube-headroom/policy
{{- with .Values.profile }}
- {{ print "--profile=" . | quote }}
{{- end }}
{{- with .Values.poolLabel }}
- {{ print "--pool-label=" . | quote }}
{{- end }}
{{- with .Values.teamLabel }}
- {{ print "--team-label=" . | quote }}
{{- end }}
- --interval={{ $kubelet.intervalSeconds }}
- --kubelet-access={{ $kubelet.access }}
{{- if eq $kubelet.access "direct" }}
- --kubelet-service-account={{ include "headroom.namespace" . }}/{{ include "headroom.kubeletServiceAccount" . }}
{{- end }}
{{- if $kubelet.ca }}
- --kubelet-ca=/etc/kube-headroom/kubelet-ca/ca.crt
{{- end }}
{{- if $kubelet.skipVerify }}
- --kubelet-skip-verify
{{- end }}
{{- range $collector, $enabled := .Values.collectors }}
- --{{ if not $enabled }}no-{{ end }}{{ $collector }}
{{- end }}
{{- if dig "history" "enabled" true .Values.AsMap }}
- --state-configmap={{ include "headroom.namespace" . }}/{{ include "headroom.fullname" . }}-history
{{- end }}
{{- if gt (int .Values.shards) 1 }}
- --shards={{ .Values.shards }}
- --shard=$(POD_NAME)
{{- end }}
{{- if .Values.tls.secretName }}
- --tls-cert=/etc/kube-headroom/tls/tls.crt
- --tls-key=/etc/kube-headroom/tls/tls.key
{{- end }}
{{- if .Values.tls.clientCASecretName }}
- --tls-client-ca=/etc/kube-headroom/client-ca/ca.crt
{{- end }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{/* Volume sources by name. Each is mounted at /etc/kube-headroom/NAME. */}}
{{- define "headroom.volumes" -}}
{{- $fullname := include "headroom.fullname" . -}}
policy:
  configMap:
    name: {{ .Values.existingPolicyConfigMap | default (print $fullname "-policy") | quote }}
{{- if .Values.kubelet.ca }}
kubelet-ca:
  configMap:
    name: {{ $fullname }}-kubelet-ca
{{- end }}
{{- with .Values.tls.secretName }}
tls:
  secret:
    secretName: {{ quote . }}
{{- end }}
{{- with .Values.tls.clientCASecretName }}
client-ca:
  secret:
    secretName: {{ quote . }}
    # The same Secret may hold a private key, which the exporter must not see.
    items: [{key: ca.crt, path: ca.crt}]
{{- end }}
{{- end }}

{{- define "headroom.podAnnotations" -}}
{{- if .Values.scrapeAnnotations }}
prometheus.io/scrape: "true"
prometheus.io/port: {{ include "headroom.port" . | quote }}
prometheus.io/scheme: {{ include "headroom.scheme" . }}
{{- end }}
{{- end }}

{{/* What the test's pod shares with the exporter's. */}}
{{- define "headroom.podSettings" -}}
serviceAccountName: {{ include "headroom.serviceAccount" . | quote }}
automountServiceAccountToken: true
enableServiceLinks: false
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- with concat (.Values.global.imagePullSecrets | default list) (.Values.imagePullSecrets | default list) }}
imagePullSecrets:
  {{- range . }}
  - {{ ternary (dict "name" .) . (kindIs "string" .) | toJson }}
  {{- end }}
{{- end }}
{{- range $field := list "priorityClassName" "nodeSelector" "tolerations" }}
{{- with get $.Values $field }}
{{- dict $field . | toYaml | nindent 0 }}
{{- end }}
{{- end }}
{{- end }}

{{- define "headroom.pod" -}}
{{- $volumes := include "headroom.volumes" . | fromYaml -}}
metadata:
  labels: {{- include "headroom.labels" (dict "root" . "labels" .Values.podLabels) | nindent 4 }}
  {{- with merge (include "headroom.podAnnotations" . | fromYaml) .Values.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- include "headroom.podSettings" . | nindent 2 }}
  {{- range $field := list "affinity" "topologySpreadConstraints" }}
  {{- with get $.Values $field }}
  {{- dict $field . | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
  containers:
    - name: exporter
      image: {{ include "headroom.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args: {{- include "headroom.args" . | nindent 8 }}
      env:
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        {{- with .Values.extraEnv }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      ports:
        - name: metrics
          containerPort: {{ include "headroom.port" . }}
      {{- range $probe, $path := dict "startupProbe" "/healthz" "livenessProbe" "/healthz" "readinessProbe" "/readyz" }}
      {{- $request := dict "path" $path "port" "metrics" "scheme" (include "headroom.scheme" $ | upper) }}
      {{ $probe }}: {{- merge (dict "httpGet" $request) (get $.Values $probe | default dict) | toYaml | nindent 8 }}
      {{- end }}
      resources: {{- toYaml .Values.resources | nindent 8 }}
      securityContext: {{- toYaml .Values.securityContext | nindent 8 }}
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
        {{- range $name, $_ := $volumes }}
        - name: {{ $name }}
          mountPath: /etc/kube-headroom/{{ $name }}
          readOnly: true
        {{- end }}
        {{- with .Values.extraVolumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  volumes:
    {{- range $name, $source := $volumes }}
    - name: {{ $name }}
      {{- toYaml $source | nindent 6 }}
    {{- end }}
    {{- with .Values.extraVolumes }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
