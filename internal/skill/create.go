package skill

import (
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"belay/internal/disk"
	"belay/internal/frontmatter"
)

// maxDescription is the format's limit, in characters.
const maxDescription = 1024

//go:embed template.md
var template string

// ErrInvalid marks a skill that cannot be created as it was described.
var ErrInvalid = errors.New("cannot create the skill")

// Create writes a new skill for the user to fill in, in the project or the
// personal scope, and returns its path. It never replaces one.
func Create(places Places, scope Scope, header Header) (string, error) {
	header.Command = strings.TrimPrefix(header.Command, "/")
	if err := header.checkNew(); err != nil {
		return "", fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	dir := places.Home
	if scope == Project {
		dir = filepath.Join(places.Workspace, ".belay")
	}
	path := filepath.Join(dir, "skills", header.Name, fileName)
	return path, disk.Update(path, func(old []byte) ([]byte, error) {
		if old != nil {
			return nil, fmt.Errorf("%w: %s exists; edit it, or choose another name", ErrInvalid, path)
		}
		text, err := frontmatter.Format(header, template)
		return []byte(text), err
	})
}

// checkNew is stricter than reading is, so that other agents accept the file too.
func (h Header) checkNew() error {
	if utf8.RuneCountInString(string(h.Description)) > maxDescription {
		return fmt.Errorf("the description is longer than %d characters", maxDescription)
	}
	if h.Command != "" && !validName(h.Command) {
		return fmt.Errorf("the command %q must be %s", h.Command, nameRule)
	}
	for _, permission := range h.Permissions {
		if !slices.Contains([]string{"read", "write", "shell", "network"}, permission) {
			return fmt.Errorf("the permission %q is not one of read, write, shell, network", permission)
		}
	}
	h.Description = frontmatter.Line(strings.TrimSpace(string(h.Description)))
	return h.check()
}
