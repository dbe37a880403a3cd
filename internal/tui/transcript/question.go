package transcript

import (
	"belay/internal/event"
	"belay/internal/tui/styled"
)

// Question adds all that a person needs in order to answer. Nothing in it is
// folded or cut, since it may be what they approve.
func (t *Transcript) Question(q event.Question) {
	t.end()
	mark, a := t.mark(styled.Warn|styled.Strong, "?", "question:"), q.Approval
	if a == nil {
		t.Print(t.marked(mark, styled.Split(styled.Strong, q.Text))...)
		return
	}
	t.Print(mark.Add(styled.Strong, a.Tool).Add(styled.Plain, " needs your approval"))
	t.Note(styled.Faint, q.Text)
	t.end()
	t.Print(styled.Split(styled.Code|styled.Band, a.Command)...)
	t.Print(styled.Split(styled.Plain, a.Arguments)...)
	t.Print(Diff(a.Diff, "")...)
	t.approved = a.Diff
	t.end()
	for _, fact := range a.Facts() {
		t.Print(styled.New(styled.Faint, fact[0]).Pad(9).Add(styled.Plain, fact[1]))
	}
	if a.Unsandboxed {
		t.Note(styled.Warn, event.UnsandboxedWarning)
	}
}
