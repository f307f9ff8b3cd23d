apiVersion: lib.projectsveltos.io/v1beta1
kind: ManagementClusterClassifier
metadata:
  name: backed-up
spec:
  matchResources:
  - group: ""
    version: v1
    kind: ConfigMap
    selector:
      matchLabels:
        example.com/document: backup-order
  classificationLua: |
    function evaluate(orders)
      local clusters = {}
      for i, order in ipairs(orders) do
        clusters[i] = {kind = "SveltosCluster", namespace = order.metadata.namespace, name = order.data.cluster}
      end
      return clusters
    end
  classifierLabels:
  - key: backup
    value: nightly
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: backup
spec:
  clusterSelector:
    matchLabels:
      backup: nightly
  helmCharts:
  - repositoryURL: https://charts.example.com
    repositoryName: example
    chartName: example/backup
    chartVersion: 5.0.2
    releaseName: backup
    releaseNamespace: backup
