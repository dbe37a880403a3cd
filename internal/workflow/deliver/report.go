package deliver

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/printable"
)

// conclude derives the status and both texts from the evidence.
func (v *Verdict) conclude() {
	latest := Round{Problems: []string{"no work was judged"}}
	if len(v.Rounds) > 0 {
		latest = v.Rounds[len(v.Rounds)-1]
	}
	v.OK, v.Status, v.Reason = len(latest.Problems) == 0, "blocked", strings.Join(latest.Problems, "; ")
	if v.OK {
		v.Status = "completed"
	}
	v.Feedback, v.Report = v.feedback(latest), v.report()
}

func (v *Verdict) feedback(latest Round) string {
	if len(v.Rounds) > 0 {
		return latest.String() + v.failures()
	}
	var lines []string
	for _, g := range v.Gates {
		lines = append(lines, g.name()+" "+g.Before.Ending+indented(g.Before.Output))
	}
	return strings.Join(lines, "\n")
}

// failures gives the output of the gates that the work does not pass.
func (v *Verdict) failures() (text string) {
	for _, g := range v.Gates {
		if g.After.Output != "" {
			text += "\n\n" + g.name() + " printed:\n" + indented(g.After.Output)
		}
	}
	return text
}

func (v *Verdict) report() string {
	var out strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	passedBefore := !slices.ContainsFunc(v.Gates, func(g Gate) bool { return !g.Before.OK })
	switch {
	case v.OK && passedBefore:
		line("completed: every gate passed on commit %.10s, as before the work\n", v.Commit)
	case v.OK:
		line("completed: every gate passed on commit %.10s\n", v.Commit)
	default:
		line("blocked: %s\n", v.Reason)
	}
	line("- Branch: %s, from %.10s\n- Worktree: %s\n- Changed: %s", v.Branch, v.Base, v.Dir, list(v.Changed))
	if v.LeftOut > 0 {
		line("- Left out: %d uncommitted file(s) of your checkout", v.LeftOut)
	}
	if lifted := v.Protection.Except; len(lifted) > 0 {
		line("- Not protected: %s", list(lifted))
	}
	line("\nGates:\n")
	for _, g := range v.Gates {
		line("- %s: before, %s; now, %s", g.name(), g.Before.Ending, g.After.Ending)
	}
	line("\nRounds:\n")
	for i, round := range v.Rounds {
		line("%d. %s", i+1, round)
	}
	if !v.OK {
		if len(v.Rounds) > 0 && slices.ContainsFunc(v.Gates, func(g Gate) bool { return !g.Before.OK && !g.After.OK }) {
			line("\nA gate that failed before the work must pass too. To leave one out, name the others with --gate.")
		}
		return strings.TrimSpace(out.String()) + v.failures()
	}
	if passedBefore {
		line("\nThe gates passed before the work too. They show that nothing they cover broke, not that the task is done.")
		if said := v.Rounds[len(v.Rounds)-1].Said; said != "" {
			line("The worker said, and nothing checked it: %s", said)
		}
	}
	line("\nReview with `git show %s`, and merge with `belay worktree finish %s`.", v.Branch, v.Worktree)
	return strings.TrimSpace(out.String())
}

func (r Round) String() string {
	text := strings.Join(r.Problems, "; ")
	if text == "" {
		text = "passed"
	}
	if len(r.TakenBack) > 0 {
		text += "; taken back, as protected: " + list(r.TakenBack)
	}
	return text + indented(r.Objections)
}

func (g Gate) name() string {
	if g.Dir == "." {
		return "`" + g.Command + "`"
	}
	return "`" + g.Command + "` in " + g.Dir
}

func indented(output string) string {
	if output == "" {
		return ""
	}
	return strings.ReplaceAll("\n"+output, "\n", "\n    ")
}

func list(names []string) string {
	if len(names) == 0 {
		return "nothing"
	}
	return printable.Some(names, 20)
}
