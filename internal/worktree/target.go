package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A target is the default branch. It is local where remote is "".
type target struct{ remote, branch string }

func (t target) ref() string {
	if t.remote == "" {
		return "refs/heads/" + t.branch
	}
	return tracking(t.remote, t.branch)
}

func tracking(remote, branch string) string { return "refs/remotes/" + remote + "/" + branch }

// remote returns the remote that a worktree's branch is pushed to, or "" in a repository without one.
func (r *Repo) remote(ctx context.Context, w Worktree) (string, error) {
	listed, err := r.git(r.main).Run(ctx, "remote")
	if err != nil || listed == "" {
		return "", err
	}
	remote := r.git(r.main).PushRemote(ctx, w.Branch)
	if !slices.Contains(strings.Fields(listed), remote) || remote[0] == '-' {
		return "", errors.New("it is not clear which remote to use; name one with 'git config remote.pushDefault NAME'")
	}
	return remote, nil
}

// fetch asks the remote for its default branch, and brings that and the worktree's branch up to date.
func (r *Repo) fetch(ctx context.Context, w Worktree) (target, error) {
	remote, err := r.remote(ctx, w)
	if err != nil {
		return target{}, err
	} else if remote == "" {
		return r.localTarget(ctx)
	}
	heads, err := r.git(r.main).Run(ctx, "ls-remote", "--symref", remote, "HEAD")
	if err != nil {
		return target{}, err
	}
	t := target{remote: remote}
	if _, err := fmt.Sscanf(heads, "ref: refs/heads/%s", &t.branch); err != nil {
		return target{}, fmt.Errorf("%s has no default branch; push one first", remote)
	}
	// A pattern, unlike a name, may match nothing; a branch that is gone is then pruned.
	refspec := func(branch string) string { return "+refs/heads/" + branch + ":" + tracking(remote, branch) }
	_, err = r.git(r.main).Run(ctx, "fetch", "--quiet", "--prune", "--no-tags", remote, refspec(t.branch), refspec(w.Branch+"*"))
	return t, err
}

// localTarget picks the default branch where no remote can say.
func (r *Repo) localTarget(ctx context.Context) (target, error) {
	configured, _ := r.git(r.main).Line(ctx, "config", "--get", "init.defaultBranch") // it may be unset
	current, err := r.git(r.main).Line(ctx, "branch", "--show-current")
	for _, branch := range []string{configured, "main", "master", "trunk", current} {
		if t := (target{branch: branch}); branch != "" && r.resolve(ctx, t.ref()) != "" {
			return t, nil
		}
	}
	return target{}, errors.Join(errors.New("there is no default branch; name it with 'git config init.defaultBranch NAME'"), err)
}

// resolve returns the commit of a full ref, or "" if there is none.
func (r *Repo) resolve(ctx context.Context, ref string) string {
	id, _ := r.git(r.main).Line(ctx, "rev-parse", "--verify", "--quiet", ref)
	return id
}

func (r *Repo) count(ctx context.Context, revisions ...string) (int, error) {
	count, err := r.git(r.main).Line(ctx, slices.Concat([]string{"rev-list", "--count"}, revisions, []string{"--"})...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}
