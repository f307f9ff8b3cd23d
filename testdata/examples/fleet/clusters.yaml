apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: lisbon
  namespace: shops
  labels:
    team: retail # set by hand; no classifier touches it
spec:
  topology:
    classRef:
      name: standard
    version: v1.34.1
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: oslo
  namespace: shops
  labels:
    team: retail
spec:
  topology:
    classRef:
      name: standard
    version: v1.34.1
---
apiVersion: lib.projectsveltos.io/v1beta1
kind: SveltosCluster
metadata:
  name: bench
  namespace: lab
spec:
  kubeconfigName: bench-access
