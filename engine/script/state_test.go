package script

import (
	"testing"
	"time"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

func TestAFilterThatKeepsStateIsFoundOut(t *testing.T) {
	r, o := NewRuntime(Options{LongRunning: true, Time: time.Minute}), objectOf(t, sample)
	for _, each := range []struct {
		top, body string
		kept      bool
	}{
		{``, `local x = o.spec.count o.spec.count = 4`, false},
		{``, `hs = {} hs.matching = string.len(o.kind) > 0 x = hs.matching`, false},
		{`local allowed = {a = true} json = require("json") function helper() return allowed.a end`, `helper() json.encode(o)`, false},
		{``, `count = (count or 0) + 1`, true},
		{``, `local seen = last last = o`, true},
		{`local count = 0`, `count = count + 1`, true},
		{`local odd = false`, `odd = not odd`, true},
		{`local last = {kind = ""}`, `last.kind = o.kind`, true},
		{`seen = {}`, `seen[o.kind] = true`, true},
		{`local deep = {list = {}}`, `table.insert(deep.list, 1)`, true},
		{`string.cache = {}`, `string.cache.x = 1`, true},
		{``, `string.seen = true`, true},
		{``, `_G.count = (_G.count or 0) + 1`, true},
		{``, `rawset(_G, "x", 1)`, true},
		{`local next = coroutine.wrap(function() while true do coroutine.yield() end end)`, `next()`, true},
		{``, `math.random()`, true},
		{``, `os.time()`, true},
		{``, `require("sprig").randInt(1, 9)`, true},
	} {
		compiled, err := r.Lua(each.top + "\nfunction evaluate(o) " + each.body + " return {matching = true} end")
		if err != nil {
			t.Fatal(err)
		}
		kept, err := Run(t.Context(), r, Task{}, func(s *Session) (bool, error) {
			state := s.FollowState(nil)
			err := s.Load(compiled, nil)
			for i := 0; i < 2 && err == nil; i++ {
				_, err = s.Matches(Argument(o))
			}
			return state.Kept(), err
		})
		if err != nil || kept != each.kept {
			t.Errorf("%+v: got %t (%v)", each, kept, err)
		}
	}
}

func TestObjectsAreAlikeOnlyInWhatAScriptDidNotRead(t *testing.T) {
	o := objectOf(t, sample)
	relabelled, recounted := o.WithLabels(nil), o.With(int64(4), "spec", "count")
	for read, want := range map[string][2]bool{
		`o.metadata.name`: {true, true}, `o.spec.count`: {true, false}, `getLabel(o, "z")`: {false, true},
		`next(o)`: {false, false}, `next(o.metadata)`: {false, false}, `os.time()`: {false, false},
	} {
		reads := readsOf(t, read, o)
		alike := func(other *object.Object) bool { return reads.Alike([]*object.Object{o}, []*object.Object{other}) }
		if got := [2]bool{alike(relabelled), alike(recounted)}; got != want || reads.Alike([]*object.Object{o}, nil) {
			t.Errorf("%s: got %v", read, got)
		}
	}
}

func TestObjectsAreAlikeInTheLabelsThatAScriptDidNotRead(t *testing.T) {
	o := objectOf(t, sample)
	relabelled := o.WithLabels(map[string]string{"z": "1", "b": "other", "new": "1"})
	for read, want := range map[string]bool{
		`o.metadata.labels.z`: true, `getLabel(o, "absent")`: true,
		`o.metadata.labels.b`: false, `getLabel(o, "new")`: false, `next(o.metadata.labels)`: false,
	} {
		if got := readsOf(t, read, o).Alike([]*object.Object{o}, []*object.Object{relabelled}); got != want {
			t.Errorf("%s: got %t", read, got)
		}
	}
}

func readsOf(t *testing.T, expression string, o *object.Object) *Reads {
	t.Helper()
	r := NewRuntime(Options{LongRunning: true, Time: time.Minute})
	compiled, _ := r.Lua("function evaluate(o) return " + expression + " end")
	reads, err := Run(t.Context(), r, Task{}, func(s *Session) (*Reads, error) {
		reads := s.FollowReads()
		_ = s.Load(compiled, nil) // Evaluate would fail too
		_, err := s.Evaluate(Argument(o))
		return reads, err
	})
	if err != nil {
		t.Fatal(err)
	}
	return reads
}
