package render

import (
	"reflect"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Release is a Helm release as a profile asks for it.
type Release struct {
	Namespace, Name string
	Chart, Version  string
	// KubeVersion is the cluster's, or "".
	KubeVersion string
	// Values are merged from all that is known, with markers for the values of Secrets.
	Values object.Fields
	// SecretValues covers the values that come whole from Secrets, which Values lacks.
	SecretValues string
	Uninstall    bool
	Reuse        Reuse
	// Lineage covers what makes it the same software where its chart is not at hand: the chart's
	// name, the revision of its source, and patches that could delete or rename.
	Lineage string
}

// Path returns namespace/name.
func (r *Release) Path() string { return r.Namespace + "/" + r.Name }

// Reuse says which of a release's earlier values Helm keeps in an upgrade.
type Reuse int

// The ways, which options.upgradeOptions choose.
const (
	// ReuseIfNone keeps them all if the upgrade gives none. It is the default.
	ReuseIfNone Reuse = iota
	ReuseNothing
	// ReuseValues puts the new values over them.
	ReuseValues
	// ReuseDefaults is ReuseValues, and keeps the earlier chart's defaults too.
	ReuseDefaults
)

func reuseOf(upgradeOptions object.Fields) Reuse {
	switch {
	case upgradeOptions.Bool("resetValues"):
		return ReuseNothing
	case upgradeOptions.Bool("reuseValues"):
		return ReuseDefaults
	case upgradeOptions.Bool("resetThenReuseValues"):
		return ReuseValues
	}
	return ReuseIfNone
}

// KeepsValuesOf reports whether an upgrade from old keeps values that r lacks, and whether it then has only old's.
func (r *Release) KeepsValuesOf(old *Release) (kept, only bool) {
	givesNone := len(r.Values) == 0 && r.SecretValues == ""
	if r.Reuse == ReuseNothing || r.Reuse == ReuseIfNone && !givesNone {
		return false, false
	}
	merged := merge(merge(map[string]any{}, old.Values), r.Values)
	differs := func(values map[string]any) bool {
		return len(merged)+len(values) > 0 && !reflect.DeepEqual(merged, values)
	}
	kept = differs(r.Values) || old.SecretValues != "" && r.SecretValues == ""
	only = !differs(old.Values) && (r.SecretValues == "" || r.SecretValues == old.SecretValues)
	return kept, only
}
