apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: certs
spec:
  # No selector: it goes wherever a profile that needs it goes.
  helmCharts:
  - repositoryURL: https://charts.example.com
    repositoryName: example
    chartName: example/certs
    chartVersion: 1.4.0
    releaseName: certs
    releaseNamespace: certs
  validateHealths:
  - name: issuer-up
    featureID: Helm
    group: apps
    version: v1
    kind: Deployment
    namespace: certs
    evaluateCEL:
    - name: all-available
      rule: has(resource.status.availableReplicas) && resource.status.availableReplicas >= resource.spec.replicas
