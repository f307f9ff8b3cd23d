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
)

// chartFlags say where a command's Helm charts come from.
type chartFlags struct {
	job     *job
	folders []string
	fetch   bool
	// drawing is held by the download whose bar is shown.
	drawing sync.Mutex
}

// withCharts adds --charts and --fetch-charts.
func (j *job) withCharts() *chartFlags {
	c := &chartFlags{job: j}
	flags := j.cmd.Flags()
	flags.StringArrayVar(&c.folders, "charts", nil, "a folder of Helm charts, as archives or folders; repeatable")
	flags.BoolVar(&c.fetch, "fetch-charts", false, "download the charts that are not at hand from their repositories, into a cache")
	_ = j.cmd.MarkFlagDirname("charts")
	return c
}

// helm returns the charts for one run. Call it once the job's flags are checked, since it takes the limits on scripts.
func (c *chartFlags) helm() (render.Helm, error) {
	if slices.Contains(c.folders, "") {
		return nil, errors.New("--charts: a path is empty")
	}
	options := helm.Options{Folders: c.folders, Fetch: c.fetch, Limits: c.job.options.Scripts}
	if caches, err := os.UserCacheDir(); err == nil {
		options.Cache = filepath.Join(caches, "kubectl-sveltos", "charts")
	}
	if isTerminal(c.job.ErrOut) {
		options.Progress = c.showDownload
	}
	charts := helm.New(options)
	if err := charts.CheckFolders(); err != nil {
		return nil, fmt.Errorf("--charts: %w", err)
	}
	return charts, nil
}

// showDownload draws a bar, unless another download's is on the line.
func (c *chartFlags) showDownload(what string, size int64) (progress io.Writer, done func()) {
	if size == 0 || !c.drawing.TryLock() {
		return io.Discard, func() {}
	}
	bar := progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(c.job.ErrOut), progressbar.OptionSetDescription(phrase.Printable(what)),
		progressbar.OptionShowBytes(true), progressbar.OptionShowCount(), // without the count, a download of unknown size shows nothing
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	return bar, func() {
		_ = bar.Finish()
		c.drawing.Unlock()
	}
}
