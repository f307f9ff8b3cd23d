package api

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
)

// LabelSelector is Kubernetes' label selector.
type LabelSelector struct {
	MatchLabels      map[string]string `json:"matchLabels"`
	MatchExpressions []struct {
		Key      string   `json:"key"`
		Operator string   `json:"operator"`
		Values   []string `json:"values"`
	} `json:"matchExpressions"`
}

// LabelFilter is Sveltos' older way to select by label.
type LabelFilter struct {
	Key       string `json:"key"`
	Operation string `json:"operation"`
	Value     string `json:"value"`
}

// Term is one condition on one label.
type Term struct {
	Key string
	// Values are those of which the label must have one. With none, it must only exist.
	Values []string
	// Negated reverses the condition, so that it holds where the label is absent.
	Negated bool
	// Field is where the term is written, below its selector.
	Field string
}

// Holds reports whether the term holds for a label with that value, or for one that is absent.
func (t Term) Holds(value string, present bool) bool {
	return (present && (len(t.Values) == 0 || slices.Contains(t.Values, value))) != t.Negated
}

// String returns the term as kubectl's -l takes it.
func (t Term) String() string {
	plain, negated := t.Key+" in (", t.Key+" notin ("
	values := strings.Join(t.Values, ",") + ")"
	switch len(t.Values) {
	case 0:
		plain, negated, values = t.Key, "!"+t.Key, ""
	case 1:
		plain, negated, values = t.Key+"=", t.Key+"!=", t.Values[0]
	}
	if t.Negated {
		return negated + values
	}
	return plain + values
}

// Terms are conditions that must all hold.
type Terms []Term

// Failing returns the first term that does not hold for the labels that lookup gives, or nil.
func (terms Terms) Failing(lookup func(key string) (string, bool)) *Term {
	for i := range terms {
		if !terms[i].Holds(lookup(terms[i].Key)) {
			return &terms[i]
		}
	}
	return nil
}

func (terms Terms) String() string {
	texts := make([]string, len(terms))
	for i, term := range terms {
		texts[i] = term.String()
	}
	return strings.Join(texts, ",")
}

// FieldError is a fault at a field, below the one that was being read.
type FieldError struct{ Field, Text string }

// Terms returns the selector's conditions, or why Sveltos would refuse it. What Flux has yet to
// fill in is not judged.
func (s LabelSelector) Terms() (Terms, *FieldError) {
	var terms Terms
	for _, key := range slices.Sorted(maps.Keys(s.MatchLabels)) {
		terms = append(terms, Term{Key: key, Values: []string{s.MatchLabels[key]}, Field: ".matchLabels." + key})
	}
	for i, expression := range s.MatchExpressions {
		field := fmt.Sprintf(".matchExpressions[%d]", i)
		takesValues := expression.Operator == "In" || expression.Operator == "NotIn"
		switch {
		case !takesValues && expression.Operator != "Exists" && expression.Operator != "DoesNotExist":
			text := fmt.Sprintf("the operator %q is not one of In, NotIn, Exists and DoesNotExist", expression.Operator)
			return nil, &FieldError{field + ".operator", text}
		case takesValues && len(expression.Values) == 0:
			return nil, &FieldError{field, "the operator " + expression.Operator + " needs values"}
		case !takesValues && len(expression.Values) > 0:
			return nil, &FieldError{field + ".values", "the operator " + expression.Operator + " takes no values"}
		}
		negated := expression.Operator == "NotIn" || expression.Operator == "DoesNotExist"
		terms = append(terms, Term{Key: expression.Key, Values: expression.Values, Negated: negated, Field: field})
	}
	for _, term := range terms {
		if problem := LabelProblem(term.Key, term.Values...); problem != "" && !HasVariable(term.String()) {
			return nil, &FieldError{term.Field, problem}
		}
	}
	return terms, nil
}

// FilterTerms returns the conditions of labelFilters.
func FilterTerms(filters []LabelFilter) (Terms, *FieldError) {
	terms := make(Terms, len(filters))
	for i, filter := range filters {
		terms[i] = Term{Key: filter.Key, Field: fmt.Sprintf(".labelFilters[%d]", i)}
		terms[i].Negated = filter.Operation == "Different" || filter.Operation == "DoesNotHave"
		switch filter.Operation {
		case "Equal", "Different":
			terms[i].Values = []string{filter.Value}
		case "Has", "DoesNotHave":
		default:
			text := fmt.Sprintf("the operation %q is not one of Equal, Different, Has and DoesNotHave", filter.Operation)
			return nil, &FieldError{terms[i].Field + ".operation", text}
		}
	}
	return terms, nil
}

// LabelProblem says why Kubernetes would refuse a label's key or one of its values, or "".
func LabelProblem(key string, values ...string) string {
	if len(content.IsLabelKey(key)) > 0 {
		return fmt.Sprintf("%q is not a valid label key: after an optional DNS prefix and '/', it must be %s", key, labelGrammar)
	}
	for _, value := range values {
		if len(content.IsLabelValue(value)) > 0 {
			return fmt.Sprintf("%q is not a valid value for the label %s: it must be %s", value, key, labelGrammar)
		}
	}
	return ""
}

const labelGrammar = "at most 63 letters, digits, '-', '_' or '.', with a letter or digit at each end"
