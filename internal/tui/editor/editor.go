// Package editor is the text field of the terminal interface, and its history.
package editor

import (
	"strings"
	"unicode"

	"belay/internal/tui/styled"
)

// An Editor holds a text of any number of lines, and a caret in it.
type Editor struct {
	// Width is the columns of a row.
	Width int

	text   string
	caret  int
	killed string
	undo   []snapshot
}

type snapshot struct {
	text  string
	caret int
}

// Text returns the whole text.
func (e *Editor) Text() string { return e.text }

// Before returns the text before the caret.
func (e *Editor) Before() string { return e.text[:e.caret] }

// Set replaces the text, and puts the caret at its end.
func (e *Editor) Set(text string) {
	e.remember()
	e.replace(0, len(e.text), text)
}

// Insert puts text at the caret. Every kind of line ending becomes a newline.
func (e *Editor) Insert(text string) {
	if text == " " || len(text) > 4 {
		e.remember()
	}
	e.replace(e.caret, e.caret, strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"))
}

// Complete puts text in place of the n bytes before the caret.
func (e *Editor) Complete(n int, text string) { e.replace(e.caret-n, e.caret, text) }

// Key applies an editing key by its name, and reports whether it did anything with it.
func (e *Editor) Key(name string) bool {
	switch name {
	case "left", "ctrl+b":
		e.caret = e.previous()
	case "right", "ctrl+f":
		e.caret = e.next()
	case "alt+left", "ctrl+left", "alt+b":
		e.caret = e.wordStart()
	case "alt+right", "ctrl+right", "alt+f":
		e.caret = e.wordEnd()
	case "home", "ctrl+a":
		e.caret = e.lineStart(e.caret)
	case "end", "ctrl+e":
		e.caret = e.lineEnd(e.caret)
	case "up", "ctrl+p":
		return e.climb(-1)
	case "down", "ctrl+n":
		return e.climb(1)
	case "backspace", "shift+backspace", "ctrl+h":
		e.replace(e.previous(), e.caret, "")
	case "delete", "ctrl+d":
		e.replace(e.caret, e.next(), "")
	case "ctrl+w", "alt+backspace", "ctrl+backspace":
		e.kill(e.wordStart(), e.caret)
	case "alt+d":
		e.kill(e.caret, e.wordEnd())
	case "ctrl+u":
		e.kill(min(e.lineStart(e.caret), e.previous()), e.caret)
	case "ctrl+k":
		e.kill(e.caret, max(e.lineEnd(e.caret), e.next()))
	case "ctrl+y":
		e.Insert(e.killed)
	case "ctrl+_", "ctrl+-", "ctrl+/":
		e.restore()
	default:
		return false
	}
	return true
}

func (e *Editor) replace(from, to int, text string) {
	e.text, e.caret = e.text[:from]+text+e.text[to:], from+len(text)
}

func (e *Editor) kill(from, to int) {
	e.remember()
	e.killed = e.text[from:to]
	e.replace(from, to, "")
}

func (e *Editor) remember() {
	const most = 50
	e.undo = append(e.undo[max(len(e.undo)-most, 0):], snapshot{e.text, e.caret})
}

func (e *Editor) restore() {
	if n := len(e.undo) - 1; n >= 0 {
		e.text, e.caret, e.undo = e.undo[n].text, e.undo[n].caret, e.undo[:n]
	}
}

func (e *Editor) next() int {
	if e.caret == len(e.text) {
		return e.caret
	}
	character, _ := styled.First(e.text[e.caret:])
	return e.caret + len(character)
}

// previous reads forward, since characters can only be told apart that way.
func (e *Editor) previous() (start int) {
	for i := e.lineStart(max(e.caret-1, 0)); i < e.caret; {
		character, _ := styled.First(e.text[i:])
		start, i = i, i+len(character)
	}
	return start
}

func (e *Editor) lineStart(at int) int { return strings.LastIndexByte(e.text[:at], '\n') + 1 }

func (e *Editor) lineEnd(at int) int {
	line, _, _ := strings.Cut(e.text[at:], "\n")
	return at + len(line)
}

func (e *Editor) wordStart() int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(e.Before(), betweenWords), inWord))
}

func (e *Editor) wordEnd() int {
	return len(e.text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(e.text[e.caret:], betweenWords), inWord))
}

func inWord(r rune) bool       { return r == '_' || unicode.In(r, unicode.L, unicode.N, unicode.M) }
func betweenWords(r rune) bool { return !inWord(r) }
