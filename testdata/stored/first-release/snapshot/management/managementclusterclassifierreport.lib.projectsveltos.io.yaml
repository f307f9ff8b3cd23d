# Written by kubectl sveltos snapshot, which replaces or removes this file.
---
apiVersion: lib.projectsveltos.io/v1beta1
kind: ManagementClusterClassifierReport
metadata:
  creationTimestamp: "2027-01-02T16:59:49Z"
  generation: 1
  labels:
    classifier.projectsveltos.io/cluster-name: a
    classifier.projectsveltos.io/cluster-type: sveltos
    projectsveltos.io/managementclusterclassifier-name: gold
  name: be4d6132040513a0ff01ff9c5061d32c
  namespace: fleet
  uid: "97e66f5c-dbce-4fb1-bd5b-7aa9e4ceff4e"
spec:
  classifierName: gold
  clusterName: a
  clusterNamespace: fleet
  clusterType: Sveltos
status:
  managedLabels:
  - tier
