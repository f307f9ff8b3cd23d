// Command release packages what the Makefile has built:
//
//	release krew CHECKSUMS VERSION [URL]   print the krew manifest of the archives
//	release image PROGRAM ARCH VERSION DIR write an OCI image of one static Linux program
package main

import (
	"errors"
	"log"
	"os"
	"strings"
)

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	switch {
	case len(args) >= 3 && args[0] == "krew":
		return writeKrewManifest(os.Stdout, args[1], args[2], strings.Join(args[3:], ""))
	case len(args) == 5 && args[0] == "image":
		return writeImage(args[1], args[2], args[3], args[4])
	}
	return errors.New("usage: release krew CHECKSUMS VERSION [URL] | release image PROGRAM ARCH VERSION DIR")
}
