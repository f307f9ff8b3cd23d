apiVersion: v1
kind: ConfigMap
metadata:
  name: budget-lisbon
  namespace: projectsveltos
  labels:
    example.com/document: budget
data:
  cluster: lisbon
