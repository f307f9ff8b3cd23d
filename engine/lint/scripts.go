package lint

import (
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/health"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/selector"
)

func classifierScripts(c *classify.Classifier) []finding.Finding {
	findings := objUses(c.Object, c.Script, false)
	for _, s := range c.Selectors {
		findings = append(findings, objUses(c.Object, s.Lua, c.Kind == api.Classifier)...)
	}
	return findings
}

// objUses finds a read of `obj` where it is nil: anywhere unless isSet, and otherwise at the top level.
func objUses(owner *object.Object, lua *selector.Script, isSet bool) []finding.Finding {
	if lua == nil || lua.MaySet("obj") {
		return nil
	}
	uses := slices.DeleteFunc(lua.Reads("obj"), func(use script.Use) bool { return isSet && !use.TopLevel })
	if len(uses) == 0 {
		return nil
	}
	found := finding.ObjNotSet.New("%s reads the global obj, which Sveltos does not set for this script", lua.Field)
	if isSet {
		found = finding.ObjNotSet.New("%s reads obj outside a function, before Sveltos has set it", lua.Field).
			Hinting("Read it inside evaluate.")
	}
	// A script that does more than index it may be testing whether it is set.
	if slices.ContainsFunc(uses, func(use script.Use) bool { return use.Key == "" }) {
		found = found.As(finding.Warning)
	}
	return []finding.Finding{found.InScript(owner, lua.Field, uses[0].Line)}
}

func checkScript(c *health.Check) []finding.Finding {
	findings := objUses(c.Profile.Object, c.Lua, c.Kind != "")
	if c.Lua == nil || c.Lua.MaySet("metrics") {
		return findings
	}
	var names []string
	for _, query := range c.MetricQueries {
		names = append(names, query.Name)
	}
	for _, use := range c.Lua.Reads("metrics") {
		if use.Key != "" && !slices.Contains(names, use.Key) {
			meant := phrase.Suggest(use.Key, names)
			found := finding.UnknownMetric.New("the check %q reads metrics[%q], which no query defines%s", c.Name, use.Key, meant)
			findings = append(findings, found.InScript(c.Profile.Object, c.Lua.Field, use.Line))
		}
	}
	return findings
}
