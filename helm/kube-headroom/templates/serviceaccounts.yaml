{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
{{ include "headroom.metadata" (dict "root" . "name" (include "headroom.serviceAccount" .) "annotations" .Values.serviceAccount.annotations) }}
{{- if eq .Values.kubelet.access "direct" }}
---
# No pod runs as this account. Kubelets are sent its token, so that a node never sees one that can list pods.
apiVersion: v1
kind: ServiceAccount
{{ include "headroom.metadata" (dict "root" . "name" (include "headroom.kubeletServiceAccount" .)) }}
automountServiceAccountToken: false
{{- end }}
{{- end }}
