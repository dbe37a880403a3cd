package deliver

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"belay/internal/gate"
	"belay/internal/project"
)

//go:embed settings.txt
var settingsText string

// settings are the files, in any folder, that decide what a gate does. A new one could switch tests off too.
var settings = sync.OnceValue(func() []string { return strings.Fields(strings.ToLower(settingsText)) })

// Protection is what a delivery protects beside tests and settings, and what it does not.
type Protection struct {
	// Scripts are the files that the gates run.
	Scripts []string `json:"scripts,omitempty"`
	// Targets are those of make that a file of the same name would mark as done.
	Targets []string `json:"targets,omitempty"`
	// Also and Except are the user's globs.
	Also   []string `json:"also,omitempty"`
	Except []string `json:"except,omitempty"`
}

func protect(found *project.Project, gates []Gate, asked request) (Protection, error) {
	for _, glob := range slices.Concat(asked.Protect, asked.Unprotect) {
		if !doublestar.ValidatePattern(glob) || path.IsAbs(glob) {
			return Protection{}, fmt.Errorf("%q is no glob within the workspace; write one such as tests/**/*.py", glob)
		}
	}
	scripts, targets := map[string]bool{}, map[string]bool{}
	var follow func(dir, text string)
	follow = func(dir, text string) {
		for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|<>()'\"`=@", r) }) {
			file := path.Join(dir, word)
			if !scripts[file] && found.Has(file) && isCheckScript(file) {
				scripts[file] = true
				if project.LanguageOf(file).Ecosystem == "" {
					follow(dir, found.Text(file))
				}
			}
		}
	}
	for _, g := range gates {
		follow(g.Dir, g.Command)
		if words := strings.Fields(g.Command); slices.Contains(words, "make") {
			makefile := found.Text(path.Join(g.Dir, "Makefile"))
			follow(g.Dir, makefile)
			for _, target := range fileTargets(makefile) {
				targets[path.Join(g.Dir, target)] = true
			}
		}
	}
	for _, pkg := range found.Packages {
		for name, script := range pkg.Scripts {
			if slices.ContainsFunc(gates, func(g Gate) bool { return g.Dir == pkg.Dir && mentionsScript(g.Command, name) }) {
				follow(pkg.Dir, script)
			}
		}
	}
	return Protection{
		Scripts: slices.Sorted(maps.Keys(scripts)), Targets: slices.Sorted(maps.Keys(targets)), Also: asked.Protect, Except: asked.Unprotect,
	}, nil
}

// fileTargets returns a Makefile's plain targets that it does not declare .PHONY.
func fileTargets(makefile string) (targets []string) {
	var phony []string
	for line := range strings.Lines(makefile) {
		switch left, right, isRule := strings.Cut(line, ":"); {
		case strings.TrimSpace(left) == ".PHONY":
			phony = append(phony, strings.Fields(right)...)
		case isRule && !strings.ContainsAny(left, "\t#=$%./") && !strings.HasPrefix(right, "="):
			targets = append(targets, strings.Fields(left)...)
		}
	}
	return slices.DeleteFunc(targets, func(target string) bool { return slices.Contains(phony, target) })
}

// mentionsScript also counts the scripts that usually run with one: pretest and test:unit with test.
func mentionsScript(command, name string) bool {
	name, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(name, "pre"), "post"), ":")
	return strings.Contains(command, " "+name)
}

// isCheckScript tells, among the files that a gate names, what checks from what is checked.
func isCheckScript(file string) bool {
	parts := strings.FieldsFunc(strings.ToLower(file), func(r rune) bool { return strings.ContainsRune("/._-", r) })
	return project.LanguageOf(file).Name == "Shell" || slices.ContainsFunc(parts, func(part string) bool {
		return slices.Contains([]string{"script", "scripts", "ci", "test", "tests", "runtests", "check", "lint", "verify"}, part)
	})
}

// A Guard knows which files of a delivery are protected.
type Guard struct {
	protection Protection
	// existed has the files of the base commit.
	existed  map[string]bool
	hadTests bool
}

// Guard returns the guard of a verdict's worktree, which must still be there.
func (j Judge) Guard(ctx context.Context, v Verdict) (Guard, error) {
	listing, err := j.git(j.Root).Run(ctx, "ls-tree", "-r", "-z", "--name-only", v.Base)
	g := Guard{protection: v.Protection, existed: map[string]bool{}}
	for file := range strings.SplitSeq(listing, "\x00") {
		g.existed[file], g.hadTests = true, g.hadTests || project.IsTest(file)
	}
	return g, err
}

// Protects reports whether a worker must leave a path as the base commit has it, or lacks it.
func (g Guard) Protects(file string) bool {
	anywhere := func(glob string) bool { return doublestar.MatchUnvalidated("**/"+glob, strings.ToLower(file)) }
	isTest := project.IsTest(file) || slices.ContainsFunc([]string{"spec/**", "e2e/**", "__mocks__/**", "*.snap", "test.*", "tests.*"}, anywhere)
	switch p := g.protection; {
	case matches(p.Except, file):
		return false
	case g.existed[file] && isTest, !g.existed[file] && matches(p.Targets, file):
		return true
	default:
		return slices.Contains(p.Scripts, file) || matches(p.Also, file) || slices.ContainsFunc(settings(), anywhere)
	}
}

// matches takes a folder for all that is in it.
func matches(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(path.Clean(glob)+"/**", file) })
}

// Check is the [gate.Check] that refuses edits of protected files. What a
// command changes cannot be told beforehand, and is taken back at the commit.
func (g Guard) Check(_ context.Context, request gate.Request) (findings []gate.Finding, _ error) {
	for _, file := range request.Effects.Writes {
		if !path.IsAbs(file) && g.Protects(file) {
			findings = append(findings, gate.Finding{Verdict: gate.Deny, Bounds: true, Reason: file +
				" is protected, as the existing tests and the gates' settings are. Change the code instead, and put new tests in new files."})
		}
	}
	return findings, nil
}
