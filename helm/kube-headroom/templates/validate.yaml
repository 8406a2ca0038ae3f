{{- /* Values of an earlier release, and values that are each valid but cannot work together. */}}
{{- range $name, $step := .Files.Get "removed-alerts.yaml" | fromYaml }}
{{- if hasKey $.Values.prometheusRule.alerts $name }}
{{- fail (printf "prometheusRule.alerts.%s: this alert was removed. %s" $name $step) }}
{{- end }}
{{- end }}
{{- with .Values }}
{{- if and (gt (int .shards) 1) (gt (int .replicas) 1) }}
{{- fail "shards and replicas cannot both be above 1: each shard is one pod" }}
{{- end }}
{{- if and .kubelet.ca .kubelet.skipVerify }}
{{- fail "kubelet.ca has no effect with kubelet.skipVerify: set only one" }}
{{- end }}
{{- if and (or .kubelet.ca .kubelet.skipVerify) (ne .kubelet.access "direct") }}
{{- fail "kubelet.ca and kubelet.skipVerify need kubelet.access=direct" }}
{{- end }}
{{- if and .policy .existingPolicyConfigMap }}
{{- fail "policy has no effect with existingPolicyConfigMap: set only one" }}
{{- end }}
{{- if and .tls.clientCASecretName (not .tls.secretName) }}
{{- fail "tls.clientCASecretName needs tls.secretName" }}
{{- end }}
{{- if and .serviceMonitor.enabled (not .serviceMonitor.tlsConfig) }}
{{- if and .tls.clientCASecretName (not .serviceMonitor.clientSecretName) }}
{{- fail "tls.clientCASecretName would lock Prometheus out: set serviceMonitor.clientSecretName or serviceMonitor.tlsConfig" }}
{{- end }}
{{- if and .serviceMonitor.clientSecretName (not .tls.secretName) }}
{{- fail "serviceMonitor.clientSecretName needs tls.secretName" }}
{{- end }}
{{- end }}
{{- end }}
