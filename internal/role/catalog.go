package role

import (
	"embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
)

const (
	projectDir   = ".belay/roles"
	maxFileBytes = 64 << 10
)

//go:embed builtin/*.md
var builtin embed.FS

// A Catalog is the roles that are available.
type Catalog struct {
	// Roles has each name once: the project's wins over the user's, and that over a built-in one.
	Roles []Role
	// Problems are the files that cannot be used.
	Problems []disk.File
}

// ProjectFiles returns the workspace's role files, trusted or not.
func ProjectFiles(workspace string) []disk.File {
	return disk.ReadProjectFolder(workspace, projectDir, ".md", maxFileBytes)
}

// Load finds every role. workspace has its links resolved, and a file in it is
// not even parsed unless admit accepts it. A broken role stops no other.
func Load(home, workspace string, admit func(disk.File) bool) *Catalog {
	c := &Catalog{}
	entries, _ := builtin.ReadDir("builtin") // embedded files cannot fail to read
	for _, entry := range entries {
		text, _ := builtin.ReadFile("builtin/" + entry.Name())
		c.add(disk.File{Path: entry.Name(), Text: string(text)})
		c.Roles[len(c.Roles)-1].Path = ""
	}
	for _, file := range disk.ReadFolder(filepath.Join(home, "roles"), ".md", maxFileBytes) {
		c.add(file)
	}
	for _, file := range ProjectFiles(workspace) {
		if file.Err == nil && admit(file) {
			c.add(file)
			continue
		}
		if file.Err == nil {
			file.Err = errors.New("withheld until 'belay trust'")
		}
		c.Problems = append(c.Problems, file)
	}
	return c
}

// add lets even a broken file hide the role that it was meant to replace, which may have more access.
func (c *Catalog) add(file disk.File) {
	c.Roles = slices.DeleteFunc(c.Roles, func(r Role) bool { return r.Name == file.Name() })
	var r Role
	if file.Err == nil {
		r, file.Err = parse(file)
	}
	if file.Err != nil {
		c.Problems = append(c.Problems, file)
	} else {
		c.Roles = append(c.Roles, r)
	}
}

// Get returns a role by name. Its error says what there is, or what is wrong with the one that was meant.
func (c *Catalog) Get(name string) (Role, error) {
	var known []string
	for _, r := range c.Roles {
		if strings.EqualFold(r.Name, name) {
			return r, nil
		}
		known = append(known, fmt.Sprintf("%s (%s)", r.Name, r.Access))
	}
	for _, file := range c.Problems {
		if strings.EqualFold(file.Name(), name) {
			return Role{}, fmt.Errorf("the role %s is not available: %s: %w", name, file.Path, file.Err)
		}
	}
	return Role{}, fmt.Errorf("there is no role %.40q; leave it out, or choose from %s", name, strings.Join(known, ", "))
}
