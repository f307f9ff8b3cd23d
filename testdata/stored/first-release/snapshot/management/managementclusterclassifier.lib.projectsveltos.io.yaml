# Written by kubectl sveltos snapshot, which replaces or removes this file.
---
apiVersion: lib.projectsveltos.io/v1beta1
kind: ManagementClusterClassifier
metadata:
  creationTimestamp: "2027-01-02T16:59:49Z"
  generation: 1
  name: clean
  uid: "8913a9cf-346b-40a8-8104-e441b91c72f4"
spec:
  classificationLua: |-
    function evaluate(facts)
      local out = {}
      for i, fact in ipairs(facts) do out[i] = {kind = "SveltosCluster", namespace = "fleet", name = fact.data.cluster} end
      return out
    end
  classifierLabels:
  - key: audit
    value: clean
  matchResources:
  - group: absent.example.com
    kind: Scan
    namespace: facts
    selector:
      matchLabels:
        topic: clean
    version: v1
---
apiVersion: lib.projectsveltos.io/v1beta1
kind: ManagementClusterClassifier
metadata:
  creationTimestamp: "2027-01-02T16:59:49Z"
  generation: 1
  name: gold
  uid: "829f1319-1104-477b-9449-a0c471fd5f46"
spec:
  classificationLua: |
    function evaluate(facts)
      local out = {}
      for i, fact in ipairs(facts) do out[i] = {kind = "SveltosCluster", namespace = "fleet", name = fact.data.cluster} end
      return out
    end
  classifierLabels:
  - key: tier
    value: gold
  matchResources:
  - group: ""
    kind: ConfigMap
    namespace: facts
    selector:
      matchLabels:
        topic: gold
    version: v1
