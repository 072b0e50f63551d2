{{- /* Every run of the plugin against this cluster obeys these, also one from a laptop. */}}
{{- $restrictions := pick .Values.config "waivers" }}
{{- range $pattern, $settings := .Values.config.rules }}
{{- if hasKey $settings "fix" }}
{{- $restrictions = merge $restrictions (dict "rules" (dict $pattern (dict "fix" $settings.fix))) }}
{{- end }}
{{- end }}
{{- if and $restrictions (not .Values.fleet.capiClusters) (not .Values.fleet.kubeconfigSecret) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: kubectl-openstack
  namespace: kube-system
  labels: {{- include "watch.labels" . | nindent 4 }}
data:
  config.yaml: {{ toYaml $restrictions | quote }}
{{- end }}
