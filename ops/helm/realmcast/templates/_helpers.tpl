{{/* Short enough that every name made from it is a valid host name. */}}
{{- define "realmcast.name" -}}
{{ .Release.Name | trunc 40 | trimSuffix "-" }}
{{- end }}

{{- define "realmcast.secretName" -}}
{{ .Values.secrets.existing | default (include "realmcast.name" .) }}
{{- end }}

{{/* Takes the root and a role. Selectors use these too, so they never change. */}}
{{- define "realmcast.labels" -}}
app.kubernetes.io/name: realmcast
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes the port that serves /metrics with no token. */}}
{{- define "realmcast.scrape" -}}
prometheus.io/scrape: "true"
prometheus.io/port: {{ quote . }}
{{- end }}

{{/* Restarts the pods that read the URLs when they change. */}}
{{- define "realmcast.secretsHash" -}}
realmcast/secrets-hash: {{ toJson .Values.secrets | sha256sum | trunc 8 | quote }}
{{- end }}

{{/* Takes the root and a role's values: what every pod's spec has. It ends in volumes, so that a role can add its own. */}}
{{- define "realmcast.pod" -}}
{{- $root := first . }}
{{- $role := last . -}}
# A Service's variables could be taken for settings, which also start with REALMCAST_.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  seccompProfile: { type: RuntimeDefault }
  {{- with ($role.gpu).groups }}
  supplementalGroups: {{ toJson . }}
  {{- end }}
{{- with $root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with $role.nodeSelector }}
nodeSelector: {{ toJson . }}
{{- end }}
{{- with $role.tolerations }}
tolerations: {{ toJson . }}
{{- end }}
volumes:
  - { name: tmp, emptyDir: { sizeLimit: 3Gi } }
  {{- with $role.tlsSecret }}
  - { name: tls, secret: { secretName: {{ quote . }} } }
  {{- end }}
{{- end }}

{{/* For the roles that reach PostgreSQL or Redis. */}}
{{- define "realmcast.caVolume" -}}
{{- with .Values.caSecret }}
- { name: ca, secret: { secretName: {{ quote . }} } }
{{- end }}
{{- end }}

{{- define "realmcast.caMount" -}}
{{- if .Values.caSecret }}
- { name: ca, mountPath: /etc/realmcast/ca, readOnly: true }
{{- end }}
{{- end }}

{{/* Takes a role's values and the chart's own variables for it. Of two with one name, the role's stays. */}}
{{- define "realmcast.env" -}}
{{- $extra := (first .).extraEnv }}
{{- $names := list }}
{{- range $extra }}
{{- $names = append $names .name }}
{{- end }}
{{- range $name, $value := last . }}
{{- if not (has $name $names) }}
- { name: {{ $name }}, value: {{ quote $value }} }
{{- end }}
{{- end }}
{{- range $extra }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{/* Takes the labels of pods that should not share a host. */}}
{{- define "realmcast.apart" -}}
affinity:
  podAntiAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        podAffinityTerm:
          topologyKey: kubernetes.io/hostname
          labelSelector:
            matchLabels: {{- . | nindent 14 }}
{{- end }}

{{/* It ends in volumeMounts, so that a role can add its own. */}}
{{- define "realmcast.container" -}}
{{- $repository := required "Set image.repository to where you pushed the image of ops/Dockerfile" .Values.image.repository -}}
image: {{ printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
# Leaves five minutes for a migration.
startupProbe:
  httpGet: { path: /healthz, port: http }
  periodSeconds: 2
  failureThreshold: 150
readinessProbe:
  httpGet: { path: /readyz, port: http }
  periodSeconds: 2
  timeoutSeconds: 2
livenessProbe:
  httpGet: { path: /healthz, port: http }
  periodSeconds: 10
  timeoutSeconds: 5
volumeMounts:
  - { name: tmp, mountPath: /tmp }
{{- end }}

{{/* Takes the root and a role's values. */}}
{{- define "realmcast.args" -}}
- --listen=0.0.0.0:8080
- {{ printf "--log=%s" (first .).Values.log.level | quote }}
- --log-format={{ (first .).Values.log.format }}
{{- range (last .).extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{- define "realmcast.join" -}}
- --join={{ include "realmcast.name" . }}-bus.{{ .Release.Namespace }}.svc:7400
- --join-patience=5m
{{- end }}

{{/* Takes the root, and then the keys of the Secret that a role may read. */}}
{{- define "realmcast.secrets" -}}
{{- $name := include "realmcast.secretName" (first .) }}
{{- range rest . }}
- name: REALMCAST_{{ . | upper | replace "-" "_" }}
  valueFrom:
    secretKeyRef: { name: {{ quote $name }}, key: {{ . }} }
{{- end }}
{{- end }}
