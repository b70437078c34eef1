apiVersion: apps/v1
kind: StatefulSet
metadata: { name: database }
spec:
  serviceName: database
  selector: { matchLabels: { app: database } }
  template:
    metadata:
      labels: { app: database }
      annotations:
        deployed: {{ now | date "2006-01-02T15:04:05.000" | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      terminationGracePeriodSeconds: 1
      containers: [{ name: database, image: localhost/busybox:1 }]
