# Run with: kubectl sveltos test testdata/examples/fleet-tests
apiVersion: kubectl-sveltos.io/v1alpha1
kind: Test
metadata:
  name: fleet
spec:
  files: [../fleet]
  cases:
  - name: as it stands
    expect:
      labels:
        shops/lisbon: {team: retail, env: prod, audit: clean, data: approved}
        shops/oslo: {team: retail, env: prod}
        lab/bench: {}
      waves:
        shops/lisbon: {certs: 1, storage: 1, database: 2, ingress: 2}
      findings: []

  - name: a contract alone does not bring the database
    without: [ConfigMap/projectsveltos/budget-lisbon]
    expect:
      profiles:
        shops/lisbon: [certs, ingress]

  - name: a score of 85 passes the audit
    objects:
    - apiVersion: audit.example.com/v1
      kind: Scan
      metadata: {name: oslo, namespace: audit}
      spec:
        cluster: {kind: Cluster, namespace: shops, name: oslo}
        critical: 0
        score: 85
    expect:
      labels:
        shops/oslo: {team: retail, env: prod, audit: clean}

  - name: a scan that has not finished is left out
    objects:
    - apiVersion: audit.example.com/v1
      kind: Scan
      metadata: {name: oslo, namespace: audit}
      spec: {}
    expect:
      findings:
      - {code: filter-failed, message: Scan/audit/oslo}

  - name: ingress waits for the issuer
    objects:
    - apiVersion: kubectl-sveltos.io/v1alpha1
      kind: ClusterSnapshot
      metadata: {name: oslo}
      spec:
        cluster: {kind: Cluster, namespace: shops, name: oslo}
        objects:
        - apiVersion: apps/v1
          kind: Deployment
          metadata: {name: issuer, namespace: certs}
          spec: {replicas: 2}
          status: {availableReplicas: 1}
    expect:
      states:
        shops/oslo: {certs: unhealthy, ingress: blocked}
