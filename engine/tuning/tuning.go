// Package tuning sets the garbage collector up for the kind of run.
package tuning

import (
	"os"
	"runtime/debug"
	"sync"
)

// ForFiles trades memory for time. Parsing makes many times more garbage than it keeps, and with
// Go's defaults a run spends a third of its time collecting it. GOGC in the environment wins.
func ForFiles() {
	if setPercent(filesPercent) {
		ballast()
	}
}

// ForLive trades time, which a live run spends waiting anyway, for memory, which a pod is short of.
func ForLive() { setPercent(livePercent) }

// ForWatch goes further than ForLive. A watch holds the whole fleet for months, and a change makes little garbage.
func ForWatch() { setPercent(watchPercent) }

// setPercent reports whether it has set the percentage, which it leaves to GOGC if that is given.
func setPercent(percent int) bool {
	if os.Getenv("GOGC") != "" {
		return false
	}
	debug.SetGCPercent(percent)
	return true
}

const (
	startPercent = 400
	livePercent  = 60
	watchPercent = 35
	filesPercent = 150
	ballastBytes = 16 << 20
)

// ballast is never touched, so it takes no memory. It keeps a small heap from being collected often.
var ballast = sync.OnceValue(func() []byte { return make([]byte, ballastBytes) })

// The libraries' own initialization fills the smallest heap twice, so this cannot wait for main.
func init() { setPercent(startPercent) }
