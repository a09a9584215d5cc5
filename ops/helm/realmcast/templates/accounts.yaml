{{- $name := include "realmcast.name" . }}
# For worlds and render nodes, which never call Kubernetes.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}-worker
  labels: {{- include "realmcast.labels" (list . "worker") | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}-orchestrator
  labels: {{- include "realmcast.labels" (list . "orchestrator") | nindent 4 }}
automountServiceAccountToken: {{ .Values.scaler.enabled }}
{{- if .Values.scaler.enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-scaler
  labels: {{- include "realmcast.labels" (list . "orchestrator") | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [podtemplates]
    resourceNames: [{{ $name }}-render]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}-scaler
  labels: {{- include "realmcast.labels" (list . "orchestrator") | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-scaler }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}-orchestrator, namespace: {{ quote .Release.Namespace }} }
{{- end }}
