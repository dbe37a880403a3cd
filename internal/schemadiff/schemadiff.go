// Package schemadiff finds the changes to SQL tables, JSON Schemas and
// TypeScript shapes that break the code or the data that relies on them.
package schemadiff

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"belay/internal/disk"
)

const (
	largestFile = 16 << 20
	// deepest bounds the nesting of types, also through references.
	deepest = 200
)

// A Severity says whom a change can hurt.
type Severity string

// The severities.
const (
	// Breaking is for what was removed, and for what refuses a value that was valid.
	Breaking Severity = "breaking"
	// Caution is for what can surprise a reader, such as a new enum value, and for what was not compared.
	Caution Severity = "caution"
	Safe    Severity = "safe"
)

// A Change is one difference between two versions of a schema.
type Change struct {
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	// Line is in the new version of File, or in the old one for a definition that is gone. It is 0 if unknown.
	Line int `json:"line,omitempty"`
	// Path names what changed, such as users.email or Order.items[].price.
	Path string `json:"path"`
	What string `json:"what"`
}

// Place returns the file and line.
func (c Change) Place() string {
	if c.Line == 0 {
		return c.File
	}
	return fmt.Sprint(c.File, ":", c.Line)
}

// Changes are sorted with the most severe first.
type Changes []Change

// Only returns the changes of one severity.
func (all Changes) Only(severity Severity) Changes {
	return slices.DeleteFunc(slices.Clone(all), func(c Change) bool { return c.Severity != severity })
}

// Files compares two files as the language that their names give.
func Files(oldPath, newPath string) (Changes, error) {
	lang := cmp.Or(languageOf(newPath), languageOf(oldPath))
	if lang == "" || languageOf(oldPath) != "" && languageOf(oldPath) != lang {
		return nil, fmt.Errorf("%s and %s must both be SQL (.sql), JSON Schema (.json, .yaml) or TypeScript (.ts, .tsx)", oldPath, newPath)
	}
	var texts [2]string
	for i, name := range []string{oldPath, newPath} {
		var err error
		if texts[i], err = disk.ReadBounded(name, largestFile); err != nil {
			return nil, err
		}
	}
	name := filepath.Base(newPath)
	return compareUnits([]unit{{language: lang, named: true, old: []source{{name: name, text: texts[0]}}, new: []source{{name: name, text: texts[1]}}}}), nil
}
