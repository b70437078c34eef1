apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ConfigMap
    metadata: { name: cache }
    data: { region: {{ .Values.global.region | quote }} }
