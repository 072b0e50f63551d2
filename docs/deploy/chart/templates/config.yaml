{{- $config := deepCopy .Values.config }}
{{- if .Values.signingKey }}
{{- $config = merge (dict "signature" (dict "key" "signing-key.pem")) $config }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "watch.name" . }}-config
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "watch.labels" . | nindent 4 }}
data:
  config.yaml: {{ toYaml $config | quote }}
  {{- with .Values.signingKey }}
  signing-key.pem: {{ quote . }}
  {{- end }}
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
