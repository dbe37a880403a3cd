package vcs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/git"
	"belay/internal/workspace"
)

type diffArgs struct {
	Staged bool   `json:"staged,omitempty"`
	Ref    string `json:"ref,omitempty" jsonschema:"a commit to compare with, or a range such as main...HEAD"`
	Path   string `json:"path,omitempty"`
	Stat   bool   `json:"stat,omitempty" jsonschema:"only count the changed lines of each file"`
}

func (t tools) diff(ctx context.Context, args diffArgs) (string, error) {
	paths, err := t.paths(args.Path)
	if err != nil {
		return "", err
	}
	var revisions string
	if args.Ref != "" {
		if revisions, err = t.revisions(ctx, args.Ref); err != nil {
			return "", err
		}
	}
	command := []string{"diff"}
	if args.Staged {
		command = append(command, "--cached")
	}
	text, err := t.patch(ctx, append(command, strings.Fields(revisions)...), paths, args.Stat)
	return cmp.Or(text, "No differences. Untracked files are not compared; git_status lists them."), err
}

type showArgs struct {
	Ref     string `json:"ref,omitempty" jsonschema:"default HEAD"`
	Path    string `json:"path,omitempty"`
	Content bool   `json:"content,omitempty" jsonschema:"the whole file at path, not its diff"`
	Stat    bool   `json:"stat,omitempty" jsonschema:"only count the changed lines of each file"`
}

func (t tools) show(ctx context.Context, args showArgs) (string, error) {
	if ref, path, found := strings.Cut(args.Ref, ":"); found && args.Path == "" {
		args = showArgs{Ref: ref, Path: path, Content: true}
	}
	paths, err := t.paths(args.Path)
	if err != nil {
		return "", err
	}
	id, err := t.commitID(ctx, args.Ref)
	if err != nil {
		return "", err
	}
	if args.Content {
		if args.Path == "" {
			return "", errors.New("content needs a path")
		}
		return t.content(ctx, id, paths[0])
	}
	header, err := t.text(ctx, "show", "--no-patch", "--format=medium", "--date=iso", id, "--")
	if err != nil {
		return "", err
	}
	patch, err := t.patch(ctx, []string{"show", "--format=", "--diff-merges=first-parent", id}, paths, args.Stat)
	return header + "\n" + patch, err
}

func (t tools) content(ctx context.Context, id, path string) (string, error) {
	if err := t.requireReadable(path); err != nil {
		return "", err
	}
	text, err := t.text(ctx, "cat-file", "blob", id+":./"+path)
	if workspace.IsBinary([]byte(text)) {
		return "", fmt.Errorf("%s is a binary file", path)
	}
	return text, err
}

// patch runs a diff command without the secret files that it would show.
func (t tools) patch(ctx context.Context, command, paths []string, stat bool) (string, error) {
	with := func(options ...string) []string {
		return slices.Concat(command, []string{"--find-renames", "--no-relative"}, options, []string{"--"}, git.Literal(paths...))
	}
	if stat {
		return t.text(ctx, with("--stat=200")...)
	}
	withheld, err := t.changedSecrets(ctx, with)
	if err != nil {
		return "", err
	}
	args := with("--patch", "--src-prefix=a/", "--dst-prefix=b/")
	for _, path := range withheld {
		args = append(args, ":(top,literal,exclude)"+path)
	}
	text, err := t.text(ctx, args...)
	if len(withheld) > 0 {
		text += fmt.Sprintf("[Also changed, but withheld as secret: %s]", strings.Join(withheld, ", "))
	}
	return text, err
}

// changedSecrets returns the secret files of a diff. Only comparing contents
// tells which have changed, so that waits until a mere list of names has one.
func (t tools) changedSecrets(ctx context.Context, with func(options ...string) []string) ([]string, error) {
	withheld := t.withholding()
	names, err := t.git.Run(ctx, with("--name-only", "--no-renames", "-z")...)
	if err != nil || !slices.ContainsFunc(strings.Split(names, "\x00"), withheld) {
		return nil, err
	}
	changed, err := t.git.Run(ctx, with("--numstat", "-z")...)
	return secretsIn(changed, withheld), err
}

// secretsIn picks the secret files from the output of --numstat -z. A file that
// was renamed is secret under both names if it is under either.
func secretsIn(numstat string, isSecret func(name string) bool) (secrets []string) {
	records := strings.Split(numstat, "\x00")
	for i := 0; i < len(records)-1; i++ {
		fields := strings.SplitN(records[i], "\t", 3)
		names := fields[len(fields)-1:]
		if names[0] == "" && i+2 < len(records) {
			names = records[i+1 : i+3]
			i += 2
		}
		if slices.ContainsFunc(names, isSecret) {
			secrets = append(secrets, names...)
		}
	}
	return slices.Compact(secrets)
}
