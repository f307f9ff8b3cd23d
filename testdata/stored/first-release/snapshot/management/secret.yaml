# Written by kubectl sveltos snapshot, which replaces or removes this file.
---
apiVersion: v1
kind: Secret
metadata:
  annotations:
    kubectl-sveltos.io/redacted: "true"
  creationTimestamp: "2027-01-02T16:59:49Z"
  name: manifests
  namespace: fleet
  uid: f06ecf8c-9be8-4cbb-bf77-af9f429af74b
type: Opaque
