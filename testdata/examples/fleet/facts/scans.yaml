# What a compliance scanner wrote about each cluster.
apiVersion: audit.example.com/v1
kind: Scan
metadata:
  name: lisbon
  namespace: audit
spec:
  cluster:
    kind: Cluster
    namespace: shops
    name: lisbon
  critical: 0
  score: 94
---
apiVersion: audit.example.com/v1
kind: Scan
metadata:
  name: oslo
  namespace: audit
spec:
  cluster:
    kind: Cluster
    namespace: shops
    name: oslo
  critical: 2
  score: 88
