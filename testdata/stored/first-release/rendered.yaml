apiVersion: lib.projectsveltos.io/v1beta1
kind: SveltosCluster
metadata:
  name: b
  namespace: fleet
  labels:
    tier: silver
  annotations:
    kubectl-sveltos.io/labels: '{"version":1,"keys":{"tier":{"owner":"ManagementClusterClassifier/silver","from":"files","value":"silver","replaced":"tin"}}}'
---
apiVersion: lib.projectsveltos.io/v1beta1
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
---
apiVersion: v1
kind: ConfigMap
metadata: {name: b, namespace: contracts}
data: {cluster: b}
