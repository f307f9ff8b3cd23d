apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: production
resources:
- ../base
- clusters.yaml
configMapGenerator:
- name: backup-order
  literals: [cluster=shop]
  options:
    labels:
      example.com/document: backup-order
# The function runs in the overlay, where it sees the base and the clusters together.
transformers:
- label-clusters.yaml
