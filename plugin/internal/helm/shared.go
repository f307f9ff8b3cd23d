package helm

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
)

// A chart's files share their dot, and one may change it for those that run later.

// changingFunctions change a map that they are given.
var changingFunctions = strings.Fields("merge mergeOverwrite mustMerge mustMergeOverwrite set unset")

// tables are maps, by their address.
type tables map[uintptr]table

// add adds the maps in a value, at any depth.
func (t tables) add(value any) {
	switch typed := value.(type) {
	case common.Values:
		t.add(table(typed))
	case table:
		if address := object.Fields(typed).Address(); t[address] == nil {
			t[address] = typed
			for _, item := range typed {
				t.add(item)
			}
		}
	case []any:
		for _, item := range typed {
			t.add(item)
		}
	case [][]any:
		for _, item := range typed {
			t.add(item)
		}
	}
}

// watch is execute, and also reports whether the file changed what files share.
func (s *rendering) watch(file *templateFile) (made render.Manifest, changes bool, err error) {
	s.executor.aroundChange = func(function string, arguments []any) func() {
		exposed := s.exposedTo(function, arguments)
		copies := make([]table, len(exposed))
		for i, each := range exposed {
			copies[i] = maps.Clone(each)
		}
		return func() {
			changes = changes || !slices.EqualFunc(exposed, copies, func(a, b table) bool { return maps.EqualFunc(a, b, identical) })
		}
	}
	made, err = s.execute(file)
	if s.executor.aroundChange = nil; changes {
		s.shared = nil
	}
	return made, changes, err
}

// exposedTo returns the shared maps that a call could change. A merge reaches into all of its arguments but the last.
func (s *rendering) exposedTo(function string, arguments []any) (exposed []table) {
	if s.shared == nil {
		s.shared = tables{}
		s.shared.add(s.scopes[s.root])
	}
	reached := tables{}
	if target, _ := arguments[0].(table); strings.HasSuffix(function, "set") {
		reached[object.Fields(target).Address()] = target
	} else {
		reached.add(arguments[:len(arguments)-1])
	}
	for address, each := range reached {
		if s.shared[address] != nil {
			exposed = append(exposed, each)
		}
	}
	return exposed
}

// identical tells an equal map or list from the same one.
func identical(a, b any) bool {
	first, second := reflect.ValueOf(a), reflect.ValueOf(b)
	if kind := first.Kind(); kind == second.Kind() && (kind == reflect.Map || kind == reflect.Slice) {
		return first.Pointer() == second.Pointer() && first.Len() == second.Len()
	}
	return reflect.DeepEqual(a, b)
}
