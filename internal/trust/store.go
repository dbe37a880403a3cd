package trust

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/disk"
)

const formatVersion = 1

// A record is the user's decision about one workspace.
type record struct {
	Version   int       `json:"version"`
	Workspace string    `json:"workspace"`
	Time      time.Time `json:"time"`
	// Revoked keeps a linked worktree from inheriting trust.
	Revoked bool                `json:"revoked,omitempty"`
	Items   map[string]approval `json:"items"`
}

// A store is a folder with a file for each workspace, so that starting reads only one.
type store string

func storeIn(home string) store { return store(filepath.Join(home, "trust")) }

func (s store) path(root string) string {
	sum := sha256.Sum256([]byte(root))
	return filepath.Join(string(s), fmt.Sprintf("%x.json", sum[:12]))
}

func (s store) write(r record) error {
	r.Version, r.Time = formatVersion, time.Now().UTC().Truncate(time.Second)
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return disk.WriteFile(s.path(r.Workspace), append(data, '\n'))
}

// readRecord returns nil where there is none.
func readRecord(path string) (*record, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var r record
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err == nil && r.Version != formatVersion {
		err = fmt.Errorf("it is of version %d", r.Version)
	}
	if err != nil {
		return nil, fmt.Errorf("the trust record %s cannot be read (%w); 'belay trust' replaces it", path, err)
	}
	return &r, nil
}

// A Workspace is one that the user has trusted.
type Workspace struct {
	Path  string    `json:"path"`
	Since time.Time `json:"since"`
	// Items names what was approved.
	Items []string `json:"items"`
}

// List returns the trusted workspaces by path, and an error for the records
// that it could not read.
func List(home string) ([]Workspace, error) {
	dir := string(storeIn(home))
	entries, failure := os.ReadDir(dir)
	if errors.Is(failure, fs.ErrNotExist) {
		failure = nil
	}
	list := []Workspace{}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		r, err := readRecord(filepath.Join(dir, entry.Name()))
		failure = errors.Join(failure, err)
		if r != nil && !r.Revoked {
			list = append(list, Workspace{Path: r.Workspace, Since: r.Time, Items: append([]string{}, slices.Sorted(maps.Keys(r.Items))...)})
		}
	}
	slices.SortFunc(list, func(a, b Workspace) int { return strings.Compare(a.Path, b.Path) })
	return list, failure
}
