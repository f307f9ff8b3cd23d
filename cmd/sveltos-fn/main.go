// Command sveltos-fn is the KRM function.
package main

import (
	"os"

	"github.com/kubectl-sveltos/kubectl-sveltos/krmfn"
)

func main() { os.Exit(krmfn.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
