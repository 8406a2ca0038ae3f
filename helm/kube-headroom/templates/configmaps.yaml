{{- if not .Values.existingPolicyConfigMap }}
# Made even for an empty policy, so that the first real one needs no restart either.
apiVersion: v1
kind: ConfigMap
{{ include "headroom.metadata" (dict "root" . "suffix" "-policy") }}
data:
  {{- $policy := .Values.policy | default dict }}
  {{- dict "policy.yaml" (ternary $policy (toYaml $policy) (kindIs "string" $policy)) | toYaml | nindent 2 }}
{{- end }}
{{- with .Values.kubelet.ca }}
---
apiVersion: v1
kind: ConfigMap
{{ include "headroom.metadata" (dict "root" $ "suffix" "-kubelet-ca") }}
data: {{- dict "ca.crt" . | toYaml | nindent 2 }}
{{- end }}
