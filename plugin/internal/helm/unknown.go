package helm

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
)

// A chart may print a value that is not known. If it compares one, or takes one apart, nobody can tell
// what it renders. The error then holds the value, by which it counts as a Gap and not as a failure.

// examiningFunctions give an answer that no longer shows that it came from an unknown value.
var examiningFunctions = strings.Fields("add add1 add1f addf atoi ceil contains deepEqual dig div divf float64 floor " +
	"fromJson fromJsonArray fromYaml fromYamlArray get has hasKey hasPrefix hasSuffix int int64 max maxf min minf mod mul mulf " +
	"mustFromJson mustHas mustRegexFind mustRegexFindAll mustRegexMatch mustRegexSplit omit pick pluck regexFind regexFindAll " +
	"regexMatch regexSplit round semver semverCompare split splitList splitn sub subf toDecimal " +
	"mustUniq mustWithout sortAlpha uniq without")

// searchingFunctions examine the items of a list too.
var searchingFunctions = strings.Fields("deepEqual has mustHas mustUniq mustWithout sortAlpha uniq without")

func errUnknown(text string) error { return fmt.Errorf("it tests %s", text) }

// unknownText returns a value if it is text with a marker or a variable for Flux. A text of many lines is
// a script or a configuration, whose ${…} is not taken for one.
func (r *run) unknownText(value any) (text string, is bool) {
	text, _ = value.(string)
	return text, marker.In(text) || r.install.HasVariables && api.HasVariable(text) && !strings.Contains(text, "\n")
}

func (e *executor) known(value reflect.Value) (reflect.Value, error) {
	if value.IsValid() {
		if text, is := e.unknownText(value.Interface()); is {
			return value, errUnknown(text)
		}
	}
	return value, nil
}

// compared passes on an operand of a comparison.
func (e *executor) compared(value reflect.Value) (reflect.Value, error) {
	if _, err := e.known(value); err != nil {
		return value, err
	}
	return e.printable(value)
}

// checkExamined refuses a call that examines an unknown value. Many charts look for {{ in every value, to decide whether to call tpl.
func (e *executor) checkExamined(function string, arguments []any) error {
	if function == "contains" && arguments[0] == "{{" {
		return nil
	}
	for i, argument := range arguments {
		if items, isList := argument.([]any); isList && slices.Contains(searchingFunctions, function) {
			if err := e.checkExamined(function, items); err != nil {
				return err
			}
		}
		text, is := e.unknownText(argument)
		isDefault := function == "dig" && i == len(arguments)-2
		isDocument := strings.Contains(strings.ToLower(function), "from") && strings.Contains(text, ":") // its unknowns stay in its fields
		if is && !isDefault && !isDocument && slices.Contains(examiningFunctions, function) {
			return errUnknown(text)
		}
	}
	return nil
}

// stillUnknown returns a marker for the result of a call that has cut, hashed or encoded an unknown value beyond recognition, or else "".
func (e *executor) stillUnknown(function string, arguments []any, result string) string {
	for _, argument := range arguments {
		text, is := e.unknownText(argument)
		if !is {
			continue
		}
		if function == "kindOf" || function == "typeOf" || marker.Origin(result) != "" || !marker.In(text) && api.HasVariable(result) {
			return ""
		}
		if !marker.In(text) {
			text = marker.New("variable")
		}
		return marker.Derive(text, function, result)
	}
	return ""
}
