# The registry: one entry for each cluster, with its stage.
apiVersion: v1
kind: ConfigMap
metadata:
  name: registry-lisbon
  namespace: projectsveltos
  labels:
    example.com/document: registry
    example.com/stage: live
data:
  kind: Cluster
  namespace: shops
  name: lisbon
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: registry-oslo
  namespace: projectsveltos
  labels:
    example.com/document: registry
    example.com/stage: live
data:
  kind: Cluster
  namespace: shops
  name: oslo
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: registry-bench
  namespace: projectsveltos
  labels:
    example.com/document: registry
    example.com/stage: trial
data:
  kind: SveltosCluster
  namespace: lab
  name: bench
