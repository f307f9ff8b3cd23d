package helm

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	gotemplate "text/template"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template"
)

// errStopped ends work that script.Run has stopped. Run reports the limit in its place.
var errStopped = errors.New("stopped")

// shallowFunctions do not look inside their arguments' items, or have a limit of their own.
// Charts pass them their whole context, which may hold itself.
var shallowFunctions = strings.Fields("all any append coalesce compact concat default dict dig empty first get hasKey initial keys " +
	"kindIs kindOf last list merge mergeOverwrite mustAppend mustMerge mustMergeOverwrite mustPrepend omit pick pluck prepend push " +
	"required rest reverse set ternary tuple typeIs typeIsLike typeOf unset values")

func (e *executor) guardFunctions() gotemplate.FuncMap {
	return gotemplate.FuncMap{
		tick: e.tick, enter: e.enter, leave: e.leave, printable: e.printable, compared: e.compared, known: e.known, asking: e.asking,
	}
}

func (e *executor) tick() (string, error) {
	if e.session.Stopped() {
		return "", errStopped
	}
	return "", nil
}

func (e *executor) enter() (string, error) {
	if e.depth++; e.depth > maxDepth {
		return "", fmt.Errorf("templates call each other more than %d deep", maxDepth)
	}
	return e.tick()
}

func (e *executor) leave() string {
	e.depth--
	return ""
}

// printable takes a reflect.Value, since a copy would lose methods such as .Capabilities.KubeVersion's String.
func (e *executor) printable(value reflect.Value) (reflect.Value, error) {
	if !value.IsValid() {
		return value, nil
	}
	return value, e.fits(template.WrittenSize(value.Interface(), e.largestValue()))
}

// largestValue is the share of the memory limit that one value may take.
func (r *run) largestValue() float64 { return float64(r.memory) / 4 }

func (r *run) fits(bytes float64) error {
	if bytes <= r.largestValue() {
		return nil
	}
	return fmt.Errorf("stopped at the memory limit (%d MiB): a value is too large, or holds itself", r.memory>>20)
}

// limited returns a function that first checks what a call would cost, since no call can be stopped once it has begun.
func (e *executor) limited(name string, function reflect.Value) reflect.Value {
	isShallow, signature := slices.Contains(shallowFunctions, name), function.Type()
	changes, invoke := slices.Contains(changingFunctions, name), function.Call
	givesText := signature.Out(0) == reflect.TypeFor[string]()
	if signature.IsVariadic() {
		invoke = function.CallSlice
	}
	return reflect.MakeFunc(signature, func(in []reflect.Value) []reflect.Value {
		arguments := argumentsOf(signature, in)
		if err := e.admit(name, isShallow, arguments); err != nil {
			panic(err) // text/template returns it as the call's error
		}
		if changes && e.aroundChange != nil {
			defer e.aroundChange(name, arguments)()
		}
		results := invoke(in)
		if givesText {
			if unknown := e.stillUnknown(name, arguments, results[0].String()); unknown != "" {
				results[0] = reflect.ValueOf(unknown)
			}
		}
		return results
	})
}

func (e *executor) admit(function string, isShallow bool, arguments []any) error {
	if _, err := e.tick(); err != nil {
		return err
	}
	if err := e.checkExamined(function, arguments); err != nil {
		return err
	}
	total := 0.0
	for i, argument := range arguments {
		size := template.OwnSize(argument)
		if !isShallow || function == "dict" && i%2 == 0 { // dict writes its keys out
			size = template.WrittenSize(argument, e.largestValue())
		}
		total += size
		if err := e.fits(total); err != nil {
			return err
		}
	}
	if err := e.fits(template.ResultSize(function, arguments)); err != nil || !strings.HasPrefix(function, "fromYaml") {
		return err
	}
	return e.fits(expandedSize([]byte(arguments[0].(string))))
}

// argumentsOf returns a call's arguments as the template wrote them.
func argumentsOf(signature reflect.Type, in []reflect.Value) []any {
	arguments := make([]any, 0, len(in)+2)
	for i, value := range in {
		if !signature.IsVariadic() || i < len(in)-1 {
			arguments = append(arguments, value.Interface())
			continue
		}
		for j := range value.Len() {
			arguments = append(arguments, value.Index(j).Interface())
		}
	}
	return arguments
}
