// Package trail keeps what outlasts a session and passes between agents:
// personal instructions, a repository's private notes, each branch's effort
// file, and a log of decisions. The files and variables are trailkeep's, so the
// two can be used side by side.
package trail

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/proc"
)

// The budget, in bytes, for what a session is told at its start.
const (
	usualBudget = 9000
	mostBudget  = 9500
)

var (
	// ErrNoRepository is the error of all that needs one.
	ErrNoRepository = errors.New("the trail belongs to a git repository, and this folder is not in one")
	errDetached     = errors.New("HEAD is detached; check out a branch, or name an effort with TRAILKEEP_EFFORT")
)

// Options say whose trail it is, and where.
type Options struct {
	Env proc.Env
	// UserHome is the user's home folder, and Dir the absolute working folder.
	UserHome, Dir string
	// Runner runs git.
	Runner proc.Runner
	// Mask hides secrets in what goes into the log.
	Mask func(string) string
	// Session is credited in the log, as in "codex:ID". Transcript is where it is recorded.
	Session, Transcript string
}

// A Trail is seen from one folder, by one session. It is safe for concurrent use.
type Trail struct {
	options Options
	// Home holds all but the effort files. It is "" for a user without a home folder.
	Home string
	// repo is zero outside a repository.
	repo git.Repo
	git  git.Git

	keyOnce sync.Once
	key     string
}

// Open locates a trail. It writes nothing and starts no process.
func Open(options Options) *Trail {
	t := &Trail{options: options, Home: options.Env.Get("TRAILKEEP_HOME")}
	if t.Home != "" {
		t.Home = disk.Typed(options.UserHome, options.Dir, t.Home)
	} else if options.UserHome != "" {
		t.Home = filepath.Join(options.UserHome, ".agents")
	}
	if dir, err := filepath.EvalSymlinks(options.Dir); err == nil {
		t.options.Dir = dir
	}
	t.repo, _ = git.Discover(t.options.Dir)
	t.git = git.New(options.Runner, t.repo.Root)
	return t
}

// Root returns the top of the work tree, or "" outside one.
func (t *Trail) Root() string { return t.repo.Root }

// InUse reports whether the user keeps a trail, here or in any repository.
func (t *Trail) InUse() bool {
	return t.ready() == nil && (disk.Exists(filepath.Join(t.Home, "repos")) || disk.Exists(t.effortDir()))
}

func (t *Trail) ready() error {
	switch {
	case t.repo.Root == "":
		return ErrNoRepository
	case t.Home == "":
		return errors.New("there is no home folder for the trail; set HOME or TRAILKEEP_HOME")
	}
	return nil
}

// repoPath returns a path in the folder that every clone of this repository shares.
func (t *Trail) repoPath(ctx context.Context, names ...string) string {
	return filepath.Join(t.Home, "repos", t.Key(ctx), filepath.Join(names...))
}

// Current names the effort that is in force: the one that TRAILKEEP_EFFORT
// gives, or else the branch.
func (t *Trail) Current(ctx context.Context) (string, error) {
	if err := t.ready(); err != nil {
		return "", err
	}
	name := t.named()
	if name == "" {
		name = t.branch(ctx)
	}
	if name == "" {
		return "", errDetached
	}
	return name, checkName(name)
}

func (t *Trail) named() string { return strings.TrimSpace(t.options.Env.Get("TRAILKEEP_EFFORT")) }

func (t *Trail) branch(ctx context.Context) string {
	if branch := t.repo.Branch(); branch != "" {
		return branch
	}
	return t.git.Head(ctx).Branch
}

// Budget returns the most bytes that a session is told at its start.
func (t *Trail) Budget() int {
	budget, _ := strconv.Atoi(t.options.Env.Get("TRAILKEEP_MAX_CHARS"))
	return min(cmp.Or(max(budget, 0), usualBudget), mostBudget)
}

// Short returns path with a tilde for the user's home folder.
func (t *Trail) Short(path string) string {
	if rest, inside := disk.Within(t.options.UserHome, path); inside {
		return "~/" + rest
	}
	return path
}

func today() string { return time.Now().Format(time.DateOnly) }
