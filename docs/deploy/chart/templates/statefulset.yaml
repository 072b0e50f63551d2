{{- $name := include "watch.name" . }}
{{- $capi := not (empty .Values.fleet.capiClusters) }}
{{- $fleet := or $capi (not (empty .Values.fleet.kubeconfigSecret)) }}
{{- $credentials := and (not $capi) .Values.credentialsSecret }}
{{- if and $capi .Values.fleet.kubeconfigSecret }}
{{- fail "fleet.capiClusters and fleet.kubeconfigSecret each name a fleet; give one of them" }}
{{- end }}
{{- if and $fleet .Values.clusterName }}
{{- fail "the clusters of a fleet have their own names; leave out clusterName" }}
{{- end }}
{{- if and .Values.signingKey .Values.policies }}
{{- fail "with signingKey, every policy must be a signed bundle; move policies into one, and name it under config.policies" }}
{{- end }}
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
      {{- if kindIs "invalid" .Values.hostNetwork | ternary (not $fleet) .Values.hostNetwork }}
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
      securityContext: {{ toJson .Values.podSecurityContext }}
      containers:
        - name: watch
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
          args:
            - watch
            - --interval={{ .Values.interval }}
            - --listen=:{{ .Values.port }}
            - --state-dir=/run/state
            {{- with .Values.clusterName }}
            - {{ printf "--name=%v" . | quote }}
            {{- end }}
            {{- if .Values.serveReports }}
            - --serve-reports
            {{- end }}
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
            {{- if $capi }}
            - {{ printf "--capi-clusters=%s" (join "," .Values.fleet.capiClusters) | quote }}
            {{- else if $fleet }}
            - {{ printf "--contexts=%s" (join "," .Values.fleet.contexts) | quote }}
            {{- end }}
            {{- if $fleet }}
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
            {{- end }}
            {{- if $credentials }}
            - {name: OS_CLIENT_CONFIG_FILE, value: /run/openstack/clouds.yaml}
            {{- end }}
            {{- if .Values.fleet.kubeconfigSecret }}
            - {name: KUBECONFIG, value: /run/kubeconfig/config}
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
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
            {{- if $credentials }}
            - {name: credentials, mountPath: /run/openstack, readOnly: true}
            {{- end }}
            {{- if .Values.fleet.kubeconfigSecret }}
            - {name: kubeconfig, mountPath: /run/kubeconfig, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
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
        {{- if $credentials }}
        - {name: credentials, secret: {secretName: {{ quote .Values.credentialsSecret }}}}
        {{- end }}
        {{- with .Values.fleet.kubeconfigSecret }}
        - {name: kubeconfig, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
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
