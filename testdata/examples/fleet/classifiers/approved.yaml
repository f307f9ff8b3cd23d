# Two documents that must both exist.
apiVersion: lib.projectsveltos.io/v1beta1
kind: ManagementClusterClassifier
metadata:
  name: approved
spec:
  matchResources:
  - group: ""
    version: v1
    kind: ConfigMap
    namespace: projectsveltos
    selector:
      matchLabels:
        example.com/document: contract
  - group: ""
    version: v1
    kind: ConfigMap
    namespace: projectsveltos
    selector:
      matchLabels:
        example.com/document: budget
  classificationLua: |
    function evaluate(documents)
      local has, clusters = {}, {}
      for _, document in ipairs(documents) do
        local name = document.data.cluster
        has[name] = has[name] or {}
        has[name][getLabel(document, "example.com/document")] = true
      end
      for name, kinds in pairs(has) do
        if kinds.contract and kinds.budget then
          table.insert(clusters, {kind = "Cluster", namespace = "shops", name = name})
        end
      end
      return clusters
    end
  classifierLabels:
  - key: data
    value: approved
