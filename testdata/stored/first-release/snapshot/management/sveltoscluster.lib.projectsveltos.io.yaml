# Written by kubectl sveltos snapshot, which replaces or removes this file.
---
apiVersion: lib.projectsveltos.io/v1beta1
kind: SveltosCluster
metadata:
  annotations:
    kubectl-sveltos.io/labels: '{"version":1,"keys":{"app":{"owner":"Classifier/replicated","from":"cluster","value":"up"},"clusterset.k8s.io":{"owner":"PropertyClassifier/about","from":"cluster","value":"shops"},"region":{"owner":"PropertyClassifier/about","from":"cluster","value":"west"},"tier":{"owner":"ManagementClusterClassifier/gold","from":"cluster","value":"gold","replaced":"tin"}}}'
  creationTimestamp: "2027-01-02T16:59:47Z"
  generation: 1
  labels:
    app: up
    clusterset.k8s.io: shops
    region: west
    tier: gold
  name: a
  namespace: fleet
  uid: "4801087f-8a53-4c69-8b94-f2882aa3f29d"
status:
  connectionFailures: 0
  ready: true
