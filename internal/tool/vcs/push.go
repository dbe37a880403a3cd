package vcs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/git"
	"belay/internal/tool"
	"belay/internal/tool/shell"
)

type pushArgs struct {
	Remote string `json:"remote,omitempty" jsonschema:"a remote's name; default the branch's own"`
	Branch string `json:"branch,omitempty" jsonschema:"default the current one"`
}

func (t tools) push(ctx context.Context, args pushArgs) (tool.Action, error) {
	branch, err := t.localBranch(ctx, args.Branch)
	if err != nil {
		return tool.Action{}, err
	}
	remote, err := t.remote(ctx, args.Remote, branch)
	if err != nil {
		return tool.Action{}, err
	}
	argv := []string{"git", "push"}
	if _, err := t.git.Run(ctx, "config", "--get", "branch."+branch+".merge"); git.Exited(err, 1) {
		argv = append(argv, "-u")
	}
	return t.shell.Action(shell.Command{Argv: append(argv, remote, branch), Timeout: writeTimeout}), nil
}

// localBranch returns a name that git can read only as a branch: never as an
// option, a forced push or a deletion.
func (t tools) localBranch(ctx context.Context, name string) (_ string, err error) {
	if name == "" {
		if name, err = t.git.Line(ctx, "branch", "--show-current"); err != nil {
			return "", err
		}
	}
	if name == "" {
		return "", errors.New("HEAD is detached; name a branch")
	}
	if _, err := t.git.Run(ctx, "show-ref", "--verify", "refs/heads/"+name); err != nil || strings.ContainsAny(name[:1], "-+") {
		return "", fmt.Errorf("there is no local branch %q to push", name)
	}
	return name, nil
}

func (t tools) remote(ctx context.Context, name, branch string) (string, error) {
	if name == "" {
		name = t.git.PushRemote(ctx, branch)
	}
	listed, err := t.git.Run(ctx, "remote")
	if remotes := strings.Fields(listed); err == nil && (!slices.Contains(remotes, name) || name[0] == '-') {
		return "", fmt.Errorf("there is no remote %q; the repository has %q", name, remotes)
	}
	return name, err
}
