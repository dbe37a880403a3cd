package evidence

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"

	"belay/internal/parallel"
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
		open, sources := o.Workspace.Opener(), sync.Pool{New: func() any { return &source{masker: o.Masker} }}
		findings := slices.Concat(parallel.Map(files, func(file workspace.Entry) []string {
			reused := sources.Get().(*source)
			defer sources.Put(reused)
			return o.scanFile(ctx, open, reused, file)
		})...)
		summary := fmt.Sprintf("Files: %d. Findings: %d.\n", len(files), len(findings))
		return summary + firstLines(findings, maxFindings), context.Cause(ctx)
	})
}

// scanFile returns a line for each finding. A file that cannot be read is one too.
func (o Options) scanFile(ctx context.Context, open workspace.Opener, file *source, entry workspace.Entry) []string {
	switch {
	case o.Workspace.IsSecret(entry.Path) && entry.Ignored:
		return []string{entry.Path + ": secret file, not opened; git ignores it"}
	case o.Workspace.IsSecret(entry.Path):
		return []string{entry.Path + ": secret file, not opened; git does NOT ignore it"}
	}
	findings, err := file.secretsIn(ctx, open, entry)
	if err != nil {
		findings = append(findings, fmt.Sprintf("%s: not scanned: %v", entry.Path, err))
	}
	return slices.Compact(findings)
}

// secretsIn has s take up another file.
func (s *source) secretsIn(ctx context.Context, open workspace.Opener, entry workspace.Entry) (findings []string, err error) {
	info, err := entry.Info()
	if err != nil || ctx.Err() != nil {
		return nil, err
	}
	if s.File, err = open(entry); err != nil {
		return nil, err
	}
	defer s.Close()
	s.size = info.Size()
	line := 1
	err = s.each(ctx, 0, func(w window) bool {
		counted := 0
		for _, match := range w.secrets {
			if match.Start >= 0 {
				line += bytes.Count(w.data[counted:match.Start], []byte("\n"))
				counted = match.Start
				findings = append(findings, fmt.Sprintf("%s:%d: %s", entry.Path, line, match.Name))
			}
		}
		line += bytes.Count(w.data[counted:], []byte("\n"))
		return len(findings) <= maxFindings
	})
	return findings, err
}
