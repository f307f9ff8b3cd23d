apiVersion: lib.projectsveltos.io/v1beta1
kind: SveltosCluster
metadata:
  name: shop # the only one so far
  namespace: production
spec:
  kubeconfigName: shop-access
