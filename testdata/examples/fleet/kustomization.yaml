apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- classifiers/approved.yaml
- classifiers/audited.yaml
- classifiers/production.yaml
- clusters.yaml
- facts/budgets.yaml
- facts/contracts.yaml
- facts/registry.yaml
- facts/scans.yaml
- profiles/certs.yaml
- profiles/database.yaml
- profiles/ingress.yaml
- profiles/storage.yaml
transformers:
- label-clusters.yaml
