apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: staging
resources:
- ../base
- clusters.yaml
# The function runs in the overlay, where it sees the base and the clusters together.
transformers:
- label-clusters.yaml
