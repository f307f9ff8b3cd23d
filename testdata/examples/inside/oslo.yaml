# What is inside one cluster of ../fleet. `snapshot` writes such files from live clusters.
apiVersion: kubectl-sveltos.io/v1alpha1
kind: ClusterSnapshot
metadata:
  name: oslo
spec:
  cluster: {kind: Cluster, namespace: shops, name: oslo}
  objects:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: issuer, namespace: certs}
    spec: {replicas: 2}
    status: {availableReplicas: 1}
  - apiVersion: about.k8s.io/v1beta1
    kind: ClusterProperty
    metadata: {name: cluster.clusterset.k8s.io}
    spec: {value: oslo}
  - apiVersion: about.k8s.io/v1beta1
    kind: ClusterProperty
    metadata: {name: clusterset.k8s.io}
    spec: {value: shops}
