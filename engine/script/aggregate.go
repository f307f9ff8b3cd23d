package script

import (
	"maps"
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Resources reads the result as {resources = {object, …}}, which is what an aggregatedSelection returns.
// The script may have changed those objects, or made them up. fromSecret is set if it has read a Secret's values.
func (r Result) Resources() (resources []object.Fields, fromSecret bool, err error) {
	table, isTable := r.value.(*lua.LTable)
	if !isTable {
		return nil, false, errorf("evaluate returned %s; it must return a table such as {resources = {}}", describe(r.value))
	}
	const mostValues = 1 << 21
	reader := &valueReader{sandbox: r.session.sandbox, budget: mostValues}
	value := reader.read(r.field(table, "resources"), 0)
	items, isList := value.([]any)
	if empty, isMap := value.(map[string]any); !isList && value != nil && (!isMap || len(empty) > 0) {
		return nil, false, errorf("evaluate returned resources that are not a list")
	}
	if reader.budget < 0 {
		return nil, false, errorf("evaluate returned resources that are too large, or that hold themselves")
	}
	for _, item := range items {
		content, _ := item.(map[string]any)
		if object.Fields(content).String("metadata", "name") == "" {
			return nil, false, errorf("evaluate returned a resource without a metadata.name")
		}
		resources = append(resources, content)
	}
	return resources, r.session.sawSecret, nil
}

// valueReader turns Lua values into unstructured content, which may share what the script has not touched with its input.
type valueReader struct {
	*sandbox
	// budget is how many more values it reads.
	budget int
}

func (v *valueReader) read(value lua.LValue, depth int) any {
	const deepest = 100
	if v.budget--; v.budget < 0 || depth > deepest {
		v.budget = -1
		return nil
	}
	switch typed := value.(type) {
	case lua.LString:
		return string(typed)
	case lua.LBool:
		return bool(typed)
	case lua.LNumber:
		if number := float64(typed); number != math.Trunc(number) || math.Abs(number) > 1<<53 {
			return number
		}
		return int64(typed)
	case *lua.LTable:
		if typed.MaxN() == 0 {
			return v.readMap(typed, depth)
		}
		items := make([]any, typed.MaxN())
		for i := range items {
			items[i] = v.read(typed.RawGetInt(i+1), depth+1)
		}
		return items
	}
	return nil
}

// readMap does not fill a lazy table, which would count as reading a Secret.
func (v *valueReader) readMap(table *lua.LTable, depth int) map[string]any {
	fields := map[string]any{}
	set := func(key string, value lua.LValue) {
		if fields[key] = v.read(value, depth+1); fields[key] == nil {
			delete(fields, key)
		}
	}
	if content := v.lazy(table); content != nil {
		maps.Copy(fields, content.fields)
		for _, slot := range content.slots {
			set(slot.key, slot.value)
		}
	}
	table.ForEach(func(key, value lua.LValue) { set(lua.LVAsString(key), value) })
	return fields
}
