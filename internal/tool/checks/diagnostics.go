package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/printable"
	"belay/internal/project/check"
	"belay/internal/tool"
)

type diagnosticsArgs struct {
	Package string   `json:"package,omitempty" jsonschema:"folder or name of one package of a monorepo"`
	Paths   []string `json:"paths,omitempty" jsonschema:"show only these files or folders"`
	Timeout float64  `json:"timeout_s,omitempty" jsonschema:"default 600"`
}

func (r Runner) diagnose(ctx context.Context, args diagnosticsArgs) (tool.Action, error) {
	place, err := r.Place(ctx)
	if err != nil {
		return tool.Action{}, err
	}
	targets, paths, err := r.targets(place.Project, args.Package, args.Paths)
	if err != nil {
		return tool.Action{}, err
	}
	var commands []check.Command
	for _, t := range targets {
		for _, gate := range place.Project.Checkers(t.Package) {
			commands = append(commands, place.Checker(gate, t.paths))
		}
	}
	if commands == nil {
		return tool.Action{}, fmt.Errorf("found no type checker or linter for %s; name a package (%s), or use run_shell", targets[0].Dir, place.Project.Choices())
	}
	return r.action(commands, args.Timeout, func(runs []ran, limit int) tool.Result { return r.reportFindings(runs, paths, limit) }), nil
}

func (r Runner) reportFindings(runs []ran, paths []string, limit int) tool.Result {
	var all []check.Diagnostic
	var finished, unfinished, remarks []string
	for _, run := range runs {
		found := run.Diagnostics(run.Output)
		all = append(all, found...)
		// A checker that fails and names no fault has not checked anything.
		if broken := run.Status != 0 && len(found) == 0; broken || run.outcome.Stopped != nil {
			unfinished = append(unfinished, run.label())
			remarks = append(remarks, run.label()+":", r.remarks(run, broken, limit/4/len(runs)))
		} else if finished = append(finished, run.label()); len(run.outcome.Notes) > 0 {
			remarks = append(remarks, r.remarks(run, false, 0))
		}
	}
	all = check.Distinct(all)
	shown := slices.DeleteFunc(slices.Clone(all), func(d check.Diagnostic) bool {
		return paths != nil && d.File != "" && !slices.ContainsFunc(paths, func(name string) bool { return disk.Under(d.File, name) })
	})
	errors := 0
	for _, d := range shown {
		if !d.Warning {
			errors++
		}
	}
	var head []string
	if unfinished != nil {
		head = append(head, "INCOMPLETE: "+strings.Join(unfinished, ", ")+" did not finish checking.")
	}
	if finished != nil {
		head = append(head, fmt.Sprintf("%s, %s from %s.", printable.Count(errors, "error"), printable.Count(len(shown)-errors, "warning"), strings.Join(slices.Compact(finished), ", ")))
	}
	if hidden := len(all) - len(shown); hidden > 0 {
		head = append(head, fmt.Sprintf("%d more lie outside the paths, and may have kept those from being checked.", hidden))
	}
	const longest = 500
	lines := listing(shown, limit*2/3, func(d check.Diagnostic) string { return r.clip(d.String(), longest) })
	return tool.Result{Text: joinLines(slices.Concat([]string{strings.Join(head, " ")}, lines, remarks)...), Failed: errors > 0 || unfinished != nil}
}
