// Command bench times whole processes against their baselines, in turns, and prints ratios as
// Markdown tables. docs/performance.md has the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// bench is one run of the benchmarks.
type bench struct {
	ctx context.Context
	// bin holds the programs, and dir the generated input.
	bin, dir string
	sizes    []int
	runs     int
	seed     uint64
}

func main() {
	b := &bench{ctx: context.Background()}
	only := flag.String("only", "sizes,shapes,features,rendering,tenfold,repository,live,watch",
		"the parts to run; also growth (100,000 clusters)")
	sizes := flag.String("sizes", "10,1000,10000", "numbers of clusters")
	flag.IntVar(&b.runs, "runs", 5, "runs of each program, of which the median counts")
	flag.Uint64Var(&b.seed, "seed", 1, "the generator's seed")
	flag.StringVar(&b.dir, "keep", "", "a folder in which to leave the generated input")
	flag.Parse()
	if err := b.run(strings.Split(*only, ","), strings.Split(*sizes, ",")); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(parts, sizes []string) (err error) {
	for _, text := range sizes {
		size, err := strconv.Atoi(text)
		if err != nil {
			return err
		}
		b.sizes = append(b.sizes, size)
	}
	self, err := os.Executable()
	if b.bin = filepath.Dir(filepath.Dir(self)); err == nil && b.dir == "" {
		b.dir, err = os.MkdirTemp("", "bench-")
		defer func() { _ = os.RemoveAll(b.dir) }()
	}
	known := map[string]func() error{
		"sizes": b.bySize, "shapes": b.byShape, "features": b.features, "rendering": b.rendering, "tenfold": b.tenfold,
		"repository": b.repository, "growth": b.growth, "live": b.live, "watch": b.watch,
	}
	for i := 0; err == nil && i < len(parts); i++ {
		if known[parts[i]] == nil {
			return fmt.Errorf("there is no part %q", parts[i])
		}
		err = known[parts[i]]()
	}
	return err
}

func heading(title string, columns ...string) {
	fmt.Printf("\n%s\n\n", title)
	row(columns...)
	fmt.Println(strings.Repeat("| --- ", len(columns)) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }
