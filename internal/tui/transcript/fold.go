package transcript

import (
	"slices"

	"belay/internal/tui/styled"
)

// A Fold is something that was shown in short: a call, reasoning, a long message.
type Fold struct {
	Title, Subject string
	Text, Diff     string

	opened bool
}

// Keep makes something expandable that has been shown in short.
func (t *Transcript) Keep(f Fold) {
	const most = 200
	t.folds = append(t.folds[max(len(t.folds)-most, 0):], f)
}

// Folds returns the recent folds, the newest first.
func (t *Transcript) Folds() []Fold {
	folds := slices.Clone(t.folds)
	slices.Reverse(folds)
	return folds
}

// ExpandLatest adds the newest fold that it has not added before.
func (t *Transcript) ExpandLatest() bool {
	for i, f := range slices.Backward(t.folds) {
		if !f.opened {
			t.folds[i].opened = true
			t.Expand(f)
			return true
		}
	}
	return false
}

// Expand adds all of a fold, with no indent and no wrapping.
func (t *Transcript) Expand(f Fold) {
	t.end()
	t.Print(t.mark(styled.Accent, "▾", "expanded:").Add(styled.Strong, f.Title))
	t.Print(styled.Split(styled.Code, f.Subject)...)
	t.Print(styled.Split(styled.Plain, f.Text)...)
	t.Print(Diff(f.Diff, f.Subject)...)
	t.end()
}
