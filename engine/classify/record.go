package classify

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// RecordAnnotation holds a cluster's Record. docs/formats.md describes it.
const RecordAnnotation = "kubectl-sveltos.io/labels"

const recordVersion = 1

// Record says who owns which label of a cluster, by key.
type Record map[string]Holding

// Holding is one classifier's hold on one label.
type Holding struct {
	Owner string `json:"owner"`
	// From is where the owner was read: FromFiles or FromCluster.
	From string `json:"from"`
	// Value is what the owner set. Any other value on the cluster was set by hand since.
	Value string `json:"value"`
	// Replaced is a value set by hand, to put back when no classifier wants the key.
	Replaced *string `json:"replaced,omitempty"`
	// Awaits has the kinds, with spaces between them, that were gone and have had no object since.
	Awaits string `json:"awaits,omitempty"`
}

// Equal reports whether two holdings say the same.
func (h Holding) Equal(other Holding) bool {
	if h.Replaced != nil && other.Replaced != nil && *h.Replaced == *other.Replaced {
		h.Replaced = other.Replaced
	}
	return h == other
}

func (r Record) hasOwner(owner string) bool {
	for _, holding := range r {
		if holding.Owner == owner {
			return true
		}
	}
	return false
}

// isByHand reports whether someone set the value that a cluster has. before is the hold that was on record, if any.
func (h Holding) isByHand(value string, before Holding) bool {
	return before.Owner == "" || value != before.Value && value != h.Value
}

// Where an owner came from.
const (
	FromFiles   = "files"
	FromCluster = "cluster"
)

// RecordOf returns a cluster's record, which is nil if it has none.
func RecordOf(cluster *object.Object) (Record, error) {
	if cluster.Content.Get("metadata", "annotations", RecordAnnotation) == nil {
		return nil, nil
	}
	text, _ := cluster.Annotation(RecordAnnotation)
	var stored struct {
		Version int    `json:"version"`
		Keys    Record `json:"keys"`
	}
	err := json.Unmarshal([]byte(text), &stored)
	switch {
	case stored.Version > recordVersion:
		return nil, fmt.Errorf("it has version %d, which needs a newer kubectl-sveltos", stored.Version)
	case err != nil:
		return nil, err
	case stored.Version != recordVersion || stored.Keys == nil:
		return nil, errors.New("it lacks its version or its keys")
	}
	for key, holding := range stored.Keys {
		if holding.Owner == "" || holding.From != FromFiles && holding.From != FromCluster {
			return nil, fmt.Errorf("it does not say who owns %q", key)
		}
	}
	return stored.Keys, nil
}

// String returns the record as it is stored.
func (r Record) String() string {
	// Written by hand because a run encodes one for each cluster, and reflection shows in profiles.
	text := append(make([]byte, 0, 32+112*len(r)), `{"version":`+strconv.Itoa(recordVersion)+`,"keys":{`...)
	for i, key := range keysOf(r) {
		if i > 0 {
			text = append(text, ',')
		}
		holding := r[key]
		text = appendJSON(text, "", key)
		text = appendJSON(text, `:{"owner":`, holding.Owner)
		text = appendJSON(text, `,"from":`, holding.From)
		text = appendJSON(text, `,"value":`, holding.Value)
		if holding.Replaced != nil {
			text = appendJSON(text, `,"replaced":`, *holding.Replaced)
		}
		if holding.Awaits != "" {
			text = appendJSON(text, `,"awaits":`, holding.Awaits)
		}
		text = append(text, '}')
	}
	return string(append(text, "}}"...))
}

func appendJSON(text []byte, before, value string) []byte {
	text = append(text, before...)
	if strings.ContainsFunc(value, func(r rune) bool { return r < '-' || r > 'z' || r == '\\' }) {
		escaped, _ := json.Marshal(value) // a string always encodes
		return append(text, escaped...)
	}
	return append(append(append(text, '"'), value...), '"')
}
