apiVersion: v1
kind: ConfigMap
metadata:
  name: backup-shop
  namespace: production
  labels:
    example.com/document: backup-order
data:
  cluster: shop
