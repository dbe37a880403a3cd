package vcs

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/tool"
	"belay/internal/tool/shell"
	"belay/internal/workspace"
)

// writeTimeout leaves room for hooks that run tests, and for slow networks.
const writeTimeout = 10 * time.Minute

// indexTimeout is how long a commit waits for another git.
const indexTimeout = 15 * time.Second

var errIndexBusy = errors.New("another git, perhaps the user's, holds index.lock, so nothing was committed. Do not remove it; try later, or tell the user")

type commitArgs struct {
	Message string   `json:"message"`
	Paths   []string `json:"paths,omitempty" jsonschema:"files or folders"`
	All     bool     `json:"all,omitempty" jsonschema:"every change, the user's and untracked files too"`
}

func (t tools) commit(ctx context.Context, args commitArgs) (tool.Action, error) {
	switch {
	case strings.TrimSpace(args.Message) == "":
		return tool.Action{}, errors.New("the message is empty")
	case args.All == (len(args.Paths) > 0) || slices.Contains(args.Paths, ""):
		return tool.Action{}, errors.New("give either paths or all")
	}
	status, paths, err := t.readStatus(ctx, args.Paths...)
	if err != nil {
		return tool.Action{}, err
	}
	if err := t.checkChanges(status.Changes); err != nil {
		return tool.Action{}, err
	}
	scope := []string{"--all"}
	if paths != nil {
		scope = append([]string{"--only", "--"}, git.Literal(paths...)...)
	}
	action := t.shell.Action(shell.Command{Argv: append([]string{"git", "commit", "-m", args.Message}, scope...), Timeout: writeTimeout})
	action.Summary, _, _ = strings.Cut(args.Message, "\n")
	action.Effects.Needs = tool.Write
	commit := action.Run
	action.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		if err := t.awaitIndex(ctx); err != nil {
			return tool.Result{}, err
		}
		if added, err := t.announce(ctx, call, status.Changes); err != nil || added.Failed() {
			return added.Result(), err
		}
		return commit(ctx, call)
	}
	return action, nil
}

// awaitIndex lets another git finish. Git's own refusal advises removing the
// lock, and a model that did so would break the user's commit.
func (t tools) awaitIndex(ctx context.Context) error {
	repo, err := git.Discover(t.workspace.Root())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, indexTimeout, errIndexBusy)
	defer cancel()
	for disk.Exists(filepath.Join(repo.GitDir, "index.lock")) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

// checkChanges judges by name alone. Deleting a secret file is allowed.
func (t tools) checkChanges(changes []git.Change) error {
	if len(changes) == 0 {
		return errors.New("there is nothing to commit there: no change, or only ignored files")
	}
	for _, change := range changes {
		deleted := change.Code == "D " || change.Code == " D"
		switch {
		case change.Conflict:
			return fmt.Errorf("%s is in conflict; resolve it and git add it first", change.Path)
		case t.workspace.IsSecret(change.Path) && !deleted, t.workspace.IsSecret(change.From):
			return fmt.Errorf("%s may hold secrets, so nothing was committed; name the other paths, or add it to .gitignore", change.Path)
		case workspace.IsSavedDocument(change.Path) && !deleted:
			return fmt.Errorf("%s is a saved bundle or report, so nothing was committed; name the other paths, or add its folder to .gitignore", change.Path)
		}
	}
	return nil
}

// announce makes untracked files known to git without staging their content,
// so that a commit that a hook refuses leaves nothing staged.
func (t tools) announce(ctx context.Context, call tool.Call, changes []git.Change) (shell.Outcome, error) {
	var specs []string
	for _, change := range changes {
		if change.Untracked() {
			specs = append(specs, ":(top,literal)"+change.Path)
		}
	}
	if specs == nil {
		return shell.Outcome{}, nil
	}
	return t.shell.Exec(ctx, call, shell.Command{
		Argv:  []string{"git", "add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul"},
		Stdin: strings.NewReader(strings.Join(specs, "\x00")),
	})
}
