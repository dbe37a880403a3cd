package trust

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"belay/internal/git"
	"belay/internal/printable"
)

// A Ledger answers for one workspace. It reads the store when first asked,
// and is safe for concurrent use.
type Ledger struct {
	store store
	root  string
	// original, if set, has the record that holds here.
	original *Ledger

	mu sync.Mutex
	// loaded is set once held and failure are.
	loaded bool
	// held is the record in force, the workspace's own or an inherited one.
	held    *record
	failure error
	forRun  bool
	// withheld holds what Admit refused, and told the names that Notice gave.
	withheld map[string]State
	told     map[string]bool
}

// Open returns the ledger, in belay's home, of the workspace at root.
func Open(home, root string) *Ledger {
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	}
	return &Ledger{store: storeIn(home), root: root, withheld: map[string]State{}, told: map[string]bool{}}
}

// OpenCopy returns the ledger of a checkout of the workspace at original. It
// admits an item only if that is here as it was approved there.
func OpenCopy(home, root, original string) *Ledger {
	l := Open(home, root)
	l.original = Open(home, original)
	return l
}

// TrustForRun admits everything from now on, and stores nothing.
func (l *Ledger) TrustForRun() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forRun = true
}

// Trusted reports whether the user trusts the workspace, even if some of its
// items have changed since.
func (l *Ledger) Trusted() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.forRun || l.record() != nil
}

// Admit reports whether an item is as the user approved it. It reads the
// item's scripts afresh, so ask again before each run of a command.
func (l *Ledger) Admit(item Item) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.forRun {
		return true
	}
	state := New
	if approved, ok := l.approval(item.Name); ok {
		state = approved.compare(snapshot(l.root, item))
	}
	if state != Approved && !l.told[item.Name] {
		l.withheld[item.Name] = state
	}
	return state == Approved
}

// Notice says what Admit has withheld and how to change that. It names each
// item once, and is "" when there is nothing new to say.
func (l *Ledger) Notice() string {
	const most = 8
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.withheld) == 0 {
		return ""
	}
	names := slices.Sorted(maps.Keys(l.withheld))
	for _, name := range names {
		l.told[name] = true
	}
	defer clear(l.withheld)
	cause := "this workspace is not trusted"
	if l.failure != nil {
		cause = l.failure.Error()
	} else if l.held != nil {
		cause = "this workspace has changed since you trusted it"
		for i, name := range names {
			names[i] = fmt.Sprintf("%s (%s)", name, l.withheld[name])
		}
	}
	names = printable.First(names, most)
	return fmt.Sprintf("%s; withheld: %s. Review with 'belay trust', or pass --trust for one run", cause, strings.Join(names, ", "))
}

// Revoke ends the workspace's trust, and reports whether it had any.
func (l *Ledger) Revoke() (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	was := l.record() != nil
	l.held, l.forRun = nil, false
	if l.mainRoot() != "" {
		return was, l.store.write(record{Workspace: l.root, Revoked: true})
	}
	if err := os.Remove(l.store.path(l.root)); !errors.Is(err, fs.ErrNotExist) {
		return was, err
	}
	return was, nil
}

func (l *Ledger) approval(name string) (approval, bool) {
	if l.record() == nil {
		return approval{}, false
	}
	approved, ok := l.held.Items[name]
	return approved, ok
}

// record fails closed: one that cannot be read trusts nothing.
func (l *Ledger) record() *record {
	if l.loaded {
		return l.held
	}
	l.loaded = true
	if l.original != nil {
		l.held = l.original.record()
		l.failure = l.original.failure
		return l.held
	}
	l.held, l.failure = readRecord(l.store.path(l.root))
	if l.held == nil && l.failure == nil {
		if main := l.mainRoot(); main != "" {
			l.held, l.failure = readRecord(l.store.path(main))
		}
	}
	if l.held != nil && l.held.Revoked {
		l.held = nil
	}
	return l.held
}

// mainRoot is the workspace that a linked worktree inherits from, or "".
func (l *Ledger) mainRoot() string {
	repo, err := git.Discover(l.root)
	if err != nil || repo.MainRoot() == "" {
		return ""
	}
	return filepath.Join(repo.MainRoot(), strings.TrimPrefix(l.root, repo.Root))
}
