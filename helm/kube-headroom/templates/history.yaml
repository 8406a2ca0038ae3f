{{- if dig "history" "enabled" true .Values.AsMap }}
{{- range $shard := until (int .Values.shards) }}
---
# The exporter fills it. Helm leaves keys that it did not write, so an upgrade keeps the history.
apiVersion: v1
kind: ConfigMap
{{ include "headroom.metadata" (dict "root" $ "suffix" (printf "-history-%d" $shard)) }}
{{- end }}
{{- if .Values.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "headroom.metadata" (dict "root" . "suffix" "-history") }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames:
      {{- range $shard := until (int .Values.shards) }}
      - {{ printf "%s-history-%d" (include "headroom.fullname" $) $shard | quote }}
      {{- end }}
    verbs: [get, patch]
---
{{ include "headroom.binding" (dict "root" . "kind" "Role" "suffix" "-history" "account" (include "headroom.serviceAccount" .)) }}
{{- end }}
{{- end }}
