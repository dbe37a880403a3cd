package checks

import (
	"context"
	"fmt"
	"strings"

	"belay/internal/project/check"
	"belay/internal/tool"
)

type testArgs struct {
	Package string   `json:"package,omitempty" jsonschema:"folder or name of one package of a monorepo"`
	Paths   []string `json:"paths,omitempty" jsonschema:"test files or folders; default all"`
	Filter  string   `json:"filter,omitempty" jsonschema:"test name pattern, as for go test -run, pytest -k or jest -t"`
	Timeout float64  `json:"timeout_s,omitempty" jsonschema:"default 600"`
}

func (r Runner) runTests(ctx context.Context, args testArgs) (tool.Action, error) {
	place, err := r.Place(ctx)
	if err != nil {
		return tool.Action{}, err
	}
	targets, _, err := r.targets(place.Project, args.Package, args.Paths)
	if err != nil {
		return tool.Action{}, err
	}
	var commands []check.Command
	for _, t := range targets {
		for _, gate := range place.Project.Tests(t.Package) {
			command, err := place.Tests(gate, check.Selection{Paths: t.paths, Filter: args.Filter})
			if err != nil {
				return tool.Action{}, err
			}
			commands = append(commands, command)
		}
	}
	if commands == nil {
		return tool.Action{}, fmt.Errorf("found no tests in %s; name a package (%s), or use run_shell", targets[0].Dir, place.Project.Choices())
	}
	return r.action(commands, args.Timeout, func(runs []ran, limit int) tool.Result {
		result := r.reportTests(runs, limit)
		if partial := len(place.Project.Packages) > len(targets); partial && !result.Failed && args.Package == "" && len(args.Paths) == 0 {
			result.Text += "\n[That is the root's command, which may not cover every package: " + place.Project.Choices() + "]"
		}
		return result
	}), nil
}

// reportTests succeeds if some runner did and none failed. So in a folder of
// two languages, a filter may match in one alone.
func (r Runner) reportTests(runs []ran, limit int) tool.Result {
	var heads, details []string
	succeeded, failed := false, false
	for _, run := range runs {
		results := run.Results(run.Output)
		verdict, room := results.Verdict(), limit/len(runs)*3/4
		head := fmt.Sprintf("%s: %s", verdict, run.label())
		if results.Read {
			head += fmt.Sprintf(": %d passed, %d failed, %d skipped", results.Passed, results.Failed, results.Skipped)
		}
		switch verdict {
		case check.Passed:
			succeeded = true
		case check.Uncounted:
			succeeded, head = true, head+" ended with status 0, but its runner is unknown; read its output to see if any test ran"
		case check.NothingRan:
			head += ". Nothing was verified; check the filter and paths"
		default:
			failed = true
		}
		raw := verdict == check.Uncounted || verdict == check.Failed && len(results.Failures) == 0
		heads = append(heads, head)
		details = append(append(details, listing(results.Failures, room, r.failure)...), r.remarks(run, raw, room/2))
	}
	return tool.Result{Text: joinLines(append(heads, details...)...), Failed: failed || !succeeded}
}

func (r Runner) failure(f check.Failure) string {
	const longestMessage, longestValue = 900, 300
	text := "- " + strings.TrimSpace(fmt.Sprint(f.Position, " ", r.clip(f.Test, longestValue))) + "\n    " + r.clip(f.Message, longestMessage)
	if f.Expected != "" || f.Actual != "" {
		text += "\n  expected: " + r.clip(f.Expected, longestValue) + "\n  actual: " + r.clip(f.Actual, longestValue)
	}
	cause := f.Cause()
	return text + "\n  likely cause (" + cause.Category + "): " + cause.Likely
}
