package checkpoint

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"belay/internal/cmdline"
	"belay/internal/git"
	"belay/internal/printable"
	"belay/internal/secret"
	"belay/internal/workspace"
)

func (p *plan) report() Report {
	r := Report{Redo: p.Redo, Preview: p.Preview, Files: []File{}}
	var gaps []change
	for _, t := range p.turns {
		r.Turns, gaps = append(r.Turns, t.summary()), append(gaps, t.Gaps...)
	}
	if len(p.Paths) == 0 {
		slices.SortFunc(gaps, byPath)
		r.NotCovered = describeGaps(slices.CompactFunc(gaps, func(a, b change) bool { return a.Path == b.Path }))
	}
	for _, s := range p.steps {
		r.Files = append(r.Files, p.describe(s)...)
	}
	if s := p.byPath[headPath]; s != nil {
		if last := s.changes[len(s.changes)-1].turn; p.Redo {
			r.MoveHead = moveHead(last.headAfter, p.head)
		} else {
			r.MoveHead = moveHead(last.Head, p.head)
		}
	}
	return r
}

// describe says what a step does, and why it does no more.
func (p *plan) describe(s *step) []File {
	var files []File
	if s.Before != s.After {
		f := File{Path: s.shown(), Outcome: Restored}
		if s.After.Kind == absent {
			f.Outcome = Removed
		}
		if p.Preview {
			f.Diff = p.diff(s.change)
		}
		files = append(files, f)
	}
	if s.problem != "" {
		f := File{Path: s.changes[0].shown(), Outcome: s.problem, Reason: s.reason}
		if s.problem == Clash {
			f.Diff = p.diff(change{Path: s.Path, Before: s.After, After: p.goal(s)})
		}
		files = append(files, f)
	}
	return files
}

// diff shows a change of content, unless the file is secret or very large.
func (p *plan) diff(c change) string {
	if secret.IsFile(string(c.Path)) || max(c.Before.Size, c.After.Size) > megabyte {
		return ""
	}
	var sides [2][]byte
	for i, side := range []state{c.Before, c.After} {
		if side.hasContent() {
			content := bytes.NewBuffer([]byte{})
			if p.store.pack.writeTo(content, side.ID) != nil {
				return ""
			}
			sides[i] = content.Bytes()
		}
	}
	return workspace.Diff(string(c.Path), sides[0], sides[1])
}

// moveHead returns the command that takes HEAD and the index from now to goal,
// and leaves the files alone.
func moveHead(goal, now git.Head) string {
	if goal == now || goal == (git.Head{}) || now == (git.Head{}) {
		return ""
	}
	var point string
	if goal.Branch == "" {
		point = "git update-ref --no-deref HEAD " + cmdline.Quote(goal.Commit) + " && "
	} else if goal.Branch != now.Branch {
		point = "git symbolic-ref HEAD " + cmdline.Quote("refs/heads/"+goal.Branch) + " && "
	}
	if goal.Commit == "" {
		return point + "git update-ref -d HEAD && git read-tree --empty"
	}
	return point + "git reset " + cmdline.Quote(goal.Commit)
}

// Text describes the report for people.
func (r Report) Text() string {
	var text strings.Builder
	verb := "Undo"
	if r.Redo {
		verb = "Redo"
	}
	if r.Preview {
		verb = "Preview of " + strings.ToLower(verb)
	}
	for _, t := range r.Turns {
		fmt.Fprintf(&text, "%s: turn %d, %q\n", verb, t.Number, printable.Excerpt(t.Prompt, 60))
	}
	for _, f := range r.Files {
		fmt.Fprintf(&text, "  %-8s  %s", f.Outcome, f.Path)
		if f.Reason != "" {
			fmt.Fprintf(&text, ": %s", f.Reason)
		}
		fmt.Fprint(&text, "\n", f.Diff)
	}
	if r.NotCovered != "" {
		fmt.Fprintf(&text, "Not covered: %s\n", r.NotCovered)
	}
	if r.MoveHead != "" {
		fmt.Fprintf(&text, "HEAD has moved, and is left alone. To move it back:\n  %s\n", r.MoveHead)
	}
	return text.String()
}
