apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  {{- range $key, $value := .Values.settings }}
  {{ $key }}: {{ $value | quote }}
  {{- end }}
  server: {{ .Capabilities.KubeVersion.Version | quote }}
  scales: {{ .Capabilities.APIVersions.Has "apps/v1/Scale" | quote }}
  release: {{ printf "%s %d %t %t" .Release.Service .Release.Revision .Release.IsInstall .Release.IsUpgrade | quote }}
