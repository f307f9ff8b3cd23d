package template

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
)

// How functions treat markers. Any function that is not listed gives a marker if its arguments hold one anywhere.
var (
	// carrying functions keep a marker in their result as the text that it is.
	carrying = strings.Fields("append cat chainRemoveField chainSetField copy deepCopy dict indent list nindent prepend print " +
		"printf println quote removeField set setField squote toJson toPrettyJson toRawJson toString toYaml trim tuple")
	// byShape functions do not look inside their arguments' items, and return nothing larger than those.
	byShape = strings.Fields("coalesce default dig empty first get getField getResource hasKey index kindIs kindOf last len not ternary")
	// byKey functions read the keys that follow their first argument.
	byKey = []string{"get", "hasKey", "index"}
	// mutating functions change their arguments.
	mutating = strings.Fields("chainRemoveField chainSetField merge mergeOverwrite mustMerge mustMergeOverwrite removeField set setField " +
		"sortAlpha unset")
	unpredictable = strings.Fields("ago bcrypt date dateInZone date_in_zone durationRound encryptAES env expandenv genCA genCAWithKey " +
		"genPrivateKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey getHostByName htmlDate " +
		"htmlDateInZone htpasswd now randAlpha randAlphaNum randAscii randBytes randInt randNumeric shuffle uuidv4")
)

// Unpredictable reports whether a function's result depends on the clock, chance, the environment or the network.
func Unpredictable(function string) bool { return slices.Contains(unpredictable, function) }

// unknownResult returns the marker of a call whose result is not known, or "" if the function can be called.
func (r *run) unknownResult(function string, arguments []any) (string, error) {
	if Unpredictable(function) {
		return marker.Derive(marker.New(function), arguments), nil
	}
	if unknown := cmp.Or(r.unknownKey(function, arguments), r.unknownCount(function, arguments)); unknown != "" {
		return unknown, nil
	}
	var unknown string
	switch {
	case slices.Contains(byShape, function):
		unknown = directMarker(arguments...)
	case function == "fail":
		return "", nil
	case slices.Contains(carrying, function) && carries(function, arguments):
	case function == "keys" || function == "pick" || function == "omit" || function == "unset":
		unknown = directMarker(arguments...)
	default:
		unknown = marker.Find(arguments)
	}
	switch {
	case unknown == "":
		return "", nil
	case slices.Contains(mutating, function) && function != "sortAlpha":
		return "", &Undecided{Origin: marker.Origin(unknown)} // what it would have changed is not known either
	}
	_, err := r.measure(arguments)
	return derive(unknown, function, arguments, err), err
}

// derive returns the marker of a function's result. The arguments are not read if measuring them failed.
func derive(unknown, function string, arguments []any, tooLarge error) string {
	if tooLarge != nil {
		return ""
	}
	return marker.Derive(unknown, function, arguments)
}

// directMarker returns the first of the values that is a string with a marker in it, or "".
func directMarker(values ...any) string {
	for _, value := range values {
		if text, is := value.(string); is && marker.In(text) {
			return text
		}
	}
	return ""
}

var textVerbs = regexp.MustCompile(`%[svq%]`)

// carries reports whether a carrying function only copies the markers among its arguments.
func carries(function string, arguments []any) bool {
	last := len(arguments) - 1
	switch function {
	case "printf":
		format := textAt(arguments, 0)
		return marker.Find(arguments) == "" || !strings.Contains(textVerbs.ReplaceAllString(format, ""), "%")
	case "dict":
		for i := 0; i <= last; i += 2 {
			if directMarker(arguments[i]) != "" {
				return false
			}
		}
	case "indent", "nindent", "append", "prepend", "set", "setField", "chainSetField":
		return last < 0 || directMarker(arguments[:last]...) == ""
	case "chainRemoveField", "copy", "removeField":
		return directMarker(arguments...) == ""
	}
	return true
}

// unknownKey returns the marker of a lookup that reaches a field which is not known, or "".
func (r *run) unknownKey(function string, arguments []any) string {
	const digsWithoutKeys = 2
	var holder any
	var keys []any
	switch last := len(arguments) - 1; {
	case slices.Contains(byKey, function) && last > 0:
		holder, keys = arguments[0], arguments[1:]
	case function == "dig" && last >= digsWithoutKeys:
		holder, keys = arguments[last], arguments[:last-1]
	case function == "getField" && last == 1:
		if holder = arguments[0]; r.dialect != Event {
			holder = r.resources()[textAt(arguments, 0)]
		}
		for name := range strings.SplitSeq(textAt(arguments, 1), ".") {
			keys = append(keys, name)
		}
	}
	unknown, isLast := r.walk(holder, keys)
	switch {
	case unknown == "":
		return ""
	case function == "hasKey" && isLast:
		return "" // the key is there, whatever its value
	case function == "hasKey":
		return marker.Derive(unknown, function)
	case function == "dig":
		return marker.Derive(unknown, function, sizeLimited(arguments[len(arguments)-2]))
	}
	return unknown
}

// walk follows keys through maps, and returns the marker at which it ends, or "". stored is set if
// that marker is the value of the last key.
func (r *run) walk(value any, keys []any) (unknown string, stored bool) {
	for _, key := range keys {
		name, isText := key.(string)
		switch holder := value.(type) {
		case string:
			if !marker.Is(holder) || !isText || marker.In(name) {
				return "", false
			}
			value, stored = marker.Field(holder, name), false
		case map[string]any:
			if !isText || marker.In(name) {
				return "", false
			}
			if value, stored = holder[name]; !stored {
				value = r.absent(holder, name)
			}
		default:
			return "", false
		}
	}
	if text, is := value.(string); is && marker.Is(text) {
		return text, stored
	}
	return "", false
}

// sizeLimited returns a value if it is small enough to be digested, and otherwise nil.
func sizeLimited(value any) any {
	const most = 1 << 20
	if WrittenSize(value, most) > most {
		return nil
	}
	return value
}

// absent returns the marker of a field that a map lacks, or "" if it really is absent.
func (r *run) absent(holder map[string]any, name string) string {
	for _, partial := range r.Partial {
		search := pathSearch{wanted: holder, steps: maxSearchSteps}
		if path, found := search.in(partial.Content, nil); found {
			return partial.Absent(append(path, name))
		}
	}
	return ""
}

// maxSearchSteps ends the search in an object that a template has made to hold itself.
const maxSearchSteps = 100_000

// pathSearch finds where a map is inside an object.
type pathSearch struct {
	wanted map[string]any
	steps  int
}

func (s *pathSearch) in(value any, path []string) ([]string, bool) {
	if s.steps--; s.steps < 0 || len(path) > maxDepth {
		return nil, false
	}
	switch typed := value.(type) {
	case map[string]any:
		if sameMap(typed, s.wanted) {
			return path, true
		}
		for name, child := range typed {
			if found, is := s.in(child, append(path, name)); is {
				return found, true
			}
		}
	case []any:
		for _, item := range typed {
			if found, is := s.in(item, append(path, "*")); is {
				return found, true
			}
		}
	}
	return nil, false
}

func sameMap(a, b map[string]any) bool {
	return a != nil && reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}
