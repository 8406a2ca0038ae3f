{{- define "headroom.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* 52 characters, because a StatefulSet adds 11 to its name in a label of its pods. */}}
{{- define "headroom.fullname" -}}
{{- $name := include "headroom.name" . }}
{{- $joined := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) }}
{{- .Values.fullnameOverride | default $joined | trunc 52 | trimSuffix "-" }}
{{- end }}

{{- define "headroom.namespace" -}}
{{ .Values.namespaceOverride | default .Release.Namespace }}
{{- end }}

{{- define "headroom.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (include "headroom.fullname" .) }}
{{- end }}

{{- define "headroom.kubeletServiceAccount" -}}
{{ include "headroom.serviceAccount" . }}-kubelet
{{- end }}

{{- define "headroom.port" -}}9877{{- end }}

{{- define "headroom.scheme" -}}
{{ if .Values.tls.secretName }}https{{ else }}http{{ end }}
{{- end }}

{{- define "headroom.image" -}}
{{- $image := .Values.image }}
{{- with .Values.global.imageRegistry | default $image.registry }}{{ . }}/{{ end }}
{{- $image.repository }}:{{ $image.tag | default .Chart.AppVersion }}
{{- with $image.sha }}@sha256:{{ trimPrefix "sha256:" . }}{{ end }}
{{- end }}

{{- define "headroom.selectorLabels" -}}
app.kubernetes.io/name: {{ include "headroom.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "headroom.testLabels" -}}
app.kubernetes.io/name: {{ print (include "headroom.name" . | trunc 58) "-test" | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes root, and optionally labels to add. */}}
{{- define "headroom.labels" -}}
{{- $root := .root }}
{{- $standard := dict
  "app.kubernetes.io/version" $root.Chart.AppVersion
  "app.kubernetes.io/managed-by" $root.Release.Service
  "helm.sh/chart" (printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_") }}
{{- $selector := include "headroom.selectorLabels" $root | fromYaml }}
{{- merge $selector (.labels | default dict) $root.Values.commonLabels $standard | toYaml }}
{{- end }}

{{/* Takes root, and optionally name or suffix, namespace or clusterWide, labels and annotations. */}}
{{- define "headroom.metadata" -}}
metadata:
  name: {{ .name | default (print (include "headroom.fullname" .root) (.suffix | default "")) | quote }}
  {{- if not .clusterWide }}
  namespace: {{ .namespace | default (include "headroom.namespace" .root) | quote }}
  {{- end }}
  labels: {{- include "headroom.labels" . | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
