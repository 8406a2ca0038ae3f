{{- /* Changes one alert in place. Takes rule, config (the prometheusRule values), namespace and routed. */}}
{{- define "headroom.customiseAlert" -}}
{{- $rule := .rule }}
{{- $change := get .config.alerts $rule.alert | default dict }}
{{- if hasKey $change "threshold" }}
{{- $marked := "[0-9.]+ # threshold" }}
{{- if not (regexMatch $marked $rule.expr) }}
{{- fail (printf "prometheusRule.alerts.%s: this alert has no threshold" $rule.alert) }}
{{- end }}
{{- $_ := set $rule "expr" (regexReplaceAllLiteral $marked $rule.expr (printf "%v # threshold" $change.threshold)) }}
{{- end }}
{{- /* A kill pages unless its shortage has paged, so its rule has to know when that is. */}}
{{- $page := .config.alerts.KubeHeadroomEvictionImminent | default dict }}
{{- $paging := ternary (dig "threshold" 300 $page) -1 (dig "enabled" true $page) }}
{{- $_ := set $rule "expr" (replace "300 # as in" (printf "%v # as in" $paging) $rule.expr) }}
{{- $ofNode := contains "$labels.node" $rule.annotations.description }}
{{- with .config.grafanaUrl }}
{{- $board := ternary "node?var-node={{ urlquery $labels.node }}&" "cluster?" $ofNode }}
{{- $_ := set $rule.annotations "dashboard_url" (print (trimSuffix "/" .) "/d/kube-headroom-" $board "var-cluster={{ urlquery $labels.cluster }}") }}
{{- end }}
{{- with .config.statusPageUrl }}
{{- $list := ternary "/workloads?q={{ urlquery $labels.workload }}" "/" (hasPrefix "KubeHeadroomWorkload" $rule.alert) }}
{{- $_ := set $rule.annotations "dashboard_url" (print (trimSuffix "/" .) (ternary "/node?name={{ urlquery $labels.node }}" $list $ofNode)) }}
{{- end }}
{{- $runbook := printf "%s/%s.md" (trimSuffix "/" .config.runbookBase) $rule.alert }}
{{- $_ := mergeOverwrite $rule (pick $change "for") }}
{{- /* An AlertmanagerConfig matches only alerts that carry its namespace, so with ours a workload's alerts do too. */}}
{{- if or .routed (not $rule.labels.namespace) }}
{{- $_ := set $rule.labels "namespace" .namespace }}
{{- end }}
{{- $_ := mergeOverwrite $rule.labels .config.alertLabels (pick $change "severity") ($change.labels | default dict) }}
{{- $_ := mergeOverwrite $rule.annotations (dict "runbook_url" $runbook) .config.alertAnnotations ($change.annotations | default dict) }}
{{- end }}

{{- $config := .Values.prometheusRule }}
{{- if $config.enabled }}
{{- $namespace := $config.namespace | default (include "headroom.namespace" .) }}
{{- $routed := dig "alertmanagerConfig" "enabled" false .Values.AsMap }}
{{- $groups := list }}
{{- $known := list }}
{{- range $path, $_ := .Files.Glob "rules/*.yaml" }}
  {{- range $group := ($.Files.Get $path | fromYaml).groups }}
    {{- $kept := list }}
    {{- range $rule := $group.rules }}
      {{- if $rule.alert }}
        {{- $known = append $known $rule.alert }}
        {{- include "headroom.customiseAlert" (dict "rule" $rule "config" $config "namespace" $namespace "routed" $routed) }}
      {{- end }}
      {{- if dig ($rule.alert | default "") "enabled" true $config.alerts }}
        {{- $kept = append $kept $rule }}
      {{- end }}
    {{- end }}
    {{- if $kept }}
      {{- $groups = append $groups (set $group "rules" $kept) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if not $known }}
  {{- fail "the chart has no rule files: its rules folder must be a link to, or a copy of, the repository's" }}
{{- end }}
{{- range $name, $_ := $config.alerts }}
  {{- if not (has $name $known) }}
    {{- fail (printf "prometheusRule.alerts.%s: no such alert. There are: %s" $name (sortAlpha $known | join ", ")) }}
  {{- end }}
{{- end }}
{{- with $config.rules }}
  {{- $groups = append $groups (dict "name" "kube-headroom.extra" "rules" .) }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "headroom.metadata" (dict "root" . "namespace" $namespace "labels" $config.additionalLabels) }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
