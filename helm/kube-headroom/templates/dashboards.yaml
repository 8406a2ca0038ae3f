{{- $config := .Values.dashboards }}
{{- if $config.enabled }}
{{- range $path, $_ := .Files.Glob "dashboards/*.json" }}
{{- $suffix := print "-dashboard-" (base $path | trimSuffix ".json") }}
---
apiVersion: v1
kind: ConfigMap
{{ include "headroom.metadata" (merge (dict "root" $ "suffix" $suffix) (pick $config "namespace" "labels" "annotations")) }}
data:
  {{- /* The sidecar writes every chart's dashboards to one folder, by key. */}}
  {{- dict (print "kube-headroom-" (base $path)) ($.Files.Get $path) | toYaml | nindent 2 }}
{{- end }}
{{- end }}
