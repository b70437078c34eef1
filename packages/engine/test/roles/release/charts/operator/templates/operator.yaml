apiVersion: compared.example.com/v1
kind: Gadget
metadata:
  name: first
  annotations: {{ toJson .Values.annotations }}
spec: { sizes: [1, 2.5], options: {} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Namespace }}
  namespace: {{ .Release.Namespace }}
rules: [{ apiGroups: [compared.example.com], resources: [gadgets], verbs: [get] }]
