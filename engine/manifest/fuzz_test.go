package manifest

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

const head = "apiVersion: v1\nkind: ConfigMap\n"

// seeds are the ways of writing manifests that the splitter and the editor must tell apart.
var seeds = []string{
	head + "metadata:\n  name: a\n",
	head + "metadata:\n  name: a",
	head + "metadata:\n    name: a # why\n    labels:\n        tier: old # was\n        gone: 'x'\n\n    # next\ndata: {}\n",
	head + "metadata:\r\n  name: a\r\n  labels:\r\n    gone: x\r\n",
	head + "metadata:\n  name: a\n  labels:\n  annotations: {}\n",
	head + "metadata:\n  name: a\n  labels: {tier: old, gone: x} # flow\n",
	head + "metadata:\n  name: a\n  labels: {tier: old,\n    gone: x}\n",
	head + "metadata:\n  name: a\n  labels:\n    {tier: old}\n",
	head + "metadata: {name: a}\n",
	head + "metadata:\n  name: a\n  annotations:\n    text: |+\n      # kept\n\n",
	head + "metadata:\n  name: a\n  annotations:\n    note: long\n      and folded\n    record: 'a\n      b'\n",
	head + "metadata:\n  name: a\n  annotations: &shared\n    tier: old\n  labels: *shared\ndata: *shared\n",
	head + "data: &base {tier: old, gone: x}\nmetadata:\n  name: a\n  labels:\n    <<: *base\n    own: b\n",
	head + "metadata:\n  name: a\n  labels:\n    tier: &t old\n    gone: &g x\ndata: {a: *t, b: *g}\n",
	head + "metadata:\n  name: a\n  labels:\n    ? tier\n    : 1.10\n    é: !!str x\n",
	"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n",
	"---\n# nothing\n--- # next\n" + head + "metadata:\n  name: a\n...\n%YAML 1.1\n---\n" + head + "metadata:\n  name: b\n---",
	"apiVersion: v1\nkind: List\nitems:\n# first\n- metadata:\n    name: a\n  apiVersion: v1\n  kind: ConfigMap\n\n- apiVersion: v1\n  kind: Secret\n  metadata: {name: b}\nmetadata: {}\n",
	"items:\n  -\n    apiVersion: v1\n    kind: ConfigMap\n    metadata: &m\n      name: a\n  - apiVersion: v1\n    kind: Secret\n    metadata: *m\nkind: List\n",
	"kind: List\nitems:\n- apiVersion: v1\n  kind: ConfigMap\n  metadata: {name: a}\n  data: {text: \"one\n- two\"}\n",
	"kind: ConfigMapList\napiVersion: v1\nitems:\n- metadata:\n    name: a\n",
	head + "metadata: {name: a}\ndata:\n  text: \"x\nitems:\n- y\"\n",
	`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "labels": {"gone": "x"}}}`,
	"{\n\t\"kind\": \"List\",\n\t\"items\": [\n\t\t{\n\t\t\t\"apiVersion\": \"v1\", \"kind\": \"Secret\",\n\t\t\t\"metadata\": {\n\t\t\t\t\"name\": \"a\",\n\t\t\t\t\"labels\": null\n\t\t\t}\n\t\t}\n\t]\n}\n",
}

func parsed(text string) *File {
	file := &File{Name: "f.yaml", Data: []byte(text)}
	Parse(file)
	return file
}

func digests(objects []*object.Object) (all []string) {
	for _, o := range objects {
		all = append(all, o.String()+" "+object.Digest(o.Content))
	}
	return all
}

func isJSON(file *File) bool {
	return slices.ContainsFunc(file.documents, func(doc *document) bool {
		return slices.ContainsFunc(doc.parts, func(p *part) bool { return p.shape == jsonValue })
	})
}

// FuzzSplit holds the splitter to one parse of the whole text.
func FuzzSplit(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file := parsed(text)
		var joined []byte
		for _, doc := range file.documents {
			for _, p := range doc.parts {
				joined = append(joined, p.text...)
			}
		}
		if !bytes.Equal(joined, file.Text()) {
			t.Fatalf("the parts join to %q", joined)
		}
		whole := &File{Name: file.Name, documents: []*document{{text: file.Text(), line: 1}}}
		whole.keepWhole(whole.documents[0])
		whole.documents[0].parts[0].parse(nil)
		// JSON has escapes and duplicate rules of its own, and a whole stream lets an alias reach
		// into another document, which kubectl does not. It also takes a directive without "..." before it, which YAML does not.
		if len(whole.Errors()) > 0 || len(file.Errors()) > 0 && (isJSON(file) || strings.Contains(text, "*") || strings.Contains(text, "\n%")) {
			return
		}
		if len(file.Errors()) > 0 {
			t.Fatalf("it parses whole, and not in parts: %v", Join(file.Errors()))
		}
		for _, o := range whole.Objects() {
			if len(o.Origin.UnquotedLabels) > 0 && isJSON(file) {
				return // JSON does not keep the text of a number
			}
		}
		if got, want := digests(file.Objects()), digests(whole.Objects()); !slices.Equal(got, want) {
			t.Fatalf("in parts: %v\nwhole: %v", got, want)
		}
	})
}

// FuzzBatch holds parsing files together to parsing each alone: the same objects, faults and lines.
func FuzzBatch(f *testing.F) {
	odd := []string{"a: *shared\n", "a: b\n%TAG ! x\n", "a: 'open\n", "\n\ufeffa: b\n", "a: b\r---\ra: c\n", head + "a: 1\na: 2\n"}
	for _, first := range slices.Concat(seeds, odd) {
		for _, second := range odd {
			f.Add(first, second)
			f.Add(second, first)
		}
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		files := []*File{{Name: "a", Data: []byte(first)}, {Name: "b", Data: []byte(second)}}
		Parse(files...)
		for _, together := range partsOf(files) {
			alone := &part{file: together.file, of: together.of, shape: together.shape, text: together.text, line: together.line}
			alone.parse(nil)
			if together.failure != nil && len(together.of.text) > maxSearchBytes {
				continue // it may be the failure of one item
			}
			if !slices.Equal(digests(together.objects), digests(alone.objects)) || !reflect.DeepEqual(together.failure, alone.failure) {
				t.Fatalf("%q gives %v, and alone %v", together.text, together.failure, alone.failure)
			}
		}
	})
}

// FuzzEdit checks that an edit makes its changes and no other, or is refused.
func FuzzEdit(f *testing.F) {
	for _, seed := range seeds {
		for choice := range uint8(8) {
			f.Add(seed, choice)
		}
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		file := parsed(text)
		objects := file.Objects()
		if len(file.Errors()) > 0 || len(objects) == 0 {
			return
		}
		var changes []Change
		for bit, change := range []Change{{Labels, "tier", new("1.30")}, {Labels, "gone", nil}, {Annotations, "record", new(`{"it's": "ü"}`)}} {
			if choice&(1<<bit) == 0 {
				changes = append(changes, change)
			}
		}
		edited, err := Edit([]*File{file}, Edits{objects[0]: changes})
		if err != nil {
			if slices.Contains(seeds, text) {
				t.Fatal(err)
			}
			return
		}
		out, changed := edited.File(file)
		if !changed {
			out = file.Text()
		}
		want := append([]*object.Object{Apply(objects[0], changes)}, objects[1:]...)
		if again := parsed(string(out)); !slices.Equal(digests(again.Objects()), digests(want)) || len(again.Errors()) > 0 {
			t.Fatalf("the edit gave (%v):\n%s", Join(again.Errors()), out)
		}
	})
}
