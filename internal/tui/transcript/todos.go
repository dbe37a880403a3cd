package transcript

import (
	"slices"

	"belay/internal/event"
	"belay/internal/tui/styled"
)

// setTodos keeps the list live until the turn ends. A screen reader hears each change.
func (t *Transcript) setTodos(items []event.Todo) {
	if t.spoken {
		t.Print(t.Todos(items)...)
	} else {
		t.todos = items
	}
}

// Todos draws a todo list.
func (t *Transcript) Todos(items []event.Todo) (lines []styled.Line) {
	for _, item := range items {
		mark, tone := t.mark(styled.Faint, "□", "to do:"), styled.Plain
		switch item.Status {
		case event.TodoCompleted:
			mark, tone = t.mark(styled.Good, "■", "done:"), styled.Faint
		case event.TodoInProgress:
			mark, tone = t.mark(styled.Accent, "▸", "doing:"), styled.Strong
		}
		lines = append(lines, styled.New(tone, item.Content).Hang(mark, t.width)...)
	}
	return lines
}

// liveTodos returns the part of the list around the first open item.
func (t *Transcript) liveTodos() []styled.Line {
	const most = 6
	open := slices.IndexFunc(t.todos, func(item event.Todo) bool { return item.Status != event.TodoCompleted })
	first := max(min(open-1, len(t.todos)-most), 0)
	return t.Todos(t.todos[first:min(first+most, len(t.todos))])
}
