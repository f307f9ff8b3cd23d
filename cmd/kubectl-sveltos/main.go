// Command kubectl-sveltos is the kubectl plugin.
package main

import (
	"os"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin"
)

func main() { os.Exit(plugin.Main(os.Args, os.Stdin, os.Stdout, os.Stderr)) }
