package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/printable"
)

const (
	// ContentsFile lists a folder's memories for people, and for agents that only read files.
	ContentsFile  = "MEMORY.md"
	maxEntries    = 200
	overviewBytes = 2500
)

// entryTarget returns the file that a line of the contents links to, or "".
func entryTarget(line string) string {
	_, rest, _ := strings.Cut(line, "](")
	target, _, _ := strings.Cut(rest, ")")
	if !strings.HasPrefix(line, "- [") || !isMemoryFile(target) || strings.Contains(target, "/") {
		return ""
	}
	return target
}

// notesIn returns what people wrote in the contents beside the entries and headings.
func notesIn(contents string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(contents, "\n"), func(line string) bool {
		return entryTarget(line) != "" || strings.HasPrefix(line, "#")
	}), "\n")
}

// relisted returns contents with the entry for file describing it, or gone for
// an empty description. Every other line stays as it is.
func relisted(contents, file, description string) string {
	var lines []string
	entries, at := 0, -1
	for line := range strings.Lines(cmp.Or(strings.ReplaceAll(contents, "\r", "\n"), "# Memory\n\n")) {
		if target := entryTarget(line); strings.EqualFold(target, file) {
			at = len(lines)
			continue
		} else if target != "" {
			entries++
		}
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	if at < 0 {
		at = len(lines)
	}
	if description != "" && entries < maxEntries {
		lines = slices.Insert(lines, at, fmt.Sprintf("- [%s](%s): %s", file[:len(file)-len(extension)], file, printable.Excerpt(description, 150)))
	}
	return strings.Join(lines, "\n") + "\n"
}

// Overview returns the index that opens a conversation, or "" when there is
// nothing to list. When not all fit, the user's standing wishes come first,
// then the newest, and whole is false.
func Overview(ctx context.Context, s Store) (text string, whole bool, err error) {
	var lines []string
	room, whole := overviewBytes, true
	for _, kind := range []Type{Feedback, User, ""} {
		found, err := s.List(ctx, Filter{Type: kind, Reviewed: true, Limit: 50})
		if err != nil {
			return "", false, err
		}
		whole = whole && len(found) < 50
		for _, m := range found {
			switch line := fmt.Sprintf("%s: %s", m.ID(), printable.Excerpt(m.Description, 150)); {
			case slices.Contains(lines, line):
			case len(line) >= room:
				whole = false
			default:
				lines, room = append(lines, line), room-len(line)-1
			}
		}
	}
	if len(lines) == 0 {
		return "", true, nil
	}
	slices.Sort(lines)
	if !whole {
		lines = append(lines, "There are more: use memory_search.")
	}
	return prompt("overview") + "\n" + strings.Join(lines, "\n"), whole, nil
}
