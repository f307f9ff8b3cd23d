# Written by kubectl sveltos snapshot, which replaces or removes this file.
---
apiVersion: lib.projectsveltos.io/v1beta1
kind: Classifier
metadata:
  creationTimestamp: "2027-01-02T16:59:49Z"
  generation: 1
  name: replicated
  uid: "20f2a270-f11b-45b7-93a7-e25d06674be1"
spec:
  classifierLabels:
  - key: app
    value: up
  deployedResourceConstraint:
    resourceSelectors:
    - evaluate: "function evaluate() return {matching = obj.status.availableReplicas == 2} end"
      group: apps
      kind: Deployment
      namespace: app
      version: v1
  kubernetesVersionConstraints:
  - comparison: GreaterThan
    version: "1.30.0"
