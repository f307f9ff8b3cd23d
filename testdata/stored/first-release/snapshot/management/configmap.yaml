# Written by kubectl sveltos snapshot, which replaces or removes this file.
---
apiVersion: v1
data:
  cluster: a
kind: ConfigMap
metadata:
  creationTimestamp: "2027-01-02T16:59:49Z"
  labels:
    topic: gold
  name: gold-a
  namespace: facts
  uid: e9db74bb-a74b-4663-8f86-da64880c908b
---
apiVersion: v1
data:
  job.yaml: |
    apiVersion: batch/v1
    kind: Job
    metadata: {name: smoke, namespace: app}
    spec:
      template: {spec: {restartPolicy: Never, containers: [{name: probe, image: probe}]}}
kind: ConfigMap
metadata:
  creationTimestamp: "2027-01-02T16:59:49Z"
  name: smoke
  namespace: fleet
  uid: cc11f6b6-2e68-47c9-97c8-fd041c399168
