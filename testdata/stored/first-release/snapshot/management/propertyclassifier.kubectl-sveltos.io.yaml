# Written by kubectl sveltos snapshot, which replaces or removes this file.
---
apiVersion: kubectl-sveltos.io/v1alpha1
kind: PropertyClassifier
metadata:
  creationTimestamp: "2027-01-02T16:59:49Z"
  generation: 1
  name: about
  uid: "92915044-5b1a-409c-941f-2e2112e8bf47"
spec:
  properties:
  - name: clusterset.k8s.io
  - label: region
    name: region.example.com
