apiVersion: config.kubernetes.io/v1
kind: ResourceList
functionConfig:
  apiVersion: kubectl-sveltos.io/v1alpha1
  kind: FunctionConfig
  metadata: {name: stored}
  spec:
    mode: render
    failOn: warning
    reports: true
    disable: [label-replaced]
    prune: true
    autoDeployDependencies: true
    scriptTimeout: 30s
    scriptMemory: 64
items:
- apiVersion: lib.projectsveltos.io/v1beta1
  kind: SveltosCluster
  metadata: {name: b, namespace: fleet, labels: {tier: tin}}
- apiVersion: lib.projectsveltos.io/v1beta1
  kind: SveltosCluster
  metadata:
    name: c
    namespace: fleet
    labels: {zone: west}
    annotations:
      kubectl-sveltos.io/labels: '{"version":1,"keys":{"zone":{"owner":"ManagementClusterClassifier/gone","from":"cluster","value":"west"}}}'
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
