{{- /* Takes matchers as Alertmanager's own file writes them. */}}
{{- define "headroom.matchers" -}}
{{- range . }}
{{- $part := splitn " " 3 . }}
- {{ dict "name" $part._0 "matchType" $part._1 "value" (trimAll "\"" $part._2) | toJson }}
{{- end }}
{{- end }}

{{- define "headroom.route" -}}
{{- range $key, $value := omit . "matchers" "routes" }}
{{ camelcase $key | untitle }}: {{ toJson $value }}
{{- end }}
matchers: {{- include "headroom.matchers" .matchers }}
{{- with .routes }}
routes:
{{- range . }}
- {{ include "headroom.route" . | indent 2 | trim }}
{{- end }}
{{- end }}
{{- end }}

{{- $config := .Values.alertmanagerConfig | default dict }}
{{- if $config.enabled }}
{{- if not (and $config.pager $config.chat) }}
{{- fail "alertmanagerConfig needs both pager and chat: values.yaml has an example of each" }}
{{- end }}
{{- $shipped := .Files.Get "rules/alertmanager/alertmanager.yaml" | fromYaml }}
{{- /* An AlertmanagerConfig cannot load a template file, so each field gets its template's text. */}}
{{- $words := dict }}
{{- range .Files.Get "rules/alertmanager/kube-headroom.tmpl" | splitList "{{ define \"kube_headroom." | rest }}
{{- $part := splitn "\" -}}\n" 2 . }}
{{- $_ := set $words $part._0 (regexReplaceAll "(?s)\n{{- end }}\n(\n.*)?$" $part._1 "") }}
{{- end }}
{{- $defaults := dict
  "slackConfigs" (dict "title" $words.title "fallback" $words.title "titleLink" $words.link "color" $words.color "text" $words.text)
  "pagerdutyConfigs" (dict "description" $words.title)
  "opsgenieConfigs" (dict "message" $words.title "description" $words.text) }}
apiVersion: monitoring.coreos.com/v1alpha1
kind: AlertmanagerConfig
{{ include "headroom.metadata" (dict "root" . "namespace" .Values.prometheusRule.namespace "labels" $config.additionalLabels) }}
spec:
  route: {{- include "headroom.route" (first $shipped.route.routes) | indent 4 }}
  inhibitRules:
    {{- range $shipped.inhibit_rules }}
    - equal: {{ toJson .equal }}
      sourceMatch: {{- include "headroom.matchers" .source_matchers | indent 8 }}
      targetMatch: {{- include "headroom.matchers" .target_matchers | indent 8 }}
    {{- end }}
  receivers:
    - name: nobody
    {{- range $name, $receiver := dict "pager" $config.pager "chat" $config.chat "chat-once" $config.chat }}
    - name: {{ $name }}
      {{- range $kind, $integrations := $receiver }}
      {{ $kind }}:
        {{- range $integrations }}
        {{- $integration := merge (deepCopy .) (get $defaults $kind | default dict) }}
        {{- $_ := set $integration "sendResolved" (and (ne $name "chat-once") (dig "sendResolved" true .)) }}
        - {{ toJson $integration }}
        {{- end }}
      {{- end }}
    {{- end }}
{{- end }}
