package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/tui/styled"
)

// status is what the status line cannot ask the agent for at every frame.
type status struct {
	model          string
	tokens, window int
	profile        gate.Profile
	// earlier is what the session had consumed when it was opened.
	earlier event.Usage
}

func (st *status) note(body event.Body) {
	switch b := body.(type) {
	case event.RequestStarted:
		st.model = b.Provider + "/" + b.Model
	case event.Reply:
		st.tokens = cmp.Or(b.Usage.Input+b.Usage.Output, st.tokens)
	}
}

// refreshStatus looks the model up again, and measures the context if no turn can be running.
func (c *Console) refreshStatus(ctx context.Context, measure bool) {
	a, s := c.Agent(), c.screen
	if a == nil {
		return
	}
	info, err := a.ModelInfo(ctx)
	if err != nil {
		return
	}
	profile := a.Gate.Profile()
	s.inbox.post(func() { s.status.model, s.status.window, s.status.profile = info.Name(), info.Window, profile })
	if !measure {
		return
	}
	if plan, err := a.Planner.Plan(info); err == nil {
		s.inbox.post(func() { s.status.tokens = plan.Size.Tokens() })
	}
}

// statusLine drops what matters least until the rest fits.
func (s *screen) statusLine() styled.Line {
	a, st := s.console.Agent(), s.status
	if a == nil || st.window == 0 {
		return styled.New(styled.Plain, " ")
	}
	mode, used, usage := a.Gate.Mode(), 100*st.tokens/st.window, st.earlier.Add(a.Spent())
	parts := []styled.Line{
		styled.New(styled.Faint, st.model),
		styled.New(toneIf(mode != gate.Default, styled.Accent), string(mode)),
		styled.New(toneIf(st.profile == gate.Full, styled.Warn), cmp.Or(string(st.profile), "asks first")),
		styled.New(toneIf(used >= 75, styled.Warn), fmt.Sprintf("context %d%%", used)),
	}
	if usage.Input > 0 {
		parts = append(parts, styled.New(styled.Faint, usage.Dollars()), styled.New(styled.Faint, fmt.Sprintf("cache %d%%", usage.CacheRate())))
	}
	for {
		line := styled.New(styled.Plain, "  ")
		for i, part := range parts {
			if i > 0 {
				line = line.Add(styled.Faint, " · ")
			}
			line = styled.Join(line, part)
		}
		switch {
		case line.Width() <= s.width || len(parts) == 3:
			return line
		case len(parts) == 4:
			parts = parts[1:]
		default:
			parts = parts[:len(parts)-1]
		}
	}
}

func toneIf(notable bool, tone styled.Tone) styled.Tone {
	if notable {
		return tone
	}
	return styled.Faint
}

// presence is what is known of the user's attention.
type presence struct {
	// lastTyped counts only the keys that went to the draft.
	lastKey, lastTyped time.Time
	// elsewhere is set while another window has the focus.
	elsewhere bool
}

// notify calls a user who seems to be away.
func (s *screen) notify(text string) {
	const absence = 10 * time.Second
	if !s.user.elsewhere && time.Since(s.user.lastKey) < absence {
		return
	}
	call := "\a"
	if !s.Plain && slices.Contains([]string{"iTerm.app", "ghostty", "WezTerm"}, s.Env.Get("TERM_PROGRAM")) {
		call = ansi.Notify(text)
	}
	if s.Plain {
		_, _ = s.Out.WriteString(call)
	} else {
		s.do(tea.Raw(call))
	}
}
