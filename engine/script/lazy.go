package script

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// pending is the content of a lazy table.
//
// Filling a gopher-lua table costs more than most scripts do with it. So a map reaches a script
// as an empty table whose metatable looks its fields up, and is filled only when it is handed
// to a function that would see the difference, such as pairs. A script's globals and libraries
// are lazy tables too, which is what makes a fresh state for each object cheap.
type pending struct {
	fields map[string]any
	// slots hold what was written, and the tables made for fields, which must keep their identity.
	slots []lazySlot
	// whole is set on the table of a whole object.
	whole *object.Object
}

type lazySlot struct {
	key   string
	value lua.LValue
}

// maxSlots is the point at which searching slots costs more than filling the table.
const maxSlots = 24

func (b *sandbox) lazyTable(fields map[string]any, whole *object.Object) *lua.LTable {
	both := &struct {
		table   lua.LTable
		content pending
	}{lua.LTable{Metatable: b.lazyMetatable}, pending{fields: fields, whole: whole}}
	b.pending[&both.table] = &both.content
	return &both.table
}

func (b *sandbox) objectTable(o *object.Object) *lua.LTable { return b.lazyTable(o.Content, o) }

// toLua converts unstructured content, or a library function. As in Sveltos, null is left out.
func (b *sandbox) toLua(value any) lua.LValue {
	switch typed := value.(type) {
	case string:
		return lua.LString(typed)
	case map[string]any:
		return b.lazyTable(typed, nil)
	case int64:
		return lua.LNumber(typed)
	case float64:
		return lua.LNumber(typed)
	case bool:
		return lua.LBool(typed)
	case []any:
		list := b.state.CreateTable(len(typed), 0)
		for _, item := range typed {
			list.Append(b.toLua(item))
		}
		return list
	case lua.LValue:
		return typed
	}
	return lua.LNil
}

// rawGet is RawGetString for any table, lazy or not.
func (b *sandbox) rawGet(table *lua.LTable, key string) lua.LValue {
	if table.Metatable != b.lazyMetatable {
		return table.RawGetString(key)
	}
	content := b.pending[table]
	for _, slot := range content.slots {
		if slot.key == key {
			return slot.value
		}
	}
	if content.whole != nil && isData(key) {
		b.session.open(content.whole)
	}
	value := b.toLua(content.fields[key])
	if value.Type() == lua.LTTable {
		b.rawSet(table, key, value)
	}
	return value
}

// rawSet is RawSetString for any table, lazy or not.
func (b *sandbox) rawSet(table *lua.LTable, key string, value lua.LValue) {
	if content := b.pending[table]; content != nil {
		if i := slices.IndexFunc(content.slots, func(slot lazySlot) bool { return slot.key == key }); i >= 0 {
			content.slots[i].value = value
			return
		}
		if len(content.slots) < maxSlots {
			content.slots = append(content.slots, lazySlot{key, value})
			return
		}
		b.fill(table)
	}
	table.RawSetString(key, value)
}

// fill makes a lazy table an ordinary one, with its keys in sorted order.
func (b *sandbox) fill(value lua.LValue) {
	table, isTable := value.(*lua.LTable)
	if !isTable || table.Metatable != b.lazyMetatable {
		return
	}
	content := b.pending[table]
	delete(b.pending, table)
	if content.whole != nil {
		b.session.open(content.whole)
	}
	filled := b.state.CreateTable(0, len(content.fields)+len(content.slots))
	table.ForEach(filled.RawSet) // what table.insert put there
	for _, key := range slices.Sorted(maps.Keys(content.fields)) {
		filled.RawSetString(key, b.toLua(content.fields[key]))
	}
	for _, slot := range content.slots {
		filled.RawSetString(slot.key, slot.value)
	}
	*table = *filled
}

func (b *sandbox) lazyIndex(state *lua.LState) int {
	if key, isText := state.Get(2).(lua.LString); isText {
		state.Push(b.rawGet(state.CheckTable(1), string(key)))
		return 1
	}
	return 0
}

func (b *sandbox) lazyNewIndex(state *lua.LState) int {
	table := state.CheckTable(1)
	if key, isText := state.Get(2).(lua.LString); isText {
		b.rawSet(table, string(key), state.Get(3))
	} else {
		b.fill(table)
		state.RawSet(table, state.Get(2), state.Get(3))
	}
	return 0
}
