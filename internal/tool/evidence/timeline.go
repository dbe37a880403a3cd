package evidence

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"belay/internal/parallel"
	"belay/internal/secret"
	"belay/internal/tool"
	"belay/internal/workspace"
)

type timelineArgs struct {
	Path  string `json:"path,omitempty"`
	Since string `json:"since,omitempty" jsonschema:"an age such as 90m or 48h, or a UTC date such as 2024-05-01"`
	Limit int    `json:"limit,omitempty" jsonschema:"default 50, at most 1000"`
}

// A change is the last one made to a file.
type change struct {
	path     string
	modified time.Time
	mode     fs.FileMode
	size     int64
}

func (o Options) timeline(_ context.Context, args timelineArgs) (tool.Action, error) {
	since, err := moment(args.Since)
	if err != nil {
		return tool.Action{}, err
	}
	return o.reading(args.Path, func(ctx context.Context, path string) (string, error) {
		files, err := o.files(ctx, path)
		if err != nil {
			return "", err
		}
		changes := parallel.Map(files, func(file workspace.Entry) change {
			if info, err := file.Info(); err == nil && !secret.IsFile(file.Path) {
				return change{file.Path, info.ModTime(), info.Mode(), info.Size()}
			}
			return change{}
		})
		changes = slices.DeleteFunc(changes, func(c change) bool { return c.path == "" || c.modified.Before(since) })
		slices.SortFunc(changes, func(a, b change) int { return cmp.Or(b.modified.Compare(a.modified), strings.Compare(a.path, b.path)) })
		limit, lines := tool.Count(args.Limit, 50, 1000), make([]string, len(changes))
		for i, c := range changes[:min(limit, len(changes))] {
			lines[i] = fmt.Sprintf("%s %s %d %s", c.modified.UTC().Format(time.RFC3339), c.mode, c.size, c.path)
		}
		return cmp.Or(firstLines(lines, limit), "No files found."), nil
	})
}

// moment reads an age, a date or a time. Empty text is the earliest time.
func moment(text string) (time.Time, error) {
	if age, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(-age), nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if at, err := time.Parse(layout, text); err == nil || text == "" {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("since is %q; give an age such as 48h or a date such as 2024-05-01", text)
}
