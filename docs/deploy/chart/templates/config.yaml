apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "watch.name" . }}-config
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "watch.labels" . | nindent 4 }}
data:
  config.yaml: {{ toYaml .Values.config | quote }}
{{- with .Values.policies }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "watch.name" $ }}-policies
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "watch.labels" $ | nindent 4 }}
data: {{- toYaml . | nindent 2 }}
{{- end }}
