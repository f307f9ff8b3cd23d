package script

import (
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Result is what a script returned. Its keys are read in any letter case, as Sveltos reads them.
type Result struct {
	session *Session
	value   lua.LValue
}

// Verdict is a result of the form {<key> = bool, message = string}.
type Verdict struct {
	Holds   bool
	Message string
	// BadMessage is set if message is present and not a string, which Sveltos never accepts.
	BadMessage bool
}

// Verdict reads the result as a verdict under key. An absent key is false, as a nil value leaves
// it so; but with other keys in its place, it was misspelt.
func (r Result) Verdict(key string) (Verdict, error) {
	table, isTable := r.value.(*lua.LTable)
	if !isTable {
		fault := errorf("evaluate returned %s; it must return a table such as {%s = true}", describe(r.value), key)
		fault.Absent = r.session.missed && r.value == lua.LNil
		return Verdict{}, fault
	}
	var verdict Verdict
	switch message := r.field(table, "message").(type) {
	case lua.LString:
		verdict.Message = r.session.Vet(string(message))
	case *lua.LNilType:
	default:
		verdict.Message, verdict.BadMessage = "evaluate returned "+describe(message)+" as its message, which must be a string", true
	}
	switch holds := r.field(table, key).(type) {
	case lua.LBool:
		verdict.Holds = bool(holds) && !verdict.BadMessage
	case *lua.LNilType:
		if others := r.keysBesides(table, "message"); len(others) > 0 {
			return Verdict{}, errorf("evaluate returned a table with the key %s and without the key %s", r.session.Vet(others[0]), key)
		}
	default:
		return Verdict{}, errorf("evaluate returned %s for %s, which must be true or false", describe(holds), key)
	}
	return verdict, nil
}

// Entry is one item of the list that classificationLua returns.
type Entry struct {
	Namespace, Name, Kind string
	// Problem says why the item names no cluster, if it does not have all three as strings.
	Problem string
}

// Entries reads the result as a list of {namespace, name, kind}.
func (r Result) Entries() ([]Entry, error) {
	const wanted = "it must return a list of {namespace, name, kind}, even for one cluster or none"
	list, isTable := r.value.(*lua.LTable)
	if !isTable {
		return nil, errorf("evaluate returned %s; %s", describe(r.value), wanted)
	}
	r.session.sandbox.fill(list)
	if list.MaxN() == 0 {
		if key, _ := list.Next(lua.LNil); key != lua.LNil {
			return nil, &Error{
				Text: "evaluate returned a table that is not a list; " + wanted,
				Hint: "Its labels stay here, but Sveltos' controller would read this as no cluster and remove them.",
			}
		}
	}
	entries := make([]Entry, 0, list.MaxN())
	for i := range cap(entries) {
		switch item := list.RawGetInt(i + 1).(type) {
		case *lua.LNilType:
		case *lua.LTable:
			entries = append(entries, r.entry(item))
		default:
			entries = append(entries, Entry{Problem: "an entry is " + describe(item) + ", not {namespace, name, kind}"})
		}
	}
	return entries, nil
}

func (r Result) entry(table *lua.LTable) (entry Entry) {
	read := func(key string) string {
		value := r.field(table, key)
		text, _ := value.(lua.LString)
		if text == "" {
			entry.Problem = fmt.Sprintf("an entry has %s as its %s", describe(value), key)
		}
		return string(text)
	}
	kind, namespace, name := read("kind"), read("namespace"), read("name")
	entry.Kind, entry.Namespace, entry.Name = kind, namespace, name
	return entry
}

func (r Result) field(table *lua.LTable, name string) lua.LValue {
	value := r.session.sandbox.rawGet(table, name)
	if value != lua.LNil {
		return value
	}
	if content := r.session.sandbox.lazy(table); content != nil && content.place == constructed {
		for _, slot := range content.slots {
			if slot.value != lua.LNil && strings.EqualFold(slot.key, name) {
				return slot.value
			}
		}
		return lua.LNil
	}
	r.session.sandbox.fill(table)
	for key, candidate := table.Next(lua.LNil); key != lua.LNil; key, candidate = table.Next(key) {
		if text, isText := key.(lua.LString); isText && strings.EqualFold(string(text), name) {
			return candidate
		}
	}
	return lua.LNil
}

func (r Result) keysBesides(table *lua.LTable, name string) (keys []string) {
	r.session.sandbox.fill(table)
	table.ForEach(func(key, _ lua.LValue) {
		if text := lua.LVAsString(key); !strings.EqualFold(text, name) {
			keys = append(keys, text)
		}
	})
	slices.Sort(keys)
	return keys
}

func describe(value lua.LValue) string {
	switch value {
	case lua.LNil:
		return "nil"
	case lua.LString(""):
		return "an empty string"
	}
	return "a " + value.Type().String()
}

// Matches evaluates the loaded script for a result of the form {matching = bool}.
func (s *Session) Matches(input Input) (bool, error) {
	result, err := s.Evaluate(input)
	if err != nil {
		return false, err
	}
	verdict, err := result.Verdict("matching")
	if verdict.BadMessage {
		err = errorf("%s", verdict.Message)
	}
	return verdict.Holds, err
}
