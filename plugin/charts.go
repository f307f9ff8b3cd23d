package plugin

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/helm"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/kinds"
)

// chartSource is where a command's Helm charts come from.
type chartSource struct {
	// offered is set for a command that renders charts, and so has the flags.
	offered bool
	folders []string
	fetch   bool
	// helm is nil until the flags are checked, and stays so if they are not offered.
	helm render.Helm
	// drawing is held by the download whose bar is shown.
	drawing sync.Mutex
}

// withCharts adds --charts and --fetch-charts.
func (j *job) withCharts() *job {
	c := &j.charts
	c.offered = true
	flags := j.cmd.Flags()
	flags.StringArrayVar(&c.folders, "charts", nil, "a folder of Helm charts, as archives or folders; repeatable")
	flags.BoolVar(&c.fetch, "fetch-charts", false, "download the charts that are not at hand from their repositories, into a cache")
	_ = j.cmd.MarkFlagDirname("charts")
	return j
}

// tools returns the renderers that the engine does not link itself.
func (j *job) tools(kustomize render.Kustomize) render.Tools {
	return render.Tools{Kustomize: kustomize, Helm: j.charts.helm, Builtin: new(kinds.Catalog).Schema}
}

// openCharts sets charts.helm. It needs the limits on scripts, so the other flags are checked first.
func (j *job) openCharts() error {
	c := &j.charts
	if !c.offered {
		return nil
	}
	if slices.Contains(c.folders, "") {
		return errors.New("--charts: a path is empty")
	}
	options := helm.Options{Folders: c.folders, Fetch: c.fetch, Limits: j.options.Scripts}
	if caches, err := os.UserCacheDir(); err == nil {
		options.Cache = filepath.Join(caches, "kubectl-sveltos", "charts")
	}
	if isTerminal(j.ErrOut) {
		options.Progress = j.showDownload
	}
	charts := helm.New(options)
	if err := charts.CheckFolders(); err != nil {
		return fmt.Errorf("--charts: %w", err)
	}
	c.helm = charts
	return nil
}

// showDownload draws a bar, unless another download's is on the line.
func (j *job) showDownload(what string, size int64) (progress io.Writer, done func()) {
	if size == 0 || !j.charts.drawing.TryLock() {
		return io.Discard, func() {}
	}
	bar := progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(j.ErrOut), progressbar.OptionSetDescription(phrase.Printable(what)),
		progressbar.OptionShowBytes(true), progressbar.OptionShowCount(), // without the count, a download of unknown size shows nothing
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	return bar, func() {
		_ = bar.Finish()
		j.charts.drawing.Unlock()
	}
}
