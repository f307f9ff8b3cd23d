apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: storage
spec:
  # No selector: it comes and goes with the database.
  helmCharts:
  - repositoryURL: https://charts.example.com
    repositoryName: example
    chartName: example/storage
    chartVersion: 2.0.3
    releaseName: storage
    releaseNamespace: storage
  validateHealths:
  - name: provisioner-up
    featureID: Helm
    group: apps
    version: v1
    kind: Deployment
    namespace: storage
    script: |
      function evaluate()
        local up, wanted = obj.status.availableReplicas or 0, obj.spec.replicas
        return {healthy = up >= wanted, message = up .. " of " .. wanted .. " replicas are up"}
      end
