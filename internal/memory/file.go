package memory

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"belay/internal/frontmatter"
)

const (
	extension    = ".md"
	fileFormat   = 1
	maxFileBytes = 256 << 10
)

// header is the front matter of a memory's file. All of it is optional.
type header struct {
	Name        frontmatter.Line `yaml:"name"`
	Description frontmatter.Line `yaml:"description"`
	Type        frontmatter.Line `yaml:"type"`
	Scene       frontmatter.Line `yaml:"scene,omitempty"`
	Files       frontmatter.List `yaml:"files,omitempty"`
	Relations   frontmatter.List `yaml:"relations,omitempty"`
	Status      string           `yaml:"status,omitempty"`
	Proposed    Scope            `yaml:"proposed,omitempty"`
	Contradicts string           `yaml:"contradicts,omitempty"`
	Updated     string           `yaml:"updated,omitempty"`
	Format      int              `yaml:"format"`
}

func isMemoryFile(name string) bool {
	return strings.EqualFold(filepath.Ext(name), extension) && !strings.HasPrefix(name, ".")
}

// parse reads the text of the file at path, whose name is the memory's.
// Updated is zero unless the file says when.
func parse(path, text string) (Memory, error) {
	if strings.ContainsRune(text, 0) {
		return Memory{}, errors.New("it is not text; save it as UTF-8")
	}
	var h header
	body, err := frontmatter.Parse(text, &h)
	if err != nil && !errors.Is(err, frontmatter.ErrMissing) {
		return Memory{}, err
	}
	if h.Format > fileFormat {
		return Memory{}, fmt.Errorf("its format is %d, and this release reads %d; update belay", h.Format, fileFormat)
	}
	file := filepath.Base(path)
	if strings.EqualFold(file, ContentsFile) {
		body = notesIn(body)
	}
	m := Memory{
		Name: strings.TrimSuffix(file, filepath.Ext(file)), Path: path, Body: strings.TrimSpace(body),
		Type: cmp.Or(Type(strings.ToLower(string(h.Type))), Fact), Scene: string(h.Scene), Files: h.Files, Relations: h.Relations,
		Status: strings.ToLower(h.Status), Proposed: h.Proposed, Contradicts: h.Contradicts,
	}
	m.Description = cmp.Or(string(h.Description), summary(m.Body), string(h.Name))
	if h.Updated != "" {
		if m.Updated, err = time.Parse(time.RFC3339, h.Updated); err != nil {
			if m.Updated, err = time.Parse(time.DateOnly, h.Updated); err != nil {
				return m, fmt.Errorf("updated: %q is not a date like 2025-01-31", h.Updated)
			}
		}
	}
	return m, nil
}

// File returns the text of m's file.
func (m Memory) File() (string, error) {
	h := header{
		Name: frontmatter.Line(m.Name), Description: frontmatter.Line(m.Description), Type: frontmatter.Line(m.Type),
		Scene: frontmatter.Line(m.Scene), Files: m.Files, Relations: m.Relations,
		Status: m.Status, Proposed: m.Proposed, Contradicts: m.Contradicts, Format: fileFormat,
	}
	if !m.Updated.IsZero() {
		h.Updated = m.Updated.UTC().Format(time.RFC3339)
	}
	text, err := frontmatter.Format(h, m.Body)
	if len(text) > maxFileBytes {
		return "", invalidf("the memory %s is larger than %d KB; keep one fact in each", m.Name, maxFileBytes>>10)
	}
	return text, err
}

// masked returns m without its secrets.
func (m Memory) masked(mask func(string) string) Memory {
	if m.Description == summary(m.Body) {
		m.Description = summary(mask(m.Body)) // it may end in the middle of a secret
	}
	m.Description, m.Body, m.Scene = mask(m.Description), mask(m.Body), mask(m.Scene)
	each := func(texts []string) (hidden []string) {
		for _, text := range texts {
			hidden = append(hidden, mask(text))
		}
		return hidden
	}
	m.Files, m.Relations = each(m.Files), each(m.Relations)
	return m
}
