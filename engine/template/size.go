package template

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

const (
	// itemBytes is what one item of a list or a map takes, apart from its text.
	itemBytes = 32
	maxDepth  = 200
)

// ResultSize returns a bound on the bytes that a call of one of sprig's or Go's template functions
// allocates, or on the steps that it takes. It is 0 where that is not much more than the arguments.
func ResultSize(function string, arguments []any) float64 {
	length := func(i int) float64 { return float64(len(textAt(arguments, i))) }
	number := func(i int) float64 { return math.Abs(numberAt(arguments, i)) }
	items := func(i int) float64 { return OwnSize(at(arguments, i)) / itemBytes }
	switch strings.ToLower(strings.TrimPrefix(function, "must")) {
	case "repeat":
		return number(0) * length(1)
	case "until", "randalpha", "randalphanum", "randascii", "randnumeric", "randbytes":
		return itemBytes * number(0)
	case "untilstep":
		return sequenceSize(number(0)+number(1), number(2))
	case "seq":
		return sequenceSize(number(0)+number(1)+number(2), 1)
	case "indent", "nindent":
		return number(0) * float64(strings.Count(textAt(arguments, 1), "\n")+1)
	case "printf":
		return formatSize(arguments)
	case "replace":
		return float64(strings.Count(textAt(arguments, 2), textAt(arguments, 0))) * length(1)
	case "join":
		return length(0) * items(1)
	case "wrapwith":
		return length(1) * length(2)
	case "regexreplaceall", "regexreplaceallliteral":
		return (length(1) + 1) * max(length(2), length(0))
	case "regexmatch", "regexfind":
		return length(0) * length(1) / itemBytes
	case "regexfindall", "regexsplit":
		return max(itemBytes, length(0)/itemBytes) * length(1)
	case "split", "splitlist", "splitn":
		return itemBytes * float64(strings.Count(textAt(arguments, len(arguments)-1), textAt(arguments, 0)))
	case "fromyaml", "fromyamlarray", "fromjson", "fromjsonarray", "fromtoml":
		return itemBytes * length(0)
	case "uniq":
		return items(0) * items(0)
	case "without":
		return items(0) * float64(len(arguments))
	}
	return 0
}

// sequenceSize also refuses a step so large that the count would wrap round, and never end.
func sequenceSize(extent, step float64) float64 {
	if extent+step > math.MaxInt64/2 {
		return math.Inf(1)
	}
	return itemBytes * extent / max(step, 1)
}

var formatVerb = regexp.MustCompile(`%[^a-zA-Z%]*`)

// formatSize takes each verb's width for every item of the largest argument, as fmt does for lists and maps.
func formatSize(arguments []any) float64 {
	const escapedBytes, widest = 5, 1e6
	largest := 0.0
	for _, argument := range arguments[min(1, len(arguments)):] {
		largest = max(largest, WrittenSize(argument, math.MaxInt32))
	}
	size := 0.0
	for _, verb := range formatVerb.FindAllString(textAt(arguments, 0), -1) {
		width := 0.0
		for digits := range strings.FieldsFuncSeq(verb, func(r rune) bool { return r < '0' || r > '9' }) {
			written, _ := strconv.ParseFloat(digits, 64)
			width += written
		}
		if strings.Contains(verb, "*") {
			width = widest
		}
		size += escapedBytes*largest + width*max(1, largest/itemBytes)
	}
	return size
}

// Untouchable is a value that counts as too large, so that no function takes it and it cannot be printed.
type Untouchable float64

// WrittenSize returns about the bytes that a value takes when it is written out, or a number above limit.
func WrittenSize(value any, limit float64) float64 {
	counter := sizeCounter{limit: limit}
	counter.add(value, 0)
	return counter.bytes
}

type sizeCounter struct{ bytes, limit float64 }

func (c *sizeCounter) add(value any, depth int) {
	c.bytes += OwnSize(value) + float64(depth)
	if depth > maxDepth {
		c.bytes = math.Inf(1)
	}
	if c.bytes > c.limit {
		return
	}
	switch typed := value.(type) {
	case string, []byte, []int:
	case map[string]any:
		for key, item := range typed {
			c.bytes += float64(len(key))
			c.add(item, depth+1)
		}
	case []any:
		for _, item := range typed {
			c.add(item, depth+1)
		}
	default:
		c.addItems(reflect.ValueOf(value), depth+1)
	}
}

func (c *sizeCounter) addItems(value reflect.Value, depth int) {
	switch value.Kind() {
	case reflect.Map, reflect.Slice:
		for key, item := range value.Seq2() {
			c.bytes += OwnSize(key.Interface())
			c.add(item.Interface(), depth)
		}
	case reflect.Struct, reflect.Pointer: // a time, a version, a certificate, or a chart's .Capabilities
		c.bytes += float64(len(fmt.Sprint(value)))
	}
}

// OwnSize is the length of a text, or the room for the items of a list or a map.
func OwnSize(value any) float64 {
	switch typed := value.(type) {
	case string:
		return float64(len(typed))
	case []byte:
		return float64(len(typed) * len("255 "))
	case Untouchable:
		return math.Inf(1)
	}
	if reflected := reflect.ValueOf(value); reflected.Kind() == reflect.Map || reflected.Kind() == reflect.Slice {
		return float64(itemBytes * reflected.Len())
	}
	return 0
}

func at(arguments []any, index int) any {
	if index < 0 || index >= len(arguments) {
		return nil
	}
	return arguments[index]
}

func textAt(arguments []any, index int) string {
	text, _ := at(arguments, index).(string)
	return text
}

func numberAt(arguments []any, index int) float64 {
	switch value := reflect.ValueOf(at(arguments, index)); {
	case value.CanInt():
		return float64(value.Int())
	case value.CanFloat():
		return value.Float()
	}
	return 0
}
