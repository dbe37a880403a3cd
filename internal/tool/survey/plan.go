package survey

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/printable"
	"belay/internal/project"
	"belay/internal/project/check"
	"belay/internal/tool"
	"belay/internal/tool/checks"
)

type planArgs struct {
	Base  string   `json:"base,omitempty" jsonschema:"branch or commit: also count what was committed since"`
	Paths []string `json:"paths,omitempty" jsonschema:"default the files that git shows changed"`
}

// A step is a check that is worth running.
type step struct {
	project.Gate
	// forms are the commands that amount to it: as people type it, then as the tools run it.
	forms []string
}

func (t tools) plan(ctx context.Context, _ tool.Call, args planArgs) (tool.Result, error) {
	changed, err := t.resolve(args.Paths)
	if err != nil {
		return tool.Result{}, err
	}
	place, err := t.Checks.Place(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	state := t.gitState(ctx, args.Base)
	if args.Base != "" && state.Problem != "" {
		return tool.Result{}, errors.New(state.Problem)
	}
	if changed == nil {
		changed = state.paths()
	}
	lines := []string{state.headline(), "For: " + list(changed)}
	if changed == nil {
		lines[1] = "No change is known, so this covers the whole project."
	}
	steps := stepsFor(place, changed)
	var numbered []string
	for i, s := range steps {
		numbered = append(numbered, fmt.Sprintf("%d. %s: %s%s", i+1, s.Kind, s.forms[0], s.advice()))
	}
	if steps == nil {
		numbered = []string{"No build, lint or test command is known for these files. Review the diff, and see repo_handbook for what CI runs."}
	}
	return tool.Textf("%s", paragraph(slices.Concat(lines, printable.First(numbered, 60), cautions(changed))...)), nil
}

func stepsFor(place check.Place, changed []string) (steps []step) {
	for _, gate := range place.Project.GatesFor(changed) {
		steps = append(steps, step{gate, formsOf(place, gate)})
	}
	return steps
}

func formsOf(place check.Place, gate project.Gate) []string {
	forms := []string{checks.Text(gate.Dir, gate.Argv())}
	if command, err := place.Tests(gate, check.Selection{}); gate.Kind == project.Test && err == nil {
		return append(forms, checks.Text(gate.Dir, command.Argv))
	}
	for _, checker := range place.Project.Checkers(gate.Package) {
		isScript := gate.Program[0] == gate.Manager && gate.Tool == ""
		if checker.Kind == gate.Kind && (isScript || slices.Equal(checker.Program, gate.Program)) {
			forms = append(forms, checks.Text(gate.Dir, place.Checker(checker, nil).Argv))
		}
	}
	return forms
}

// advice names the tool that runs a step and reads its output.
func (s step) advice() string {
	name := checks.Diagnostics
	switch {
	case len(s.forms) == 1:
		return ""
	case s.Kind == project.Test:
		name = checks.RunTests
	}
	if s.Dir != "." {
		name += fmt.Sprintf(` {"package":%q}`, s.Dir)
	}
	return "  (or " + name + ")"
}

// cautions name what the steps would not show.
func cautions(changed []string) (notes []string) {
	has := func(test func(string) bool) bool { return slices.ContainsFunc(changed, test) }
	if has(func(file string) bool { return project.LanguageOf(file).Name != "" }) && !has(project.IsTest) {
		notes = append(notes, "Code changed and no test file did: see that a test covers the change.")
	}
	if has(project.IsManifest) {
		notes = append(notes, "A manifest changed: if its dependencies did, install them and keep the lockfile in step.")
	}
	if has(func(file string) bool {
		return strings.Contains(file, "migrations/") || strings.HasPrefix(file, ".github/workflows/")
	}) {
		notes = append(notes, "A migration or a CI workflow changed, which these checks may not exercise.")
	}
	return notes
}
