package kustomize

import (
	"io"
	"log"
	"os"
)

// Quiet keeps kustomize's remarks on deprecated fields from the user. It prints them straight to the process' standard
// error, so call this only before any work starts, and only if whoever else writes there holds on to the file already.
func Quiet() {
	log.SetOutput(io.Discard)
	if discard, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		os.Stderr = discard
	}
}
