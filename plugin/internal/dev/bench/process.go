package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// program is one command line to time.
type program struct {
	args []string
	// stdin is a file, or "". status is the exit status that it must have.
	stdin  string
	status int
	// check, if set, judges the output of the first run.
	check func(stdout []byte) error
}

// figures are a program's wall time and peak memory.
type figures struct {
	time time.Duration
	peak int64
}

func (f figures) String() string { return fmt.Sprintf("%s, %d MiB", short(f.time), f.peak>>20) }

func short(d time.Duration) string {
	switch {
	case d >= time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	case d >= 100*time.Millisecond:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

func ratio(a, b time.Duration) string { return fmt.Sprintf("%.2f", a.Seconds()/b.Seconds()) }

// against returns the ratios of time and of memory.
func (f figures) against(baseline figures) string {
	return fmt.Sprintf("%s / %.2f", ratio(f.time, baseline.time), float64(f.peak)/float64(baseline.peak))
}

func (b *bench) plugin(args ...string) program {
	return program{args: append([]string{filepath.Join(b.bin, "kubectl-sveltos")}, args...)}
}

func (b *bench) once(p program) (f figures, err error) {
	var files [4]*os.File
	for i, name := range []string{"stdout", "stderr", "figures"} {
		if files[i], err = os.Create(filepath.Join(b.dir, name)); err != nil {
			return f, err
		}
		defer func() { _ = files[i].Close() }()
	}
	if files[3], err = os.Open(cmp.Or(p.stdin, os.DevNull)); err != nil {
		return f, err
	}
	defer func() { _ = files[3].Close() }()
	cmd := exec.CommandContext(b.ctx, filepath.Join(b.bin, "bench", "measure"), p.args...)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles, cmd.Stdin = files[0], files[1], files[2:3], files[3]
	if err := cmd.Run(); err != nil {
		return f, err
	}
	read := func(i int) []byte { data, _ := os.ReadFile(files[i].Name()); return data }
	var status int
	if _, err := fmt.Sscan(string(read(2)), &f.time, &f.peak, &status); err != nil || status != p.status {
		return f, fmt.Errorf("%v ended with status %d:\n%.2000s%.2000s", p.args, status, read(1), read(0))
	}
	if p.check != nil {
		err = p.check(read(0))
	}
	return f, err
}

// race runs the programs in turns, and returns each one's medians. Quick ones run more often.
func (b *bench) race(programs ...program) ([]figures, error) {
	const quickFor, mostRuns = 3 * time.Second, 101
	times, peaks := make([][]time.Duration, len(programs)), make([][]int64, len(programs))
	for run, start := 0, time.Now(); run < b.runs || time.Since(start) < quickFor && run < mostRuns; run++ {
		for i := range programs {
			f, err := b.once(programs[i])
			if err != nil {
				return nil, err
			}
			times[i], peaks[i], programs[i].check = append(times[i], f.time), append(peaks[i], f.peak), nil
		}
	}
	medians := make([]figures, len(programs))
	for i := range medians {
		medians[i] = figures{median(times[i]), median(peaks[i])}
	}
	return medians, nil
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }
