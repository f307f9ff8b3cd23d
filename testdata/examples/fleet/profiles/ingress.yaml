apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: ingress
spec:
  clusterSelector:
    matchLabels:
      env: prod
  dependsOn: [certs]
  helmCharts:
  - repositoryURL: https://charts.example.com
    repositoryName: example
    chartName: example/ingress
    chartVersion: 3.2.1
    releaseName: ingress
    releaseNamespace: ingress
