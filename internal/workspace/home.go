package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
)

// authored lists the entries of belay's home that a person or a project writes.
// The rest holds keys, tokens, other projects' sessions, and undo's copies of secret files.
const authored = "config.json memory skills workflows roles policies specs context reports"

// KeepOut makes what belay stores in home secret, if the workspace takes that
// in, as it does for a session in the user's home folder. Call it before use.
func (w *Workspace) KeepOut(home string) {
	if p, ok := w.placeOf(disk.Canonical(home)); ok {
		w.home = strings.ToLower(p.shown)
	}
}

// isStored reports whether a resolved path is, or lies in, something that [Workspace.KeepOut] made secret.
func (w *Workspace) isStored(path string) bool {
	if w.home == "" {
		return false
	}
	rest, inside := strings.CutPrefix(strings.ToLower(path), w.home+"/")
	if w.home == "." {
		inside = path != "." && filepath.IsLocal(path)
	}
	entry, _, _ := strings.Cut(rest, "/")
	return inside && !slices.Contains(strings.Fields(authored), entry)
}
