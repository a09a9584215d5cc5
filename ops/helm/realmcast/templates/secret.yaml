{{- if not .Values.secrets.existing }}
{{- $name := include "realmcast.secretName" . }}
{{- /* An upgrade keeps what was generated, or new pods could not join the old. */}}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "realmcast.labels" (list . "secrets") | nindent 4 }}
data:
  {{- range list "secret" "admin-token" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
  database: {{ required "Set secrets.database to a PostgreSQL URL, or name a Secret in secrets.existing" .Values.secrets.database | b64enc | quote }}
  redis: {{ required "Set secrets.redis to a Redis URL, or name a Secret in secrets.existing" .Values.secrets.redis | b64enc | quote }}
  {{- if .Values.orchestrator.turn }}
  turn-secret: {{ required "Set secrets.turn to the relay's static-auth-secret" .Values.secrets.turn | b64enc | quote }}
  {{- end }}
{{- end }}
