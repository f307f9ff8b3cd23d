package helm

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

const (
	// tplName is what Helm calls a text that tpl renders.
	tplName = "gotpl"
	// maxDepth is how deeply templates may call each other.
	maxDepth = 1000
	// An executor remembers so many texts for tpl and for toYaml, each up to that size.
	maxRemembered      = 500
	maxRememberedBytes = 16 << 10
	// maxErrorBytes cuts an error that quotes a long text.
	maxErrorBytes = 2000
)

// executor runs a program's templates, for one rendering at a time.
type executor struct {
	// set has the definitions that are in force, which grow inside a tpl text that has its own.
	set       *template.Template
	functions template.FuncMap
	tplTexts  parallel.Memo[string, trees]
	yamlTexts parallel.Memo[string, string]

	*run
	file string
	// draws counts the random values that the file has asked for.
	draws int
	depth int
	// asksForAPI is set once the file has asked for an API that only a cluster could have.
	asksForAPI bool
	// innermost is the error of the deepest template that failed.
	innermost error
	// aroundChange, if set, is called before each of the changingFunctions, and its result afterwards.
	aroundChange func(function string, arguments []any) func()
}

func newExecutor(files []*templateFile) (*executor, error) {
	e := &executor{}
	e.functions = e.chartFunctions()
	e.set = template.New(tplName).Option("missingkey=zero").Funcs(e.functions).Funcs(e.guardFunctions())
	for _, file := range files {
		if err := define(e.set, file.trees); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func define(set *template.Template, parsed trees) error {
	for name, tree := range parsed {
		if _, err := set.AddParseTree(name, tree); err != nil {
			return err
		}
	}
	return nil
}

func (e *executor) executeFile(r *run, file *templateFile, scope any) (string, error) {
	e.run, e.file = r, file.path
	e.draws, e.depth, e.asksForAPI, e.innermost = 0, 0, false, nil
	r.place.Store(&file.path)
	out := output{executor: e}
	err := e.set.ExecuteTemplate(&out, file.path, scope)
	if err == nil {
		return blankMissing(out.text.String()), nil
	}
	place, cause := locate(err)
	if place == "" {
		place = file.path
	}
	r.place.Store(&place)
	if e.innermost != nil {
		inner, innerCause := locate(e.innermost)
		if cause = innerCause; inner != "" {
			cause = inner + ": " + cause
		}
	}
	if len(cause) > maxErrorBytes {
		cause = strings.ToValidUTF8(cause[:maxErrorBytes], "") + "…"
	}
	return "", fmt.Errorf("%s: %s", place, cause)
}

// locate takes one of text/template's errors apart into FILE:LINE and the cause.
func locate(err error) (place, cause string) {
	pattern := regexp.MustCompile(`(?s)^template: (.*?:\d+):\d+: executing ".*?" at <(.*?)>: (?:error calling (\w+): )?(.*)$`)
	parts := pattern.FindStringSubmatch(err.Error())
	if parts == nil {
		return "", withoutPrefix(err).Error()
	}
	place, node, function, cause := parts[1], parts[2], parts[3], parts[4]
	switch {
	case function == "":
		return place, node + ": " + cause
	case function == "fail", function == "required", strings.HasPrefix(function, "_"):
		return place, cause
	}
	return place, function + ": " + cause
}

func withoutPrefix(err error) error { return errors.New(strings.TrimPrefix(err.Error(), "template: ")) }

// blankMissing removes what text/template prints for a missing value, as Helm does.
func blankMissing(text string) string { return strings.ReplaceAll(text, "<no value>", "") }

// output takes a template's text, up to the limit.
type output struct {
	executor *executor
	text     strings.Builder
}

func (o *output) Write(text []byte) (int, error) {
	if err := o.executor.fits(float64(o.text.Len() + len(text))); err != nil {
		return 0, err
	}
	return o.text.Write(text)
}

func (e *executor) include(name string, data any) (string, error) {
	called := e.set.Lookup(name)
	if called == nil {
		return "", fmt.Errorf("no template is named %q", name)
	}
	return e.nested(called, data)
}

// tpl renders a text. What the text defines holds only until it ends.
func (e *executor) tpl(text string, data any) (string, error) {
	if !strings.Contains(text, "{{") {
		return blankMissing(text), nil
	}
	parsed, err := e.parseText(text)
	if err != nil {
		return "", err
	}
	if len(parsed) > 1 {
		outer := e.set
		defer func() { e.set = outer }()
		if e.set, err = outer.Clone(); err != nil {
			return "", err
		}
		if err := define(e.set, parsed); err != nil {
			return "", err
		}
	}
	called := e.set.New(tplName) // sees the set's definitions, and does not join them
	called.Tree = parsed[tplName]
	rendered, err := e.nested(called, data)
	return blankMissing(rendered), err
}

func (e *executor) parseText(text string) (trees, error) {
	parse := func() (trees, error) { return parseTemplate(tplName, text, e.functions) }
	switch {
	case len(text) > maxFileBytes:
		return nil, fmt.Errorf("the text is larger than %d MiB", maxFileBytes>>20)
	case len(text) > maxRememberedBytes:
		return parse()
	}
	e.tplTexts.Trim(maxRemembered)
	return e.tplTexts.Try(text, parse)
}

// nested runs a template inside another. It passes up the innermost error alone, or a deep recursion's would be huge.
func (e *executor) nested(called *template.Template, data any) (string, error) {
	if _, err := e.enter(); err != nil {
		return "", err
	}
	out := output{executor: e}
	if err := called.Execute(&out, data); err != nil {
		if e.innermost == nil {
			e.innermost = err
		}
		return "", e.innermost
	}
	e.leave()
	return out.text.String(), nil
}
