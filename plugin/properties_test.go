package plugin_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

var contentSeeds = flag.Uint64("content-seeds", 12, "how many edits each property is tried on, for each kind of content")

// edit is two states of drawn content, without clusters.
type edit struct {
	*testing.T
	random        *rand.Rand
	before, after []string
	dir           string
}

// eachEdit tries a property on every kind of content, under each owner in turn. The property returns
// false for an edit that does not put it to the test; one of each kind of content must.
func eachEdit(t *testing.T, carriers []carrier, from source, property func(e *edit) (tested bool)) {
	for _, c := range carriers {
		t.Run(c.name, func(t *testing.T) {
			tested := false
			for seed := range *contentSeeds {
				o := c.owners[seed%uint64(len(c.owners))]
				t.Run(fmt.Sprint(o.name, "-", seed), func(t *testing.T) { tested = property(drawEdit(t, seed, c, o, from)) || tested })
			}
			if !tested {
				t.Error("no edit puts the property to the test")
			}
		})
	}
}

func drawEdit(t *testing.T, seed uint64, c carrier, o owner, from source) *edit {
	random := rand.New(rand.NewPCG(seed, 0))
	e := newEdit(t, c.draw(random), c, o, from)
	e.random = random
	return e
}

func newEdit(t *testing.T, texts [2]string, c carrier, o owner, from source) *edit {
	e := &edit{T: t, dir: t.TempDir()}
	t.Logf("from\n%s\nto\n%s", texts[0], texts[1])
	var states [2][]string
	for version, text := range texts {
		carried := c.carry(text, from, version)
		states[version] = o.documents(carried, from)
		e.write(fmt.Sprintf("charts/%d/Chart.yaml", version), fmt.Sprintf("{apiVersion: v2, name: web, version: 1.0.%d}", version))
		e.write(fmt.Sprintf("charts/%d/templates/all.yaml", version), carried.chart)
	}
	e.before, e.after = states[0], states[1]
	return e
}

func (e *edit) write(name string, documents ...string) string {
	path := filepath.Join(e.dir, name)
	must(e, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(strings.Join(documents, "\n---\n")), 0o600))
	return path
}

// run runs the plugin in this process, and returns all that it prints.
func (e *edit) run(documents []string, args ...string) (output string, passed bool) {
	var out bytes.Buffer
	args = slices.Concat([]string{"kubectl-sveltos"}, args, []string{"-f", "-", "--charts", filepath.Join(e.dir, "charts")})
	status := plugin.Main(args, strings.NewReader(strings.Join(documents, "\n---\n")), &out, &out)
	if status > 1 {
		e.Fatalf("%v: %s", args, out.String())
	}
	return out.String(), status == 0
}

// plan has a gate that allows no withdrawal.
func (e *edit) plan(before, after []string, args ...string) (output string, passed bool) {
	return e.run(after, append([]string{"plan", "--from", e.write("earlier.yaml", before...), "--max-withdrawals=0"}, args...)...)
}

// planOn plans the edit on clusters that do not change.
func (e *edit) planOn(clusters ...string) jsonReport {
	return e.report(slices.Concat(clusters, e.before), slices.Concat(clusters, e.after))
}

func (e *edit) report(before, after []string) (report jsonReport) {
	output, _ := e.plan(before, after, "-o", "json")
	_, fields, _ := strings.Cut(output, "{\n") // messages may come first
	must(e, json.NewDecoder(strings.NewReader("{"+fields)).Decode(&report))
	return report
}

// withVersion returns a cluster whose status holds a version.
func withVersion(name, version string) string {
	return withMetadata(sveltosCluster(name, "status: {ready: true, version: '"+version+"'}"), "labels: {tier: gold}")
}

// mixedClusters are two that look alike, one that does not, and one whose version is not known.
func mixedClusters() []string {
	return []string{goldCluster(), withVersion("b", "aa"), withVersion("c", "aa-b"), withVersion("d", "aa")}
}

func hasChanges(c jsonCluster) bool { return len(c.ProfileChanges) > 0 }

func TestAPlanFromAnyContentToItselfIsEmpty(t *testing.T) {
	eachEdit(t, carriers, fromStatus, func(e *edit) bool {
		for _, clusters := range [][]string{mixedClusters(), nil} {
			state := slices.Concat(clusters, e.after)
			if output, passed := e.plan(state, state); !passed || !strings.Contains(output, "no profile changes") {
				e.Error(output)
			}
		}
		return true
	})
}

func TestTheOrderOfContentDoesNotMatter(t *testing.T) {
	eachEdit(t, carriers, fromStatus, func(e *edit) bool {
		before, after := slices.Concat(mixedClusters(), e.before), slices.Concat(mixedClusters(), e.after)
		withoutLines := func() jsonReport {
			report := e.report(before, after)
			for i := range report.Findings {
				report.Findings[i].Line = 0
			}
			slices.SortFunc(report.Findings, func(a, b finding.Finding) int { return strings.Compare(object.Digest(a), object.Digest(b)) })
			return report
		}
		want := withoutLines()
		for _, state := range [][]string{before, after} {
			e.random.Shuffle(len(state), func(i, j int) { state[i], state[j] = state[j], state[i] })
		}
		if got := withoutLines(); object.Digest(got) != object.Digest(want) {
			e.Errorf("shuffled: %+v\nwant %+v", got, want)
		}
		return slices.ContainsFunc(want.Clusters, hasChanges)
	})
}

// A cluster that is alone shares no rendering.
func TestSharingRenderingsChangesNoPlan(t *testing.T) {
	eachEdit(t, carriers, fromStatus, func(e *edit) bool {
		together := e.planOn(mixedClusters()...).Clusters
		for i, cluster := range mixedClusters() {
			if alone := e.planOn(cluster).Clusters[0]; object.Digest(alone) != object.Digest(together[i]) {
				e.Errorf("alone: %+v\nwith the others: %+v", alone, together[i])
			}
		}
		return slices.ContainsFunc(together, hasChanges)
	})
}

// missesNoLoss reports whether some version makes the edit lose anything. The gate must then fail where the version is not known.
func missesNoLoss(e *edit) (loses bool) {
	onMarkers, passed := e.plan(append(e.before, goldCluster()), append(e.after, goldCluster()))
	for _, version := range []string{"aa", "bb", "aa-bb", "x", ""} {
		if e.planOn(withVersion("a", version)).Plan.Withdrawals == 0 {
			continue
		}
		if passed {
			e.Errorf("the version %q causes a loss, and the gate passes on markers:\n%s", version, onMarkers)
		}
		return true
	}
	return false
}

func TestAPlanOnMarkersMissesNoLossThatSomeValueCauses(t *testing.T) {
	eachEdit(t, carriers, fromStatus, missesNoLoss)
}

// In a drawn edit, one loss that is seen can hide another that is missed. Here each piece goes alone.
func TestAPlanOnMarkersMissesNoPieceThatGoes(t *testing.T) {
	for _, c := range carriers {
		for i, piece := range c.pieces {
			for j := 0; strings.Contains(piece, "EXPRESSION") && j < len(c.expressions); j++ {
				t.Run(fmt.Sprintf("%s/%d-%d", c.name, i, j), func(t *testing.T) {
					texts := [2]string{c.pieces[0] + c.separator + strings.ReplaceAll(piece, "EXPRESSION", c.expressions[j]), c.pieces[0]}
					e := newEdit(t, texts, c, c.owners[0], fromStatus)
					if _, passed := e.plan(append(e.before, goldCluster()), append(e.after, goldCluster())); passed {
						missesNoLoss(e)
					}
				})
			}
		}
	}
}

func TestNoValueOfASecretIsInAReport(t *testing.T) {
	const word, otherWord = "qzqzqz-wkwkbb", "jvjvjv"
	leak := regexp.MustCompile("(?i)qz|zq|wkw|jv|vj|" + base64.StdEncoding.EncodeToString([]byte("qzqzqz")))
	eachEdit(t, slices.Concat(carriers, secretCarriers), fromSecret, func(e *edit) bool {
		before := append(slices.Concat(e.before, secretsWith(word)), goldCluster())
		laterWord := []string{word, otherWord}[e.random.IntN(2)]
		after := append(slices.Concat(e.after, secretsWith(laterWord)), goldCluster())
		check := func(output string, _ bool) {
			if found := leak.FindString(output); found != "" {
				e.Errorf("the report has %q:\n%s", found, output)
			}
		}
		for _, format := range view.Formats {
			check(e.plan(before, after, "--diff", "-o", format))
		}
		check(e.run(before, "lint", "-o", "json"))
		check(e.run(before, "explain", "a", "--profile", "web", "--resource", "fixed", "-o", "json"))
		// Only template may print it, which shows that the value does reach the resources.
		printed, _ := e.run(before, "template", "a")
		return leak.MatchString(printed)
	})
}
