# Runs the function: kustomize build --enable-alpha-plugins --enable-exec, with sveltos-fn on PATH.
apiVersion: kubectl-sveltos.io/v1alpha1
kind: FunctionConfig
metadata:
  name: label-clusters
  annotations:
    config.kubernetes.io/local-config: "true"
    config.kubernetes.io/function: |
      exec:
        path: sveltos-fn
spec:
  mode: render
