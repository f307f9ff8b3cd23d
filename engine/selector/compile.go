package selector

import (
	"fmt"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
)

// Compiler compiles the selectors and scripts of one object, and collects what is wrong with them.
type Compiler struct {
	Scripts  *script.Runtime
	Owner    *object.Object
	Findings []finding.Finding
}

// Script is Lua with the field that it is written in.
type Script struct {
	*script.Lua
	Field string
}

// LoadsCode reports whether the script, which may be nil, can run text as code.
func (s *Script) LoadsCode() bool { return s != nil && len(s.Reads("loadstring")) > 0 }

// Rule is CEL with the field that it is written in.
type Rule struct {
	*script.CEL
	Name, Field string
}

// Failure is an error in a script or a rule.
type Failure struct {
	*script.Error
	Field string
	// What names the script or the rule for the user.
	What string
}

// Fail returns an error as a failure of the script.
func (s *Script) Fail(err error) *Failure {
	return &Failure{script.AsError(err), s.Field, s.Field[strings.LastIndex(s.Field, ".")+1:]}
}

// Fail returns an error as a failure of the rule.
func (r Rule) Fail(err error) *Failure { return &Failure{script.AsError(err), r.Field, r.String()} }

func (r Rule) String() string {
	if r.Name == "" {
		return "the CEL rule"
	}
	return fmt.Sprintf("the CEL rule %q", r.Name)
}

// Finding points at the failing line in the owner's file. event completes "<the script> …".
func (f *Failure) Finding(code finding.Code, owner *object.Object, event string) finding.Finding {
	return code.New("%s %s: %s", f.What, event, f.Error.Error()).InScript(owner, f.Field, f.Line).Hinting(f.Hint)
}

// Invalid reports a field that cannot be used.
func (c *Compiler) Invalid(field, format string, args ...any) {
	c.Findings = append(c.Findings, finding.InvalidField.New(format, args...).At(c.Owner, field))
}

// Broken reports whether anything compiled so far cannot be used.
func (c *Compiler) Broken() bool { return finding.AnyAtLeast(c.Findings, finding.Error) }

// Lua compiles a script. It returns nil for an empty one, and for one that does not compile.
func (c *Compiler) Lua(field, source string) *Script {
	if source == "" {
		return nil
	}
	compiled, err := c.Scripts.Lua(source)
	result := &Script{compiled, field}
	switch {
	case err != nil:
		c.Findings = append(c.Findings, result.Fail(err).Finding(finding.ScriptSyntax, c.Owner, "does not compile"))
	case !compiled.MaySet("evaluate"):
		c.Findings = append(c.Findings, finding.NoEvaluate.New("%s defines no global function evaluate", field).At(c.Owner, field))
	default:
		return result
	}
	return nil
}

// Rules compiles the entries of an evaluateCEL field. warning is added to the hint for a broken one.
func (c *Compiler) Rules(field string, specs []api.CELRule, warning string) []Rule {
	var rules []Rule
	for i, spec := range specs {
		source, variable, key := spec.Rule, "resource", "rule"
		if source == "" && spec.Expression != "" {
			source, variable, key = spec.Expression, "object", "expression"
		}
		compiled, err := c.Scripts.CEL(source, variable)
		if err != nil && key == "expression" { // the spelling may be half corrected
			if other, otherErr := c.Scripts.CEL(source, "resource"); otherErr == nil {
				compiled, err = other, nil
			}
		}
		rule := Rule{compiled, spec.Name, fmt.Sprintf("%s[%d].%s", field, i, key)}
		if err != nil {
			c.Findings = append(c.Findings, rule.Fail(err).Finding(finding.ScriptSyntax, c.Owner, "does not compile").
				Hinting("The object is the variable `resource`."+warning))
			continue
		}
		rules = append(rules, rule)
	}
	return rules
}

// AnyHolds reports whether one of the rules holds for the object. As in Sveltos, a rule that
// fails is false and the next is tried; a failure is returned if none holds.
func AnyHolds(s *script.Session, rules []Rule, o *object.Object) (holds bool, first *Failure) {
	for _, rule := range rules {
		holds, err := s.Holds(rule.CEL, o)
		if holds {
			return true, nil
		}
		if err != nil {
			first = graver(first, rule.Fail(err))
		}
	}
	return false, first
}

// graver returns the first of two failures, unless that is nil, or only an absent field and the second is not.
func graver(first, second *Failure) *Failure {
	if first == nil || first.Absent && !second.Absent {
		return second
	}
	return first
}
