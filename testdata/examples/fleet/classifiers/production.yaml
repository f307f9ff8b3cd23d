# A registry: every cluster whose entry is at the stage "live" is production.
apiVersion: lib.projectsveltos.io/v1beta1
kind: ManagementClusterClassifier
metadata:
  name: production
spec:
  matchResources:
  - group: ""
    version: v1
    kind: ConfigMap
    namespace: projectsveltos
    selector:
      matchLabels:
        example.com/document: registry
        example.com/stage: live
  classificationLua: |
    function evaluate(entries)
      local clusters = {}
      for i, entry in ipairs(entries) do
        clusters[i] = {kind = entry.data.kind, namespace = entry.data.namespace, name = entry.data.name}
      end
      return clusters
    end
  classifierLabels:
  - key: env
    value: prod
