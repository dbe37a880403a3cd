package deliver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/git"
	"belay/internal/printable"
)

// git ignores replacement refs, which a worker's command could write.
func (j Judge) git(dir string) git.Git {
	return git.New(j.Git, dir).WithEnv("GIT_NO_REPLACE_OBJECTS=1")
}

// head returns the user's commit, and how many files of the checkout differ from it.
func (j Judge) head(ctx context.Context) (commit string, uncommitted int, err error) {
	commit, err = j.git(j.Root).Line(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	if err != nil {
		return "", 0, fmt.Errorf("the work starts from a commit, and there is none; make one (%w)", err)
	}
	status, err := j.git(j.Root).Status(ctx, ".")
	return commit, len(status.Changes), err
}

// commit makes the branch one commit on top of the base, with the worker's files
// but its changes to protected ones, which are undone and noted in the round. It
// believes neither the branch nor the index that the worker left.
func (j Judge) commit(ctx context.Context, guard Guard, v *Verdict, round *Round) error {
	g, branch := j.git(v.Dir), "refs/heads/"+v.Branch
	add := []string{"add", "--all", "--", "."}
	for _, cache := range []string{"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"} {
		add = append(add, ":(exclude,glob)**/"+cache+"/**")
	}
	for _, args := range [][]string{{"symbolic-ref", "HEAD", branch}, {"read-tree", v.Base}, add} {
		if _, err := g.Run(ctx, args...); err != nil {
			return err
		}
	}
	if err := j.takeBack(ctx, guard, v, round); err != nil {
		return err
	}
	tree, err := g.Line(ctx, "write-tree")
	if err != nil {
		return err
	}
	if v.Changed, err = j.git(v.Dir).Differing(ctx, "--relative", v.Base, tree); err != nil {
		return err
	} else if i := slices.IndexFunc(v.Changed, guard.Protects); i >= 0 {
		return fmt.Errorf("%s is protected, and could not be put back in %s", v.Changed[i], v.Dir)
	}
	v.Commit = v.Base
	if len(v.Changed) > 0 {
		if v.Commit, err = commitTree(ctx, g, tree, v); err != nil {
			return err
		}
	}
	_, err = g.Run(ctx, "update-ref", "-m", Name, branch, v.Commit)
	return err
}

// takeBack undoes the staged changes to files that the guard or a policy protects.
func (j Judge) takeBack(ctx context.Context, guard Guard, v *Verdict, round *Round) error {
	changed, err := j.git(v.Dir).Differing(ctx, "--relative", "--cached", v.Base)
	if err != nil {
		return err
	}
	others := map[string]bool{}
	for _, file := range changed {
		if guard.Protects(file) {
			round.TakenBack = append(round.TakenBack, file)
		} else {
			others[file] = !guard.existed[file]
		}
	}
	refused, why, err := j.Police(ctx, v.Dir, others)
	if round.TakenBack, round.Objections = append(round.TakenBack, refused...), why; err != nil || round.TakenBack == nil {
		return err
	}
	files := strings.Join(git.Literal(round.TakenBack...), "\x00")
	_, err = j.git(v.Dir).WithInput(files).Run(ctx, "restore", "--source="+v.Base, "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

func commitTree(ctx context.Context, g git.Git, tree string, v *Verdict) (string, error) {
	message := printable.Excerpt(v.Task, 72)
	if message != v.Task {
		message += "\n\n" + v.Task
	}
	if _, err := g.Run(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil { // as in many a container
		g = g.WithEnv(git.OwnIdentity()...)
	}
	return g.WithInput(message+"\n").Line(ctx, "commit-tree", "-p", v.Base, tree)
}
