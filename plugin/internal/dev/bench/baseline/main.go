// Command baseline is a function on kyaml's framework that does nothing, with buffered output.
package main

import (
	"bufio"
	"cmp"
	"log"
	"os"

	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/kio"
)

func main() {
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	nothing := framework.ResourceListProcessorFunc(func(*framework.ResourceList) error { return nil })
	streams := &kio.ByteReadWriter{Reader: os.Stdin, Writer: out, KeepReaderAnnotations: true, OmitReaderAnnotations: true}
	if err := cmp.Or(framework.Execute(nothing, streams), out.Flush()); err != nil {
		log.Fatal(err)
	}
}
