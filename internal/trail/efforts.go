package trail

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/git"
)

// New makes the current effort's file, or adds the sections that it lacks, and returns its path.
func (t *Trail) New(ctx context.Context) (string, error) {
	return t.edit(ctx, func(e *effort) error { e.outline(); return nil })
}

// Update changes the current effort's file, all or nothing, and returns its
// path. A missing file is made, with only the sections that the change fills.
func (t *Trail) Update(ctx context.Context, change Change) (string, error) {
	return t.edit(ctx, func(e *effort) error { return e.apply(change) })
}

// locate is [Trail.Current], after fetching the file if its branch has just been renamed.
func (t *Trail) locate(ctx context.Context) (string, error) {
	name, err := t.Current(ctx)
	if err == nil && !disk.Exists(filepath.Join(t.effortDir(), fileOf(name))) {
		_ = t.catchUp(ctx) // in an agent's sandbox it fails, and must not stop the edit
	}
	return name, err
}

func (t *Trail) edit(ctx context.Context, change func(*effort) error) (string, error) {
	name, err := t.locate(ctx)
	if err != nil {
		return "", err
	}
	if err := checkUntracked(ctx, t.git, fileOf(name)); err != nil {
		return "", err
	}
	if err := os.Mkdir(t.effortDir(), disk.DirMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	f, err := openFolder(t.effortDir())
	if err != nil {
		return "", err
	}
	defer f.Close()
	return f.path(fileOf(name)), disk.Locked(f.Name(), func() error {
		e, err := f.read(fileOf(name))
		if errors.Is(err, fs.ErrNotExist) {
			e, err = newEffort(name, t.Key(ctx), t.named() != ""), nil
			// In an agent's sandbox these fail, and its next hook makes up for it.
			_, _ = t.enlist(ctx), t.claim(ctx)
		}
		if err != nil {
			return err
		}
		if err := errors.Join(f.hide(), change(e)); err != nil {
			return err
		}
		return f.write(e.file, e.text())
	})
}

var errTracked = errors.New("is tracked by git, and the trail changes no tracked file; edit it as any other, or untrack it with 'git rm --cached'")

func checkUntracked(ctx context.Context, g git.Git, file string) error {
	path := FolderName + "/" + file
	listed, err := g.Run(ctx, append([]string{"ls-files", "--"}, git.Literal(path)...)...)
	if err == nil && listed != "" {
		return fmt.Errorf("%s %w", path, errTracked)
	}
	return err
}

// enlist records this work tree, so that [Trail.List] finds it from anywhere.
func (t *Trail) enlist(ctx context.Context) error {
	path := t.repoPath(ctx, "worktrees")
	if slices.Contains(readLines(path), t.repo.Root) {
		return nil
	}
	return appendLines(path, t.repo.Root)
}

// A Closing is what is left of an effort.
type Closing struct {
	Archive string `json:"archive"`
	// Decisions may deserve a place in a permanent file, which is for the user to say.
	Decisions []string `json:"decisions"`
}

// Close logs the current effort's last lines and archives its file.
func (t *Trail) Close(ctx context.Context) (closing Closing, err error) {
	name, err := t.locate(ctx)
	if err != nil {
		return closing, err
	}
	if !disk.Exists(filepath.Join(t.effortDir(), fileOf(name))) {
		return closing, fmt.Errorf("%s has no effort file; 'belay trail list' shows those there are", name)
	}
	err = t.tend(ctx, t.options.Session, t.options.Transcript, func(k *keeper) error {
		e, err := k.folder.read(fileOf(name))
		if err != nil {
			return err
		}
		k.efforts, closing.Decisions = []*effort{e}, []string{}
		for _, l := range e.loggable(decisions) {
			closing.Decisions = append(closing.Decisions, l.text)
		}
		if err := errors.Join(checkUntracked(ctx, k.git, e.file), k.harvest(ctx, e)); err != nil {
			return err
		}
		closing.Archive, err = k.archive(ctx, e, "effort closed")
		return err
	})
	return closing, err
}

// A Summary describes an active effort.
type Summary struct {
	Repo string `json:"repo"`
	Name string `json:"name"`
	Path string `json:"path"`
	// Progress is the last line of that section.
	Progress string `json:"progress"`
}

// List returns the efforts of every work tree that is known, and why any could not be read.
func (t *Trail) List(ctx context.Context) (list []Summary, err error) {
	var done []string
	add := func(key, root string) {
		if slices.Contains(done, root) || !filepath.IsAbs(root) {
			return
		}
		done = append(done, root)
		f, failure := openFolder(filepath.Join(root, FolderName))
		if failure != nil {
			return // the work tree is gone, or has no efforts
		}
		defer f.Close()
		efforts, failure := f.all()
		err = errors.Join(err, failure)
		for _, e := range efforts {
			summary := Summary{Repo: key, Name: e.name, Path: f.path(e.file)}
			if lines := e.loggable(progress); len(lines) > 0 {
				summary.Progress = strings.TrimSpace(lines[len(lines)-1].text)
			}
			list = append(list, summary)
		}
	}
	if t.ready() == nil {
		add(t.Key(ctx), t.repo.Root)
	}
	repos, _ := os.ReadDir(filepath.Join(t.Home, "repos")) // there are none before the first effort
	for _, repo := range repos {
		for _, root := range readLines(filepath.Join(t.Home, "repos", repo.Name(), "worktrees")) {
			add(repo.Name(), root)
		}
	}
	return list, err
}
