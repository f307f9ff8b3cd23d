# A compliance scan: a CEL rule keeps only the clean results.
apiVersion: lib.projectsveltos.io/v1beta1
kind: ManagementClusterClassifier
metadata:
  name: audited
spec:
  matchResources:
  - group: audit.example.com
    version: v1
    kind: Scan
    namespace: audit
    evaluateCEL:
    - name: clean
      rule: resource.spec.critical == 0 && resource.spec.score >= 85
  classificationLua: |
    function evaluate(scans)
      local clusters = {}
      for i, scan in ipairs(scans) do
        clusters[i] = scan.spec.cluster
      end
      return clusters
    end
  classifierLabels:
  - key: audit
    value: clean
