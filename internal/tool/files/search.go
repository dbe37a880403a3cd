package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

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
	f, _, err := t.ws.Open(dir)
	if err == nil {
		defer f.Close()
		lines, _, err := matchingLines(ctx, pattern.Searcher(), dir, f, room)
		return lines, err
	}
	if !errors.Is(err, workspace.ErrFolder) {
		return nil, err
	}
	files, err := t.ws.List(ctx, dir, func(e workspace.Entry) bool { return e.Type().IsRegular() && g.picks(e.Path) })
	if err != nil {
		return nil, err
	}
	return t.searchAll(ctx, pattern, files, room), context.Cause(ctx)
}

// searchAll hands out the files in order, a batch at a time, until there is
// enough to show. So what is shown never depends on timing.
func (t toolbox) searchAll(ctx context.Context, pattern *grep.Pattern, files []workspace.Entry, room int) []string {
	const batchSize = 32
	batches := slices.Collect(slices.Chunk(files, batchSize))
	found := make([][]string, len(batches))
	var next, total atomic.Int64
	var workers sync.WaitGroup
	open := t.ws.Opener()
	for range min(runtime.GOMAXPROCS(0), len(batches)) {
		workers.Go(func() {
			searcher := pattern.Searcher()
			for total.Load() <= int64(room) && ctx.Err() == nil {
				i := int(next.Add(1) - 1)
				if i >= len(batches) {
					return
				}
				var size int
				found[i], size = searchBatch(ctx, searcher, open, batches[i], room)
				total.Add(int64(size))
			}
		})
	}
	workers.Wait()
	return slices.Concat(found...)
}

// searchBatch passes over a file that is gone, unreadable or secret.
func searchBatch(ctx context.Context, s *grep.Searcher, open workspace.Opener, batch []workspace.Entry, room int) (lines []string, size int) {
	for _, e := range batch {
		if size > room {
			break
		}
		if f, err := open(e); err == nil {
			own, ownSize, _ := matchingLines(ctx, s, e.Path, f, room)
			lines, size = append(lines, own...), size+ownSize
			_ = f.Close() // nothing was written
		}
	}
	return lines, size
}

func matchingLines(ctx context.Context, s *grep.Searcher, path string, file io.Reader, room int) (lines []string, size int, err error) {
	err = s.Search(ctx, file, func(line grep.Line) bool {
		text := fmt.Sprintf("%s:%d:%s", path, line.Number, excerpt(line))
		lines, size = append(lines, text), size+len(text)+1
		return size <= room
	})
	return lines, size, err
}

// excerpt returns a line, or of a long one the part around its match.
func excerpt(line grep.Line) string {
	text := bytes.TrimSuffix(line.Text, []byte("\r"))
	start := runeStart(text, max(0, min(line.MatchEnd-maxShown/2, len(text)-maxShown)))
	end := runeStart(text, start+maxShown)
	shown := edit.Decode(text[start:end])
	if start > 0 {
		shown = "…" + shown
	}
	if end < len(text) {
		shown += "…"
	}
	return shown
}
