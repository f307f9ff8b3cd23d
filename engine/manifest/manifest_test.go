package manifest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
	kubectlyaml "sigs.k8s.io/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// asKubectl returns what an API server would hold after kubectl sent it the text.
func asKubectl(t rapid.TB, text string) any {
	encoded, err := kubectlyaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatalf("kubectl refuses %q: %v", text, err)
	}
	value, err := decodeJSON(encoded)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestScalarsAreReadAsKubectlReadsThem(t *testing.T) {
	for scalar := range strings.SplitSeq(`yes|No|on|OFF|y|n|"yes"|'on'|!!str yes|true|TRUE|~|null|Null|7|-7|+7|007|0o17|0x1F|0b11|1_000|089|1.0|1.5|1e3|.5|`+
		`9223372036854775807|12:30|2027-01-02|2027-01-02T03:04:05Z|!!float 3|!!binary aGk=|1.2.3|nO|=|<<x`, "|") {
		for _, text := range []string{"key: " + scalar, "- " + scalar} {
			values, err := Values(text)
			if want := asKubectl(t, text); err != nil || fmt.Sprintf("%#v", values[0]) != fmt.Sprintf("%#v", want) {
				t.Errorf("%s gives %#v (%v), and %#v with kubectl", text, values, err, want)
			}
		}
	}
}

func TestWhatIsWrittenReadsBackAsTheSameText(t *testing.T) {
	words := rapid.SampledFrom([]string{"yes", "1.10", "0x1", "null", "~", "", " ", "a: b", "#", "'", `"`, "\n", "\t", "\r", "1:30", "<<", "-", "é", "\u2028", "\x7f", "x"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(words, 1, 4).Draw(t, "words"), "")
		want := map[string]any{"key": text}
		encoded, err := ToYAML(want)
		for _, written := range []string{"key: " + quote(text), string(encoded)} {
			if got := asKubectl(t, written); err != nil || object.Digest(got) != object.Digest(want) {
				t.Fatalf("%q was written as %q, and reads back as %q (%v)", text, written, got, err)
			}
		}
	})
}

func TestEditsTouchOnlyTheirLines(t *testing.T) {
	changes := []Change{{Labels, "tier", new("yes")}, {Labels, "gone", nil}, {Labels, "zone", new("west")}, {Annotations, "record", new(`{"a":1}`)}}
	for name, c := range map[string]struct{ before, after string }{
		"block": {
			"metadata:\n    name:   a\n    labels:\n        tier: old   # why\n        gone: x\n\n# about data\ndata:\n   list:\n     -   a\n",
			"metadata:\n    name:   a\n    labels:\n        tier: \"yes\"   # why\n        zone: west\n    annotations:\n        record: '{\"a\":1}'\n\n# about data\ndata:\n   list:\n     -   a\n",
		},
		"flow labels, CRLF and no last line break": {
			"metadata:\r\n  labels: {gone: x} # why\r\n  name:  a",
			"metadata:\r\n  labels: {tier: \"yes\", zone: west} # why\r\n  name:  a\r\n  annotations:\r\n    record: '{\"a\":1}'\r\n",
		},
		"shared labels": {
			"metadata:\n  name: a # why\n  labels: &l\n    gone: x\ndata: *l\n",
			"metadata:\n  name: a # why\n  labels:\n    tier: \"yes\"\n    zone: west\n  annotations:\n    record: '{\"a\":1}'\ndata:\n  gone: x\n",
		},
	} {
		head := strings.ReplaceAll(head, "\n", lineEnding([]byte(c.before)))
		file := parsed(head + c.before)
		edited, err := Edit([]*File{file}, Edits{file.Objects()[0]: changes})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got, _ := edited.File(file); string(got) != head+c.after {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestJSONStaysJSON(t *testing.T) {
	file := parsed("{\n  \"kind\": \"ConfigMap\",\n  \"metadata\": {\n    \"name\": \"a\"\n  },\n  \"data\": {\"x\": \"\\ud83d\\ude00\\/\"}, \"apiVersion\": \"v1\"\n}\n")
	edited, err := Edit([]*File{file}, Edits{file.Objects()[0]: {{Labels, "tier", new("gold")}}})
	got, _ := edited.File(file)
	want := strings.Replace(string(file.Data), `"a"`, "\"a\",\n    \"labels\": {\n      \"tier\": \"gold\"\n    }", 1)
	if err != nil || string(got) != want || !json.Valid(got) {
		t.Errorf("%v:\n%s", err, got)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	good := head + "metadata:\n  name: a\n---\n"
	bomb := head + "metadata: {name: b}\na0: &a0 [x, x, x, x, x, x, x, x]\n"
	for level := 1; level < 12; level++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", level, strings.Repeat(fmt.Sprintf("*a%d, ", level-1), 8))
	}
	for text, want := range map[string]string{
		head + "metadata:\n  name: b\n labels: {}\n":                          "f.yaml:10: not valid YAML: did not find expected key",
		head + "metadata:\n  name: \"b\n  namespace: c\n":                     "f.yaml:9: not valid YAML: found unexpected end of stream",
		head + "metadata:\n\tname: b\n":                                       "f.yaml:9: not valid YAML: found character that cannot start any token",
		head + "metadata:\n  name: *b\n":                                      "f.yaml:9: not valid YAML: unknown anchor",
		head + "metadata:\n  name: caf\xe9\n  namespace: c\n":                 "f.yaml:9: not valid UTF-8",
		head + "metadata: {name: b}\n" + head:                                 `f.yaml:9: the key "apiVersion" is given twice; is a --- line missing`,
		head + "metadata: {name: 7}\n":                                        "f.yaml:6: metadata.name of this ConfigMap must be text",
		head + "metadata: {name: {{ .Name }}}\n":                              "f.yaml:8: a key must be text; is this a template?",
		"kind: ConfigMap\nmetadata: {name: b}\n":                              "f.yaml:6: not a Kubernetes object: apiVersion is missing",
		head + "metadata: {name: a}\n":                                        "f.yaml:6: ConfigMap/default/a is also defined at f.yaml:1",
		"kind: List\nitems:\n- apiVersion: v1\n  kind: [\n- apiVersion: v1\n": "f.yaml:9: not valid YAML",
		head + "a: &a [*a]\n":                                                 "the limit of",
		head + "a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300):    "f.yaml:8: nested deeper than the limit of 200",
		`{"a": ` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}":  "f.yaml:6: nested deeper than the limit of 200",
		bomb: "aliases expand past the limit",
		head + "data: {a: " + strings.Repeat("x", maxPartBytes) + "}": "over the limit of 32 MiB",
	} {
		if _, faults := Collect([]*File{parsed(good + text)}); len(faults) != 1 || !strings.Contains(faults[0].Error(), want) {
			t.Errorf("%.80q: got %v, want %s", text, Join(faults), want)
		}
	}
}

func TestAFileOverTheLimitIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.yaml")
	must(t, os.WriteFile(path, nil, 0o600), os.Truncate(path, maxFileBytes+1))
	if _, err := (Reader{}).Read(path); err == nil || !strings.Contains(err.Error(), "larger than the limit of 1024 MiB") {
		t.Errorf("got %v", err)
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestReplaceChangesAllFilesOrNone(t *testing.T) {
	dir := t.TempDir()
	first, second, link := filepath.Join(dir, "first"), filepath.Join(dir, "second"), filepath.Join(dir, "link")
	must(t, os.WriteFile(first, []byte("old"), 0o640), os.WriteFile(second, []byte("old"), 0o444), os.Symlink("first", link))
	state := func() string {
		a, _ := os.ReadFile(first)
		b, _ := os.ReadFile(second)
		info, _ := os.Stat(first)
		target, _ := os.Readlink(link)
		entries, _ := os.ReadDir(dir)
		return fmt.Sprintf("%s %s %o %s %d", a, b, info.Mode().Perm(), target, len(entries))
	}
	replace := func(old string) error {
		return Replace([]Replacement{{Path: link, Data: []byte("new"), Old: []byte("old")}, {Path: second, Data: []byte("new"), Old: []byte(old)}})
	}
	if err := replace("old"); err == nil || !strings.Contains(err.Error(), "read-only") || state() != "old old 640 first 3" {
		t.Errorf("with a read-only file: %v, %s", err, state())
	}
	must(t, os.Chmod(second, 0o600))
	if err := replace("older"); err == nil || !strings.Contains(err.Error(), "changed since it was read") || state() != "old old 640 first 3" {
		t.Errorf("with a file that changed: %v, %s", err, state())
	}
	if err := replace("old"); err != nil || state() != "new new 640 first 3" {
		t.Errorf("through a link: %v, %s", err, state())
	}
}

func TestAFileIsWrittenBackInItsEncoding(t *testing.T) {
	for _, mark := range []string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"} {
		encode := func(text string) string {
			data, err := encodingOf([]byte(mark)).NewEncoder().String(text)
			must(t, err)
			return data
		}
		file := parsed(encode(head + "metadata:\n  name: a # é\n"))
		file.Path = "f.yaml"
		edited, err := Edit([]*File{file}, Edits{file.Objects()[0]: {{Labels, "a", new("b")}}})
		must(t, err)
		replacements, err := edited.Replacements(file)
		if want := encode(head + "metadata:\n  name: a # é\n  labels:\n    a: b\n"); err != nil || string(replacements[0].Data) != want {
			t.Errorf("%q: got %q (%v)", mark, replacements[0].Data, err)
		}
	}
}

func TestTextThatWasParsedBeforeKeepsItsOwnPlace(t *testing.T) {
	const shared = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	first, second := &File{Name: "first", Data: []byte(shared)}, &File{Name: "second", Data: []byte("# one\n# two\n" + shared)}
	Parse(first)
	Reader{Like: []*File{first}}.Parse(second)
	a, b := first.Objects()[0], second.Objects()[0]
	if reflect.ValueOf(a.Content).Pointer() != reflect.ValueOf(b.Content).Pointer() {
		t.Error("the text was parsed again")
	}
	if got := fmt.Sprint(a.Origin.File, a.Origin.Line("kind", 0), b.Origin.File, b.Origin.Line("kind", 0)); got != "first3second5" {
		t.Errorf("the places are %s", got)
	}
}

func TestFaultsThatAnEditorHidesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"metadata:\n\tname: a\n": "not tabs", "apiVersion:\u00a0v1\nkind: X\n": "no-break space", "```yaml\nkind: X\n```\n": "code fence",
	} {
		file := &File{Name: "f", Data: []byte(text)}
		if Parse(file); !strings.Contains(fmt.Sprint(file.Errors()), want) {
			t.Errorf("%q gives %v", text, file.Errors())
		}
	}
}
