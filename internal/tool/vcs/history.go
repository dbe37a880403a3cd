package vcs

import (
	"cmp"
	"context"
	"fmt"

	"belay/internal/git"
)

const defaultCommits = 20

type logArgs struct {
	Ref   string `json:"ref,omitempty" jsonschema:"a branch, commit or range; default HEAD"`
	Path  string `json:"path,omitempty"`
	Grep  string `json:"grep,omitempty" jsonschema:"text that the message must hold"`
	Limit int    `json:"limit,omitempty" jsonschema:"default 20"`
}

func (t tools) log(ctx context.Context, args logArgs) (string, error) {
	paths, err := t.paths(args.Path)
	if err != nil {
		return "", err
	}
	revisions, err := t.revisions(ctx, args.Ref)
	if err != nil {
		return "", err
	}
	text, err := t.text(ctx, append([]string{
		"log", "--format=%h %as %an%d: %s", fmt.Sprint("--max-count=", cmp.Or(max(args.Limit, 0), defaultCommits)),
		"--fixed-strings", "--regexp-ignore-case", "--grep=" + args.Grep, revisions, "--",
	}, git.Literal(paths...)...)...)
	return cmp.Or(text, "No commits match."), err
}

type blameArgs struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line,omitempty"`
	EndLine   int    `json:"end_line,omitempty"`
	Ref       string `json:"ref,omitempty" jsonschema:"default the work tree"`
}

func (t tools) blame(ctx context.Context, args blameArgs) (string, error) {
	path, err := t.workspace.ResolveFile(args.Path)
	if err = cmp.Or(err, t.requireReadable(path)); err != nil {
		return "", err
	}
	// A repository could name any file as its list of revisions to ignore, and
	// git would quote that file in its complaint.
	command := []string{"blame", "--no-ignore-revs-file", "--date=short"}
	switch first := max(args.StartLine, 1); {
	case args.EndLine > 0:
		command = append(command, fmt.Sprintf("-L%d,%d", first, args.EndLine))
	case first > 1:
		command = append(command, fmt.Sprintf("-L%d,", first))
	}
	if args.Ref != "" {
		id, err := t.commitID(ctx, args.Ref)
		if err != nil {
			return "", err
		}
		command = append(command, id)
	}
	return t.text(ctx, append(command, "--", path)...)
}
