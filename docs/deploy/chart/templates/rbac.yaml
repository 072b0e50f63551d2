apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "watch.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "watch.labels" . | nindent 4 }}

{{- /* A fleet from a kubeconfig needs no rights in this cluster. */}}
{{- if not .Values.fleet.kubeconfigSecret }}
{{- $fleet := not (empty .Values.fleet.capiClusters) }}
{{- $read := concat (.Files.Get "files/read-rules.yaml" | fromYamlArray) .Values.rbac.extraRules }}
{{- if $fleet }}
{{- $read = concat $read (include "watch.rule" (list "infrastructure.cluster.x-k8s.io" "openstackclusters, openstackclusteridentities" "get") | fromYamlArray) }}
{{- $read = concat $read (include "watch.rule" (list "cluster.x-k8s.io" "clusters" "get") | fromYamlArray) }}
{{- /* An identity may choose namespaces by their labels. */}}
{{- $read = concat $read (include "watch.rule" (list "" "namespaces" "get") | fromYamlArray) }}
{{- end }}
{{ include "watch.role" (dict "root" . "suffix" "read" "rules" $read) }}

{{- if and $fleet (empty .Values.fleet.secretNamespaces) }}
{{- fail "a fleet needs fleet.secretNamespaces: the namespaces of the clusters' kubeconfig and identity Secrets" }}
{{- end }}
{{- range $fleet | ternary .Values.fleet.secretNamespaces list }}
{{ include "watch.role" (dict "root" $ "suffix" "secrets" "namespace" . "rules" (include "watch.rule" (list "" "secrets" "get") | fromYamlArray)) }}
{{- end }}

{{- range .Values.rbac.logNamespaces }}
{{- $rules := print (include "watch.rule" (list "" "pods" "list")) (include "watch.rule" (list "" "pods/log" "get")) }}
{{ include "watch.role" (dict "root" $ "suffix" "logs" "namespace" . "rules" (fromYamlArray $rules)) }}
{{- end }}

{{- $publish := "" }}
{{- if has "events" .Values.publish }}
{{- $publish = include "watch.rule" (list "" "events" "create, patch") }}
{{- end }}
{{- if and (has "reports" .Values.publish) (not $fleet) }}
{{- $publish = print $publish (include "watch.rule" (list "openreports.io" "clusterreports" "create")) (include "watch.rule" (list "openreports.io" "clusterreports" "patch" "kubectl-openstack")) }}
{{- end }}
{{- with $publish }}
{{ include "watch.role" (dict "root" $ "suffix" "publish" "rules" (fromYamlArray .)) }}
{{- end }}

{{- if and .Values.repair.enabled (has "disruptive" .Values.repair.allow) }}
{{ include "watch.role" (dict "root" . "suffix" "edit" "rules" (.Files.Get "files/edit-rules.yaml" | fromYamlArray)) }}
{{- end }}

{{- /* In a fleet, each workload cluster has its own Lease. */}}
{{- if and .Values.repair.enabled (not $fleet) }}
{{- /* The pod creates the Lease, because Argo CD leaves Leases out. A role cannot limit "create" to one name. */}}
{{- $rules := print (include "watch.rule" (list "coordination.k8s.io" "leases" "create")) (include "watch.rule" (list "coordination.k8s.io" "leases" "get, patch" "kubectl-openstack")) }}
{{ include "watch.role" (dict "root" . "suffix" "lease" "namespace" .Values.repair.leaseNamespace "rules" (fromYamlArray $rules)) }}
{{- end }}
{{- end }}
