# A cluster may hold customer data once it has both a contract and a budget.
apiVersion: v1
kind: ConfigMap
metadata:
  name: contract-lisbon
  namespace: projectsveltos
  labels:
    example.com/document: contract
data:
  cluster: lisbon
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: contract-oslo
  namespace: projectsveltos
  labels:
    example.com/document: contract
data:
  cluster: oslo
