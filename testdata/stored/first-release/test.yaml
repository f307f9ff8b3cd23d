apiVersion: kubectl-sveltos.io/v1alpha1
kind: Test
metadata:
  name: stored
spec:
  files: [rendered.yaml]
  objects:
  - apiVersion: config.projectsveltos.io/v1beta1
    kind: ClusterProfile
    metadata: {name: base}
    spec:
      clusterSelector: {matchLabels: {tier: silver}}
  cases:
  - name: inline objects
    objects:
    - apiVersion: config.projectsveltos.io/v1beta1
      kind: ClusterProfile
      metadata: {name: top}
      spec:
        clusterSelector: {matchLabels: {tier: silver}}
        dependsOn: [base]
    expect:
      labels:
        fleet/b: {tier: silver}
      profiles:
        fleet/b: [base, top]
      waves:
        fleet/b: {base: 1, top: 2}
  - name: without
    without: [ClusterProfile/base]
    expect:
      profiles:
        fleet/b: []
  - name: files
    files: [snapshot]
    without: [Secret/fleet/manifests]
    expect:
      states:
        fleet/a: {alerts: unknown, smoke: unhealthy, web: ready, widgets: unhealthy}
  - name: findings
    objects:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {name: b, namespace: contracts}
      data: {cluster: b}
    - apiVersion: lib.projectsveltos.io/v1beta1
      kind: SveltosCluster
      metadata: {name: b, namespace: fleet, labels: {tier: lead}}
    expect:
      findings:
      - {code: label-replaced, severity: warning, object: silver, cluster: fleet/b, message: tier=lead}
