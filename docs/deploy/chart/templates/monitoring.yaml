{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "watch.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "watch.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "watch.selector" . | nindent 6 }}
  endpoints:
    - port: http
      # The labels "cluster" and "namespace" are those of a finding, and not those of this pod.
      honorLabels: true
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "watch.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "watch.labels" . | fromYaml) .Values.prometheusRule.labels | toYaml | nindent 4 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "watch.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "watch.labels" . | fromYaml) .Values.dashboard.labels | toYaml | nindent 4 }}
data:
  kubectl-openstack.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
