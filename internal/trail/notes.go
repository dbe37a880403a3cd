package trail

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"belay/internal/disk"
	"belay/internal/printable"
)

// PersonalHeading is all that a new file of personal instructions holds.
const PersonalHeading = "# Personal instructions"

// PersonalPath returns the file of the instructions that hold in every repository.
func (t *Trail) PersonalPath() string { return filepath.Join(t.Home, "AGENTS.md") }

// Personal returns those instructions, or "".
func (t *Trail) Personal() (string, error) {
	if t.Home == "" {
		return "", nil
	}
	return readOwn(t.PersonalPath(), PersonalHeading)
}

// readOwn returns the text of one of the user's files, or "" if it is missing or has only its heading.
func readOwn(path, heading string) (string, error) {
	text, err := disk.ReadBounded(path, maxFile)
	if text = strings.TrimSpace(text); text == heading || errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text, err
}

func (t *Trail) notesHeading(ctx context.Context) string { return "# Private notes: " + t.Key(ctx) }

func (t *Trail) commonNotesPath() string { return filepath.Join(t.Home, "NOTES.md") }

// Notes returns the file of this repository's private notes, which it makes if there is none.
func (t *Trail) Notes(ctx context.Context) (string, error) {
	if err := t.ready(); err != nil {
		return "", err
	}
	path := t.repoPath(ctx, "NOTES.md")
	if disk.Exists(path) {
		return path, nil
	}
	return path, appendLines(path, t.notesHeading(ctx), "")
}

// A Scope says where a note holds.
type Scope int

// The scopes.
const (
	ThisBranch Scope = iota
	ThisRepository
	Everywhere
)

// Note records one dated line, and returns the file that has it.
func (t *Trail) Note(ctx context.Context, scope Scope, text string) (path string, err error) {
	switch text = printable.OneLine(text); {
	case text == "":
		return "", fmt.Errorf("%w: the note is empty", ErrInvalid)
	case scope == ThisBranch:
		return t.Update(ctx, Change{Decision: text})
	case scope == Everywhere && t.Home != "":
		path = t.commonNotesPath()
	default:
		if path, err = t.Notes(ctx); err != nil {
			return "", err
		}
	}
	return path, appendLines(path, dated(text))
}
