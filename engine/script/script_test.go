package script

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	luajson "github.com/projectsveltos/lua-utils/glua-json"
	luasprig "github.com/projectsveltos/lua-utils/glua-sprig"
	luastrings "github.com/projectsveltos/lua-utils/glua-strings"
	lua "github.com/yuin/gopher-lua"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

const sample = `{apiVersion: v1, kind: Thing, metadata: {name: a, labels: {z: "1", b: "2"}}, spec: {count: 3, list: [x, {k: v}, 7], empty: {}, none: null}}`

func objectOf(t *testing.T, text string) *object.Object {
	t.Helper()
	values, err := manifest.Values(text)
	if err != nil {
		t.Fatal(err)
	}
	return object.New(values[0].(map[string]any), object.Origin{})
}

// wrap makes a script whose message is what body returns.
func wrap(body string) string {
	return "local function body(o) " + body + "\nend function evaluate(o) return {ok = true, message = tostring(body(o))} end"
}

func evaluate(r *Runtime, source string, o *object.Object) (string, error) {
	compiled, err := r.Lua(source)
	if err != nil {
		return "", err
	}
	return Run(context.Background(), r, Task{Name: source}, func(s *Session) (string, error) {
		if err := s.Load(compiled, nil); err != nil {
			return "", err
		}
		result, err := s.Evaluate(Obj(o))
		if err != nil {
			return "", err
		}
		verdict, err := result.Verdict("ok")
		return verdict.Message, err
	})
}

// plainLua runs a script in gopher-lua as it comes, on ordinary tables.
func plainLua(t *testing.T, source string, o *object.Object) string {
	t.Helper()
	state := lua.NewState()
	defer state.Close()
	luajson.Preload(state)
	luastrings.Preload(state)
	state.PreloadModule("sprig", luasprig.Loader)
	var convert func(value any) lua.LValue
	convert = func(value any) lua.LValue {
		table := state.NewTable()
		switch typed := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(typed)) {
				table.RawSetString(key, convert(typed[key]))
			}
		case []any:
			for _, item := range typed {
				table.Append(convert(item))
			}
		case int64:
			return lua.LNumber(typed)
		default:
			return luajson.DecodeValue(state, value)
		}
		return table
	}
	state.SetGlobal("obj", convert(map[string]any(o.Content)))
	if err := state.DoString(source + " return evaluate(obj).message"); err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return state.ToString(-1)
}

// Lazy tables, the rewritten `..` and the guards must not show.
func TestScriptsCannotTellTheSandboxFromPlainLua(t *testing.T) {
	r, o := NewRuntime(Options{}), objectOf(t, sample)
	keys := `local function keys(t) local s = "" for k in pairs(t) do s = s .. k .. "," end return s end `
	for _, body := range []string{
		keys + `return keys(o) .. keys(o.spec) .. keys(o.metadata.labels)`,
		keys + `o.spec.added = 1; o.spec.count = nil; o.spec.list[2].k = "w"; return keys(o.spec) .. o.spec.list[2].k`,
		keys + `for i = 1, 40 do o.spec["k" .. i] = i end return keys(o.spec)`,
		keys + `o.spec[true] = 1; o.spec[true] = nil; table.insert(o.metadata, "x"); return keys(o.metadata) .. #o.metadata`,
		`return tostring(o.spec == o.spec) .. tostring(rawequal(o.spec.list, o.spec.list)) .. tostring(o == obj)`,
		`return tostring(getmetatable(o.spec)) .. tostring(rawget(o.metadata, "name")) .. tostring(next(o.spec.empty)) .. #o.spec .. #o.spec.list`,
		`setmetatable(o.spec, {__index = function(_, k) return k end}); return o.spec.count .. o.spec.absent`,
		`return setmetatable({}, {__index = o.metadata}).name`,
		`return require("json").encode(o) .. require("json").toYAML({o.spec.list})`,
		`return tostring(require("sprig").empty(o.spec)) .. sprig.kebabcase("aB") .. require("strings").Join({"a", "b"}, "-")`,
		`return ("z b"):gsub("%w", o.metadata.labels)`,
		`return ("a b"):gsub("(%w)", function(c) if c == "a" then return c:upper() end end) .. ("ab"):gsub("%w", "%0%0") .. ("ab"):gsub("()", {"x"})`,
		`local s = "" for w in ("a b"):gmatch("%w") do s = s .. w end return s .. ("%5.1f|%s|%d"):format(1.25, "x", 3) .. ("ab"):rep(2)`,
		`function string.twice(s) return s .. s end return ("a"):twice() .. tostring(getmetatable("").__index.len == string.len)`,
		keys + `local t = {z = 1, gone = nil, a = 2, z = 3}; t.m = 4; t.gone = 5; return keys(t) .. t.z`,
		keys + `local t = {}; for i = 1, 40 do t["k" .. i] = i end; t[1] = "x"; return keys(t) .. #t`,
		keys + `local t = {n = 1}; table.insert(t, "b"); t[2] = "a"; return keys(t) .. table.concat(t) .. select("#", unpack(t))`,
		`local t = {}; for _, n in ipairs({3, 1, 2}) do table.insert(t, n) end
		 table.sort(t, function(a, b) next(t) return a < b end); return table.concat(t)`,
		`local function f(...) return {a = ..., b = ...} end local function none() end return f(1, 2).b .. tostring(({a = none()}).a)`,
		`local t = {a = 1}; t, u = {a = t.a + 1}, t; t = {a = t.a + 1, b = t}; return t.a .. t.b.a .. u.a`,
		`return tostring(getmetatable({})) .. tostring(getmetatable({a = 1})) .. tostring(rawget({a = 1}, "a")) .. tostring({} == {})`,
		`local class = {}; class.__index = class; function class:f() return self.a end return setmetatable({a = 1}, class):f()`,
		`return setmetatable({}, {__call = function() return 1 end})() .. setfenv(function() return a end, {a = 2})()`,
		`return require("json").encode({a = 1, b = {c = {}}}) .. select(2, pcall(error, {code = 7})).code .. ("a"):gsub("a", {a = "b"})`,
		`local co = coroutine.wrap(function() return {a = coroutine.yield(), b = 2} end) co() return co(1).a`,
		`local t = {}; for i = 1, 5 do t = {a = 1, b = {c = {d = {e = i}}}} end return t.b.c.d.e`,
		`return 1 .. 2 .. 1.5 .. "x"`,
		`local function two() return "a", "b" end return two() .. two()`,
		`local function f(...) return "x" .. ... end return f("a", "b")`,
		`local t = setmetatable({}, {__concat = function(a, b) return type(a) .. type(b) end}) return "a" .. "b" .. t .. "c" .. "d"`,
		`return select(2, pcall(function() return "a" .. o.absent end)):match("cannot.*")`,
		`return "a"` + strings.Repeat(` .. "b"`, 150),
		`local co = coroutine.wrap(function(x) coroutine.yield(x .. o.kind) end) return co("is ")`,
		`counter = (counter or 0) + 1; _G.other = 2; return counter + other + loadstring("return 1 .. ...")(0)`,
		`return os.time({year = 2027, month = 1, day = 2}) > 0 and os.date("!%Y", 0) .. math.max(unpack({1, 5})) .. math.huge`,
	} {
		want := plainLua(t, wrap(body), o)
		for run := range 2 { // the second run shows that nothing carries over
			if got, err := evaluate(r, wrap(body), o); err != nil || got != want {
				t.Errorf("run %d of %s\n got %q (%v)\nwant %q", run, body, got, err, want)
			}
		}
	}
}

func TestNothingCarriesOverToTheNextScript(t *testing.T) {
	r, o := NewRuntime(Options{}), objectOf(t, sample)
	probe := wrap(`local seen = ("a"):upper() .. type(table.insert) .. type(pairs) .. type(require("json").encode) .. tostring(left) .. o.kind .. math.random(1e6)
		string.upper, table.insert, require("json").encode, left, o.kind = nil, nil, nil, 1, "changed"
		getmetatable("").upper = nil; pcall(setmetatable, "", {}); pcall(setmetatable, 1, {__index = {}}); pcall(setfenv, 0, {}); pairs = nil
		return seen`)
	first, err := evaluate(r, probe, o)
	for range 3 {
		if again, againErr := evaluate(r, probe, o); err != nil || againErr != nil || again != first || !strings.HasPrefix(first, "AfunctionfunctionfunctionnilThing") {
			t.Fatalf("first %q (%v), then %q (%v)", first, err, again, againErr)
		}
	}
}

func TestDecodedTablesHaveAStableOrder(t *testing.T) {
	got, err := evaluate(NewRuntime(Options{}), wrap(`local s, json = "", require("json")
		for _, t in ipairs({json.decode('{"t": {"d":1,"c":1,"b":1,"a":1}}').t, json.fromYAML("{d: 1, c: 1, b: 1, a: 1}")}) do for k in pairs(t) do s = s .. k end end
		return s`), nil)
	if got != "abcdabcd" {
		t.Errorf("got %q (%v)", got, err)
	}
}

// The list is all that a script can reach, so a new library version cannot add to it unseen.
func TestTheSandboxHoldsOnlyWhatIsListed(t *testing.T) {
	r := NewRuntime(Options{})
	names := func(table string) string {
		got, err := evaluate(r, wrap(`local s = {} for k in pairs(`+table+`) do s[#s+1] = k end table.sort(s) return table.concat(s, " ")`), nil)
		if err != nil {
			t.Fatal(err)
		}
		return got
	}
	for table, want := range map[string]string{
		"getfenv(print)": "_G _VERSION assert base64Decode base64Encode collectgarbage coroutine error evaluate getAnnotation getLabel getResource getfenv " +
			"getmetatable ipairs loadstring math next os pairs pcall print rawequal rawget rawset require select setfenv setmetatable string table tonumber tostring type unpack xpcall",
		`require("os")`:   "clock date difftime time",
		`require("json")`: "decode encode fromYAML toYAML",
		`require("sprig")`: "abbrev abbrevboth adler32sum ago all any b32dec b32enc b64dec b64enc base bcrypt camelcase cat clean coalesce compact decryptAES " +
			"derivePassword dir duration durationRound empty encryptAES ext genPrivateKey htpasswd indent initials isAbs kebabcase nindent nospace osBase osClean " +
			"osDir osExt osIsAbs plural quote randInt regexFind regexFindAll regexMatch regexReplaceAll regexReplaceAllLiteral regexSplit round semverCompare seq " +
			"sha1sum sha256sum sha512sum shuffle snakecase sortAlpha squote substr swapcase ternary toDecimal trunc uniq untitle urlJoin urlParse wrap wrapWith",
	} {
		if got := names(table); got != want {
			t.Errorf("%s holds %s", table, got)
		}
	}
	for _, body := range []string{`require("io")`, `require("debug")`, `require("../x")`, `loadstring("return io")().open("x")`} {
		if got, err := evaluate(r, wrap(body), nil); err == nil {
			t.Errorf("%s gives %q", body, got)
		}
	}
}

func TestLimitsHoldInsidePcall(t *testing.T) {
	const big = `local big = ("x"):rep(1e5) `
	memory := []string{
		`local s = "x" while true do s = s .. s end`,
		big + `local s = big` + strings.Repeat(" .. big", 190),
		`local t = {} while true do t[#t+1] = {#t} end`,
		`local all = {} while true do local t = {} t[4e6] = 1 all[#all+1] = t end`,
		`("x"):rep(1e12)`, `require("strings").Repeat("x", 1e12)`,
		`("%999999d"):rep(1e3):format(unpack({("x"):rep(1e3):byte(1, -1)}))`,
		big + `("%[1]s"):rep(1e3):format(big)`,
		big + `big:gsub("x", big)`, big + `big:gsub("x", {x = big})`, big + `big:gsub("x", function() return big end)`, big + `big:gsub(".+", ("%0"):rep(1e4))`,
		big + `local t = {} for i = 1, 1e4 do t[i] = big end table.concat(t)`,
		big + `local t = {} for i = 1, 1e4 do t[i] = big end require("json").encode(t)`,
		big + `local t = {} for i = 1, 1e4 do t[i] = "" end require("strings").Join(t, big)`,
		big + `require("strings").ReplaceAll(big, "", big)`,
		big + `require("sprig").regexReplaceAll("", big, big)`, big + `require("sprig").wrapWith(1, big, big)`,
		`require("sprig").indent(1e12, "x")`, `require("sprig").seq({1e12})`, `require("sprig").seq({0/0})`,
		`local s = "x" while true do s = base64Encode(s) end`,
		`local function f() coroutine.wrap(f)() end f()`,
	}
	endless := []string{
		`while true do pcall(function() while true do end end) end`,
		`while true do xpcall(error, function() while true do end end) end`,
		`coroutine.wrap(function() while true do end end)()`,
		`table.sort({1, 2}, function() while true do end end)`,
		`loadstring("while true do end")()`,
		`::again:: goto again`,
	}
	for want, bodies := range map[string][]string{"memory limit": memory, "time limit": endless} {
		r := NewRuntime(Options{Memory: 16 << 20, Time: time.Minute})
		if want == "time limit" {
			r = NewRuntime(Options{Time: 50 * time.Millisecond})
		}
		for _, body := range bodies {
			if body[0] == '(' {
				body = "local _ = " + body
			}
			body = strings.Replace(body, big+"(", big+"local _ = (", 1)
			if got, err := evaluate(r, wrap("pcall(function() "+body+" end) return 'caught'"), nil); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.120s gives %.40q (%v), want the %s", body, got, err, want)
			}
		}
	}
}

func TestDeepInputIsRefusedBeforeItCanOverflowTheStack(t *testing.T) {
	r := NewRuntime(Options{})
	for _, body := range []string{
		"return " + strings.Repeat("{", 100_000) + strings.Repeat("}", 100_000),
		`local t = {} for i = 1, 1e5 do t = {t} end return require("json").encode(t)`,
		`return ("x"):find(("("):rep(1e7))`,
		`local function f() return 1 + f() end return f()`,
		`return assert(require("json").fromYAML("a: &a [x,x,x,x,x,x,x,x]\nb: &b [" .. ("*a,"):rep(99) .. "]\nc: [" .. ("*b,"):rep(99) .. "]"))`,
	} {
		if _, err := evaluate(r, wrap(body), nil); err == nil || !strings.Contains(err.Error(), "limit") && !strings.Contains(err.Error(), "overflow") {
			t.Errorf("%.80s: %v", body, err)
		}
	}
}

func TestAGreedyScriptDoesNotFailItsNeighbour(t *testing.T) {
	r := NewRuntime(Options{Memory: 16 << 20, Time: time.Minute})
	var both sync.WaitGroup
	both.Go(func() {
		if _, err := evaluate(r, wrap(`local t = {} while true do t[#t+1] = {#t} end`), nil); err == nil {
			t.Error("the greedy script was not stopped")
		}
	})
	if got, err := evaluate(r, wrap(`local n = 0 for i = 1, 3e6 do n = n + 1 end return n`), nil); got != "3000000" {
		t.Errorf("the neighbour gives %q (%v)", got, err)
	}
	both.Wait()
}

func holds(t *testing.T, r *Runtime, source string, o *object.Object) (bool, error) {
	t.Helper()
	rule, err := r.CEL(source, "resource")
	if err != nil {
		t.Fatal(err)
	}
	return Run(t.Context(), r, Task{Name: source}, func(s *Session) (bool, error) { return s.Holds(rule, o) })
}

func TestCELHasLimitsToo(t *testing.T) {
	o, ten := objectOf(t, sample), "[0,1,2,3,4,5,6,7,8,9]"
	for source, want := range map[string]string{
		"[resource.kind]" + strings.Repeat(".map(s, s + s)", 40) + ".size() > 0 || true":   "memory limit",
		"[[1]]" + strings.Repeat(".map(l, l + l)", 40) + ".size() > 0":                     "memory limit",
		strings.Repeat(ten+".all(x, ", 12) + "true" + strings.Repeat(")", 12) + " || true": "time limit",
	} {
		r := NewRuntime(Options{Time: 200 * time.Millisecond, Memory: 16 << 20})
		if _, err := holds(t, r, source, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: %v, want the %s", source, err, want)
		}
	}
}

func TestWhatAScriptSaysAfterReadingASecretIsWithheld(t *testing.T) {
	secret := objectOf(t, `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {key: hunter2}}`)
	var printed []string
	r := NewRuntime(Options{Print: func(_ string, lines []string) { printed = append(printed, lines...) }})
	for _, body := range []string{
		`return base64Decode(o.data.key)`, `error(o.data.key:reverse())`, `print(require("json").encode(o)) error(1, 0)`,
		`for k, v in pairs(o) do if k == "data" then return v.key end end`, `return o.absent[o.data.key]`, `return getResource(o, "data").key`,
	} {
		got, err := evaluate(r, wrap(body), secret)
		if said := fmt.Sprint(got, err, printed); !strings.Contains(said, Withheld) || strings.Contains(said, "hunter2") || strings.Contains(said, "aHVudGVy") {
			t.Errorf("%s says %s", body, said)
		}
		printed = nil
	}
	if _, err := holds(t, r, `{"a": true}[resource.data.key]`, secret); err == nil || err.Error() != Withheld {
		t.Errorf("CEL says %v", err)
	}
	for body, want := range map[string]string{`return o.metadata.name .. "!"`: "s!", `return o.data.key and "has a key"`: Withheld} {
		if got, err := evaluate(r, wrap(body), secret); got != want {
			t.Errorf("%s gives %q (%v)", body, got, err)
		}
	}
	if got, _ := evaluate(NewRuntime(Options{ShowSecrets: true}), wrap(`return base64Decode(o.data.key)`), secret); got != "hunter2" {
		t.Errorf("with ShowSecrets: %q", got)
	}
}

func TestSealedDataIsNeverJudged(t *testing.T) {
	r := NewRuntime(Options{})
	redacted := objectOf(t, `{apiVersion: v1, kind: Secret, metadata: {name: s, annotations: {kubectl-sveltos.io/redacted: "true"}}}`)
	if got, err := evaluate(r, wrap(`return pcall(function() return o.data end)`), redacted); err == nil || !strings.Contains(err.Error(), "left out of the snapshot") {
		t.Errorf("Lua gives %q (%v)", got, err)
	}
	if _, err := holds(t, r, `has(resource.data)`, redacted); err == nil || !strings.Contains(err.Error(), "left out of the snapshot") {
		t.Errorf("CEL gives %v", err)
	}
	if truth, err := holds(t, r, `resource.metadata.name == "s"`, redacted); !truth {
		t.Errorf("a rule on metadata gives %v", err)
	}
}
