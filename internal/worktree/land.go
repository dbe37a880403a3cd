package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"belay/internal/git"
	"belay/internal/printable"
	"belay/internal/proc"
)

// PullRequest merges the remote's default branch into a worktree, pushes it, and
// returns the URL of its pull request, which it opens unless there is one.
func (r *Repo) PullRequest(ctx context.Context, w Worktree, draft bool) (url string, err error) {
	t, err := r.prepare(ctx, w)
	switch {
	case err != nil:
		return "", err
	case t.remote == "":
		return "", fmt.Errorf("the repository has no remote; 'belay worktree finish %d' merges locally", w.ID)
	}
	if ahead, err := r.sync(ctx, w, t); err != nil {
		return "", err
	} else if !ahead {
		return "", fmt.Errorf("%s has no commit that %s lacks", w.Branch, t.branch)
	}
	return r.publish(ctx, w, t, draft)
}

// Land merges a worktree's branch into the default branch, which it returns:
// through a pull request, or locally where there is no remote.
func (r *Repo) Land(ctx context.Context, w Worktree) (branch string, err error) {
	t, err := r.prepare(ctx, w)
	if err != nil {
		return "", err
	}
	if t.remote == "" {
		return t.branch, r.locked(ctx, func() error { return r.landLocally(ctx, w, t) })
	}
	if ahead, err := r.sync(ctx, w, t); err != nil || !ahead {
		return t.branch, err
	}
	url, err := r.publish(ctx, w, t, false)
	if err != nil {
		return "", err
	}
	if _, err := r.gh(ctx, w, "pr", "merge", url, "--merge", "--match-head-commit", r.resolve(ctx, "refs/heads/"+w.Branch)); err != nil {
		return "", err
	}
	if t, err = r.fetch(ctx, w); err != nil {
		return "", err
	}
	if ahead, err := r.count(ctx, "refs/heads/"+w.Branch, "^"+t.ref()); err != nil || ahead == 0 {
		return t.branch, err
	}
	return "", fmt.Errorf("%s is not merged yet, perhaps because it waits in a queue; run finish again once it is", url)
}

// prepare checks that all of a worktree's work is on its branch, and finds where that goes.
func (r *Repo) prepare(ctx context.Context, w Worktree) (target, error) {
	if err := r.checkTree(w.Path); err != nil {
		return target{}, err
	}
	switch status, err := r.git(w.Path).Status(ctx); {
	case err != nil:
		return target{}, err
	case status.Branch != w.Branch:
		return target{}, fmt.Errorf("%s is not on %s; switch back to it first", w.Path, w.Branch)
	case len(status.Changes) > 0:
		return target{}, fmt.Errorf("%s has %s; commit or remove them first", w.Path, uncommitted(status))
	}
	return r.fetch(ctx, w)
}

// sync merges the target into the worktree, and reports whether that then has anything to add to it.
func (r *Repo) sync(ctx context.Context, w Worktree, t target) (ahead bool, err error) {
	tree := r.git(w.Path)
	if _, err := tree.Run(ctx, "merge", "--quiet", "--ff", "--no-edit", "--no-overwrite-ignore", t.ref()); err != nil {
		if conflicts, _ := tree.Line(ctx, "diff", "--name-only", "--diff-filter=U"); conflicts != "" {
			return false, fmt.Errorf("merging %s left conflicts in %s; resolve and commit them in %s, then try again", t.branch, some(strings.Split(conflicts, "\n")), w.Path)
		}
		return false, err
	}
	commits, err := r.count(ctx, "refs/heads/"+w.Branch, "^"+t.ref())
	return commits > 0, err
}

// landLocally only ever fast-forwards the default branch, so a conflict never reaches the user's own work tree.
func (r *Repo) landLocally(ctx context.Context, w Worktree, t target) error {
	before := r.resolve(ctx, t.ref())
	if ahead, err := r.sync(ctx, w, t); err != nil || !ahead {
		return err
	}
	checkout, err := r.git(r.main).Line(ctx, "for-each-ref", "--format=%(worktreepath)", t.ref())
	switch {
	case err != nil:
	case checkout == "":
		_, err = r.git(r.main).Run(ctx, "update-ref", "-m", "merge "+w.Branch, t.ref(), "refs/heads/"+w.Branch, before)
	default:
		_, err = r.git(checkout).Run(ctx, "merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "refs/heads/"+w.Branch)
	}
	return err
}

func (r *Repo) publish(ctx context.Context, w Worktree, t target, draft bool) (url string, err error) {
	if _, err := r.git(r.main).Run(ctx, "push", "--quiet", "--set-upstream", t.remote, w.Branch); err != nil {
		return "", err
	}
	listed, err := r.gh(ctx, w, "pr", "list", "--head", w.Branch, "--base", t.branch, "--state", "open", "--json", "url,isCrossRepository")
	if err != nil {
		return "", err
	}
	var open []struct {
		URL               string
		IsCrossRepository bool
	}
	if err := json.Unmarshal([]byte(listed), &open); err != nil {
		return "", fmt.Errorf("read gh's list of pull requests: %w", err)
	}
	for _, request := range open {
		if !request.IsCrossRepository { // A stranger's fork may have a branch of the same name.
			return request.URL, nil
		}
	}
	args := []string{"pr", "create", "--fill", "--head", w.Branch, "--base", t.branch}
	if draft {
		args = append(args, "--draft")
	}
	return r.gh(ctx, w, args...)
}

// gh runs GitHub's client, which runs git, without any program of the repository's.
func (r *Repo) gh(ctx context.Context, w Worktree, args ...string) (string, error) {
	argv, tree := append([]string{"gh"}, args...), r.git(w.Path)
	env, err := tree.RemoteEnv(ctx, argv)
	if err != nil {
		return "", err
	}
	spec := proc.Spec{Argv: argv, Dir: w.Path, Env: env.With("GH_PROMPT_DISABLED=1"), Untrusted: tree.Untrusted()}
	out, err := proc.Capture(ctx, r.options.Runner, spec, 1<<20)
	if err != nil {
		return "", fmt.Errorf("%s is pushed, but a pull request needs GitHub's gh: %w", w.Branch, err)
	} else if out.Status != 0 {
		return "", errors.New(strings.Join(argv[:3], " ") + ": " + strings.TrimSpace(string(out.Stderr)))
	}
	return strings.TrimSpace(string(out.Stdout)), nil
}

func uncommitted(status git.Status) string {
	var paths []string
	for _, change := range status.Changes {
		paths = append(paths, change.Path)
	}
	return "uncommitted changes (" + some(paths) + ")"
}

// some names the first few paths.
func some(paths []string) string { return printable.Some(paths, 5) }
