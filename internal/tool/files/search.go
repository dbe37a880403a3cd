package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"belay/internal/printable"
	"belay/internal/tool"
	"belay/internal/tool/files/edit"
	"belay/internal/tool/files/grep"
	"belay/internal/workspace"
)

const (
	maxPattern = 4 << 10
	// maxShown is the most of a matching line that is shown.
	maxShown = 300
)

type searchArgs struct {
	Pattern string `json:"pattern" jsonschema:"regular expression; start with (?i) to ignore case"`
	Path    string `json:"path,omitempty" jsonschema:"folder or file"`
	Glob    string `json:"glob,omitempty" jsonschema:"e.g. *.go"`
}

func (t toolbox) searchFiles(_ context.Context, args searchArgs) (tool.Action, error) {
	dir, g, err := t.scope(args.Path, args.Glob)
	if err != nil {
		return tool.Action{}, err
	}
	pattern, note, err := compile(args.Pattern)
	return reading(args.Pattern, []string{dir}, func(ctx context.Context, room int) (tool.Result, error) {
		lines, err := t.search(ctx, pattern, dir, g, room)
		if err != nil {
			return tool.Result{}, t.explain(ctx, dir, err)
		}
		text := strings.Join(lines[:fitting(lines, room)], "\n")
		if len(lines) == 0 {
			text = "No matches."
			if _, err := t.ws.Stat(args.Pattern); err == nil && strings.Contains(args.Pattern, ".") {
				text += " This searches contents; read_file shows the file of that name."
			}
		} else if fitting(lines, room) < len(lines) {
			text += "\n[There are more matches. Narrow the pattern, path or glob.]"
		}
		return tool.Result{Text: note + text}, nil
	}), err
}

func compile(expression string) (pattern *grep.Pattern, note string, err error) {
	switch {
	case expression == "" || len(expression) > maxPattern:
		return nil, "", fmt.Errorf("give a pattern of 1 to %d bytes; list_files finds files by name", maxPattern)
	case strings.Contains(expression, "\n"):
		return nil, "", errors.New("a pattern matches within one line; search for one of these lines")
	}
	if pattern, err = grep.Compile(expression); err == nil {
		return pattern, "", nil
	}
	pattern, err = grep.Compile(regexp.QuoteMeta(expression))
	return pattern, "[The pattern is not a valid RE2 expression, so it was searched as plain text.]\n", err
}

// search returns the matching lines in the order of their paths: all of them,
// or more than fit in room.
func (t toolbox) search(ctx context.Context, pattern *grep.Pattern, dir string, g glob, room int) ([]string, error) {
	f, info, err := t.ws.Open(dir)
	if errors.Is(err, workspace.ErrFolder) {
		return t.searchFolder(ctx, pattern, dir, g, room)
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	found := matches{path: dir, room: room}
	err = pattern.SearchFile(ctx, io.NewSectionReader(f, 0, info.Size()), found.add)
	return found.lines, err
}

// searchFolder searches files as the walk meets them. It passes over one that is gone, unreadable or secret.
func (t toolbox) searchFolder(ctx context.Context, pattern *grep.Pattern, dir string, g glob, room int) ([]string, error) {
	first, files, open := firstMatches{room: room}, make(chan workspace.Entry, 1024), t.ws.Opener()
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			searcher := sync.OnceValue(pattern.Searcher)
			for e := range files {
				if first.endBefore(e.Path) || ctx.Err() != nil {
					continue
				}
				if f, err := open(e); err == nil {
					found := matches{path: e.Path, room: room}
					_ = searcher().Search(ctx, f, found.add)
					_ = f.Close() // nothing was written
					first.add(found)
				}
			}
		})
	}
	err := t.ws.Walk(ctx, dir, func(e workspace.Entry) error {
		if first.endBefore(e.Path) {
			return fs.SkipDir
		}
		if e.Type().IsRegular() && g.picks(e.Path) {
			files <- e
		}
		return nil
	})
	close(files)
	workers.Wait()
	return first.lines(), cmp.Or(err, context.Cause(ctx))
}

// matches are the matching lines of one file, up to the first that does not fit in room.
type matches struct {
	path       string
	lines      []string
	size, room int
}

func (m *matches) add(line grep.Line) bool {
	text := fmt.Sprintf("%s:%d:%s", m.path, line.Number, excerpt(line))
	m.lines, m.size = append(m.lines, text), m.size+len(text)+1
	return m.size <= m.room
}

// firstMatches keeps those files that come first by path and together overfill
// room. So what is shown never depends on timing.
type firstMatches struct {
	mu         sync.Mutex
	files      []matches
	size, room int
	// last is the path of the file that overfills room, once one does.
	last atomic.Pointer[string]
}

func (f *firstMatches) add(found matches) {
	if found.lines == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	at, _ := slices.BinarySearchFunc(f.files, found.path, func(m matches, path string) int { return strings.Compare(m.path, path) })
	f.files, f.size = slices.Insert(f.files, at, found), f.size+found.size
	for f.size > f.room {
		last := f.files[len(f.files)-1]
		if f.size-last.size <= f.room {
			f.last.Store(&last.path)
			break
		}
		f.files, f.size = f.files[:len(f.files)-1], f.size-last.size
	}
}

// endBefore reports whether nothing at or under path could be shown any more.
func (f *firstMatches) endBefore(path string) bool {
	last := f.last.Load()
	return last != nil && *last < path
}

func (f *firstMatches) lines() (lines []string) {
	for _, file := range f.files {
		lines = append(lines, file.lines...)
	}
	return lines
}

// excerpt returns a line, or of a long one the part around its match.
func excerpt(line grep.Line) string {
	text := bytes.TrimSuffix(line.Text, []byte("\r"))
	start := printable.RuneStart(text, max(0, min(line.MatchEnd-maxShown/2, len(text)-maxShown)))
	end := printable.RuneStart(text, start+maxShown)
	shown := edit.Decode(text[start:end])
	if start > 0 {
		shown = "…" + shown
	}
	if end < len(text) {
		shown += "…"
	}
	return shown
}
