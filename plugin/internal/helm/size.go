package helm

import (
	"fmt"
	"math"
	"reflect"

	"helm.sh/helm/v4/pkg/chart/common"
)

const (
	// itemBytes is what an item of a list or a map takes, apart from its text.
	itemBytes     = 32
	maxValueDepth = 200
)

// ownSize is the size of a value without that of its items.
func ownSize(value any) float64 {
	switch typed := value.(type) {
	case string:
		return float64(len(typed))
	case []byte:
		return float64(len(typed) * len("255 "))
	case varying:
		return math.Inf(1)
	}
	if reflected := reflect.ValueOf(value); reflected.Kind() == reflect.Map || reflected.Kind() == reflect.Slice {
		return float64(itemBytes * reflected.Len())
	}
	return 0
}

// writtenSize returns about the bytes that a value takes when it is written out, or a number above limit.
func writtenSize(value any, limit float64) float64 {
	counter := sizeCounter{limit: limit}
	counter.add(value, 0)
	return counter.bytes
}

type sizeCounter struct{ bytes, limit float64 }

func (c *sizeCounter) add(value any, depth int) {
	c.bytes += ownSize(value) + float64(depth)
	if depth > maxValueDepth {
		c.bytes = math.Inf(1)
	}
	if c.bytes > c.limit {
		return
	}
	switch typed := value.(type) {
	case string, []byte, []int:
	case common.Values:
		c.add(table(typed), depth)
	case table:
		for key, item := range typed {
			c.bytes += float64(len(key))
			c.add(item, depth+1)
		}
	default:
		c.addItems(reflect.ValueOf(value), depth+1)
	}
}

func (c *sizeCounter) addItems(value reflect.Value, depth int) {
	switch value.Kind() {
	case reflect.Map, reflect.Slice:
		for _, item := range value.Seq2() {
			c.add(item.Interface(), depth)
		}
	case reflect.Struct, reflect.Pointer: // .Capabilities, a time, a version or a certificate
		c.bytes += float64(len(fmt.Sprint(value)))
	}
}
