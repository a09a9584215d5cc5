{{- $name := include "realmcast.name" . }}
{{- $labels := include "realmcast.labels" (list . "orchestrator") }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  {{- if ne .Values.service.type "ClusterIP" }}
  # Keeps each player's address, by which guests and guesses are counted.
  externalTrafficPolicy: Local
  {{- end }}
  selector: {{- $labels | nindent 4 }}
  ports:
    {{- if .Values.orchestrator.tlsSecret }}
    - { name: https, port: 443, targetPort: https }
    {{- end }}
    {{- if or .Values.ingress.host (not .Values.orchestrator.tlsSecret) }}
    - { name: http, port: {{ .Values.service.port }}, targetPort: http }
    {{- end }}
---
# Headless, so that its name stands for every orchestrator, and a node reports to them all.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-bus
  labels: {{- $labels | nindent 4 }}
spec:
  clusterIP: None
  # So that the nodes find an orchestrator no later than the players do.
  publishNotReadyAddresses: true
  selector: {{- $labels | nindent 4 }}
  ports:
    - { name: bus, port: 7400, targetPort: bus }
{{- if .Values.ingress.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - { hosts: [{{ quote $.Values.ingress.host }}], secretName: {{ quote . }} }
  {{- end }}
  rules:
    - host: {{ quote .Values.ingress.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ $name }}, port: { name: http } }
{{- end }}
