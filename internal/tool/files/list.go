package files

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"belay/internal/tool"
	"belay/internal/workspace"
)

// A glob picks files under dir. Without a slash it is matched against names,
// and with one against paths from dir or from the root. The zero glob picks all.
type glob struct {
	pattern, dir string
	negated      bool
}

// scope resolves the arguments that list_files and search_files share.
func (t toolbox) scope(dir, pattern string) (string, glob, error) {
	dir, err := t.ws.ResolveFile(cmp.Or(dir, "."))
	if err != nil {
		return "", glob{}, err
	}
	pattern, negated := strings.CutPrefix(pattern, "!")
	if !doublestar.ValidatePattern(pattern) {
		return "", glob{}, fmt.Errorf("%q is not a glob; try one like *.go or src/**/*.{js,ts}", pattern)
	}
	return dir, glob{strings.TrimPrefix(pattern, "./"), dir, negated}, nil
}

func (g glob) picks(name string) bool {
	if g.pattern == "" {
		return true
	}
	if !strings.Contains(g.pattern, "/") {
		name = path.Base(name)
	}
	below := strings.TrimPrefix(name, g.dir+"/")
	return g.negated != (doublestar.MatchUnvalidated(g.pattern, below) || below != name && doublestar.MatchUnvalidated(g.pattern, name))
}

type listArgs struct {
	Path string `json:"path,omitempty"`
	Glob string `json:"glob,omitempty" jsonschema:"e.g. *.go or src/**/*.ts"`
}

func (t toolbox) listFiles(_ context.Context, args listArgs) (tool.Action, error) {
	dir, g, err := t.scope(args.Path, args.Glob)
	return reading(strings.TrimSpace(dir+" "+args.Glob), []string{dir}, func(ctx context.Context, room int) (tool.Result, error) {
		return t.list(ctx, dir, g, room)
	}), err
}

// list gives every path if they fit, and else folds the deepest folders into counts.
func (t toolbox) list(ctx context.Context, dir string, g glob, room int) (tool.Result, error) {
	if info, err := t.ws.Stat(dir); err != nil {
		return tool.Result{}, t.explain(ctx, dir, err)
	} else if !info.IsDir() {
		return tool.Textf("%s", dir), nil
	}
	files, err := t.ws.List(ctx, dir, func(e workspace.Entry) bool { return !e.IsDir() && g.picks(e.Path) })
	if err != nil {
		return tool.Result{}, err
	}
	if len(files) == 0 {
		return tool.Textf("No files found. Git-ignored and secret files are not listed."), nil
	}
	depth := strings.Count(path.Join(dir, "name"), "/") + 1
	lines, folded := outline(files, depth)
	for folded {
		depth++
		deeper, stillFolded := outline(files, depth)
		if fitting(deeper, room) < len(deeper) {
			break
		}
		lines, folded = deeper, stillFolded
	}
	text := strings.Join(lines[:fitting(lines, room)], "\n")
	if folded || fitting(lines, room) < len(lines) {
		text += fmt.Sprintf("\n[%d files in all. To see more, narrow path or glob.]", len(files))
	}
	return tool.Result{Text: text}, nil
}

// outline lists sorted files, with one line for each folder that lies depth deep.
func outline(files []workspace.Entry, depth int) (lines []string, folded bool) {
	for len(files) > 0 {
		line, count := files[0].Path, 1
		if parts := strings.SplitAfterN(line, "/", depth+1); len(parts) > depth {
			folder := strings.TrimSuffix(line, parts[depth])
			for count < len(files) && strings.HasPrefix(files[count].Path, folder) {
				count++
			}
			if count > 1 {
				line, folded = fmt.Sprintf("%s (%d files)", folder, count), true
			}
		}
		lines, files = append(lines, line), files[count:]
	}
	return lines, folded
}

// fitting returns how many of the lines fit in room.
func fitting(lines []string, room int) int {
	for i, line := range lines {
		if room -= len(line) + 1; room < 0 {
			return i
		}
	}
	return len(lines)
}
