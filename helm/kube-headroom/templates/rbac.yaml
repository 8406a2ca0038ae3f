{{- /* Takes root, kind (Role or ClusterRole), the role's suffix, the account to bind it to, and optionally namespace, labels and annotations. Or subjects in place of account. */}}
{{- define "headroom.binding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
{{ include "headroom.metadata" (merge (dict "clusterWide" (eq .kind "ClusterRole")) (pick . "root" "suffix" "namespace" "labels" "annotations")) }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ print (include "headroom.fullname" .root) .suffix | quote }}
subjects:
  {{- with .subjects }}
  {{- toYaml . | nindent 2 }}
  {{- else }}
  - kind: ServiceAccount
    name: {{ .account | quote }}
    namespace: {{ include "headroom.namespace" .root | quote }}
  {{- end }}
{{- end }}

{{- if .Values.rbac.create }}
{{- $exporter := include "headroom.serviceAccount" . }}
{{- $kubeletReader := include "headroom.kubeletServiceAccount" . }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "headroom.metadata" (dict "root" . "clusterWide" true) }}
rules:
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
  {{- if eq .Values.kubelet.access "proxy" }}
  - apiGroups: [""]
    resources: [nodes/proxy]
    verbs: [get]
  {{- end }}
  {{- if .Values.collectors.tuned }}
  # Not a Role in the operator's namespace, because that namespace exists only on OpenShift.
  - apiGroups: [tuned.openshift.io]
    resources: [tuneds, profiles]
    verbs: [list, watch]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigpools]
    verbs: [list, watch]
  {{- end }}
  {{- if dig "events" true .Values.collectors }}
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  {{- end }}
  {{- if .Values.collectors.owners }}
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list, watch]
  {{- end }}
---
{{- /* Commands find the exporter by this binding, since only an admin can make one. It lists each shard. */}}
{{- $sharded := gt (int .Values.shards) 1 }}
{{- $resource := ternary "pods" "services" $sharded }}
{{- $names := list }}
{{- $targets := list }}
{{- range $shard := until (int .Values.shards) }}
{{- $end := ternary (printf "-%d:%s" $shard (include "headroom.port" $)) ":metrics" $sharded }}
{{- $names = append $names (print (include "headroom.scheme" $) ":" (include "headroom.fullname" $) $end) }}
{{- $targets = append $targets (print $resource "/" (last $names)) }}
{{- end }}
{{- $mark := dict "labels" (dict "kube-headroom/exporter" "true") "annotations" (dict "kube-headroom/exporter" (join " " $targets)) }}
{{ include "headroom.binding" (merge (dict "root" . "kind" "ClusterRole" "suffix" "" "account" $exporter) $mark) }}
{{- with .Values.rbac.readers }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "headroom.metadata" (dict "root" $ "suffix" "-find" "clusterWide" true) }}
rules:
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    verbs: [list]
---
{{ include "headroom.binding" (dict "root" $ "kind" "ClusterRole" "suffix" "-find" "subjects" .) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "headroom.metadata" (dict "root" $ "suffix" "-ask") }}
rules:
  - apiGroups: [""]
    resources: [{{ $resource }}/proxy]
    resourceNames: {{ toJson $names }}
    verbs: [get]
---
{{ include "headroom.binding" (dict "root" $ "kind" "Role" "suffix" "-ask" "subjects" .) }}
{{- end }}
{{- if eq .Values.kubelet.access "direct" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "headroom.metadata" (dict "root" . "suffix" "-kubelet" "clusterWide" true) }}
rules:
  - apiGroups: [""]
    resources: [nodes/stats, nodes/configz]
    verbs: [get]
---
{{ include "headroom.binding" (dict "root" . "kind" "ClusterRole" "suffix" "-kubelet" "account" $kubeletReader) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "headroom.metadata" (dict "root" . "suffix" "-token") }}
rules:
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [{{ quote $kubeletReader }}]
    verbs: [create]
---
{{ include "headroom.binding" (dict "root" . "kind" "Role" "suffix" "-token" "account" $exporter) }}
{{- /* OpenShift signs its kubelets with a CA of their own. Elsewhere the namespace that holds it does not exist. */}}
{{- if and (.Capabilities.APIVersions.Has "config.openshift.io/v1") (not .Values.kubelet.skipVerify) }}
{{- $role := dict "root" . "suffix" "-kubelet-ca" "namespace" "openshift-config-managed" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "headroom.metadata" $role }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kubelet-serving-ca]
    verbs: [get]
---
{{ include "headroom.binding" (merge (dict "kind" "Role" "account" $exporter) $role) }}
{{- end }}
{{- end }}
{{- end }}
