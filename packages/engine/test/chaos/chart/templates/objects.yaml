apiVersion: v1
kind: ConfigMap
metadata: { name: charted }
data: { value: "{{ .Values.value }}" }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: { helm.sh/hook: "pre-install,pre-upgrade", value: "{{ .Values.value }}" }
spec:
  template:
    spec: { restartPolicy: Never, containers: [{ name: main, image: "localhost/busybox:1" }] }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: farewell
  annotations: { helm.sh/hook: pre-delete }
---
apiVersion: v1
kind: Secret
metadata: { name: charted }
stringData: { password: "{{ randAlphaNum 16 }}", value: "{{ .Values.value }}" }
