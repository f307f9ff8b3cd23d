package script

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// State is what the calls of one loaded script have shown of its state. If no call can see what
// another left behind, each object's result stands alone, and need not be worked out again.
type State struct {
	// written are the globals that calls assign, and read those that a call reads before it does.
	// So the usual `hs = {}` at the start of evaluate is no state.
	written, read map[string]bool
	// changed is set once a call has changed anything else that outlives it, or asked the clock.
	changed bool

	// The rest is about the script that is loaded.
	inCall   bool
	assigned []string
	tables   []*lua.LTable
	closures []*lua.LFunction
	// atLoad is what those held once the top level had run.
	atLoad, scratch []lua.LValue
}

// maxStateValues is the most that is compared after each call. A script with more counts as keeping state.
const maxStateValues = 1000

// FollowState follows the script that is loaded next, and adds to what earlier, which may be nil,
// has shown. It returns nil unless the Runtime is LongRunning.
func (s *Session) FollowState(earlier *State) *State {
	if !s.runtime.options.LongRunning {
		return nil
	}
	s.state.forget()
	s.state, s.reads = &State{written: map[string]bool{}, read: map[string]bool{}}, nil
	if earlier != nil {
		maps.Copy(s.state.written, earlier.written)
		maps.Copy(s.state.read, earlier.read)
	}
	return s.state
}

// Kept reports whether the result of one call may depend on another.
func (t *State) Kept() bool {
	for name := range t.written {
		if t.read[name] {
			return true
		}
	}
	return t.changed
}

// The methods below do nothing on nil, which follows no script.

func (t *State) loaded(b *sandbox) {
	if t == nil {
		return
	}
	t.changed = t.changed || b.lazy(b.globals) == nil
	t.tables, t.closures = nil, nil
	t.reach(b, b.globals, map[lua.LValue]bool{})
	t.atLoad = t.values(nil)
	t.changed = t.changed || len(t.atLoad) > maxStateValues
}

// reach collects the tables and closures that a value leads to.
func (t *State) reach(b *sandbox, value lua.LValue, seen map[lua.LValue]bool) {
	switch value.Type() {
	case lua.LTThread, lua.LTUserData:
		t.changed = true
	case lua.LTTable, lua.LTFunction:
		t.changed = t.changed || len(seen) > maxStateValues
	default:
		return
	}
	if t.changed || seen[value] {
		return
	}
	seen[value] = true
	if closure, isClosure := value.(*lua.LFunction); isClosure {
		t.closures = append(t.closures, closure)
		for _, upvalue := range closure.Upvalues {
			t.reach(b, upvalue.Value(), seen)
		}
		if closure.Env != nil && !closure.IsG {
			t.reach(b, closure.Env, seen)
		}
		return
	}
	table := value.(*lua.LTable)
	if content := b.lazy(table); content != nil && content.place == constructed {
		b.fill(table)
	} else if content != nil { // whose writes are noticed as they happen
		for _, slot := range content.slots {
			t.reach(b, slot.value, seen)
		}
		return
	}
	t.tables = append(t.tables, table)
	t.reach(b, table.Metatable, seen)
	table.ForEach(func(key, child lua.LValue) {
		t.reach(b, key, seen)
		t.reach(b, child, seen)
	})
}

func (t *State) values(all []lua.LValue) []lua.LValue {
	for _, table := range t.tables {
		for key, value := table.Next(lua.LNil); key != lua.LNil; key, value = table.Next(key) {
			all = append(all, key, value)
		}
		all = append(all, table.Metatable)
	}
	for _, closure := range t.closures {
		for _, upvalue := range closure.Upvalues {
			all = append(all, upvalue.Value())
		}
		all = append(all, closure.Env)
	}
	return all
}

func (t *State) beginCall() {
	if t != nil {
		t.inCall, t.assigned = true, t.assigned[:0]
	}
}

func (t *State) endCall() {
	if t == nil {
		return
	}
	t.inCall = false
	if !t.changed {
		t.scratch = t.values(t.scratch[:0])
		t.changed = !slices.Equal(t.scratch, t.atLoad)
	}
}

func (t *State) readGlobal(name string) {
	if t != nil && t.inCall && !t.read[name] && !slices.Contains(t.assigned, name) {
		t.read[name] = true
	}
}

func (t *State) wroteGlobal(name string) {
	if t != nil && t.inCall && !slices.Contains(t.assigned, name) {
		t.written[name], t.assigned = true, append(t.assigned, name)
	}
}

// wroteLibrary notes that a call may have changed a library, or the globals as a whole.
func (t *State) wroteLibrary() {
	if t != nil && t.inCall {
		t.changed = true
	}
}

// forget lets go of the script's values.
func (t *State) forget() {
	if t != nil {
		t.tables, t.closures, t.atLoad, t.scratch = nil, nil, nil, nil
	}
}

// varies notes that the script has asked the clock or for something random, so that its result may differ next time.
func (s *Session) varies() {
	if s.state != nil {
		s.state.changed = true
	}
	s.reads.addAll()
}
