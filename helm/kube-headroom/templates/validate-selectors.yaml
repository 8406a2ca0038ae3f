{{- /*
A Prometheus that does not select the rules cannot say so, since the alert for it would be one of them.
lookup finds nothing under `helm template`. It needs rights over the cluster, which whoever sets rbac.create has.
*/}}
{{- if and .Values.rbac.create (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1/Prometheus") }}
{{- range $key, $selector := dict "serviceMonitor" "serviceMonitorSelector" "prometheusRule" "ruleSelector" }}
  {{- $config := get $.Values $key }}
  {{- $ours := $config.additionalLabels.release }}
  {{- if and $config.enabled $ours }}
    {{- $wanted := list }}
    {{- range (lookup "monitoring.coreos.com/v1" "Prometheus" "" "").items }}
      {{- $wanted = append $wanted (dig "spec" $selector "matchLabels" "release" $ours .) }}
    {{- end }}
    {{- if and $wanted (not (has $ours $wanted)) }}
      {{- $fix := printf "Set serviceMonitor.additionalLabels.release and prometheusRule.additionalLabels.release to %s" (uniq $wanted | join " or ") }}
      {{- fail (printf "No Prometheus selects a %s with the label release=%s, so no alert would fire. %s" $key $ours $fix) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
