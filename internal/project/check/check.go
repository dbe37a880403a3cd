// Package check turns a project's gates into commands whose output can be read,
// and that output into records: failed tests, and the findings of type checkers
// and linters. It runs nothing itself.
package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"belay/internal/disk"
	"belay/internal/proc"
	"belay/internal/project"
)

// A Place says where commands run.
type Place struct {
	Project *project.Project
	// Root is the workspace's absolute path.
	Root string
	// Scratch is a folder outside the workspace that commands can write to.
	Scratch string
	// Caller is a word that sets this user of Scratch apart from those that run at the same time.
	Caller string
	// ReadOnly is set when commands cannot write to the workspace.
	ReadOnly bool
}

// A Command is a gate made ready to run.
type Command struct {
	Gate project.Gate
	Argv []string
	Env  proc.Env
	// Split is set when the report is on standard output, which must be kept apart.
	Split bool
	// ReportFile, if set, is where in the scratch folder the report is written instead.
	ReportFile string

	place Place
}

// Output is what a command wrote. Without [Command.Split] or a report file, it is all in Rest.
type Output struct {
	Report, Rest string
	Status       int
}

// Name says in a word or two what runs.
func (c Command) Name() string {
	return cmp.Or(string(c.Gate.Tool), strings.Join(c.Gate.Argv(), " "))
}

// command returns a gate with its caches out of the workspace.
func (p Place) command(gate project.Gate) Command {
	c := Command{Gate: gate, Argv: gate.Argv(), place: p, Env: proc.Env{"NO_COLOR=1", "FORCE_COLOR"}}
	switch gate.Tool {
	case project.Mypy, project.Ruff, project.Pytest:
		c.Env = c.Env.With("PYTHONDONTWRITEBYTECODE=1", "RUFF_NO_CACHE=true", "MYPY_CACHE_DIR="+p.cache("mypy", gate.Dir))
	case project.CargoCheck, project.Clippy, project.CargoTest:
		if p.ReadOnly || !p.Project.BuiltBefore(gate.Dir) {
			c.Env = c.Env.With("CARGO_TARGET_DIR=" + p.cache("cargo"))
		}
	}
	return c
}

func (p Place) cache(names ...string) string {
	return filepath.Join(p.Scratch, strings.ReplaceAll(strings.Join(names, "-"), "/", "-"))
}

// arguments gives resolved paths as seen from the gate's folder, in a form that
// cannot be taken for an option. With none, it gives the gate's own targets.
func arguments(gate project.Gate, paths []string) (args []string) {
	for _, name := range paths {
		if name == gate.Dir {
			return gate.Targets
		}
		args = append(args, "./"+strings.TrimPrefix(name, gate.Dir+"/"))
	}
	if args == nil {
		return gate.Targets
	}
	return args
}

// A Position is a place in a file. The path is relative to the root, if it lies below it.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// locate resolves a file as the command names it.
func (c Command) locate(file string) string {
	if file = strings.TrimPrefix(file, "file://"); file == "" {
		return ""
	}
	if filepath.IsAbs(file) {
		file, _ = disk.Within(c.place.Root, file)
		return file
	}
	// Cargo names files from its workspace's root, which may lie above the package.
	file = filepath.ToSlash(file)
	for dir := c.Gate.Dir; ; dir = path.Dir(dir) {
		if c.place.Project.Has(path.Join(dir, file)) {
			return path.Join(dir, file)
		}
		if dir == "." {
			return path.Join(c.Gate.Dir, file)
		}
	}
}

func (c Command) at(file, line, column string) Position {
	return Position{c.locate(file), number(line), number(column)}
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// jsonLines yields each line of text that starts a JSON value fitting T. The
// value may run over several lines; whatever else was printed is passed over.
func jsonLines[T any](text, opening string) iter.Seq[T] {
	return func(yield func(T) bool) {
		for text != "" {
			if strings.HasPrefix(text, opening) {
				var value T
				decoder := json.NewDecoder(strings.NewReader(text))
				if decoder.Decode(&value) == nil {
					if !yield(value) {
						return
					}
					text = text[decoder.InputOffset():]
				}
			}
			_, text, _ = strings.Cut(text, "\n")
		}
	}
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
