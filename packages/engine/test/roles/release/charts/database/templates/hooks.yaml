{{- range $event := list "pre-install" "pre-upgrade" "post-upgrade" "test" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $event }}
  annotations: { helm.sh/hook: {{ $event }} }
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: { helm.sh/hook: "post-install,post-upgrade" }
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{ name: migrate, image: localhost/busybox:1 }]
