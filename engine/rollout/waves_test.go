package rollout

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/schema"
)

// graphOf returns the graph of profiles that are written as "NAME: FIELDS OF SPEC".
func graphOf(t *testing.T, manual bool, profiles ...string) *Graph {
	t.Helper()
	var read []*Profile
	for _, profile := range profiles {
		name, spec, _ := strings.Cut(profile, ":")
		var content map[string]any
		text := fmt.Sprintf("{apiVersion: config.projectsveltos.io/v1beta1, kind: ClusterProfile, metadata: {name: %s}, spec: {%s}}", name, spec)
		if err := yaml.Unmarshal([]byte(text), &content); err != nil {
			t.Fatal(err)
		}
		read = append(read, Read(t.Context(), schema.NewCatalog(object.NewSet(nil)), object.New(content, object.Origin{})))
	}
	return newGraph(read, nil, manual)
}

func describe(name string, wave int, blocker *Blocker) string {
	return strings.TrimSpace(fmt.Sprintf("%s %d %s", name, wave, blocker))
}

func TestWaves(t *testing.T) {
	for name, c := range map[string]struct {
		profiles, want []string
		codes          string
	}{
		"by name within a wave": {[]string{"b", "a"}, []string{"a 1", "b 1"}, ""},
		"a chain":               {[]string{"a: dependsOn: [b]", "b: dependsOn: [c]", "c"}, []string{"c 1", "b 2", "a 3"}, ""},
		"the deepest counts":    {[]string{"a", "b: dependsOn: [a]", "c: dependsOn: [b, a]"}, []string{"a 1", "b 2", "c 3"}, ""},
		"one named twice":       {[]string{"a", "b: dependsOn: [a, a]"}, []string{"a 1", "b 2"}, ""},
		"a name for Flux":       {[]string{"a: dependsOn: ['${base}']"}, []string{"a 1"}, ""},
		"a missing prerequisite, and those behind it": {
			[]string{"a: dependsOn: [x]", "b: dependsOn: [a]", "c: dependsOn: [z, b]", "z"},
			[]string{
				"z 1", "a 0 its prerequisite x does not exist",
				"b 0 it waits for a: its prerequisite x does not exist", "c 0 it waits for a: its prerequisite x does not exist",
			},
			"missing-dependency",
		},
		"a prerequisite in DryRun mode": {
			[]string{"a: syncMode: DryRun", "b: dependsOn: [a]"},
			[]string{"a 1", "b 0 its prerequisite a is in DryRun mode"},
			"dry-run-dependency",
		},
		"its own prerequisite": {[]string{"a: dependsOn: [a]"}, []string{"a 0 it is in a dependency cycle"}, "dependency-cycle"},
		"a cycle, and one behind it": {
			[]string{"a: dependsOn: [b]", "b: dependsOn: [c]", "c: dependsOn: [b]"},
			[]string{"a 0 it waits for b: it is in a dependency cycle", "b 0 it is in a dependency cycle", "c 0 it is in a dependency cycle"},
			"dependency-cycle",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := graphOf(t, false, c.profiles...)
			var got, codes []string
			for _, p := range g.Profiles {
				got = append(got, describe(p.Name, p.Wave, p.Stuck))
			}
			for _, found := range g.Problems() {
				codes = append(codes, string(found.Code))
			}
			if !slices.Equal(got, c.want) || strings.Join(codes, " ") != c.codes {
				t.Errorf("got %q with %q\nwant %q with %q", got, codes, c.want, c.codes)
			}
		})
	}
}

func TestRollouts(t *testing.T) {
	const (
		here    = "clusterSelector: {matchLabels: {env: prod}}"
		release = "helmCharts: [{repositoryURL: u, repositoryName: r, chartName: c, chartVersion: v1, releaseName: web, releaseNamespace: apps}]"
		lost    = "it loses the Helm release apps/web to ClusterProfile/b, whose tier is lower (50, not 100)"
	)
	for name, c := range map[string]struct {
		manual         bool
		profiles, want []string
	}{
		"no selector selects nothing": {profiles: []string{"a", "b: " + here}, want: []string{"b 1"}},
		"a dependent brings its prerequisites": {
			profiles: []string{"a", "b: dependsOn: [a]", "c: dependsOn: [b], " + here, "d: dependsOn: [a]"},
			want:     []string{"a 1 via b", "b 2 via c", "c 3"},
		},
		"one that matches is not brought": {profiles: []string{"a: " + here, "b: dependsOn: [a], " + here}, want: []string{"a 1", "b 2"}},
		"by hand, it waits": {
			manual:   true,
			profiles: []string{"a", "b: dependsOn: [a], " + here, "c: dependsOn: [b], " + here},
			want: []string{
				"b 2 its prerequisite a does not match the cluster", "c 3 it waits for b: its prerequisite a does not match the cluster",
			},
		},
		"the lower tier wins a release": {
			profiles: []string{"a: " + release + ", " + here, "b: tier: 50, " + release + ", " + here, "c: dependsOn: [a], " + here},
			want:     []string{"a 1 " + lost, "b 1", "c 2 it waits for a: " + lost},
		},
		"at one tier, neither is known to lose": {
			profiles: []string{"a: " + release + ", " + here, "b: " + release + ", " + here},
			want:     []string{"a 1", "b 1"},
		},
		"DryRun claims nothing": {
			profiles: []string{"a: " + release + ", " + here, "b: tier: 50, syncMode: DryRun, " + release + ", " + here},
			want:     []string{"a 1", "b 1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, entry := range graphOf(t, c.manual, c.profiles...).For(Target{Labels: map[string]string{"env": "prod"}, Ready: true}).Entries {
				line := describe(entry.Name, entry.Wave, entry.Blocker())
				if entry.Via != nil {
					line += " via " + entry.Via.Name
				}
				got = append(got, line)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q\nwant %q", got, c.want)
			}
		})
	}
}
