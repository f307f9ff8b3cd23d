//go:build linux || darwin

// Command measure runs a program, and writes its wall time, peak memory and exit status to
// descriptor 3. It is a process of its own because a child's peak starts from its parent's.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	cmd := exec.CommandContext(context.Background(), os.Args[1], os.Args[2:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		log.Fatal(err)
	}
	elapsed, peak := time.Since(start), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak <<= 10
	}
	_, _ = fmt.Fprintln(os.NewFile(3, "figures"), elapsed.Nanoseconds(), peak, cmd.ProcessState.ExitCode())
}
