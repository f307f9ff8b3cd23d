# Written by kubectl sveltos snapshot, which replaces or removes this file.
---
apiVersion: kubectl-sveltos.io/v1alpha1
kind: FleetSnapshot
metadata:
  annotations:
    config.kubernetes.io/local-config: "true"
  name: management
spec:
  notServed:
  - Scan.absent.example.com
