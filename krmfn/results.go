package krmfn

import (
	"encoding/json"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// result is an entry of `results`, as the KRM functions specification has it.
type result struct {
	Message     string            `json:"message"`
	Severity    finding.Severity  `json:"severity"`
	ResourceRef *resourceRef      `json:"resourceRef,omitempty"`
	Field       *field            `json:"field,omitempty"`
	File        *file             `json:"file,omitempty"`
	Tags        map[string]string `json:"tags"`
}

type resourceRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

type field struct {
	Path string `json:"path"`
}

type file struct {
	Path  string `json:"path"`
	Index int    `json:"index,omitempty"`
}

// encodeResults returns findings as the JSON of `results`, or nil for none.
func encodeResults(findings []finding.Finding) (json.RawMessage, error) {
	if len(findings) == 0 {
		return nil, nil
	}
	results := make([]result, len(findings))
	for i, f := range findings {
		// kpt prints a message as it is.
		r := result{Message: phrase.Printable(f.Sentence()), Severity: f.Severity, Tags: map[string]string{"code": string(f.Code)}}
		if f.Field != "" {
			r.Field = &field{f.Field}
		}
		if o := f.Subject; o != nil {
			r.ResourceRef = &resourceRef{o.APIVersion(), o.Kind.Name, o.Namespace, o.Name}
			if o.Origin.Locator == nil { // otherwise the item named no file of its own
				r.File = &file{o.Origin.File, o.Origin.Index}
			}
		}
		if f.Cluster != "" {
			r.Tags["cluster"] = f.Cluster
		}
		results[i] = r
	}
	return json.Marshal(results)
}
