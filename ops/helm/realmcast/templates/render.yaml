{{- $name := include "realmcast.name" . }}
{{- $labels := include "realmcast.labels" (list . "render") }}
{{- if .Values.scaler.enabled }}
# The leading orchestrator makes pods from this, and replaces them when it changes.
apiVersion: v1
kind: PodTemplate
metadata:
  name: {{ $name }}-render
  labels: {{- $labels | nindent 4 }}
template: {{- include "realmcast.render" . | nindent 2 }}
{{- else }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-render
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ .Values.render.replicas }}
  # An old node's players need somewhere to go, so a rollout takes one spare host.
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template: {{- include "realmcast.render" . | nindent 4 }}
{{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}-render
  labels: {{- $labels | nindent 4 }}
spec:
  # Kubernetes cannot work out maxUnavailable for pods that have no Deployment.
  minAvailable: {{ .Values.render.minAvailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $labels | nindent 6 }}
