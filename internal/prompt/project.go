package prompt

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/git"
	"belay/internal/printable"
	"belay/internal/secret"
	"belay/internal/workspace"
)

const (
	// pictureBytes bounds the listing in the picture of a project.
	pictureBytes = 400
	// maxInstructionBytes is far above any real instruction file.
	maxInstructionBytes = 256 << 10
)

// Picture describes a project in a few lines, which saves the model its first
// steps. cwd is where the user started belay.
func Picture(ws *workspace.Workspace, cwd string) event.Context {
	return event.Context{Source: "project", Text: Place(ws, cwd) + topLevel(ws), Pinned: true}
}

// Place is the opening of a [Picture]: all but the listing. It leaves out the
// root's path, which small models take for the path of every file.
func Place(ws *workspace.Workspace, cwd string) string {
	lines := []string{fmt.Sprintf("Project %q, on %s", filepath.Base(ws.Root()), runtime.GOOS)}
	if dir, err := ws.Resolve(cwd); err == nil && dir != "." {
		lines = append(lines, "The user is in "+dir)
	}
	if added := ws.Added(); len(added) > 0 {
		lines = append(lines, "Also open: "+strings.Join(added, " "))
	}
	return strings.Join(lines, "\n") + "\nPaths are relative to its root, which holds: "
}

// topLevel lists the root: first the files that say how to build it, then
// folders, then the rest, for as long as there is room.
func topLevel(ws *workspace.Workspace) string {
	entries, _ := os.ReadDir(ws.Root())
	rank := func(entry os.DirEntry) int {
		switch {
		case slices.Contains(buildFiles, entry.Name()):
			return 0
		case strings.HasPrefix(entry.Name(), "."):
			return 3
		case entry.IsDir():
			return 1
		}
		return 2
	}
	slices.SortStableFunc(entries, func(a, b os.DirEntry) int { return rank(a) - rank(b) })
	var listing strings.Builder
	for i, entry := range entries {
		name := entry.Name()
		if listing.Len() > pictureBytes {
			return fmt.Sprintf("%sand up to %d more", listing.String(), len(entries)-i)
		}
		if name == ".git" || secret.IsFile(name) || ws.Ignored(name, entry.IsDir()) {
			continue
		}
		if entry.IsDir() {
			name += "/"
		}
		listing.WriteString(name + " ")
	}
	if listing.Len() == 0 {
		return "nothing yet"
	}
	return strings.TrimSpace(listing.String())
}

var buildFiles = []string{
	"README.md", "Makefile", "justfile", "go.mod", "Cargo.toml", "pyproject.toml", "requirements.txt", "uv.lock", "pom.xml", "build.gradle",
	"build.gradle.kts", "CMakeLists.txt", "Gemfile", "composer.json", "package.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "tsconfig.json",
}

// State tells what changes between turns: the date and the branch.
func State(root string, now time.Time) event.Context {
	state := now.Format(time.DateOnly)
	if repo, err := git.Discover(root); err == nil && repo.Branch() != "" {
		state += ", git branch " + repo.Branch()
	}
	return event.Context{Source: "today", Text: state, Pinned: true}
}

// Instructions returns one folder's instruction file: AGENTS.md, else
// CLAUDE.md, in any letter case. The text is empty when there is none. The
// error, for the user, says what the model will not see.
func Instructions(ws *workspace.Workspace, dir string) (event.Context, error) {
	entries, _ := os.ReadDir(ws.Abs(dir))
	for _, wanted := range []string{"AGENTS.md", "CLAUDE.md"} {
		i := slices.IndexFunc(entries, func(entry os.DirEntry) bool { return strings.EqualFold(entry.Name(), wanted) && !entry.IsDir() })
		if i < 0 {
			continue
		}
		name := path.Join(dir, entries[i].Name())
		data, err := ws.ReadFile(name)
		if err != nil {
			return event.Context{}, fmt.Errorf("the model is not given the instructions in %s: %w", name, err)
		}
		body := strings.TrimSpace(disk.Text(data))
		if len(body) > maxInstructionBytes {
			err = fmt.Errorf("%s has %d bytes; the model is given only the first %d, so split or shorten it", name, len(body), maxInstructionBytes)
			body = printable.Head(body, maxInstructionBytes)
		}
		return event.Context{Source: "instructions from " + name, Text: body, Pinned: true}, err
	}
	return event.Context{}, nil
}
