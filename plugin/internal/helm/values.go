package helm

import (
	"fmt"
	"maps"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// table is Helm's word for a mapping of values.
type table = map[string]any

// nulls says what a null among the values does.
type nulls bool

const (
	// nullsDelete removes the null, with the default that it stands over.
	nullsDelete nulls = false
	nullsStay   nulls = true
)

// copyTable returns a deep copy, never nil. Numbers become float64, as Sveltos parses them.
func copyTable(values table) table { return copyValue(values).(table) }

func copyValue(value any) any {
	return object.MapScalars(value, func(scalar any) any {
		if whole, isWhole := scalar.(int64); isWhole {
			return float64(whole)
		}
		return scalar
	})
}

// withDefaults returns a copy of values, over the defaults of a chart and of its dependencies.
func withDefaults(c *chart.Chart, values table, mode nulls) (table, error) {
	merged := copyTable(values)
	return merged, addDefaults(c, merged, mode)
}

func addDefaults(c *chart.Chart, values table, mode nulls) error {
	for key, fallback := range c.Values {
		// A dependency's nulls are for its own defaults, which come later.
		isDependency := slices.ContainsFunc(c.Dependencies(), func(d *chart.Chart) bool { return d.Name() == key })
		addDefault(values, key, copyValue(fallback), mode, isDependency)
	}
	for _, dependency := range c.Dependencies() {
		own, isTable := tableAt(values, dependency.Name())
		if !isTable {
			return fmt.Errorf("the values of the dependency %s are not a mapping", dependency.Name())
		}
		values[dependency.Name()] = own
		inheritGlobals(own, values)
		if err := addDefaults(dependency, own, mode); err != nil {
			return err
		}
	}
	return nil
}

func addDefault(values table, key string, fallback any, mode nulls, isDependency bool) {
	value, isGiven := values[key]
	given, givenTable := value.(table)
	defaults, defaultTable := fallback.(table)
	switch {
	case !isGiven && mode == nullsStay:
		values[key] = fallback
	case !isGiven && fallback != nil:
		deleteNulls(defaults)
		values[key] = fallback
	case value == nil && mode == nullsDelete:
		delete(values, key)
	case givenTable && defaultTable && (mode == nullsStay || isDependency):
		mergeUnder(given, defaults, nullsStay)
	case givenTable && defaultTable:
		deleteNulls(defaults)
		mergeUnder(given, defaults, nullsDelete)
	}
}

// mergeUnder adds to values what only defaults holds. The two then share tables.
func mergeUnder(values, defaults table, mode nulls) {
	for key, fallback := range defaults {
		value, isGiven := values[key]
		given, givenTable := value.(table)
		inner, defaultTable := fallback.(table)
		switch {
		case !isGiven:
			values[key] = fallback
		case value == nil && fallback != nil && mode == nullsDelete:
			delete(values, key)
		case givenTable && defaultTable:
			mergeUnder(given, inner, mode)
		}
	}
}

func deleteNulls(values table) {
	for key, value := range values {
		if inner, isTable := value.(table); isTable {
			deleteNulls(inner)
		} else if value == nil {
			delete(values, key)
		}
	}
}

// inheritGlobals puts a parent's global values over a dependency's, except where only one of the two is a table.
func inheritGlobals(values, parent table) {
	const global = "global"
	own, ownTable := tableAt(values, global)
	inherited, inheritedTable := tableAt(parent, global)
	if !ownTable || !inheritedTable {
		return
	}
	for key, value := range inherited {
		existing, exists := own[key]
		under, overTable := existing.(table)
		over, isTable := value.(table)
		switch {
		case exists && isTable != overTable:
		case isTable:
			over = maps.Clone(over)
			mergeUnder(over, under, nullsStay)
			own[key] = over
		default:
			own[key] = value
		}
	}
	values[global] = own
}

// tableAt returns the table under a key, or a new one if the key is absent.
func tableAt(values table, key string) (found table, isTable bool) {
	value, exists := values[key]
	if !exists {
		return table{}, true
	}
	found, isTable = value.(table)
	return found, isTable
}
