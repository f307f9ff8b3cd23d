# Written by kubectl sveltos snapshot, which replaces or removes this file.
---
apiVersion: kubectl-sveltos.io/v1alpha1
kind: ClusterSnapshot
metadata:
  annotations:
    config.kubernetes.io/local-config: "true"
  name: sveltoscluster.fleet.a
spec:
  cluster:
    kind: SveltosCluster
    name: a
    namespace: fleet
  kinds:
  - about.k8s.io/v1beta1/ClusterProperty
  - absent.example.com/v1/Widget
  - apps/v1/Deployment
  - v1/Secret
  kubernetesVersion: v1.37.2
  notServed:
  - absent.example.com/v1/Widget
  objects:
  - apiVersion: about.k8s.io/v1beta1
    kind: ClusterProperty
    metadata:
      creationTimestamp: "2027-01-02T16:59:49Z"
      generation: 1
      name: cluster.clusterset.k8s.io
      uid: "2e9379ce-9b3d-4d81-b842-ce1720e890a9"
    spec:
      value: north
  - apiVersion: about.k8s.io/v1beta1
    kind: ClusterProperty
    metadata:
      creationTimestamp: "2027-01-02T16:59:49Z"
      generation: 1
      name: clusterset.k8s.io
      uid: "639c985d-8f75-4050-a119-b30482c3e395"
    spec:
      value: shops
  - apiVersion: about.k8s.io/v1beta1
    kind: ClusterProperty
    metadata:
      creationTimestamp: "2027-01-02T16:59:49Z"
      generation: 1
      name: region.example.com
      uid: "625e1f81-0670-4c0b-9da9-2de2ee792747"
    spec:
      value: west
  - apiVersion: v1
    kind: Secret
    metadata:
      annotations:
        kubectl-sveltos.io/redacted: "true"
      creationTimestamp: "2027-01-02T16:59:47Z"
      name: licence
      namespace: app
      uid: "26a155dc-afdb-41d9-80a0-5e7878e393e0"
    type: Opaque
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      creationTimestamp: "2027-01-02T16:59:47Z"
      generation: 1
      name: web
      namespace: app
      uid: "4c59394a-aa79-4176-9b2c-4c25db7e00b9"
    spec:
      progressDeadlineSeconds: 600
      replicas: 2
      revisionHistoryLimit: 10
      selector:
        matchLabels:
          app: x
      strategy:
        rollingUpdate:
          maxSurge: "25%"
          maxUnavailable: "25%"
        type: RollingUpdate
      template:
        metadata:
          labels:
            app: x
        spec:
          containers:
          - image: x
            imagePullPolicy: Always
            name: x
            resources: {}
            terminationMessagePath: "/dev/termination-log"
            terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 30
    status:
      availableReplicas: 2
      readyReplicas: 2
      replicas: 2
  probes:
  - check: errors
    error: 'the query "ratio" fails: server_error: server error: 503'
    hash: fd91e4fd27380044445f56288f9e5153
    profile: ClusterProfile/alerts
  - check: errors
    hash: b23c69934516c9663622f9f6aada6adb
    metrics:
      limit: 0.5
      ratio: 0.5
    profile: ClusterProfile/web
  - check: smoke
    hash: "36fd8c206266eaa4a62bdacad885aaf8"
    job: Failed
    message: "out of retries"
    profile: ClusterProfile/smoke
