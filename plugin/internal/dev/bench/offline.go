package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/testenv"
)

// input is one fleet on disk, for the plugin and for a function.
type input struct {
	path, resourceList string
	labels             map[string]map[string]string
}

func (b *bench) write(name, text string) (string, error) {
	path := filepath.Join(b.dir, name)
	return path, cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
}

func asList(apiVersion, kind string, documents []string) string {
	var list strings.Builder
	fmt.Fprintf(&list, "apiVersion: %s\nkind: %s\nitems:\n", apiVersion, kind)
	for _, document := range documents {
		list.WriteString("- " + fleetgen.Indent(document, 2)[2:])
	}
	return list.String()
}

// generate writes a fleet as one stream of documents.
func (b *bench) generate(name string, options fleetgen.Options) (in input, documents []string, err error) {
	options.Seed = b.seed
	fleet := fleetgen.New(options)
	documents, in.labels = slices.Concat(fleet.Data, fleet.Policy), fleet.Labels
	if in.path, err = b.write(name+".yaml", strings.Join(documents, "---\n")); err == nil {
		in.resourceList, err = b.write(name+".list.yaml", asList("config.kubernetes.io/v1", "ResourceList", documents))
	}
	return in, documents, err
}

// checkLabels holds output to the labels that the generator worked out, so that no wrong answer is timed.
func (in input) checkLabels(stdout []byte) error {
	objects, err := testenv.Parse(string(stdout))
	got := map[string]map[string]string{}
	for _, o := range objects {
		if api.IsCluster(o.Kind) {
			got[o.Path()] = o.Labels()
		}
	}
	if err == nil && !maps.EqualFunc(got, in.labels, maps.Equal) {
		err = fmt.Errorf("the labels for %s are wrong", in.path)
	}
	return err
}

var mainColumns = []string{"baseline", "sveltos-fn", "render", "classify", "plan", "lint"}

func (b *bench) mainPrograms(in input) []program {
	render := b.plugin("render", "-f", in.path)
	render.check = in.checkLabels
	return []program{
		{args: []string{filepath.Join(b.bin, "bench", "baseline")}, stdin: in.resourceList},
		{args: []string{filepath.Join(b.bin, "sveltos-fn")}, stdin: in.resourceList, check: in.checkLabels},
		render, b.plugin("classify", "-f", in.path), b.plugin("plan", "-f", in.path), b.plugin("lint", "-f", in.path),
	}
}

// ratios races programs, the first being the baseline, and prints one row.
func (b *bench) ratios(name string, programs []program) error {
	medians, err := b.race(programs...)
	if err != nil {
		return err
	}
	cells := []string{name, medians[0].String()}
	for _, f := range medians[1:] {
		cells = append(cells, f.against(medians[0]))
	}
	row(cells...)
	return nil
}

func (b *bench) bySize() error {
	inputs := make([]input, len(b.sizes))
	heading("By size: time / peak memory, as ratios to the baseline", append([]string{"clusters"}, mainColumns...)...)
	for i, size := range b.sizes {
		var err error
		if inputs[i], _, err = b.generate("size-"+strconv.Itoa(size), fleetgen.Options{Clusters: size}); err != nil {
			return err
		}
		if err := b.ratios(strconv.Itoa(size), b.mainPrograms(inputs[i])); err != nil {
			return err
		}
	}
	heading("The other commands", "clusters", "baseline",
		"plan --from", "classify -o json", "show", "explain", "graph", "validate", "properties", "rbac")
	for i, in := range inputs {
		changed, _, err := b.generate("changed", fleetgen.Options{Clusters: b.sizes[i], Profiles: 3})
		if err != nil {
			return err
		}
		_, _, cluster := fleetgen.Cluster(0)
		programs := b.mainPrograms(in)[:1]
		for _, args := range [][]string{
			{"plan", "--from", changed.path}, {"classify", "-o", "json"}, {"show", "classifier-labels"},
			{"explain", cluster, "--profile", "ledger"},
			{"graph"}, {"validate"}, {"properties"}, {"rbac"},
		} {
			programs = append(programs, b.plugin(append(args, "-f", in.path)...))
		}
		if err := b.ratios(strconv.Itoa(b.sizes[i]), programs); err != nil {
			return err
		}
	}
	return nil
}

// shape is a way in which input differs from the plain fleet.
type shape struct {
	name    string
	options fleetgen.Options
	// reshape, if set, writes the documents another way.
	reshape func(in *input, documents []string) error
}

func (b *bench) byShape() error {
	for _, size := range b.sizes {
		if size < 1000 { // start-up hides any shape
			continue
		}
		heading(fmt.Sprintf("By shape, at %d clusters", size), append([]string{"shape"}, mainColumns...)...)
		for n, s := range []shape{
			{name: "one file per object", reshape: b.asFiles},
			{name: "one big List", reshape: func(in *input, documents []string) (err error) {
				in.path, err = b.write("list.yaml", asList("v1", "List", documents))
				return err
			}},
			{name: "JSON", reshape: b.asJSON},
			{name: "20 KB clusters (a tenth as many)", options: fleetgen.Options{Bulky: true, Clusters: size / 10}},
			{name: "200 classifiers", options: fleetgen.Options{Classifiers: 190}},
			{name: "500 profiles", options: fleetgen.Options{Profiles: 488}},
			{name: "mostly unrelated (a tenth as many)", options: fleetgen.Options{Unrelated: 40, Clusters: size / 10}},
			{name: "a rerun", reshape: b.asRendered},
		} {
			s.options.Clusters = cmp.Or(s.options.Clusters, size)
			in, documents, err := b.generate(fmt.Sprintf("shape-%d-%d", n, size), s.options)
			if err == nil && s.reshape != nil {
				err = s.reshape(&in, documents)
			}
			if err == nil {
				err = b.ratios(s.name, b.mainPrograms(in))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) asFiles(in *input, documents []string) (err error) {
	folder := "files-" + strconv.Itoa(len(in.labels))
	for i := 0; err == nil && i < len(documents); i++ {
		_, err = b.write(fmt.Sprintf("%s/%d/%d.yaml", folder, i/50, i), documents[i])
	}
	in.path = filepath.Join(b.dir, folder)
	return err
}

func (b *bench) asJSON(in *input, documents []string) error {
	objects, err := testenv.Parse(documents...)
	items := make([]map[string]any, len(objects))
	for i, o := range objects {
		items[i] = o.Content
	}
	resourceList := map[string]any{"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": items}
	text, failure := json.MarshalIndent(resourceList, "", "  ")
	if err = cmp.Or(err, failure); err == nil {
		in.path, err = b.write("list.json", string(text))
		in.resourceList = in.path
	}
	return err
}

func (b *bench) asRendered(in *input, _ []string) error {
	if _, err := b.once(b.plugin("render", "--in-place", "-f", in.path)); err != nil {
		return err
	}
	_, err := b.once(b.plugin("render", "--in-place", "-f", in.resourceList))
	return err
}

func (b *bench) growth() error {
	heading("100,000 clusters against 10,000: time / peak memory", mainColumns[1:]...)
	var programs []program
	for _, size := range []int{10_000, 100_000} {
		in, _, err := b.generate("size-"+strconv.Itoa(size), fleetgen.Options{Clusters: size})
		if err != nil {
			return err
		}
		programs = append(programs, b.mainPrograms(in)[1:]...)
	}
	medians, err := b.race(programs...)
	var cells []string
	for i := range len(medians) / 2 {
		large := medians[len(medians)/2+i]
		cells = append(cells, large.against(medians[i])+" ("+large.String()+")")
	}
	row(cells...)
	return err
}
