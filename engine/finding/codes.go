package finding

import (
	"fmt"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// Code names a kind of finding. Codes are stable: users put them in flags and annotations.
type Code string

// rules is the source of docs/findings.md, in that page's order.
var rules = slices.Concat(inputRules, scriptRules, labelRules, profileRules, contentRules, generatedRules, gateRules, checkRules)

// Rule documents a code.
type Rule struct {
	Code     Code
	Severity Severity
	Cause    string
	Fix      string
	// Gate is set for codes that an annotation cannot silence, since the author of a change
	// writes its annotations too.
	Gate bool
}

// Rules returns every code's rule.
func Rules() []Rule { return slices.Clone(rules) }

// Rule returns the code's rule, or the zero Rule for a code that does not exist.
func (c Code) Rule() Rule {
	for _, rule := range rules {
		if rule.Code == c {
			return rule
		}
	}
	return Rule{}
}

// ParseCodes returns names as codes, and refuses one that is none.
func ParseCodes(names []string) ([]Code, error) {
	var codes []Code
	for _, name := range names {
		if Code(name).Rule().Code == "" {
			return nil, fmt.Errorf("%q is not the code of a finding%s", name, phrase.Suggest(name, CodeNames()))
		}
		codes = append(codes, Code(name))
	}
	return codes, nil
}

// CodeNames returns every code as text.
func CodeNames() []string {
	names := make([]string, len(rules))
	for i, rule := range rules {
		names[i] = string(rule.Code)
	}
	return names
}
