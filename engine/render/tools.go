// Package render works out what Sveltos would deploy for one profile on one cluster.
package render

import (
	"context"
	"errors"
	"io/fs"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// Tools are the renderers that the plugin passes in, so that the function links neither. Without
// one, what needs it is a Gap. Both are safe for concurrent use, and keep to the limits on scripts.
type Tools struct {
	Kustomize Kustomize
	Helm      Helm
	// Builtin returns the OpenAPI schema of one of Kubernetes' own kinds, or nil. It may hold itself.
	Builtin func(apiVersion, kind string) object.Fields
}

// Errors that a tool wraps to say that it could not see something. Any other error is one on
// which Sveltos would fail too, or a limit.
var (
	// ErrRemote is for a build that needs the network, or a chart whose dependencies do.
	ErrRemote = errors.New("it needs the network")
	// ErrNotAtHand is for a chart that is in no folder or cache, and was not fetched.
	ErrNotAtHand = errors.New("the chart is not at hand")
)

// Errors that Helm wraps to say which field of a release is wrong.
var (
	ErrNoSuchVersion = errors.New("no such version")
	ErrRefusedValues = errors.New("the values do not fit")
)

// Kustomize builds and patches as Sveltos does.
type Kustomize interface {
	// Unpack returns the files of a kustomize.tar.gz.
	Unpack(archive []byte) (world.Tree, error)
	// Inputs returns, without building, files and folders that hold all that Build may read.
	Inputs(tree fs.FS, folder string, components []string) []string
	// Build builds a folder's kustomization.yaml with more components, and returns the YAML of each object.
	Build(ctx context.Context, tree fs.FS, folder string, components []string) ([]string, error)
	// PatchEach patches a policyRef's resources, each alone. It changes none of them in place.
	PatchEach(ctx context.Context, resources []object.Fields, patches []api.Patch) ([]object.Fields, error)
	// PatchAll patches a release's manifests together, and returns them as one YAML stream.
	PatchAll(ctx context.Context, manifests string, patches []api.Patch) (string, error)
}

// Helm finds charts.
type Helm interface {
	// Find returns a chart of an HTTP or OCI repository. It is cheap to ask for one again.
	Find(ctx context.Context, address ChartAddress) (Chart, error)
	// Load returns the chart in a folder, or archive, of a source's files.
	Load(tree fs.FS, path string) (Chart, error)
}

// ChartAddress says where a chart is published.
type ChartAddress struct {
	Repository string
	// Name has no prefix for the repository's name.
	Name string
	// Version may be empty or a range, as Helm takes it.
	Version   string
	PlainHTTP bool
}

// Chart is a loaded Helm chart.
type Chart interface {
	// Render returns the manifests that installing the chart makes, hooks too, in Helm's order of
	// files. The same arguments give the same text. It does not change the values.
	Render(ctx context.Context, install Install) ([]Manifest, error)
	// TellsUpgrade reports whether it may render an upgrade otherwise than an install.
	TellsUpgrade() bool
	// Texts returns the text of each of its files, and of its dependencies'.
	Texts() []string
}

// Install is what a chart is rendered for.
type Install struct {
	Namespace, Name string
	Values          object.Fields
	// KubeVersion is the cluster's, or "" if that is not known.
	KubeVersion          string
	SkipSchemaValidation bool
	// HasVariables is set if the values hold a ${…}. The chart may print one, and must not examine it.
	HasVariables bool
	// AllAPIs has the cluster serve each API that the chart asks for, and not only Kubernetes' own.
	AllAPIs bool
	// Upgrade renders the release's second revision.
	Upgrade bool
}

// Manifest is the output of one file of a chart.
type Manifest struct {
	// File is its path, starting with the chart's name.
	File string
	Text string
	// CRDs is set for a file under crds/, which Helm installs and never deletes.
	CRDs bool
	// AsksForAPI is set if the file asked for an API that a cluster may or may not serve.
	AsksForAPI bool
}
