package manifest

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// editJSON rewrites an object's metadata, keeping the order of its keys and its indentation.
func editJSON(text []byte, changes []Change) ([]byte, error) {
	members, _, err := jsonMembers(text)
	if err != nil {
		return nil, err
	}
	place := members[slices.IndexFunc(members, func(m member) bool { return m.name == "metadata" })].value
	metadata := text[place.start:place.end]
	for _, change := range changes {
		var value []byte
		if change.Value != nil {
			value, _ = json.Marshal(*change.Value) // a string always encodes
		}
		metadata = setJSON(metadata, value, string(change.Section), change.Key)
	}
	if lines := bytes.SplitN(text[place.start:place.end], newline, 3); len(lines) == 3 {
		lead := func(line []byte) string { return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))]) }
		prefix := lead(text[bytes.LastIndexByte(text[:place.start], '\n')+1:])
		var indented bytes.Buffer
		if err := json.Indent(&indented, metadata, prefix, strings.TrimPrefix(lead(lines[1]), prefix)); err != nil {
			return nil, err
		}
		metadata = bytes.ReplaceAll(indented.Bytes(), newline, []byte(lineEnding(text)))
	}
	return slices.Concat(text[:place.start], metadata, text[place.end:]), nil
}

// setJSON returns a JSON object with the value at path. A nil value removes it, and with it
// any object that this empties.
func setJSON(text, value []byte, path ...string) []byte {
	if len(path) == 0 {
		return value
	}
	members, _, _ := jsonMembers(text) // null and nothing have no members
	if !slices.ContainsFunc(members, func(m member) bool { return m.name == path[0] }) {
		members = append(members, member{name: path[0]})
	}
	var entries [][]byte
	for _, m := range members {
		child := text[m.value.start:m.value.end]
		if m.name == path[0] {
			child = setJSON(child, value, path[1:]...)
		}
		if child != nil {
			name, _ := json.Marshal(m.name)
			entries = append(entries, slices.Concat(name, []byte(":"), child))
		}
	}
	if len(entries) == 0 {
		return nil
	}
	return slices.Concat([]byte("{"), bytes.Join(entries, []byte(",")), []byte("}"))
}
