# What every environment shares: one classifier, and the profile that it switches on.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- policy.yaml
