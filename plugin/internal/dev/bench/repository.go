package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/dev/fleetgen"
)

const (
	repositoryProfiles = 200
	otherFiles         = 50_000
)

// repository times a plan at the root of a large repository, in which one profile is deleted.
func (b *bench) repository() error {
	git, err := exec.LookPath("git")
	heading("plan --base at the root, with 200 profiles and 50,000 other files", "the other files", "time", "against", "time", "ratio")
	for _, others := range []struct {
		name string
		// manifests is how many of ten files are manifests of other programs.
		manifests int
	}{{"source code", 0}, {"a tenth are manifests", 1}, {"all are manifests", 10}} {
		root := fmt.Sprintf("repository-%d", others.manifests)
		if err = cmp.Or(err, b.writeRepository(root, others.manifests)); err != nil {
			return err
		}
		root = filepath.Join(b.dir, root)
		plan := b.plugin("plan", "--base", "HEAD", "-f", root)
		plan.check = func(stdout []byte) error {
			if !strings.Contains(string(stdout), "Plan: 1 withdrawal") {
				return fmt.Errorf("the plan of %s is wrong:\n%.2000s", root, stdout)
			}
			return nil
		}
		err = b.pair(others.name, plan, "git status", program{args: []string{git, "-C", root, "status"}})
	}
	return err
}

func (b *bench) writeRepository(root string, manifests int) (err error) {
	write := func(name, text string) {
		if err == nil {
			_, err = b.write(filepath.Join(root, name), text)
		}
	}
	for i := range repositoryProfiles {
		write(fmt.Sprintf("fleet/p%d.yaml", i), fleetgen.Profile(fmt.Sprintf("p%d", i), "env: prod"))
	}
	for i := range otherFiles {
		folder := fmt.Sprintf("services/%d/%d", i/1000, i/20%50)
		if i%10 < manifests {
			deployment := fmt.Sprintf("apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: app-%d\n", i)
			write(fmt.Sprintf("%s/%d.yaml", folder, i), deployment)
		} else {
			write(fmt.Sprintf("%s/%d.go", folder, i), fmt.Sprintf("package app\n\nconst number = %d\n", i))
		}
	}
	const commit = "-c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -qm all"
	for _, args := range []string{"init -q", "add -A", commit, "repack -adq", "rm -q fleet/p0.yaml"} {
		if err != nil {
			return err
		}
		cmd := exec.CommandContext(b.ctx, "git", strings.Fields(args)...)
		cmd.Dir = filepath.Join(b.dir, root)
		if output, failure := cmd.CombinedOutput(); failure != nil {
			err = fmt.Errorf("git %s: %w: %s", args, failure, output)
		}
	}
	return err
}
