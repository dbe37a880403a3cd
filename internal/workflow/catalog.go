package workflow

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
)

//go:embed bundled
var bundled embed.FS

// A Scope says where a workflow was found. A later one wins.
type Scope string

// The scopes.
const (
	Bundled  Scope = "bundled"
	Personal Scope = "personal"
	Project  Scope = "project"
)

var errWithheld = errors.New("withheld until 'belay trust'")

// An Entry is a saved workflow, named by its file. The path of a personal one is absolute.
type Entry struct {
	disk.File
	Scope Scope
}

// Parse reads and checks the workflow.
func (e Entry) Parse() (*Workflow, error) {
	if e.Err != nil {
		return nil, fmt.Errorf("%s: %w", e.Path, e.Err)
	}
	return Parse(e.Path, e.Text)
}

// A Catalog lists the saved workflows by name. A name comes twice only where
// the second is withheld, and so shadows nothing.
type Catalog []Entry

// ProjectFiles returns the workspace's workflow files, trusted or not.
func ProjectFiles(workspace string) []disk.File {
	return disk.ReadProjectFolder(workspace, ".belay/workflows", ".json", MaxSpecBytes)
}

// Discover finds the workflows of all three scopes, and parses none. One of the
// workspace's counts only if admit accepts it.
func Discover(home, workspace string, admit func(disk.File) bool) (c Catalog) {
	add := func(file disk.File, scope Scope) {
		c = append(slices.DeleteFunc(c, func(e Entry) bool { return e.Name() == file.Name() }), Entry{file, scope})
	}
	paths, _ := fs.Glob(bundled, "bundled/*.json") // embedded files cannot fail to read
	for _, path := range paths {
		text, _ := bundled.ReadFile(path)
		add(disk.File{Path: path, Text: string(text)}, Bundled)
	}
	for _, file := range disk.ReadFolder(filepath.Join(home, "workflows"), ".json", MaxSpecBytes) {
		add(file, Personal)
	}
	for _, file := range ProjectFiles(workspace) {
		if file.Err == nil && !admit(file) {
			file.Text, file.Err = "", errWithheld
		}
		if file.Err == nil {
			add(file, Project)
		} else {
			c = append(c, Entry{file, Project})
		}
	}
	slices.SortStableFunc(c, func(a, b Entry) int { return strings.Compare(a.Name(), b.Name()) })
	return c
}

// Get returns the workflow of a name, in any letter case.
func (c Catalog) Get(name string) (*Workflow, error) {
	known := map[string]bool{}
	for _, e := range c {
		if strings.EqualFold(e.Name(), name) {
			return e.Parse()
		}
		known[e.Name()] = true
	}
	return nil, fmt.Errorf("there is no workflow or file %.60q; the saved ones are: %s", name, names(known))
}
