apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: database
spec:
  clusterSelector:
    matchLabels:
      audit: clean
      data: approved
  dependsOn: [certs, storage]
  helmCharts:
  - repositoryURL: https://charts.example.com
    repositoryName: example
    chartName: example/database
    chartVersion: 16.4.0
    releaseName: database
    releaseNamespace: database
