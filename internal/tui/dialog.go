package tui

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/internal/tui/editor"
	"belay/internal/tui/styled"
)

// typingPause is how long the keys must rest before an unexpected dialog takes them.
const typingPause = 700 * time.Millisecond

// A Choice is one line of a [Picker].
type Choice struct{ Label, Detail string }

// Choices returns a choice for each label.
func Choices(labels ...string) []Choice {
	choices := make([]Choice, len(labels))
	for i, label := range labels {
		choices[i].Label = label
	}
	return choices
}

// A Picker asks for one of some choices.
type Picker struct {
	Title   string
	Choices []Choice
	// Selected is the choice to start on.
	Selected int
	// Search has typing narrow the choices. Without it they are numbered.
	Search bool
	// Empty is the error for a picker with no choices.
	Empty string
	// Unexpected marks a question that the user did not just call up, and that
	// must not take keys which were meant for the draft.
	Unexpected bool
}

// A Field asks for a line of text.
type Field struct {
	Title string
	// Secret hides what is typed.
	Secret bool
	// Unexpected is as for a [Picker].
	Unexpected bool
}

// A dialog is an open picker, or a field if it has no choices.
type dialog struct {
	Picker
	secret  bool
	list    list
	text    editor.Editor
	opened  time.Time
	focused bool
	// announced is set once plain mode has printed it.
	announced bool
	done      func(reply)
}

type reply struct {
	choice int
	text   string
	err    error
}

// Pick returns the index of the user's choice. Esc gives [context.Canceled].
func (c *Console) Pick(ctx context.Context, picker Picker) (int, error) {
	if len(picker.Choices) == 0 {
		return 0, errors.New(picker.Empty)
	}
	d := &dialog{Picker: picker, list: list{numbered: !picker.Search}}
	d.list.show(picker.Choices, "")
	d.list.selected = max(picker.Selected, 0)
	r := c.open(ctx, d)
	return r.choice, r.err
}

// Input returns what the user types. Esc gives [context.Canceled].
func (c *Console) Input(ctx context.Context, field Field) (string, error) {
	r := c.open(ctx, &dialog{Picker: Picker{Title: field.Title, Unexpected: field.Unexpected}, secret: field.Secret})
	return strings.TrimSpace(r.text), r.err
}

func (c *Console) open(ctx context.Context, d *dialog) reply {
	s := c.screen
	r, err := await(ctx, c, func(done func(reply)) {
		d.done, s.dialogs = done, append(s.dialogs, d)
		if d.Unexpected {
			s.notify("belay needs an answer")
		}
	})
	if err != nil {
		s.inbox.post(func() { s.closeDialog(d, reply{}) })
		return reply{err: err}
	}
	return r
}

func (s *screen) closeDialog(d *dialog, r reply) {
	if i := slices.Index(s.dialogs, d); i >= 0 {
		s.dialogs = slices.Delete(s.dialogs, i, i+1)
		d.done(r)
	}
}

// dialog returns the one that is shown. Any others wait behind it.
func (s *screen) dialog() *dialog {
	if len(s.dialogs) == 0 {
		return nil
	}
	return s.dialogs[0]
}

// focusDialog gives an unexpected dialog the keys only once it has been seen,
// and nobody is writing.
func (s *screen) focusDialog() {
	d := s.dialog()
	if d == nil || d.focused {
		return
	}
	if d.opened.IsZero() {
		d.opened = time.Now()
	}
	wait := typingPause - min(time.Since(d.opened), time.Since(s.user.lastTyped))
	if !d.Unexpected || s.draft.Text() == "" && wait <= 0 {
		d.focused = true
	} else if wait > 0 {
		s.after(wait, func() {})
	}
}

// dialogKey reports whether the dialog took a key, or a paste, which has no name.
func (s *screen) dialogKey(name, text string) bool {
	d := s.dialog()
	switch {
	case d == nil:
		return false
	case name == "esc" || name == "ctrl+c":
		s.closeDialog(d, reply{err: context.Canceled})
	case s.draft.Text() == "" && (name == "up" || name == "down") && d.list.move(name):
		d.focused = true
	case !d.focused:
		d.focused = name == "tab"
		if name == "enter" {
			s.user.lastTyped = time.Now()
		}
		return name == "tab" || name == "enter"
	case name == "enter" && d.Choices == nil:
		s.closeDialog(d, reply{text: d.text.Text()})
	case name == "enter" && len(d.list.items) > 0:
		s.closeDialog(d, reply{choice: d.list.items[d.list.selected].index})
	case d.Choices != nil && d.list.move(name):
	case d.list.numbered:
		return d.numberKey(text)
	default:
		d.textKey(name, text)
	}
	return true
}

// numberKey selects by number. Other text belongs to the draft, so no word can approve anything.
func (d *dialog) numberKey(text string) bool {
	if n, err := strconv.Atoi(text); err == nil && n > 0 && n <= len(d.Choices) {
		d.list.selected = n - 1
	} else if text != "" && d.Unexpected {
		d.focused = false
	}
	return d.focused
}

func (d *dialog) textKey(name, text string) {
	if text != "" {
		d.text.Insert(text)
	} else {
		d.text.Key(name)
	}
	d.list.show(d.Choices, d.text.Text())
}

func (d *dialog) draw(f *frame, width, height int) {
	f.section(styled.New(styled.Strong, d.Title).Wrap(width)...)
	d.text.Width = width - fieldMargin
	if !d.list.numbered {
		view, placeholder := d.text.View(3), ""
		if n := min(len(d.text.Text()), d.text.Width); d.secret {
			view = editor.View{Lines: []styled.Line{styled.New(styled.Plain, strings.Repeat("•", n))}, X: n}
		} else if d.Search {
			placeholder = "type to search"
		}
		f.field(styled.New(styled.Faint, "» "), view, placeholder)
	} else {
		f.y = len(f.lines)
	}
	f.add(d.list.draw(width, height, d.focused)...)
	keys := "tab to answer · esc cancels"
	if d.focused && d.Choices != nil {
		keys = "↑↓ · enter confirms · esc cancels"
	} else if d.focused {
		keys = "enter confirms · esc cancels"
	}
	f.add(styled.New(styled.Faint, "  "+keys))
}
