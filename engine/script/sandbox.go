package script

import (
	"math/rand/v2"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"
)

// sandbox is a Lua interpreter that is used again and again. Each script gets fresh globals,
// made from a library that scripts cannot change, so nothing carries over from one to the next.
type sandbox struct {
	state         *lua.LState
	lazyMetatable *lua.LTable
	start         *lua.LFunction
	// concat and constructor are what compileLua has scripts call.
	concat, constructor *lua.LFunction
	// library is what a script finds in its globals. It lists what is allowed; see library.go.
	library map[string]any
	modules map[string]map[string]any

	session *Session
	// The rest belongs to the loaded script.
	globals    *lua.LTable
	strings    lua.LValue
	required   map[string]lua.LValue
	random     *rand.Rand
	coroutines int
}

// limitArrays bounds what t[n] = x allocates in one instruction, which is n slots. gopher-lua
// has this setting only for the whole process.
var limitArrays = sync.OnceFunc(func() { lua.MaxArrayIndex = 1 << 22 })

func newSandbox() *sandbox {
	limitArrays()
	b := &sandbox{
		state: lua.NewState(lua.Options{
			SkipOpenLibs: true, MinimizeStackMemory: true,
			RegistrySize: 256, RegistryGrowStep: 4096, RegistryMaxSize: 1 << 17,
		}),
		modules: map[string]map[string]any{},
	}
	b.lazyMetatable = b.state.SetFuncs(b.state.CreateTable(0, 2), map[string]lua.LGFunction{
		"__index": b.lazyIndex, "__newindex": b.lazyNewIndex,
	})
	b.start = b.state.NewFunction(b.runTopLevel)
	b.concat = b.state.NewFunction(b.concatenate)
	b.constructor = b.state.NewFunction(b.construct)
	b.library = b.newLibrary()
	// Methods of strings come from the script's own string table, which it may add to.
	b.state.SetMetatable(lua.LString(""), b.state.SetFuncs(b.state.CreateTable(0, 1), map[string]lua.LGFunction{
		"__index": func(state *lua.LState) int {
			state.Push(state.GetTable(b.strings, state.Get(2)))
			return 1
		},
	}))
	return b
}

// reset gives the sandbox fresh globals.
func (b *sandbox) reset() {
	b.required, b.random, b.coroutines = nil, nil, 0
	b.globals = b.tableOf(b.library, nil, library)
	b.lazy(b.globals).slots = append(make([]lazySlot, 0, 8), lazySlot{"_G", b.globals})
	b.strings = b.rawGet(b.globals, "string")
	b.state.G.Global, b.state.Env = b.globals, b.globals
	b.state.SetTop(0)
}

// release lets go of the last script's data.
func (b *sandbox) release() {
	b.reset()
	b.session = nil
	b.state.RemoveContext()
}

// pushFunction pushes a script's top level as a function, bound to the functions that compileLua has it call.
func (b *sandbox) pushFunction(state *lua.LState, script *Lua) {
	push(state, &lua.LFunction{Env: b.globals, Proto: script.proto}, b.concat, b.constructor)
	state.Call(2, 1)
}

// claim raises an error unless a value of that size fits the task's memory.
func (b *sandbox) claim(state *lua.LState, bytes float64) {
	if !b.session.fits(bytes) {
		state.RaiseError("not enough memory")
	}
}

// admit raises an error unless a library call may be given arguments of that size.
func (b *sandbox) admit(state *lua.LState, bytes float64) {
	if !b.session.mayCall(bytes) {
		state.RaiseError("the call is refused")
	}
}

// concatenate is the `..` operator over all its arguments.
func (b *sandbox) concatenate(state *lua.LState) int {
	for last := state.GetTop(); last > 1; last = state.GetTop() {
		first := last + 1
		for first > 1 && lua.LVCanConvToString(state.Get(first-1)) {
			first--
		}
		if first >= last {
			first = last - 1
			b.concatByMetamethod(state, state.Get(first), state.Get(last))
		} else {
			pieces, size := make([]string, 0, 8), 0
			for i := first; i <= last; i++ {
				pieces = append(pieces, lua.LVAsString(state.Get(i)))
				size += len(pieces[i-first])
			}
			b.claim(state, float64(size))
			state.Push(lua.LString(strings.Join(pieces, "")))
		}
		state.Replace(first, state.Get(-1))
		state.SetTop(first)
	}
	return 1
}

func (b *sandbox) concatByMetamethod(state *lua.LState, left, right lua.LValue) {
	method := state.GetMetaField(left, "__concat")
	if method == lua.LNil {
		method = state.GetMetaField(right, "__concat")
	}
	if method.Type() != lua.LTFunction {
		state.RaiseError("cannot perform concat operation between %s and %s", left.Type(), right.Type())
	}
	state.Push(method)
	state.Push(left)
	state.Push(right)
	state.Call(2, 1)
}
