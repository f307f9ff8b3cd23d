package helm

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/script"
)

// loadedChart implements render.Chart.
type loadedChart struct {
	chart    *chart.Chart
	runtime  *script.Runtime
	memory   int64
	overruns script.Overruns
	// switchKeys are the keys of the values that can decide which dependencies are enabled.
	switchKeys map[string]bool
	// programs holds a *program for each digest of those values.
	programs     sync.Map
	shared       compiled
	tellsUpgrade bool
}

func (c *Charts) newChart(loaded *chart.Chart) *loadedChart {
	switchKeys := map[string]bool{}
	addSwitchKeys(switchKeys, loaded)
	return &loadedChart{
		chart: loaded, runtime: c.runtime, memory: c.options.Limits.Memory, switchKeys: switchKeys, tellsUpgrade: tellsUpgrade(loaded),
	}
}

// TellsUpgrade reports whether a template names a field of .Release that differs in an upgrade.
func (c *loadedChart) TellsUpgrade() bool { return c.tellsUpgrade }

func tellsUpgrade(c *chart.Chart) bool {
	return slices.ContainsFunc(c.Dependencies(), tellsUpgrade) || slices.ContainsFunc(c.Templates, func(file *common.File) bool {
		names := func(field string) bool { return bytes.Contains(file.Data, []byte(field)) }
		return !strings.HasSuffix(file.Name, "NOTES.txt") && (names(".IsInstall") || names(".IsUpgrade") || names("Release.Revision"))
	})
}

// Render returns the files under crds/, and then the templates' outputs in the order of their paths.
// A blank one is left out, unless it has asked for an API.
func (c *loadedChart) Render(ctx context.Context, install render.Install) ([]render.Manifest, error) {
	capabilities, err := capabilitiesOf(install.KubeVersion)
	if err != nil {
		return nil, err
	}
	if err := c.checkInstallable(install, capabilities); err != nil {
		return nil, err
	}
	values := copyTable(install.Values)
	var place atomic.Pointer[string]
	place.Store(new(c.chart.Name()))
	task := script.Task{Name: fmt.Sprintf("chart %p", c), Overruns: &c.overruns}
	rendered, err := script.Run(ctx, c.runtime, task, func(session *script.Session) (outcome, error) {
		r := &run{session: session, memory: c.memory, place: &place, install: install, capabilities: capabilities}
		manifests, err := c.render(r, values)
		return outcome{manifests, err}, nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", *place.Load(), err)
	}
	return rendered.manifests, rendered.err
}

// Texts returns the files that templates can read or are made of.
func (c *loadedChart) Texts() []string { return textsOf(c.chart) }

func textsOf(c *chart.Chart) []string {
	texts := []string{fmt.Sprint(*c.Metadata, c.Values)}
	for _, file := range slices.Concat(c.Templates, c.Files) {
		texts = append(texts, file.Name, string(file.Data))
	}
	for _, dependency := range c.Metadata.Dependencies {
		texts = append(texts, dependency.Alias)
	}
	for _, dependency := range c.Dependencies() {
		texts = append(texts, textsOf(dependency)...)
	}
	return texts
}

// outcome keeps the chart's errors, which name their place, apart from a limit's, which do not.
type outcome struct {
	manifests []render.Manifest
	err       error
}

// run is one rendering.
type run struct {
	session *script.Session
	memory  int64
	// place is the file, or the file and line, that was last begun.
	place        *atomic.Pointer[string]
	install      render.Install
	capabilities common.Capabilities
}

func (c *loadedChart) render(r *run, given table) ([]render.Manifest, error) {
	p, err := c.program(r, given)
	if err != nil {
		return nil, err
	}
	values, err := withDefaults(p.chart, given, nullsDelete)
	if err != nil {
		return nil, err
	}
	if !r.install.SkipSchemaValidation {
		if err := c.shared.validate(p.chart, values); err != nil {
			return nil, err
		}
	}
	return p.execute(r, values, p.fixedFor(r, given))
}

// program returns the chart as compiled for the dependencies that values enable. A failure is not kept, since it may be a limit's.
func (c *loadedChart) program(r *run, values table) (*program, error) {
	switches := onlyKeys(values, c.switchKeys)
	key := object.Digest(switches)
	if known, isKnown := c.programs.Load(key); isKnown {
		return known.(*program), nil
	}
	resolved, err := (&resolver{stopped: r.session.Stopped}).resolve(c.chart, switches)
	if err != nil {
		return nil, err
	}
	p, err := c.shared.compile(r, resolved)
	if err == nil {
		c.programs.Store(key, p)
	}
	return p, err
}

const maxReleaseName = 53

func (c *loadedChart) checkInstallable(install render.Install, capabilities common.Capabilities) error {
	metadata := c.chart.Metadata
	validName := len(install.Name) <= maxReleaseName && len(validation.IsDNS1123Subdomain(install.Name)) == 0
	switch {
	case isLibrary(c.chart):
		return fmt.Errorf("%s/Chart.yaml: a library chart cannot be installed", metadata.Name)
	case !validName && !marker.In(install.Name):
		return fmt.Errorf("the release name %q is not a DNS name of at most %d characters", install.Name, maxReleaseName)
	case install.KubeVersion != "" && metadata.KubeVersion != "" && !inRange(capabilities.KubeVersion.String(), metadata.KubeVersion):
		return fmt.Errorf("%s/Chart.yaml: the chart needs Kubernetes %s, and the cluster has %s",
			metadata.Name, metadata.KubeVersion, install.KubeVersion)
	}
	return checkVendored(c.chart)
}

func isLibrary(c *chart.Chart) bool { return strings.EqualFold(c.Metadata.Type, "library") }
