package script

import (
	"maps"
	"slices"
	"unsafe"

	lua "github.com/yuin/gopher-lua"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// lazyTable is a Lua table with its content beside it.
//
// Filling a gopher-lua table costs more than most scripts do with it. So a map reaches a script
// as an empty table whose metatable looks its fields up, and is filled only when it is handed
// to a function that would see the difference, such as pairs. A script's globals, libraries and
// small tables are lazy too, which is what makes a fresh state for each object cheap.
type lazyTable struct {
	table  lua.LTable // first, for lazy
	fields map[string]any
	// slots hold what was written, and the tables made for fields, which must keep their identity.
	slots []lazySlot
	// of is the object whose place this is, for the tables whose reads are followed.
	of    *object.Object
	place place
}

// place is what a lazy table stands for.
type place int

const (
	wholeObject place = iota
	metadata
	labels
	annotations
	// otherInput is any other map that a script is given.
	otherInput
	// library is the globals, a library or a module, which outlive a call.
	library
	// constructed is a table that the script made itself.
	constructed
)

type lazySlot struct {
	key   string
	value lua.LValue
}

// maxSlots is the point at which searching slots costs more than filling the table.
const maxSlots = 24

func (b *sandbox) newLazy(fields map[string]any, of *object.Object, at place) *lazyTable {
	return &lazyTable{table: lua.LTable{Metatable: b.lazyMetatable}, fields: fields, of: of, place: at}
}

// lazy returns the lazyTable that a table is the start of, or nil for an ordinary table. Only newLazy
// gives a table that metatable, and no script can get hold of it, since getmetatable fills first.
// A map from tables to their content would keep a script's garbage alive.
func (b *sandbox) lazy(table *lua.LTable) *lazyTable {
	if metatable, _ := table.Metatable.(*lua.LTable); metatable != b.lazyMetatable {
		return nil
	}
	return (*lazyTable)(unsafe.Pointer(table)) //nolint:gosec // see above
}

func (b *sandbox) tableOf(fields map[string]any, of *object.Object, at place) *lua.LTable {
	return &b.newLazy(fields, of, at).table
}

func (b *sandbox) objectTable(o *object.Object) *lua.LTable {
	o = b.session.visible(o)
	return b.tableOf(o.Content, o, wholeObject)
}

// construct stands for a table constructor. Its arguments are keys and values in turn.
func (b *sandbox) construct(state *lua.LState) int {
	content := b.newLazy(nil, nil, constructed)
	content.slots = make([]lazySlot, 0, state.GetTop()/2)
	for i := 1; i < state.GetTop(); i += 2 {
		content.set(state.CheckString(i), state.Get(i+1))
	}
	return push(state, &content.table)
}

func (t *lazyTable) slot(key string) *lazySlot {
	for i := range t.slots {
		if t.slots[i].key == key {
			return &t.slots[i]
		}
	}
	return nil
}

// set reports false if the key needs a slot, and none is left.
func (t *lazyTable) set(key string, value lua.LValue) bool {
	switch slot := t.slot(key); {
	case slot != nil:
		slot.value = value
	case value == lua.LNil && t.fields[key] == nil:
	case len(t.slots) < maxSlots:
		t.slots = append(t.slots, lazySlot{key, value})
	default:
		return false
	}
	return true
}

// read returns a field of a lazy table, and tells the session if that may be a Secret's value.
func (b *sandbox) read(content *lazyTable, key string) lua.LValue {
	value := content.fields[key]
	fields, isMap := value.(map[string]any)
	switch at := content.place; {
	case at == library && isMap:
		return b.tableOf(fields, nil, library)
	case at == wholeObject && key == "metadata" && isMap:
		return b.tableOf(fields, content.of, metadata)
	case at == metadata && key == "labels" && isMap:
		b.session.reads.add(at, key)
		return b.tableOf(fields, content.of, labels)
	case at == metadata && key == "annotations" && isMap:
		b.session.reads.add(at, key)
		return b.tableOf(fields, content.of, annotations)
	case at == wholeObject && isData(key):
		b.session.openData(content.of)
	case at == annotations && !object.IsPublicAnnotation(key):
		b.session.openAnnotations(content.of)
	}
	b.session.reads.add(content.place, key)
	return b.toLua(value)
}

// toLua converts unstructured content, or a library function. As in Sveltos, null is left out.
func (b *sandbox) toLua(value any) lua.LValue {
	switch typed := value.(type) {
	case string:
		return lua.LString(typed)
	case map[string]any:
		return b.tableOf(typed, nil, otherInput)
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
	content := b.lazy(table)
	if content == nil {
		return table.RawGetString(key)
	}
	if table == b.globals {
		b.session.state.readGlobal(key)
	}
	if slot := content.slot(key); slot != nil {
		return slot.value
	}
	if content.place == constructed {
		return lua.LNil
	}
	value := b.read(content, key)
	if value.Type() == lua.LTTable {
		b.rawSet(table, key, value)
	} else if value == lua.LNil && table != b.globals {
		b.session.missed = true
	}
	return value
}

// rawSet is RawSetString for any table, lazy or not.
func (b *sandbox) rawSet(table *lua.LTable, key string, value lua.LValue) {
	if content := b.lazy(table); content == nil || !content.set(key, value) {
		b.fill(table)
		table.RawSetString(key, value)
	}
}

// fill makes a lazy table an ordinary one: its fields in sorted order, and then the keys that were added.
func (b *sandbox) fill(value lua.LValue) {
	table, isTable := value.(*lua.LTable)
	if !isTable || b.lazy(table) == nil {
		return
	}
	content := b.lazy(table)
	b.noteWholeRead(content)
	if key, _ := table.Next(lua.LNil); key == lua.LNil { // else table.insert has been at it
		*table = *b.state.CreateTable(0, len(content.fields)+len(content.slots))
	}
	table.Metatable = lua.LNil
	for _, key := range slices.Sorted(maps.Keys(content.fields)) {
		table.RawSetString(key, b.read(content, key))
	}
	for _, slot := range content.slots {
		table.RawSetString(slot.key, slot.value)
	}
	content.slots = nil
}

func (b *sandbox) noteWholeRead(content *lazyTable) {
	switch content.place {
	case library:
		b.session.state.wroteLibrary()
	case wholeObject:
		b.session.reads.addAll()
		b.session.openData(content.of)
	case metadata:
		b.session.reads.addAll()
	case labels:
		b.session.reads.addAllLabels()
	case annotations:
		b.session.openAnnotations(content.of)
	default:
	}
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
	key, isText := state.Get(2).(lua.LString)
	if !isText {
		b.fill(table)
		state.RawSet(table, state.Get(2), state.Get(3))
		return 0
	}
	if table == b.globals {
		b.session.state.wroteGlobal(string(key))
	} else if b.lazy(table).place == library {
		b.session.state.wroteLibrary()
	}
	b.rawSet(table, string(key), state.Get(3))
	return 0
}
