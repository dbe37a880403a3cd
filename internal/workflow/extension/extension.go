// Package extension lets one step of a workflow make a tool for later ones. An
// extension is a few files and a command. It is known by the hash of its
// content, and runs as any command of a model's does: gated and sandboxed.
package extension

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/agent"
	"belay/internal/disk"
	"belay/internal/session"
)

const (
	format   = 1
	maxBytes = 1 << 20
	maxFiles = 50
)

// The kinds of extension.
const (
	Script = "script"
	Server = "mcp"
)

// An Extension is what a step builds. The jsonschema tags are for that step.
type Extension struct {
	Name        string            `json:"name" jsonschema:"lower-case letters, digits and _"`
	Description string            `json:"description"`
	Kind        string            `json:"kind" jsonschema:"script or mcp"`
	Files       map[string]string `json:"files" jsonschema:"each file's text, by its relative path"`
	Command     []string          `json:"command" jsonschema:"the program and its arguments; a word that names one of the files becomes its path"`
	Parameters  json.RawMessage   `json:"parameters,omitempty" jsonschema:"script: the JSON Schema of its arguments"`
	Test        []string          `json:"test,omitempty" jsonschema:"a command like the other, which exits 0 if the extension works"`
}

// check finds what makes an extension unfit to store.
func (e Extension) check() error {
	switch {
	case !validName(e.Name):
		return errors.New("the name must be 1 to 30 lower-case letters, digits and _")
	case strings.TrimSpace(e.Description) == "":
		return errors.New("it needs a description, by which a later step knows what it does")
	case e.Kind != Script && e.Kind != Server:
		return errors.New("the kind is script or mcp")
	case len(e.Command) == 0 || e.Command[0] == "":
		return errors.New("the command is empty")
	case len(e.Files) > maxFiles || len(e.encode()) > maxBytes:
		return fmt.Errorf("it may have %d files and 1 MB at most", maxFiles)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Files)) {
		if !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, `\:`) {
			return fmt.Errorf("%.80q is not a plain relative path, such as lib/main.py", name)
		}
		for above := path.Dir(name); above != "."; above = path.Dir(above) {
			if _, clash := e.Files[above]; clash {
				return fmt.Errorf("%s is both a file and a folder", above)
			}
		}
	}
	if _, err := agent.Validator(e.schema()); err != nil {
		return fmt.Errorf("parameters is %w", err)
	}
	var root struct{ Type string }
	if json.Unmarshal(e.schema(), &root) != nil || root.Type != "object" {
		return errors.New(`parameters needs "type": "object", since a tool's arguments are one`)
	}
	return nil
}

func validName(name string) bool {
	return name != "" && len(name) <= 30 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
}

func (e Extension) schema() json.RawMessage {
	if e.Parameters == nil {
		return json.RawMessage(`{"type":"object"}`)
	}
	return e.Parameters
}

type stored struct {
	Format int `json:"format"`
	Extension
}

func (e Extension) encode() []byte {
	data, _ := json.Marshal(stored{format, e}) // it was decoded from JSON
	return data
}

// ID returns the extension's identity, NAME@HASH.
func (e Extension) ID() string { return e.Name + "@" + session.Fingerprint(string(e.encode()))[:16] }

// A Shelf is a private folder of extensions, each in a file that its identity names.
type Shelf string

// Put stores an extension. No other is replaced.
func (s Shelf) Put(e Extension) error {
	return disk.WriteFile(filepath.Join(string(s), e.ID()+".json"), e.encode())
}

// List returns the extensions. The error is for those that are damaged, which it leaves out.
func (s Shelf) List() (all []Extension, problems error) {
	for _, file := range disk.ReadFolder(string(s), ".json", maxBytes) {
		var e stored
		switch {
		case file.Err != nil:
			problems = errors.Join(problems, fmt.Errorf("%s: %w", file.Path, file.Err))
		case json.Unmarshal([]byte(file.Text), &e) != nil || e.Format != format || e.check() != nil || e.ID() != file.Name():
			problems = errors.Join(problems, fmt.Errorf("%s is not what was published under that name; delete it", file.Path))
		default:
			all = append(all, e.Extension)
		}
	}
	return all, problems
}

// Find returns the extension of an identity from the first shelf that has it.
// A bare name will do where it has only one version there.
func Find(id string, shelves ...Shelf) (Extension, error) {
	var problems error
	for _, shelf := range shelves {
		all, err := shelf.List()
		all = slices.DeleteFunc(all, func(e Extension) bool { return e.Name != id && e.ID() != id })
		problems = errors.Join(problems, err)
		if len(all) > 1 {
			return Extension{}, fmt.Errorf("%s has %d versions; name one by its identity, such as %s", id, len(all), all[0].ID())
		} else if len(all) == 1 {
			return all[0], nil
		}
	}
	return Extension{}, errors.Join(fmt.Errorf("no step has published the extension %.60q", id), problems)
}
