package evidence

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"belay/internal/tool"
	"belay/internal/workspace"
)

const maxFindings = 200

type scanArgs struct {
	Path string `json:"path,omitempty" jsonschema:"a file or folder; default all"`
}

func (o Options) scan(_ context.Context, args scanArgs) (tool.Action, error) {
	return o.reading(args.Path, func(ctx context.Context, path string) (string, error) {
		files, err := o.files(ctx, path)
		if err != nil {
			return "", err
		}
		var findings []string
		for _, file := range files {
			findings = append(findings, o.scanFile(ctx, file)...)
		}
		summary := fmt.Sprintf("Files: %d. Findings: %d.\n", len(files), len(findings))
		return summary + firstLines(findings, maxFindings), context.Cause(ctx)
	})
}

// scanFile returns a line for each finding. A file that cannot be read is one too.
func (o Options) scanFile(ctx context.Context, entry workspace.Entry) []string {
	switch {
	case o.Workspace.IsSecret(entry.Path) && entry.Ignored:
		return []string{entry.Path + ": secret file, not opened; git ignores it"}
	case o.Workspace.IsSecret(entry.Path):
		return []string{entry.Path + ": secret file, not opened; git does NOT ignore it"}
	}
	findings, err := o.secretsIn(ctx, entry.Path)
	if err != nil {
		findings = append(findings, fmt.Sprintf("%s: not scanned: %v", entry.Path, err))
	}
	return slices.Compact(findings)
}

func (o Options) secretsIn(ctx context.Context, path string) (findings []string, err error) {
	file, err := o.open(path, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	line := 1
	err = file.each(ctx, 0, func(w window) bool {
		counted := 0
		for _, match := range w.secrets {
			if match.Start >= 0 {
				line += bytes.Count(w.data[counted:match.Start], []byte("\n"))
				counted = match.Start
				findings = append(findings, fmt.Sprintf("%s:%d: %s", path, line, match.Name))
			}
		}
		line += bytes.Count(w.data[counted:], []byte("\n"))
		return len(findings) <= maxFindings
	})
	return findings, err
}
