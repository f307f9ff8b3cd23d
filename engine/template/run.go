package template

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	gotemplate "text/template"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
)

// run is one copy of a template, bound to the state of one run at a time.
type run struct {
	*Template
	bound *gotemplate.Template
	state
}

type state struct {
	Data
	ctx      context.Context
	deadline time.Time
	written  strings.Builder
	spans    []span
	// actionLine is the line of the action that prints.
	actionLine int
	// depth counts the blocks and template calls that the run is inside of.
	depth int
	// made counts the bytes that functions have returned.
	made float64
	// arguments are those of the call that is under way, and measures is set if its result counts.
	arguments []any
	measures  bool
	logic     []logicCall
	assumed   Assumptions
}

// answer is the result of a call that we gave ourselves. Being a pointer, it is true for `or`.
type answer struct{ value any }

func newRun(t *Template) (*run, error) {
	bound, err := t.parsed.Clone()
	if err != nil {
		return nil, err
	}
	r := &run{Template: t, bound: bound.Option("missingkey=error")}
	functions := gotemplate.FuncMap{
		enterCall: r.enterCall, enterField: r.enterField, argument: r.argument, leaveCall: r.leaveCall,
		beginLogic: r.beginLogic, operand: r.operand, endLogic: r.endLogic,
		decide: r.decide, output: r.output, tick: r.tick, descend: r.descend,
	}
	for name := range t.functions {
		if function, is := baseFunctions()[name]; is {
			functions[name] = function
		}
	}
	maps.Copy(functions, r.resourceFunctions())
	bound.Funcs(functions)
	return r, nil
}

func (r *run) execute(ctx context.Context, data Data, assumed Assumptions) (Output, error) {
	r.state = state{Data: data, assumed: assumed, ctx: ctx, deadline: time.Now().Add(r.limits.Time)}
	defer func() { r.state = state{} }()
	err := r.bound.Execute(r, data.Root)
	return Output{Text: r.written.String(), spans: r.spans}, err
}

// Write takes the template's output.
func (r *run) Write(text []byte) (int, error) {
	if err := r.fits(float64(r.written.Len() + len(text))); err != nil {
		return 0, err
	}
	r.trace(text)
	return r.written.Write(text)
}

func (r *run) tick() (string, error) {
	if time.Now().After(r.deadline) {
		return "", &Error{Text: fmt.Sprintf("stopped at the time limit (%s)", r.limits.Time), Limit: true}
	}
	return "", r.ctx.Err()
}

func (r *run) descend(levels int) (string, error) {
	r.depth += levels
	if r.depth > maxBlocks {
		return "", &Error{Text: fmt.Sprintf("stopped at the limit of %d blocks and templates inside each other", maxBlocks), Limit: true}
	}
	return "", nil
}

// fits refuses a value of that many bytes if it is past the limit.
func (r *run) fits(bytes float64) error {
	const shareOfOneValue = 4
	if bytes <= float64(r.limits.Memory)/shareOfOneValue && r.made <= float64(r.limits.Memory) {
		return nil
	}
	return &Error{Text: fmt.Sprintf("stopped at the memory limit (%d MiB)", r.limits.Memory>>20), Limit: true}
}

// measure returns the size of a value. It stops counting at the limit, so a value that holds itself is refused.
func (r *run) measure(value any) (float64, error) {
	bytes := WrittenSize(value, float64(r.limits.Memory))
	return bytes, r.fits(bytes)
}

func (r *run) enterCall(function string, arguments ...any) (*answer, error) {
	if _, err := r.tick(); err != nil {
		return nil, err
	}
	r.arguments, r.measures = arguments, !slices.Contains(byShape, function)
	if r.measures {
		if _, err := r.measure(arguments); err != nil {
			return nil, err
		}
	}
	unknown, err := r.unknownResult(function, arguments)
	if unknown != "" || err != nil {
		return &answer{unknown}, err
	}
	if function == "index" && r.isUndeclared(arguments) {
		return &answer{map[string]any(nil)}, nil
	}
	return nil, r.fits(ResultSize(function, arguments))
}

// enterField reads fields of maps, and leaves those of anything else, and methods, to text/template.
func (r *run) enterField(path string, arguments ...any) (*answer, error) {
	r.arguments, r.measures = arguments, false
	value := arguments[0]
	for name := range strings.SplitSeq(path, ".") {
		switch holder := value.(type) {
		case string:
			if !marker.Is(holder) {
				return nil, nil
			}
			value = marker.Field(holder, name)
		case map[string]any:
			var present bool
			if value, present = holder[name]; present {
				continue
			}
			if value = r.absent(holder, name); value == "" {
				text := fmt.Sprintf("it reads .%s, and there is no field %s", path, name)
				return nil, &Error{Text: text, Missing: name, OfNothing: holder == nil}
			}
		default:
			return nil, nil
		}
	}
	if len(arguments) == 1 {
		return &answer{value}, nil
	}
	if unknown, is := value.(string); is && marker.Is(unknown) { // a method of what is not known
		_, err := r.measure(arguments)
		return &answer{derive(unknown, path, arguments, err)}, err
	}
	return nil, nil
}

func (r *run) argument(index int) any { return r.arguments[index] }

func (r *run) leaveCall(result any) (any, error) {
	if own, is := result.(*answer); is {
		return own.value, nil
	}
	if !r.measures {
		return result, nil
	}
	bytes, err := r.measure(result)
	if _, isText := result.(string); isText {
		r.made += bytes
	} else {
		r.made += OwnSize(result) // what it holds was counted when it was made
	}
	return result, err
}

func (r *run) output(line int, value any) (any, error) {
	r.actionLine = line
	if _, err := r.measure(value); err != nil || r.dialect != Name {
		return value, err
	}
	if value == nil {
		return "", nil
	}
	return strings.ReplaceAll(gotemplate.HTMLEscaper(value), "+", "&#43;"), nil
}
