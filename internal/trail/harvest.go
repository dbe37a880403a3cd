package trail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/printable"
)

// Begin starts a session. What the last one in this work tree did not live to
// log is logged under its name.
func (t *Trail) Begin(ctx context.Context) error {
	if !t.InUse() {
		return nil
	}
	return errors.Join(t.catchUp(ctx), t.claim(ctx))
}

func (t *Trail) catchUp(ctx context.Context) error {
	previous, _ := os.ReadFile(t.claimPath(ctx)) // there is none before the first session
	return t.harvest(ctx, strings.TrimSpace(string(previous)), "")
}

// Harvest logs the new lines of every effort in the work tree, has efforts
// follow renamed branches, and archives those of deleted ones.
func (t *Trail) Harvest(ctx context.Context) error {
	return t.harvest(ctx, t.options.Session, t.options.Transcript)
}

func (t *Trail) claimPath(ctx context.Context) string {
	return t.repoPath(ctx, "log", ".seen", fmt.Sprint("last-session-", cksum(t.repo.Root+"\n")))
}

// claim records this session as the work tree's latest.
func (t *Trail) claim(ctx context.Context) error {
	path := t.claimPath(ctx)
	if t.options.Session == "" || t.options.Session == Manual {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), disk.DirMode); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(printable.OneLine(t.options.Session)+"\n"), disk.FileMode)
}

// Manual is the session of a person at the command line.
const Manual = "manual"

// A keeper tends one work tree's efforts while it has the log to itself.
type keeper struct {
	*writer
	git     git.Git
	folder  folder
	efforts []*effort
	// credit has the session and transcript of every entry.
	credit Entry
	// known is read when it is first needed.
	known branches
}

func (t *Trail) tend(ctx context.Context, session, transcript string, do func(*keeper) error) error {
	f, err := openFolder(t.effortDir())
	if err != nil {
		return err
	}
	defer f.Close()
	return t.write(ctx, func(w *writer) error {
		// The folder's lock keeps an edit from falling between reading a file and removing it.
		return disk.Locked(f.Name(), func() error {
			return do(&keeper{writer: w, git: t.git.Briefly(ctx), folder: f, credit: Entry{Session: cmp.Or(session, "unknown"), Transcript: transcript}})
		})
	})
}

func (t *Trail) harvest(ctx context.Context, session, transcript string) error {
	if t.ready() != nil || !disk.Exists(t.effortDir()) {
		return nil
	}
	return t.tend(ctx, session, transcript, func(k *keeper) (err error) {
		if k.efforts, err = k.folder.all(); len(k.efforts) > 0 {
			err = errors.Join(err, t.enlist(ctx))
		}
		for _, e := range k.efforts {
			err = errors.Join(err, k.settle(ctx, e))
		}
		return err
	})
}

// settle brings the log and an effort's file level with what became of its branch.
func (k *keeper) settle(ctx context.Context, e *effort) error {
	if k.trail.checkedOut(ctx, e) {
		return k.harvest(ctx, e)
	}
	known, err := k.branches(ctx)
	if err != nil {
		return err
	}
	if known[localRef(e.name)] != "" {
		return k.harvest(ctx, e)
	}
	renamed, err := k.renamedTo(ctx, e)
	if err != nil {
		return err
	}
	follows := renamed != "" && (fileOf(renamed) == e.file || !disk.Exists(k.folder.path(fileOf(renamed))))
	if !follows && known.onRemote(e.name) {
		return k.harvest(ctx, e)
	}
	switch err := checkUntracked(ctx, k.git, e.file); {
	case errors.Is(err, errTracked):
		return nil // it came with the repository, and stays as it is
	case err != nil:
		return err
	case follows:
		return k.follow(ctx, e, renamed)
	}
	if err := k.harvest(ctx, e); err != nil {
		return err
	}
	_, err = k.archive(ctx, e, "effort auto-archived: branch deleted")
	return err
}

// harvest logs an effort's new lines. With none, it starts no process.
func (k *keeper) harvest(ctx context.Context, e *effort) error {
	var entries []Entry
	var texts []string
	seen := k.seen(e.name)
	for _, l := range e.loggable(progress, decisions) {
		// After a kill, what was seen is known only from the log, where it is masked.
		if !seen[l.text] && !seen[k.trail.options.Mask(l.text)] {
			seen[l.text] = true
			entries, texts = append(entries, k.entry(l.kind, e.name, l.text)), append(texts, l.text)
		}
	}
	if entries == nil {
		return nil
	}
	lastPath := k.seenPath(e.name) + ".sha"
	last, _ := os.ReadFile(lastPath) // there is none before the first harvest
	commit, paths, err := k.changes(ctx, e, strings.TrimSpace(string(last)))
	if err != nil {
		return err
	}
	for i := range entries {
		entries[i].Commit, entries[i].Paths = commit, paths
	}
	if err := errors.Join(k.append(entries...), k.markSeen(e.name, texts)); err != nil {
		return err
	}
	return os.WriteFile(lastPath, []byte(cmp.Or(commit, none)+"\n"), disk.FileMode)
}

func (k *keeper) entry(kind Type, name, text string) Entry {
	e := k.credit
	e.Type, e.Branch, e.Text = kind, name, text
	return e
}

// announce logs what is about to happen to a file, unless a run that was killed before doing it has.
func (k *keeper) announce(ctx context.Context, e Entry) error {
	earlier, err := k.trail.Search(ctx, Query{Type: string(e.Type), Branch: e.Branch, Grep: k.trail.options.Mask(e.Text), Since: today(), Limit: 1})
	if err != nil || len(earlier) > 0 {
		return err
	}
	return k.append(e)
}

// follow moves an effort to its branch's new name. The header changes last, so
// a run that is killed on the way is simply repeated.
func (k *keeper) follow(ctx context.Context, e *effort, name string) error {
	if err := k.announce(ctx, k.entry(Note, name, "effort followed branch rename from "+e.name)); err != nil {
		return err
	}
	if err := k.markSeen(name, readLines(k.seenPath(e.name))); err != nil {
		return err
	}
	_ = os.Rename(k.seenPath(e.name)+".sha", k.seenPath(name)+".sha") // without it, more paths are listed
	if err := k.folder.Rename(e.file, fileOf(name)); err != nil {
		return err
	}
	e.rename(name)
	e.file, k.known = fileOf(name), nil
	if err := k.folder.write(e.file, e.text()); err != nil {
		return err
	}
	return k.harvest(ctx, e)
}

// archive moves an effort's file out of the work tree, and returns where to.
func (k *keeper) archive(ctx context.Context, e *effort, why string) (string, error) {
	t, text := k.trail, e.text()
	path := t.repoPath(ctx, "archive", today()+"-"+e.file)
	for n := 1; disk.Exists(path); n++ {
		if earlier, err := os.ReadFile(path); err == nil && string(earlier) == text {
			break
		}
		path = t.repoPath(ctx, "archive", fmt.Sprintf("%s-%d-%s", today(), n, e.file))
	}
	if err := disk.WriteFile(path, []byte(text)); err != nil {
		return "", err
	}
	closed := k.entry(Closed, e.name, fmt.Sprintf("%s (%s)", why, t.Short(path)))
	if t.checkedOut(ctx, e) {
		closed.Commit = t.shortHead(ctx)
	}
	if err := k.announce(ctx, closed); err != nil {
		return "", err
	}
	return path, k.folder.Remove(e.file)
}
