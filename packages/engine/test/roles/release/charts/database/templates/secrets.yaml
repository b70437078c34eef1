{{- $old := lookup "v1" "Secret" .Release.Namespace "login" }}
apiVersion: v1
kind: Secret
metadata:
  name: login
  annotations: { helm.sh/resource-policy: keep }
data:
  password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) $old }}
---
apiVersion: v1
kind: Secret
metadata: { name: authority }
stringData:
  ca.crt: {{ (genCA "database" 1).Cert | quote }}
  token: {{ uuidv4 }}
