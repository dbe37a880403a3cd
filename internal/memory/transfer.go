package memory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/disk"
)

const maxBundleBytes = 256 << 20

// A Bundle is the format of an export.
type Bundle struct {
	Version  int      `json:"version"`
	Memories []Memory `json:"memories"`
}

// Export returns the memories that a filter chooses, without what is true only of this machine.
func Export(ctx context.Context, s Store, filter Filter) (Bundle, error) {
	found, err := s.List(ctx, filter)
	for i := range found {
		found[i].Path, found[i].Citations = "", 0
	}
	return Bundle{Version: 1, Memories: append([]Memory{}, found...)}, err
}

// Load reads the memories at path: an export, a Markdown file, or a folder of those files.
// Only an export gives them a scope.
func Load(path string) (found []Memory, err error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return loadFile(path)
	}
	for _, entry := range entries {
		if isMemoryFile(entry.Name()) && entry.Type().IsRegular() {
			more, err := loadFile(filepath.Join(path, entry.Name()))
			found = append(found, more...)
			if err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

func loadFile(path string) ([]Memory, error) {
	text, err := disk.ReadBounded(path, maxBundleBytes)
	if err != nil {
		return nil, invalidError{err}
	}
	if !isMemoryFile(filepath.Base(path)) {
		var bundle Bundle
		if err := json.Unmarshal([]byte(text), &bundle); err != nil || bundle.Version != 1 {
			return nil, invalidf("%s is neither a .md file nor version 1 of what 'belay memory export' prints", path)
		}
		return bundle.Memories, nil
	}
	m, err := parse(path, text)
	if err != nil {
		return nil, invalidf("%s: %w", path, err)
	} else if m.Description == "" {
		return nil, nil
	}
	return []Memory{m}, nil
}

// Import saves memories, after checking them all. One whose name is taken is
// skipped, unless replace is set.
func Import(ctx context.Context, s Store, memories []Memory, replace bool) (skipped []Memory, err error) {
	for i, m := range memories {
		if m.Name = Slug(m.Name); strings.EqualFold(m.Name+extension, ContentsFile) {
			m.Name = "memory-notes"
		}
		if halfLife(m.Type) == 0 {
			m.Type = Fact
		}
		if memories[i], err = m.Checked(); err != nil {
			return nil, err
		}
		if _, err := m.File(); err != nil {
			return nil, err
		}
	}
	for _, m := range memories {
		_, err := Get(ctx, s, m.ID())
		if err == nil && !replace {
			skipped = append(skipped, m)
		} else if err == nil || errors.Is(err, ErrInvalid) {
			_, err = s.Write(ctx, m)
		}
		if err != nil {
			return skipped, fmt.Errorf("import %s: %w", m.Name, err)
		}
	}
	return skipped, nil
}
