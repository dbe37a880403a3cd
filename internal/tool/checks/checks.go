// Package checks has the tools that run a project's tests, checkers and
// scripts, and answer with records in place of raw output.
package checks

import (
	"context"
	"fmt"
	"time"

	"belay/internal/cmdline"
	"belay/internal/disk"
	"belay/internal/proc"
	"belay/internal/project"
	"belay/internal/project/check"
	"belay/internal/secret"
	"belay/internal/tool"
	"belay/internal/tool/shell"
	"belay/internal/workspace"
)

// The names of the tools.
const (
	RunTests    = "run_tests"
	Diagnostics = "diagnostics"
	RunScript   = "run_package_script"
)

const (
	defaultTimeout = 10 * time.Minute
	// maxReport is the most of a runner's output that is read.
	maxReport = 64 << 20
)

// A Runner is what the tools work with.
type Runner struct {
	Workspace *workspace.Workspace
	Shell     *shell.Shell
	// Env is searched for installed programs. No command is given it.
	Env    proc.Env
	Masker *secret.Masker
	// Caller is the session's id.
	Caller string
	// Scratch and ReadOnly give those fields of [check.Place] as they now stand.
	Scratch  func() string
	ReadOnly func() bool
}

// Tools returns run_tests, diagnostics and run_package_script.
func (r Runner) Tools() []tool.Tool {
	return append([]tool.Tool{
		tool.New(RunTests, "Run tests (go test, pytest, vitest, jest, node --test, cargo). "+
			"Gives counts, and each failure's place, values and likely cause.", tool.Shell, r.runTests),
		tool.New(Diagnostics, "Type check and lint (go vet, tsc, eslint, mypy, pyright, ruff, cargo clippy). "+
			"Gives compile errors and warnings as file:line records.", tool.Shell, r.diagnose),
	}, tool.InFamily("project", []tool.Tool{
		tool.New(RunScript, "Run a script of package.json with the project's package manager (npm, pnpm, yarn, bun).", tool.Shell, r.runScript),
	})...)
}

// Place reads the project afresh.
func (r Runner) Place(ctx context.Context) (check.Place, error) {
	p, err := project.Detect(ctx, r.Workspace, r.Env)
	return check.Place{Project: p, Root: r.Workspace.Root(), Scratch: r.Scratch(), Caller: r.Caller, ReadOnly: r.ReadOnly()}, err
}

// A target is a package, with the paths in it that a call is about.
type target struct {
	project.Package
	paths []string
}

// targets returns the named package, or else those that own the paths, or else the root's.
func (r Runner) targets(p *project.Project, name string, paths []string) (targets []target, resolved []string, err error) {
	for _, given := range paths {
		each, err := r.Workspace.ResolveFile(given)
		if err != nil {
			return nil, nil, err
		}
		if _, err := r.Workspace.Stat(each); err != nil {
			return nil, nil, fmt.Errorf("there is no %s; paths start at the project root", each)
		}
		resolved = append(resolved, each)
	}
	packages := p.Affected(resolved)
	if name != "" || len(packages) == 0 {
		if packages, err = p.Select(name); err != nil {
			return nil, nil, err
		}
	}
	for _, pkg := range packages {
		if pkg.Problem != nil {
			return nil, nil, pkg.Problem
		}
		if own := pathsOf(p, pkg, resolved); len(own) > 0 || len(resolved) == 0 {
			targets = append(targets, target{pkg, own})
		}
	}
	if targets == nil {
		return nil, nil, fmt.Errorf("none of the paths is in that package; the packages are %s", p.Choices())
	}
	return targets, resolved, nil
}

func pathsOf(p *project.Project, pkg project.Package, paths []string) (own []string) {
	for _, name := range paths {
		ecosystem := project.LanguageOf(name).Ecosystem
		if disk.Under(name, pkg.Dir) && (!p.Has(name) || ecosystem == "" || ecosystem == pkg.Ecosystem) {
			own = append(own, name)
		}
	}
	return own
}

// Text returns a command in a folder as shell text that starts at the root.
func Text(dir string, argv []string) string {
	text := cmdline.Quote(argv...)
	if dir == "." {
		return text
	}
	return cmdline.Quote("cd", "./"+dir) + " && " + text
}

// Separator stands between the commands in the summary of a call that runs several.
const Separator = "; "
