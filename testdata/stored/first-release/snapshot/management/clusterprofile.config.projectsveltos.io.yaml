# Written by kubectl sveltos snapshot, which replaces or removes this file.
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  creationTimestamp: "2027-01-02T16:59:49Z"
  generation: 1
  name: alerts
  uid: "3b7e7848-9fe0-490c-aa3c-5badcc806b4d"
spec:
  clusterSelector:
    matchLabels:
      app: up
  continueOnConflict: false
  continueOnError: false
  dependsOn: []
  helmCharts:
  - chartName: example/alerts
    chartVersion: "2.1.0"
    helmChartAction: Install
    releaseName: alerts
    releaseNamespace: alerts
    repositoryName: example
    repositoryURL: "https://charts.example.com"
  reloader: false
  stopMatchingBehavior: WithdrawPolicies
  syncMode: Continuous
  tier: 100
  validateHealths:
  - featureID: Helm
    metricQueries:
    - name: ratio
      query: ratio
    - name: limit
      query: "0.05"
    metricSource:
      url: "http://127.0.0.1:41913"
    name: errors
    script: 'function evaluate() return {healthy = not (metrics.ratio > metrics.limit), message = "at " .. metrics.ratio} end'
  - evaluateCEL:
    - name: set
      rule: "has(resource.data.key)"
    featureID: Helm
    kind: Secret
    name: licensed
    namespace: app
    version: v1
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  creationTimestamp: "2027-01-02T16:59:49Z"
  generation: 1
  name: smoke
  uid: ba20f508-646f-4cdb-9e88-d2d0c60ad9bd
spec:
  clusterSelector:
    matchLabels:
      clusterset.k8s.io: shops
  continueOnConflict: false
  continueOnError: false
  dependsOn:
  - web
  helmCharts:
  - chartName: example/smoke
    chartVersion: "2.1.0"
    helmChartAction: Install
    releaseName: smoke
    releaseNamespace: smoke
    repositoryName: example
    repositoryURL: "https://charts.example.com"
  reloader: false
  stopMatchingBehavior: WithdrawPolicies
  syncMode: Continuous
  tier: 100
  validateHealths:
  - featureID: Helm
    jobCheck:
      jobRef:
        kind: ConfigMap
        name: smoke
        namespace: fleet
    name: smoke
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  creationTimestamp: "2027-01-02T16:59:49Z"
  generation: 1
  name: web
  uid: "47c15943-59de-4e2c-8f86-16dbac5f7394"
spec:
  clusterSelector:
    matchLabels:
      app: up
  continueOnConflict: false
  continueOnError: false
  dependsOn: []
  helmCharts:
  - chartName: example/web
    chartVersion: "2.1.0"
    helmChartAction: Install
    releaseName: web
    releaseNamespace: web
    repositoryName: example
    repositoryURL: "https://charts.example.com"
  policyRefs:
  - deploymentType: Remote
    force: false
    kind: Secret
    name: manifests
    optional: false
    skipNamespaceCreation: false
    tier: 100
  reloader: false
  stopMatchingBehavior: WithdrawPolicies
  syncMode: Continuous
  tier: 100
  validateHealths:
  - featureID: Helm
    group: apps
    kind: Deployment
    name: lua
    namespace: app
    script: |
      function evaluate()
        local up = obj.status.availableReplicas or 0
        return {healthy = up == obj.spec.replicas, message = up .. " are up"}
      end
    version: v1
  - featureID: Helm
    metricQueries:
    - name: ratio
      query: ratio
    - name: limit
      query: "0.05"
    metricSource:
      url: "http://127.0.0.1:38777"
    name: errors
    script: 'function evaluate() return {healthy = not (metrics.ratio > metrics.limit), message = "at " .. metrics.ratio} end'
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  creationTimestamp: "2027-01-02T16:59:49Z"
  generation: 1
  name: widgets
  uid: "36dcae3e-42d2-42c1-a2eb-efda4bc602b0"
spec:
  clusterSelector:
    matchLabels:
      app: up
  continueOnConflict: false
  continueOnError: false
  dependsOn: []
  helmCharts:
  - chartName: example/widgets
    chartVersion: "2.1.0"
    helmChartAction: Install
    releaseName: widgets
    releaseNamespace: widgets
    repositoryName: example
    repositoryURL: "https://charts.example.com"
  reloader: false
  stopMatchingBehavior: WithdrawPolicies
  syncMode: Continuous
  tier: 100
  validateHealths:
  - featureID: Helm
    group: absent.example.com
    kind: Widget
    name: widgets
    version: v1
