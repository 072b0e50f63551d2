{{- $name := include "watch.name" . }}
{{- $fleet := not (empty .Values.fleet.capiClusters) }}
{{- if and .Values.repair.enabled (without .Values.repair.allow "disruptive") (not .Values.repair.quarantine) }}
{{- fail "deletions need repair.quarantine, such as 24h" }}
{{- end -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "watch.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  serviceName: {{ $name }}
  # A replica is not ready while its checks fail. That must not keep the other replicas from starting.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "watch.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "watch.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      # The node's own resolver, since the cluster's DNS is on the pod network.
      dnsPolicy: Default
      {{- end }}
      # A write that has started is finished first.
      terminationGracePeriodSeconds: 90
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "watch.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: watch
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
          args:
            - watch
            - --interval={{ .Values.interval }}
            - --listen=:{{ .Values.port }}
            - --state-dir=/run/state
            {{- if .Values.policies }}
            - --policy=/run/policies
            {{- end }}
            {{- with .Values.publish }}
            - --publish={{ join "," . }}
            {{- end }}
            {{- if .Values.repair.enabled }}
            - --apply
            - --lease-namespace={{ .Values.repair.leaseNamespace }}
            {{- with .Values.repair.allow }}
            - --allow={{ join "," . }}
            {{- end }}
            {{- with .Values.repair.quarantine }}
            - --quarantine={{ . }}
            {{- end }}
            {{- end }}
            {{- if $fleet }}
            - {{ printf "--capi-clusters=%s" (join "," .Values.fleet.capiClusters) | quote }}
            - --shard=$(POD_INDEX)/{{ .Values.replicas }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          # These are variables and not flags, so that a command run with "kubectl exec" has them too.
          env:
            - {name: KUBECTL_OPENSTACK_CONFIG, value: /run/config/config.yaml}
            - {name: XDG_STATE_HOME, value: /run/state}
            {{- if $fleet }}
            - name: POD_INDEX
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}
            {{- else }}
            - {name: OS_CLIENT_CONFIG_FILE, value: /run/openstack/clouds.yaml}
            {{- end }}
          ports:
            - {name: http, containerPort: {{ .Values.port }}}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          volumeMounts:
            - {name: state, mountPath: /run/state}
            - {name: config, mountPath: /run/config, readOnly: true}
            {{- if .Values.policies }}
            - {name: policies, mountPath: /run/policies, readOnly: true}
            {{- end }}
            {{- if not $fleet }}
            - {name: credentials, mountPath: /run/openstack, readOnly: true}
            {{- end }}
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - {name: config, configMap: {name: {{ $name }}-config}}
        {{- if .Values.policies }}
        - {name: policies, configMap: {name: {{ $name }}-policies}}
        {{- end }}
        {{- if not $fleet }}
        - {name: credentials, secret: {secretName: {{ quote .Values.credentialsSecret }}}}
        {{- end }}
        {{- if not .Values.persistence.enabled }}
        - {name: state, emptyDir: {}}
        {{- end }}
  {{- if .Values.persistence.enabled }}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.persistence.size }}}
  {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "watch.labels" . | nindent 4 }}
spec:
  clusterIP: None
  # The metrics matter most while the checks fail.
  publishNotReadyAddresses: true
  selector: {{- include "watch.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.port }}, targetPort: http}
