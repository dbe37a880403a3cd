package checkpoint

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io/fs"
	"strconv"

	"belay/internal/disk"
)

// An id names a content. It is git's SHA-1 blob id, so that what git holds
// need not be copied.
type id [sha1.Size]byte

func (i id) String() string               { return hex.EncodeToString(i[:]) }
func (i id) MarshalText() ([]byte, error) { return []byte(i.String()), nil }

func (i *id) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(i)) {
		return fmt.Errorf("%q is not a content id", text)
	}
	_, err := hex.Decode(i[:], text)
	return err
}

// The numbers of kinds and gaps are stored: add new ones at the end.
type kind uint8

const (
	absent kind = iota
	file
	link
	folder
	special
)

// A gap is the reason why a path's content is not kept.
type gap uint8

const (
	covered gap = iota
	tooLarge
	largeIgnored
	tooMany
	noRoom
	unreadable
	notAFile
	// foreign marks .git and belay's own folders, whose changes are never recorded.
	foreign
)

func (g gap) String() string {
	switch g {
	case tooLarge:
		return "over undo.maxFileMb"
	case largeIgnored:
		return "large and ignored"
	case tooMany:
		return "over undo.maxFiles"
	case noRoom:
		return "over undo.maxStoreMb"
	case unreadable:
		return "unreadable"
	default:
		return "not a regular file"
	}
}

// A state is what a path holds. Equal states need no restoring, and the zero
// state is a missing path. The content of a link is its target.
type state struct {
	Kind kind        `json:"kind,omitzero"`
	Gap  gap         `json:"gap,omitzero"`
	Mode fs.FileMode `json:"mode,omitzero"`
	ID   id          `json:"id,omitzero"`
	Size int64       `json:"size,omitzero"`
	// Modified stands in for the ID of a file whose content is not kept.
	Modified int64 `json:"modified,omitzero"`
}

func (s state) hasContent() bool { return (s.Kind == file || s.Kind == link) && s.Gap == covered }

// A change takes one path from one state to another.
type change struct {
	Path   storedPath `json:"path"`
	Before state      `json:"before,omitzero"`
	After  state      `json:"after,omitzero"`
	// Unsure marks a change that may be the user's: it was made while only a
	// job ran, or well after its turn was killed.
	Unsure bool `json:"unsure,omitzero"`
	// InPlace marks an edit that reached the file's other names too, as its undo must.
	InPlace bool `json:"inPlace,omitzero"`
	// at is when the path last changed, or 0 for a missing one.
	at int64
}

// isOfFolder reports whether the change makes, removes or alters a folder, and nothing else.
func (c change) isOfFolder() bool {
	return (c.Before.Kind == folder || c.Before.Kind == absent) && (c.After.Kind == folder || c.After.Kind == absent)
}

// shown returns the path as people see it, with a slash after a folder.
func (c change) shown() string {
	if c.isOfFolder() && (c.Before.Kind == folder || c.After.Kind == folder) {
		return string(c.Path) + "/"
	}
	return string(c.Path)
}

// A storedPath is a path that survives JSON even if it is not UTF-8.
type storedPath string

func (p storedPath) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(p))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (p *storedPath) UnmarshalText(text []byte) error {
	plain, err := strconv.Unquote(`"` + string(text) + `"`)
	*p = storedPath(plain)
	return err
}

// An entry is what the system says of a path, without reading it.
type entry struct {
	name       string
	kind       kind
	hardLinked bool
	mode       fs.FileMode
	size       int64
	stamp      disk.Stamp
}

// without returns the state of an entry whose content is left out.
func (e entry) without(why gap) state {
	if e.kind == file || e.kind == link {
		return state{Kind: e.kind, Gap: why, Mode: e.mode, Size: e.size, Modified: e.stamp.Modified}
	}
	return state{Kind: e.kind, Gap: why, Mode: e.mode}
}
