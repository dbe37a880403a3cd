package vcs

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"belay/internal/git"
)

func (t tools) readStatus(ctx context.Context, names ...string) (git.Status, []string, error) {
	paths, err := t.paths(names...)
	if err != nil {
		return git.Status{}, nil, err
	}
	status, err := t.git.Status(ctx, paths...)
	return status, paths, err
}

type statusArgs struct {
	Path string `json:"path,omitempty"`
}

func (t tools) status(ctx context.Context, args statusArgs) (string, error) {
	status, _, err := t.readStatus(ctx, args.Path)
	if err != nil {
		return "", err
	}
	lines := []string{describeBranch(status)}
	for _, change := range status.Changes {
		if change.From != "" {
			change.Path = change.From + " -> " + change.Path
		}
		lines = append(lines, change.Code+" "+change.Path)
	}
	if len(status.Changes) == 0 {
		lines = append(lines, "No changes.")
	}
	return strings.Join(lines, "\n"), nil
}

func (t tools) summary(ctx context.Context, _ struct{}) (string, error) {
	status, paths, err := t.readStatus(ctx)
	if err != nil {
		return "", err
	}
	count := func(is func(git.Change) bool) (n int) {
		for _, change := range status.Changes {
			if is(change) {
				n++
			}
		}
		return n
	}
	text := fmt.Sprintf("%s\nFiles: %d staged, %d unstaged, %d untracked, %d in conflict", describeBranch(status),
		count(git.Change.Staged), count(git.Change.Unstaged), count(git.Change.Untracked),
		count(func(c git.Change) bool { return c.Conflict }))
	for _, side := range []struct{ label, option string }{{"Staged", "--cached"}, {"Unstaged", "--ours"}} {
		stat, err := t.git.Line(ctx, append([]string{"diff", "--shortstat", side.option, "--"}, git.Literal(paths...)...)...)
		if err != nil {
			return "", err
		}
		text += fmt.Sprintf("\n%s: %s", side.label, cmp.Or(strings.TrimSpace(stat), "nothing"))
	}
	return text, nil
}

func describeBranch(status git.Status) string {
	switch {
	case status.Branch == "":
		return fmt.Sprintf("Detached at %.12s", status.Commit)
	case status.Commit == "":
		return "On " + status.Branch + ", no commits yet"
	case status.Upstream == "":
		return "On " + status.Branch + ", no upstream"
	}
	return fmt.Sprintf("On %s, %d ahead of and %d behind %s", status.Branch, status.Ahead, status.Behind, status.Upstream)
}
