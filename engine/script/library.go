package script

import (
	"math"
	"math/rand/v2"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// newLibrary returns the globals of a script. Only what is named here can be reached: there is
// no io, debug or channel, no way to load a file, and of os only the clock.
func (b *sandbox) newLibrary() map[string]any {
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenTable, lua.OpenString, lua.OpenMath, lua.OpenOs, lua.OpenCoroutine} {
		open(b.state)
	}
	standard := b.state.G.Global
	library := b.take("", standard, "assert error getfenv getmetatable ipairs next pairs pcall rawequal rawget rawset "+
		"select setfenv setmetatable tonumber tostring type unpack xpcall _VERSION")
	for name, members := range map[string]string{
		"coroutine": "create resume running status wrap yield",
		"math": "abs acos asin atan atan2 ceil cos cosh deg exp floor fmod frexp huge ldexp log log10 max min mod modf pi " +
			"pow rad sin sinh sqrt tan tanh",
		"os":     "clock date difftime time",
		"string": "byte char find format gfind gmatch gsub len lower match rep reverse sub upper",
		"table":  "concat getn insert maxn remove sort",
	} {
		library[name] = b.take(name+".", standard.RawGetString(name).(*lua.LTable), members)
	}
	for name, function := range map[string]lua.LGFunction{
		"collectgarbage": func(state *lua.LState) int { return push(state, lua.LNumber(0)) },
		"loadstring":     b.loadString,
		"print":          b.print,
		"require":        b.require,
		"base64Encode":   b.base64Encode,
		"base64Decode":   base64Decode,
		"getLabel":       b.getter("metadata", "labels"),
		"getAnnotation":  b.getter("metadata", "annotations"),
		"getResource":    b.getter(),
	} {
		library[name] = b.state.NewFunction(function)
	}
	mathematics := library["math"].(map[string]any)
	mathematics["random"], mathematics["randomseed"] = b.state.NewFunction(b.mathRandom), b.state.NewFunction(b.mathRandomSeed)
	return library
}

// take copies members of one of gopher-lua's libraries, each function behind its guard.
func (b *sandbox) take(prefix string, from *lua.LTable, members string) map[string]any {
	taken := map[string]any{}
	for name := range strings.FieldsSeq(members) {
		value := from.RawGetString(name)
		if function, isFunction := value.(*lua.LFunction); isFunction {
			// Upvalues are how pairs and gmatch find their iterators.
			value = &lua.LFunction{IsG: true, GFunction: b.guard(prefix+name, function.GFunction), Upvalues: function.Upvalues}
		}
		taken[name] = value
	}
	return taken
}

// guard wraps the standard functions that could see a lazy table, or build too much.
func (b *sandbox) guard(name string, call lua.LGFunction) lua.LGFunction {
	switch name {
	case "os.clock", "os.date", "os.time":
		return func(state *lua.LState) int {
			b.session.varies()
			b.fill(state.Get(1))
			b.claim(state, bytesPerPiece*length(state, 1))
			return call(state)
		}
	case "next", "pairs", "rawget", "rawset":
		return func(state *lua.LState) int {
			b.fill(state.Get(1))
			return call(state)
		}
	case "getmetatable":
		return func(state *lua.LState) int {
			if state.Get(1).Type() == lua.LTString {
				state.SetField(b.strings, "__index", b.strings) // as in gopher-lua, the library is its own metatable
				return push(state, b.strings)
			}
			b.fill(state.Get(1))
			return call(state)
		}
	case "coroutine.create", "coroutine.wrap": // each one that resumes the next takes Go's stack, which has a hard end
		return func(state *lua.LState) int {
			if b.coroutines++; b.coroutines > maxCoroutines {
				b.claim(state, math.Inf(1))
			}
			return call(state)
		}
	case "setmetatable": // on anything but a table, it would outlive the script
		return func(state *lua.LState) int {
			b.fill(state.CheckTable(1))
			b.fill(state.Get(2))
			if state.Get(2) == b.lazyMetatable { // no script can get it; lazy's cast must not rest on that alone
				state.ArgError(2, "not a metatable")
			}
			return call(state)
		}
	}
	estimate := b.estimator(name)
	if estimate == nil {
		return call
	}
	return func(state *lua.LState) int {
		b.claim(state, estimate(state))
		return call(state)
	}
}

func push(state *lua.LState, values ...lua.LValue) int {
	for _, value := range values {
		state.Push(value)
	}
	return len(values)
}

func (b *sandbox) print(state *lua.LState) int {
	words := make([]string, state.GetTop())
	for i := range words {
		word := state.ToStringMeta(state.Get(i + 1)).String()
		words[i] = word[:min(len(word), maxMessageBytes+1)]
	}
	b.session.print(strings.Join(words, " "))
	return 0
}

func (b *sandbox) loadString(state *lua.LState) int {
	script, err := compileLua(state.CheckString(1))
	if err != nil {
		return push(state, lua.LNil, lua.LString(err.Error()))
	}
	b.pushFunction(state, script)
	return 1
}

// mathRandom starts from the same seed in every script, so that the same input gives the same output.
func (b *sandbox) mathRandom(state *lua.LState) int {
	b.session.state.wroteLibrary()
	if b.random == nil {
		b.seed(0)
	}
	var low, high int
	switch state.GetTop() {
	case 0:
		return push(state, lua.LNumber(b.random.Float64()))
	case 1:
		low, high = 1, state.CheckInt(1)
	default:
		low, high = state.CheckInt(1), state.CheckInt(2)
	}
	if high-low+1 <= 0 {
		state.ArgError(state.GetTop(), "interval is empty")
	}
	return push(state, lua.LNumber(low+b.random.IntN(high-low+1)))
}

func (b *sandbox) mathRandomSeed(state *lua.LState) int {
	b.session.state.wroteLibrary()
	b.seed(math.Float64bits(float64(state.CheckNumber(1))))
	return 0
}

func (b *sandbox) seed(seed uint64) {
	b.random = rand.New(rand.NewPCG(seed, seed))
}
