package survey

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"belay/internal/event"
	"belay/internal/printable"
	"belay/internal/project"
	"belay/internal/project/check"
	"belay/internal/tool"
	"belay/internal/tool/checks"
	"belay/internal/tool/shell"
	"belay/internal/workspace"
)

type reportArgs struct {
	Summary string   `json:"summary,omitempty" jsonschema:"what was done"`
	Notes   string   `json:"notes,omitempty" jsonschema:"risks and what is left"`
	Claims  []string `json:"other_checks,omitempty" jsonschema:"checks other than test, lint and build commands, each with its outcome"`
	Base    string   `json:"base,omitempty" jsonschema:"branch or commit: also count what was committed since"`
	output
}

type report struct {
	Format  int      `json:"format"`
	Session string   `json:"session"`
	Verdict string   `json:"verdict"`
	Summary string   `json:"summary,omitempty"`
	Git     gitState `json:"git"`
	// Checks come from the session's log, and Claims from the model's word alone.
	Checks []record `json:"checks"`
	NotRun []string `json:"notRun,omitempty"`
	Claims []string `json:"claims,omitempty"`
	Notes  string   `json:"notes,omitempty"`
}

// A record is the latest run of one command.
type record struct {
	Command string `json:"command"`
	Outcome string `json:"outcome"`
	Detail  string `json:"detail,omitempty"`
	// Stale is set when files changed afterwards.
	Stale bool `json:"stale,omitempty"`
}

// The outcomes of a [record].
const (
	passed  = "passed"
	failed  = "failed"
	unknown = "unknown"
)

func (t tools) report(_ context.Context, args reportArgs) (tool.Action, error) {
	return t.deliver(args.output, workspace.ReportDir, nil, func(ctx context.Context) (document, error) {
		place, err := t.Checks.Place(ctx)
		if err != nil {
			return nil, err
		}
		r := report{Format: format, Session: t.Session.ID, Summary: args.Summary, Claims: args.Claims, Notes: args.Notes}
		if r.Git, r.Checks = t.gitState(ctx, args.Base), t.records(); args.Base != "" && r.Git.Problem != "" {
			return nil, errors.New(r.Git.Problem)
		}
		for _, s := range stepsFor(place, r.Git.paths()) {
			if !slices.ContainsFunc(r.Checks, func(c record) bool { return c.covers(s) }) {
				r.NotRun = append(r.NotRun, s.forms[0])
			}
		}
		r.Verdict = r.verdict()
		return r, nil
	})
}

// records reads from the log what the session checked.
func (t tools) records() []record {
	records, commands := []record{}, map[string]string{}
	for e := range t.Session.Events(event.ToolStarted{}.Kind(), event.ToolResult{}.Kind()) {
		switch body := e.Body.(type) {
		case event.ToolStarted:
			commands[body.CallID] = body.Summary
		case event.ToolResult:
			command, started := commands[body.CallID]
			delete(commands, body.CallID)
			ran, isCheck := recordOf(command, body)
			if changesCode(body, isCheck) {
				for i := range records {
					records[i].Stale = true
				}
			}
			if started && isCheck {
				records = append(slices.DeleteFunc(records, func(old record) bool { return old.Command == command }), ran)
			}
		}
	}
	return records
}

// changesCode passes over saved documents, and over the reports and caches that a check writes.
func changesCode(result event.ToolResult, isCheck bool) bool {
	return slices.ContainsFunc(result.Changed, func(file string) bool {
		return !workspace.IsSavedDocument(file) && (!isCheck || project.LanguageOf(file).Name != "")
	})
}

var checkCommand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[;&(\n])\s*(\w+=\S*\s+)*(\S*/)?(` +
		`(pytest|vitest|jest|tsc|eslint|mypy|pyright|ruff|golangci-lint|tox|rspec|ctest)\b|` +
		`(go|cargo|npm|npx|pnpm|yarn|bun|node|deno|python3?|uv|poetry|make|just|mvnw?|gradlew?|dotnet)\s[^;&|\n]*` +
		`\b(test|pytest|unittest|vitest|jest|tsc|eslint|mypy|pyright|ruff|lint|vet|check|typecheck|clippy|build|assemble|compile)\b)`)
})

// recordOf judges a result, if it is that of a check.
func recordOf(command string, result event.ToolResult) (r record, isCheck bool) {
	r = record{Command: command, Outcome: passed}
	headline, _, _ := strings.Cut(result.Text, "\n")
	switch result.Tool {
	case checks.RunTests, checks.Diagnostics:
		r.Detail = headline
		if strings.HasPrefix(headline, string(check.Uncounted)) {
			r.Outcome = unknown
		}
	case checks.RunScript, "run_shell":
		if !checkCommand().MatchString(command) || strings.HasPrefix(headline, shell.JobStarted) {
			return r, false
		}
		r.Detail = "by exit status alone"
		if strings.ContainsAny(strings.NewReplacer("&&", "", ">&", "").Replace(strings.TrimSpace(command)), "|;&\n") {
			r.Outcome, r.Detail = unknown, "the exit status may be another command's"
		}
	default:
		return r, false
	}
	if result.Failed {
		r.Outcome = failed
	}
	return r, true
}

// covers reports whether a record is a whole run of the step on the code as it stands.
func (r record) covers(s step) bool {
	return !r.Stale && r.Outcome != unknown && slices.ContainsFunc(strings.Split(r.Command, checks.Separator), func(command string) bool {
		return slices.Contains(s.forms, command)
	})
}

func (r report) verdict() string {
	current := func(outcome string) bool {
		return slices.ContainsFunc(r.Checks, func(c record) bool { return !c.Stale && c.Outcome == outcome })
	}
	switch {
	case current(failed):
		return "failing"
	case !current(passed):
		return "unverified"
	case len(r.NotRun) > 0:
		return "partly verified"
	}
	return "verified"
}

func (r report) markdown() string {
	var doc markdown
	fmt.Fprintf(&doc, "# Verification report: %s\n\nSession %s\n\n", r.Verdict, r.Session)
	doc.section("Summary", r.Summary)
	var lines []string
	for _, c := range r.Checks {
		if c.Stale {
			c.Outcome += ", before later changes"
		}
		lines = append(lines, fmt.Sprintf("[%s] %s\n  %s", c.Outcome, c.Command, c.Detail))
	}
	doc.fenced("Checks that the session ran", lines...)
	doc.fenced("Recommended, and not run on the code as it stands", printable.First(r.NotRun, 60)...)
	doc.fenced("Stated by the model, and not confirmed", r.Claims...)
	doc.fenced("Git", r.Git.String())
	doc.section("Notes", r.Notes)
	return doc.String()
}
