{{ if .Values.extra }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: '{{ .Release.Name }}-extra'
  annotations:
    helm.sh/hook: post-upgrade
data:
  is: '{{ .Chart.Version }} {{ .Values.size }}'
{{ end }}
