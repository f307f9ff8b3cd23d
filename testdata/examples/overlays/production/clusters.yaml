apiVersion: lib.projectsveltos.io/v1beta1
kind: SveltosCluster
metadata:
  name: shop
spec:
  kubeconfigName: shop-access
