// Package schema tells what an API server would make of an object: which fields it would drop
// or default, and why it would refuse it.
package schema

import (
	"context"
	"embed"
	"encoding/json"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// Node is the part of an OpenAPI schema that decides what a server accepts.
type Node struct {
	Type       string           `json:"type,omitempty"`
	Format     string           `json:"format,omitempty"`
	Properties map[string]*Node `json:"properties,omitempty"`
	Required   []string         `json:"required,omitempty"`
	Items      *Node            `json:"items,omitempty"`
	Values     *Node            `json:"additionalProperties,omitempty"`

	Default   any      `json:"default,omitempty"`
	Enum      []any    `json:"enum,omitempty"`
	Pattern   string   `json:"pattern,omitempty"`
	MinLength *int64   `json:"minLength,omitempty"`
	MaxLength *int64   `json:"maxLength,omitempty"`
	MinItems  *int64   `json:"minItems,omitempty"`
	Minimum   *float64 `json:"minimum,omitempty"`
	Maximum   *float64 `json:"maximum,omitempty"`

	IntOrString bool     `json:"x-kubernetes-int-or-string,omitempty"`
	Open        bool     `json:"x-kubernetes-preserve-unknown-fields,omitempty"`
	ListKeys    []string `json:"x-kubernetes-list-map-keys,omitempty"`
	Rules       []struct {
		Rule    string `json:"rule"`
		Message string `json:"message,omitempty"`
	} `json:"x-kubernetes-validations,omitempty"`
}

// SpecOf returns the schema of `spec` at one version of a CRD, or nil if it has none that we can read.
func SpecOf(crd object.Fields, version string) *Node {
	for _, served := range crd.Maps("spec", "versions") {
		if spec := served.Map("schema", "openAPIV3Schema", "properties", "spec"); served.String("name") == version && spec != nil {
			if node, err := api.Decode[*Node](spec); err == nil {
				return node
			}
		}
	}
	return nil
}

// builtin holds the spec of each kind that is checked; `make generate` writes Sveltos' kinds.
//
//go:embed builtin/*.json
var builtin embed.FS

// PropertyClassifierCRD is the CRD of our own classifier kind.
//
//go:embed propertyclassifiers.yaml
var PropertyClassifierCRD string

// Kinds are the kinds that have a built-in schema.
var Kinds = slices.Concat(api.ClassifierKinds, api.ProfileKinds, []object.Kind{api.ClusterProperty})

// CRDName returns the name of the CRD of one of Kinds.
func CRDName(kind object.Kind) string {
	plural := strings.ToLower(kind.Name) + "s"
	if stem, is := strings.CutSuffix(plural, "ys"); is {
		plural = stem + "ies"
	}
	return plural + "." + kind.Group
}

// Catalog finds schemas. A CRD that its Lister has outranks the built-in schema.
type Catalog struct {
	crds  object.Lister
	roots parallel.Memo[string, *Node]
}

// NewCatalog returns a Catalog that looks for CRDs in crds.
func NewCatalog(crds object.Lister) *Catalog { return &Catalog{crds: crds} }

// rootOf returns the schema of a whole object.
func (c *Catalog) rootOf(ctx context.Context, o *object.Object) *Node {
	_, version, _ := strings.Cut(o.APIVersion(), "/")
	return c.roots.Get(o.Kind.Name+"/"+version, func() *Node {
		// Many users may not read CRDs; the built-in schema serves them.
		if crd, _ := object.Get(ctx, c.crds, object.Ref{Kind: api.CRD, Name: CRDName(o.Kind)}); crd != nil {
			if spec := SpecOf(crd.Content, version); spec != nil {
				return envelope(spec)
			}
		}
		return envelope(Builtin(o.Kind))
	})
}

var builtins parallel.Memo[object.Kind, *Node]

// Builtin returns the built-in schema of the spec of one of Kinds.
func Builtin(kind object.Kind) *Node {
	if kind == api.Profile {
		kind = api.ClusterProfile // the generator checks that they are the same
	}
	return builtins.Get(kind, func() (spec *Node) {
		if spec = generatorSpec(kind); spec != nil {
			return spec
		}
		text, err := builtin.ReadFile("builtin/" + kind.Name + ".json")
		if err == nil {
			err = json.Unmarshal(text, &spec)
		}
		if err != nil {
			panic("the built-in schema of " + kind.Name + ": " + err.Error())
		}
		return spec
	})
}
