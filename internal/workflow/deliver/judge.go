package deliver

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"belay/internal/event"
	"belay/internal/printable"
	"belay/internal/project"
	"belay/internal/workflow"
)

// judge commits the work and adds a round to the verdict.
func (j Judge) judge(ctx context.Context, asked request, v *Verdict) error {
	guard, err := j.Guard(ctx, *v)
	if err != nil {
		return err
	}
	round := Round{Said: printable.Excerpt(asked.Said, maxSaid)}
	if err := j.commit(ctx, guard, v, &round); err != nil {
		return err
	}
	for _, reason := range asked.Unfinished {
		round.Problems = append(round.Problems, "the worker did not finish: "+reason)
	}
	if len(v.Changed) == 0 {
		for i, g := range v.Gates {
			v.Gates[i].After = g.Before
		}
		round.Problems = append(round.Problems, "nothing was changed")
	} else {
		err = j.inCheckout(ctx, v, func(bench Bench, dir string) error {
			problems, err := j.examine(ctx, trial{bench, dir, guard, v})
			round.Problems = append(round.Problems, problems...)
			return err
		})
	}
	for _, g := range v.Gates {
		if !g.After.OK {
			round.Problems = append(round.Problems, g.name()+" "+g.After.Ending)
		}
	}
	v.Rounds = append(v.Rounds, round)
	return err
}

// A trial is a verdict's commit, checked out in dir.
type trial struct {
	Bench
	dir string
	Guard
	*Verdict
}

// examine runs the gates, and returns what else speaks against the work.
func (j Judge) examine(ctx context.Context, t trial) (problems []string, err error) {
	if problems, err = j.lostInlineTests(ctx, t); err != nil {
		return nil, err
	}
	for i, g := range t.Gates {
		if t.Gates[i].After, err = run(ctx, t.Bench, g); err != nil {
			return nil, err
		}
	}
	rewritten, err := j.git(t.dir).Differing(ctx, "--relative", t.Commit)
	if rewritten = slices.DeleteFunc(rewritten, func(file string) bool { return !t.Protects(file) }); len(rewritten) > 0 {
		problems = append(problems, "running the gates changed "+list(rewritten))
	}
	if err != nil || len(problems) > 0 || slices.ContainsFunc(t.Gates, func(g Gate) bool { return !g.After.OK }) {
		return problems, err
	}
	return nil, t.retestWithoutNewTests(ctx)
}

// retestWithoutNewTests shows that no new test file, with a TestMain or a patch, is what lets the earlier tests pass.
func (t trial) retestWithoutNewTests(ctx context.Context) error {
	added := slices.DeleteFunc(slices.Clone(t.Changed), func(file string) bool {
		named := slices.ContainsFunc(t.Gates, func(g Gate) bool { return strings.Contains(g.Command, file) })
		return t.existed[file] || named || !project.IsTest(file) || project.LanguageOf(file).Name == ""
	})
	if len(added) == 0 || !t.hadTests {
		return nil
	}
	root, err := os.OpenRoot(t.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range added {
		if err := root.RemoveAll(file); err != nil {
			return err
		}
	}
	for i, g := range t.Gates {
		if g.Kind != project.Test && g.Kind != "" {
			continue
		}
		again, err := run(ctx, t.Bench, g)
		if err != nil {
			return err
		} else if !again.OK {
			again.Ending += " without the new " + list(added)
			t.Gates[i].After = again
		}
	}
	return nil
}

// lostInlineTests covers Rust, whose tests share a file with the code.
func (j Judge) lostInlineTests(ctx context.Context, t trial) (problems []string, err error) {
	for _, file := range t.Changed {
		if !t.existed[file] || !strings.HasSuffix(file, ".rs") || matches(t.Protection.Except, file) {
			continue
		}
		before, err := j.git(t.dir).Run(ctx, "cat-file", "blob", t.Base+":./"+file)
		if err != nil {
			return nil, err
		}
		after, _ := j.git(t.dir).Run(ctx, "cat-file", "blob", t.Commit+":./"+file) // a deleted file has no tests
		if !strings.Contains(after, inlineTests(before)) {
			problems = append(problems, "the tests within "+file+" were changed; put them back, and add new ones at the module's end")
		}
	}
	return problems, nil
}

// inlineTests returns a Rust file's test module up to its closing brace, or the line that declares one.
func inlineTests(source string) string {
	const mark = "#[cfg(test)]"
	for at := strings.Index(source, mark); at >= 0; at = strings.Index(source, mark) {
		module := source[at:]
		source = module[len(mark):]
		if !strings.HasPrefix(strings.TrimSpace(source), "mod ") {
			continue
		}
		if end := strings.IndexAny(module, ";{"); end >= 0 && module[end] == ';' {
			return module[:end]
		}
		module, _, _ = strings.Cut(module, "\n}")
		return module
	}
	return ""
}

// run counts a gate that cannot start or runs out of time as failed. The error is for one that was not allowed.
func run(ctx context.Context, bench Bench, g Gate) (Run, error) {
	outcome := bench.Run(ctx, g)
	var ended workflow.CommandResult
	switch {
	case ctx.Err() != nil:
		return Run{}, context.Cause(ctx)
	case outcome.Code == event.FailedDenied:
		outcome.Message = g.name() + " was not run. " + outcome.Message
		return Run{}, refusal{outcome}
	case outcome.Code != "":
		return Run{Ending: "did not run to its end", Output: tail(outcome.Tail + "\n" + outcome.Message)}, nil
	}
	if err := json.Unmarshal(outcome.Result, &ended); err != nil || ended.OK {
		return Run{OK: ended.OK, Ending: "passed"}, err
	}
	return Run{Ending: fmt.Sprintf("failed with status %d", ended.ExitCode), Output: tail(ended.Output)}, nil
}

func tail(output string) string {
	if output = strings.TrimSpace(output); len(output) > maxOutput {
		return "…" + printable.Tail(output, maxOutput)
	}
	return output
}
