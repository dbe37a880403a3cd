package transcript

import (
	"strings"
	"time"

	"belay/internal/event"
	"belay/internal/tui/styled"
)

// Question adds all that a person needs in order to answer. Nothing in it is
// folded or cut, since it may be what they approve.
func (t *Transcript) Question(q event.Question) {
	t.end()
	mark, a := t.mark(styled.Warn|styled.Strong, "?", "question:"), q.Approval
	if a == nil {
		for _, line := range styled.Split(styled.Strong, q.Text) {
			t.Print(line.Hang(mark, t.width)...)
			mark = styled.New(styled.Plain, "  ")
		}
		return
	}
	t.Print(mark.Add(styled.Strong, a.Tool).Add(styled.Plain, " needs your approval"))
	t.Note(styled.Faint, q.Text)
	t.Print(styled.Split(styled.Code, a.Command)...)
	t.Print(styled.Split(styled.Plain, a.Arguments)...)
	t.Print(Diff(a.Diff, "")...)
	t.approved = a.Diff
	fact := func(name, value string) {
		if value != "" {
			t.Print(styled.New(styled.Faint, name).Pad(9).Add(styled.Plain, value))
		}
	}
	fact("folder", a.Dir)
	if a.TimeoutSeconds > 0 {
		fact("timeout", (time.Duration(a.TimeoutSeconds) * time.Second).String())
	}
	if a.Diff == "" {
		fact("writes", strings.Join(a.Paths, ", "))
	}
	fact("hosts", strings.Join(a.Hosts, ", "))
	fact("always", strings.Join(a.Rules, ", "))
	if a.Unsandboxed {
		t.Note(styled.Warn, "It runs outside the sandbox, with all your files and the network.")
	}
}
