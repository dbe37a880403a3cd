package git

import (
	"context"
	"path/filepath"
)

// A Head says where HEAD points. Branch is "" when it is detached, and Commit
// before the first commit.
type Head struct {
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// Head reads HEAD, or returns the zero Head outside a repository. For a branch
// that has moved since its ref was packed it starts no process.
func (g Git) Head(ctx context.Context) Head {
	repo, err := Discover(g.dir)
	if err != nil {
		return Head{}
	}
	// Below, a git that fails has said "there is none".
	head := Head{Branch: repo.Branch()}
	if head.Branch == "" {
		head.Branch, _ = g.Line(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	} else if filepath.IsLocal(head.Branch) {
		head.Commit = readLine(filepath.Join(repo.CommonDir, "refs", "heads", head.Branch))
	}
	if head.Commit == "" {
		head.Commit, _ = g.Line(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
	}
	return head
}

// Commit returns the id of the commit that a revision names. An id cannot be
// taken for an option, nor name a file's content as HEAD:.env does. Where there
// is no such commit, git has [Exited] with 1.
func (g Git) Commit(ctx context.Context, revision string) (string, error) {
	return g.Line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
}
