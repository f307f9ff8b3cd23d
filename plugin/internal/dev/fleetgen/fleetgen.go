// Package fleetgen writes a management cluster of any size, with the labels that it must get.
package fleetgen

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Options shape a fleet.
type Options struct {
	Clusters int
	Seed     uint64
	// Classifiers and Profiles are how many to add to the usual 10 and 12.
	Classifiers, Profiles int
	// Unrelated is how many objects that nothing reads come with each cluster.
	Unrelated int
	// Bulky gives each cluster 20 KB of managedFields.
	Bulky bool
}

// Fleet is manifests, one document each.
type Fleet struct {
	Data, Policy []string
	// Labels are what each cluster must have, by namespace/name. No script had a part in them.
	Labels map[string]map[string]string
}

var (
	stages  = []string{"live", "trial", "test"}
	sizes   = []string{"large", "medium", "small"}
	regions = []string{"north", "south"}
)

// Cluster returns the identity of a generated cluster.
func Cluster(index int) (kind, namespace, name string) {
	const teams = 10
	return []string{"Cluster", "SveltosCluster"}[index%2], fmt.Sprintf("team-%d", index%teams), fmt.Sprintf("c%06d", index)
}

// New generates a fleet. The same options give the same fleet.
func New(options Options) Fleet {
	random := rand.New(rand.NewPCG(options.Seed, 0))
	fleet := Fleet{Policy: policy(options), Labels: map[string]map[string]string{}}
	for index := range options.Clusters {
		_, namespace, name := Cluster(index)
		labels := map[string]string{
			"team": namespace, "stage": stages[random.IntN(3)], "size": sizes[random.IntN(3)], "region": regions[random.IntN(2)],
		}
		group := ""
		if options.Classifiers > 0 {
			group = fmt.Sprintf("g%d", random.IntN(options.Classifiers))
			labels["group"] = group
		}
		critical, score := random.IntN(10)/9, 60+random.IntN(41)
		if critical == 0 && score >= 80 {
			labels["audit"] = "clean"
		}
		fleet.Data = append(fleet.Data, cluster(index, options.Bulky),
			Entry(index, labels["stage"], labels["size"], labels["region"], group),
			scan(index, critical, score, random))
		papers := 0
		for _, paper := range []string{"contract", "budget"} {
			if random.IntN(5) > 0 {
				fleet.Data, papers = append(fleet.Data, configMap(paper, index, "", "")), papers+1
			}
		}
		if papers == 2 {
			labels["data"] = "approved"
		}
		for n := range options.Unrelated {
			fleet.Data = append(fleet.Data, Deployment(namespace, name, n))
		}
		fleet.Labels[namespace+"/"+name] = labels
	}
	return fleet
}

func cluster(index int, bulky bool) string {
	kind, namespace, name := Cluster(index)
	metadata := fmt.Sprintf("metadata:\n  name: %s\n  namespace: %s\n  labels:\n    team: %[2]s # by hand\n", name, namespace)
	if bulky {
		metadata += "  managedFields:\n"
		for manager := range 8 {
			metadata += fmt.Sprintf("  - manager: controller-%d\n    operation: Update\n    fieldsType: FieldsV1\n    fieldsV1:\n", manager)
			for field := range 32 {
				metadata += fmt.Sprintf("      f:section%d:\n        f:setting: {}\n        f:anotherSettingOfIt: {}\n", field)
			}
		}
	}
	if kind == "SveltosCluster" {
		return fmt.Sprintf("apiVersion: lib.projectsveltos.io/v1beta1\nkind: SveltosCluster\n%s"+
			"spec:\n  kubeconfigName: %s-access\n  kubeconfigKeyName: config\n", metadata, name)
	}
	return fmt.Sprintf(capiCluster, metadata, index%250, name)
}

// Entry returns a cluster's entry in the registry, which decides its stage, size, region and group.
func Entry(index int, stage, size, region, group string) string {
	labels := "    stage: " + stage + "\n"
	if group != "" {
		labels += "    group: " + group + "\n"
	}
	return configMap("registry", index, labels, "  size: "+size+"\n  region: "+region+"\n")
}

func configMap(document string, index int, labels, data string) string {
	kind, namespace, name := Cluster(index)
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s-%s\n  namespace: projectsveltos\n"+
		"  labels:\n    document: %[1]s\n%[3]s"+
		"data:\n  targetKind: %[4]s\n  targetNamespace: %[5]s\n  targetName: %[2]s\n%[6]s", document, name, labels, kind, namespace, data)
}

func scan(index, critical, score int, random *rand.Rand) string {
	kind, namespace, name := Cluster(index)
	var text strings.Builder
	fmt.Fprintf(&text, "apiVersion: audit.example.com/v1\nkind: Scan\nmetadata:\n  name: %s\n  namespace: audit\n"+
		"spec:\n  targetKind: %s\n  targetNamespace: %s\n  targetName: %[1]s\n  critical: %[4]d\n  score: %[5]d\n  notes:\n",
		name, kind, namespace, critical, score)
	for range 4 {
		fmt.Fprintf(&text, "  - rule: R-%d.%d\n    weight: %s\n", random.IntN(9), random.IntN(40), sizes[random.IntN(3)])
	}
	return text.String()
}

const capiCluster = `apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
%sspec:
  clusterNetwork:
    services:
      cidrBlocks:
      - 172.16.%d.0/24
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: %s
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: Metal3Cluster
    name: %[3]s
`

// Deployment returns one of several Deployments that no classifier reads.
func Deployment(namespace, name string, number int) string {
	return fmt.Sprintf(deployment, name, number, namespace)
}

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: %s-app-%d
  namespace: %s
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: registry.example.com/web:1.0
        ports:
        - containerPort: 8080
`
