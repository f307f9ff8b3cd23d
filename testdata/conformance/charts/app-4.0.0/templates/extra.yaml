{{ if .Release.IsInstall }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: '{{ .Release.Name }}-extra'
data:
  is: '{{ .Chart.Version }} {{ .Values.size }}'
{{ end }}
