package content

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

var (
	action    = regexp.MustCompile(`(?s)\{\{-?\s*(.*?)\s*-?\}\}`)
	comment   = regexp.MustCompile(`(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}`)
	topField  = regexp.MustCompile(`^(apiVersion|kind|metadata):\s*(.*?)\s*(?:\s#.*)?$`)
	nameField = regexp.MustCompile(`(?:^|[{,])\s*(name|namespace):\s*((?:\{\{.*?\}\}|\$\{.*?\}|[^,}#])*)`)
)

// scanTemplate reads the kinds and names in a template, which is not YAML until it has run.
// What stands where a whole object could come from gives a resource with no name.
func scanTemplate(text string) []Resource {
	// One action to a line, and comments gone.
	text = action.ReplaceAllStringFunc(comment.ReplaceAllString(text, ""), func(whole string) string {
		return "{{ " + strings.Join(strings.Fields(action.FindStringSubmatch(whole)[1]), " ") + " }}"
	})
	var s templateScanner
	for line := range strings.Lines(text) {
		s.read(strings.TrimRight(line, " \t\r\n"))
	}
	s.finish()
	for i := range s.found {
		if r := &s.found[i]; !r.Certain() { // a variable may decide it
			r.Guard += s.variables(r.Guard + r.String())
		}
	}
	return s.found
}

type templateScanner struct {
	found       []Resource
	open        []string // the actions that have not ended
	assignments []string

	current    Resource
	apiVersion string
	lines      []string
	emitted    []string // top-level actions that write something
	inMetadata bool
	// fieldIndent is that of metadata's own fields, once one is seen.
	fieldIndent int
}

func (s *templateScanner) read(line string) {
	bare := strings.TrimSpace(action.ReplaceAllString(line, ""))
	for _, match := range action.FindAllStringSubmatch(line, -1) {
		s.readAction(match[1], bare == "" && s.current.Kind.Name == "")
	}
	if strings.HasPrefix(bare, "---") && !strings.HasPrefix(line, " ") {
		s.finish()
		return
	}
	if s.lines = append(s.lines, line); bare == "" || bare[0] == '#' {
		return
	}
	indent := len(line) - len(strings.TrimLeft(line, " "))
	if match := topField.FindStringSubmatch(line); match != nil {
		s.readTopField(match[1], strings.Trim(match[2], `"'`))
	} else if s.inMetadata = s.inMetadata && indent > 0; s.inMetadata {
		if s.fieldIndent = cmp.Or(s.fieldIndent, indent); indent == s.fieldIndent {
			s.readNames(line, 1)
		}
	}
}

func (s *templateScanner) readAction(body string, standsAlone bool) {
	switch word, _, _ := strings.Cut(body, " "); {
	case slices.Contains([]string{"if", "range", "with", "define", "block"}, word):
		s.open = append(s.open, body)
	case word == "else" && len(s.open) > 0:
		s.open[len(s.open)-1] += " " + body
	case word == "end" && len(s.open) > 0:
		s.open = s.open[:len(s.open)-1]
	case strings.HasPrefix(body, "$") && (strings.Contains(body, ":=") || strings.Contains(body, " = ")):
		s.assignments = append(s.assignments, strings.Join(s.open, ";")+body)
	case standsAlone:
		s.emitted = append(s.emitted, strings.Join(s.open, ";")+body)
	}
}

func (s *templateScanner) readTopField(name, value string) {
	if name == "apiVersion" && s.apiVersion != "" || name == "kind" && s.current.Kind.Name != "" {
		s.finish() // the other branch of a condition
	}
	s.inMetadata = name == "metadata"
	switch name {
	case "apiVersion":
		s.apiVersion = value
	case "kind":
		s.current.Kind.Name, s.current.Guard = value, strings.Join(s.open, ";")
	default:
		s.fieldIndent = 0
		s.readNames(value, -1)
	}
}

func (s *templateScanner) readNames(text string, most int) {
	for _, match := range nameField.FindAllStringSubmatch(text, most) {
		value := strings.Trim(strings.TrimSpace(match[2]), `"'`)
		if condition := strings.Join(s.open, ";"); condition != s.current.Guard && s.current.Kind.Name != "" {
			s.current.Guard += condition
		}
		if match[1] == "name" {
			s.current.Name = cmp.Or(s.current.Name, value)
		} else {
			s.current.Namespace = cmp.Or(s.current.Namespace, value)
		}
	}
}

func (s *templateScanner) finish() {
	r := s.current
	r.Digest = object.Digest(s.lines)
	if !api.HasTemplate(s.apiVersion) {
		r.Kind.Group = object.KindOf(s.apiVersion, "").Group
	}
	hasText := slices.ContainsFunc(s.lines, func(line string) bool {
		bare := strings.TrimSpace(action.ReplaceAllString(line, ""))
		return bare != "" && bare[0] != '#'
	})
	switch {
	case r.Kind.Name != "" && r.Name != "" && r.Kind.Name != "List":
		r.Ref = object.Placed(r.Ref)
		s.found = append(s.found, r)
	case hasText || s.emitted != nil:
		s.found = append(s.found, Resource{Digest: r.Digest, Guard: strings.Join(slices.Concat(s.emitted, s.lines), "\n")})
	}
	s.current, s.apiVersion, s.lines, s.emitted, s.inMetadata = Resource{}, "", nil, nil, false
}

// variables returns the template's assignments if text uses a variable.
func (s *templateScanner) variables(text string) string {
	if !strings.Contains(text, "$") {
		return ""
	}
	return strings.Join(s.assignments, ";")
}

var clusterField = regexp.MustCompile(`(index\s+)?\$?\.Cluster\b((?:\.\w+)*)((?:\s+"[^"]*")*)`)

// clusterReads returns the paths of the cluster's fields that templates in text read.
func clusterReads(text string) (paths [][]string) {
	for _, match := range clusterField.FindAllStringSubmatch(text, -1) {
		path := strings.FieldsFunc(match[2], func(r rune) bool { return r == '.' })
		if match[1] != "" {
			for key := range strings.FieldsSeq(match[3]) {
				path = append(path, strings.Trim(key, `"`))
			}
		}
		if !slices.ContainsFunc(paths, func(known []string) bool { return slices.Equal(known, path) }) {
			paths = append(paths, path)
		}
	}
	return paths
}
