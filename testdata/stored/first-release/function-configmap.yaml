apiVersion: config.kubernetes.io/v1
kind: ResourceList
functionConfig:
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: stored}
  data:
    mode: check
    failOn: warning
    reports: "false"
    disable: label-replaced,unknown-label
    prune: "false"
    autoDeployDependencies: "false"
    scriptTimeout: 30s
    scriptMemory: "64"
items:
- apiVersion: lib.projectsveltos.io/v1beta1
  kind: SveltosCluster
  metadata:
    name: b
    namespace: fleet
    labels:
      tier: silver
    annotations:
      kubectl-sveltos.io/labels: '{"version":1,"keys":{"tier":{"owner":"ManagementClusterClassifier/silver","from":"files","value":"silver","replaced":"tin"}}}'
- apiVersion: lib.projectsveltos.io/v1beta1
  kind: ManagementClusterClassifier
  metadata: {name: silver}
  spec:
    classifierLabels: [{key: tier, value: silver}]
    matchResources:
    - {group: "", version: v1, kind: ConfigMap, namespace: contracts}
    classificationLua: |
      function evaluate(contracts)
        local out = {}
        for i, c in ipairs(contracts) do out[i] = {kind = "SveltosCluster", namespace = "fleet", name = c.data.cluster} end
        return out
      end
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: b, namespace: contracts}
  data: {cluster: b}
- apiVersion: config.projectsveltos.io/v1beta1
  kind: ClusterProfile
  metadata: {name: base}
  spec: {clusterSelector: {matchLabels: {tier: tin}}, dependsOn: []}
- apiVersion: config.projectsveltos.io/v1beta1
  kind: ClusterProfile
  metadata: {name: top}
  spec: {clusterSelector: {matchLabels: {tier: silver}}, dependsOn: [base]}
