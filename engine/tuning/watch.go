package tuning

import (
	"os"
	"runtime/debug"
)

// ForWatch goes further than ForLive. A watch holds the whole fleet for months, and a change makes little garbage.
func ForWatch() {
	const watchPercent = 35
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(watchPercent)
	}
}
