package runboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/event"
	"belay/internal/printable"
	"belay/internal/tui/styled"
	"belay/internal/workflow"
)

const (
	scrollStep = 3
	// summaryLines bounds what a run that has ended leaves in the scrollback.
	summaryLines = 30
)

// View returns the live board, within its height.
func (b *Board) View(width int) []styled.Line {
	if b.state.Run == "" {
		return nil
	}
	head := b.head()
	room := max(b.Height()-len(head)-1, 3)
	step := b.state.Step(b.focus)
	if step.ID == "" {
		return slices.Concat(head, b.window(b.rows(), room), []styled.Line{b.keys()})
	}
	rows := b.window(b.rows(), max(room*3/5, 4))
	return slices.Concat(head, rows, b.transcript(step, width, room-len(rows)), []styled.Line{b.keys()})
}

// Summary returns the board of a run that has ended, with only the steps that were dropped.
func (b *Board) Summary(width int) (lines []styled.Line) {
	b.focus, b.opened, b.expanded = "", nil, false
	rows := slices.DeleteFunc(b.rows(), func(r row) bool { return r.step != nil && r.step.Failure == nil })
	for _, line := range slices.Concat(b.head(), b.window(rows, summaryLines)) {
		lines = append(lines, line.Clip(width))
	}
	return lines
}

func (b *Board) head() []styled.Line {
	usage, ended, all := b.state.Usage, 0, 0
	for _, p := range b.state.Phases {
		if p.Kind == string(workflow.Value) || p.Skipped {
			continue
		}
		ended, all = ended+p.Count(workflow.Done), all+len(p.Steps)
		for _, step := range p.Steps {
			if step.Status == workflow.Working {
				usage = usage.Add(step.Usage)
			}
		}
	}
	tone := map[event.ExecutionStatus]styled.Tone{workflow.Running: styled.Accent, event.RunFinished: styled.Good, event.RunFailed: styled.Bad}[b.state.Status]
	lines := []styled.Line{styled.New(styled.Strong, "workflow "+b.state.Name).Add(styled.Faint, " · ").Add(cmp.Or(tone, styled.Warn), string(b.state.Status)).
		Add(styled.Faint, facts("", fmt.Sprintf("%d/%d done", ended, all), b.elapsed(b.state.Started, time.Time{}), spent(usage)))}
	if b.expanded {
		lines = append(lines, styled.New(styled.Faint, fmt.Sprintf("input: %d uncached · %d cache read · %d cache write",
			usage.Input-usage.CacheRead-usage.CacheWrite, usage.CacheRead, usage.CacheWrite)))
	}
	return lines
}

// window draws the rows that fit around the focus, or else around the first step at work. It keeps their phase in view.
func (b *Board) window(rows []row, height int) (lines []styled.Line) {
	if len(rows) == 0 {
		return nil
	}
	at := slices.IndexFunc(rows, func(r row) bool { return r.id() == b.focus })
	if at < 0 {
		at = max(slices.IndexFunc(rows, func(r row) bool { return r.step != nil && r.step.Status == workflow.Working }), 0)
	}
	from, to := at, at+1
	fits := func(r row) bool { return len(lines)+len(b.draw(r))+2 <= height } // with the phase, and the count of the rest
	lines = b.draw(rows[at])
	for grew := true; grew; {
		grew = false
		if to < len(rows) && fits(rows[to]) {
			lines, to, grew = append(lines, b.draw(rows[to])...), to+1, true
		}
		if from > 0 && fits(rows[from-1]) {
			lines, from, grew = append(b.draw(rows[from-1]), lines...), from-1, true
		}
	}
	hidden := from + len(rows) - to
	if first := rows[from]; first.step != nil {
		lines, hidden = append(b.draw(row{phase: first.phase}), lines...), hidden-1
	}
	if hidden > 0 {
		lines = append(lines, styled.New(styled.Faint, fmt.Sprintf("  … %d more", hidden)))
	}
	return lines
}

func (b *Board) draw(r row) []styled.Line {
	line, name := styled.New(styled.Plain, "  "), styled.Plain
	if r.id() == b.focus {
		line, name = styled.New(styled.Accent|styled.Strong, "❯ "), styled.Accent|styled.Strong
	}
	if r.step == nil {
		return []styled.Line{styled.Join(line, b.phaseRow(r.phase, name))}
	}
	step := r.step
	line = styled.Join(line.Pad(4), icon(step.Status)).Add(name, step.Summary)
	if step.Action != "" {
		line = line.Add(styled.Faint, " · ").Add(styled.Italic, step.Action)
	}
	if step.Status == workflow.Queued || step.Status == workflow.Skipped {
		return []styled.Line{line.Add(styled.Faint, " · "+string(step.Status))}
	}
	indent := styled.Line(nil).Pad(6)
	lines := []styled.Line{line, indent.Add(styled.Faint, b.details(r))}
	if f := step.Failure; f != nil {
		attempt := fmt.Sprint("attempt ", f.Attempts)
		if f.Retryable {
			attempt += ", a resume tries again"
		}
		lines = append(lines, indent.Add(styled.Bad, fmt.Sprintf("%s (%s): ", f.Code, attempt)).Add(styled.Plain, printable.Excerpt(f.Message, 300)))
	}
	return lines
}

func (b *Board) phaseRow(p *workflow.PhaseState, name styled.Tone) styled.Line {
	status := statusOf(p)
	var notes []string
	if p.Round > 0 {
		notes = append(notes, fmt.Sprint("round ", p.Round))
	}
	switch {
	case p.Skipped:
		notes = append(notes, "skipped")
	case !p.Reached && p.Conditional:
		notes = append(notes, "conditional")
	case p.Kind == string(workflow.Repeat):
		return styled.New(styled.Faint, "↻ ").Add(name|styled.Strong, p.ID).Add(styled.Faint, " · repeats")
	case !p.Reached && len(p.Steps) == 0:
		notes = append(notes, "agents not planned yet")
	default:
		notes = append(notes, fmt.Sprintf("%d/%d done", p.Count(workflow.Done), len(p.Steps)))
		for _, other := range []workflow.StepStatus{workflow.Working, workflow.Queued, workflow.Dropped} {
			if n := p.Count(other); n > 0 {
				notes = append(notes, fmt.Sprint(n, " ", other))
			}
		}
	}
	if status == workflow.Working && b.state.Status != workflow.Running {
		status = workflow.Paused
	}
	return icon(status).Add(name|styled.Strong, p.ID).Add(styled.Faint, facts("", notes...))
}

func (b *Board) details(r row) string {
	step, model := r.step, r.step.Model
	if step.Reused {
		return facts(step.ID, "reused from an earlier attempt")
	}
	if tier := b.tiers[r.phase.ID]; model != "" && tier != "" && !strings.ContainsAny(tier, "/{") {
		model = tier + " → " + model
	}
	return facts(step.ID, string(step.Status), model, b.elapsed(step.Started, step.Ended), spent(step.Usage))
}

func (b *Board) transcript(step *workflow.StepState, width, height int) []styled.Line {
	all := b.logs.lines(step.ID, width-2, b.expanded)
	switch {
	case all != nil:
	case step.Child != "":
		all = []styled.Line{styled.New(styled.Faint, "'belay sessions show "+step.Child+"' prints its transcript.")}
	default:
		all = []styled.Line{styled.New(styled.Faint, "It has no transcript in this attempt.")}
	}
	height = max(height-1, 1)
	b.scroll = min(b.scroll, max(len(all)-height, 0))
	end := len(all) - b.scroll
	title := "╭─ " + step.ID
	if start := end - height; start > 0 || b.scroll > 0 {
		title += fmt.Sprintf(" · lines %d-%d of %d", start+1, end, len(all))
	}
	lines := []styled.Line{styled.New(styled.Faint, title)}
	for _, line := range all[max(end-height, 0):end] {
		lines = append(lines, styled.Join(styled.New(styled.Faint, "│ "), line))
	}
	return lines
}

func (b *Board) keys() styled.Line {
	switch {
	case b.armed():
		return styled.New(styled.Warn, "Press esc again to abort the whole run")
	case b.state.Step(b.focus).ID != "":
		return styled.New(styled.Faint, "s steer · x abort · alt+↑↓ scroll · ctrl+o expand · tab next · esc back")
	}
	return styled.New(styled.Faint, "↑↓ focus · enter open or close · tab agents · esc esc abort all")
}

func (b *Board) elapsed(from, to time.Time) string {
	if from.IsZero() {
		return ""
	}
	return cmp.Or(to, b.Now()).Sub(from).Truncate(time.Second).String()
}

func icon(status workflow.StepStatus) styled.Line {
	switch status {
	case workflow.Working:
		return styled.New(styled.Accent, "● ")
	case workflow.Done:
		return styled.New(styled.Good, "✓ ")
	case workflow.Dropped:
		return styled.New(styled.Bad, "✗ ")
	case workflow.Paused:
		return styled.New(styled.Warn, "‖ ")
	case workflow.Skipped:
		return styled.New(styled.Faint, "– ")
	}
	return styled.New(styled.Faint, "○ ")
}

func spent(u event.Usage) string {
	if u == (event.Usage{}) {
		return ""
	}
	return fmt.Sprintf("%d out · %s", u.Output, u.Dollars())
}

// facts adds to start those of more that are not empty.
func facts(start string, more ...string) string {
	for _, fact := range more {
		if fact != "" {
			start += " · " + fact
		}
	}
	return start
}
