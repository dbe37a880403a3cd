package runs

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"belay/internal/app"
	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/worktree"
)

func worktreeFolder(name string) string { return path.Join(worktree.Folder, name) }

// captureWorktree notes in next what a worktree holds. The first time, that is what it started with.
func (c *checkout) captureWorktree(next state, name string, edited []string) error {
	folder := worktreeFolder(name)
	if worktree.CheckSlug(name) != nil || !c.holds(folder) { // a verdict's name can be a model's invention
		return nil
	}
	g, last := c.view(folder), cmp.Or(next.worktrees[name].Latest, c.tree)
	if !disk.Exists(c.indexOf(folder)) {
		if _, err := g.Run(c.ctx, "read-tree", last); err != nil {
			return err
		}
	}
	if err := c.stage(g, last, c.ownFiles(edited)); err != nil {
		return err
	}
	tree, err := g.Line(c.ctx, "write-tree")
	next.worktrees[name] = course{cmp.Or(next.worktrees[name].Start, tree), tree}
	return err
}

// dropWorktrees takes from next those that were merged or removed, and returns the files that were made in them.
func (c *checkout) dropWorktrees(next state) (made []string, err error) {
	for name, course := range next.worktrees {
		if c.holds(worktreeFolder(name)) {
			continue
		}
		files, err := c.madeIn(course)
		if err != nil {
			return nil, err
		}
		made = append(made, files...)
		delete(next.worktrees, name)
		_ = os.Remove(c.indexOf(worktreeFolder(name))) // it would go with the checkout
	}
	return made, nil
}

// madeIn names the files that a worktree has gained. They count even where git ignores them, since a tool wrote those.
func (c *checkout) madeIn(course course) ([]string, error) {
	names, err := c.record.Run(c.ctx, "diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", course.Start, course.Latest)
	return strings.FieldsFunc(names, func(r rune) bool { return r == 0 }), err
}

// captureDeliveries notes their worktrees at the end of a step, since the judge changes them with no log of its own.
func (c *checkout) captureDeliveries(next state, ended event.StepEnded) (err error) {
	names := slices.Collect(maps.Keys(next.worktrees))
	if verdict, ok := verdictIn(ended); ok && !slices.Contains(names, verdict.Worktree) {
		names = append(names, verdict.Worktree)
	}
	for _, name := range names {
		if _, isolated := worktree.IsolatedIn(name); !isolated && err == nil {
			err = c.captureWorktree(next, name, nil)
		}
	}
	return err
}

// restoreWorktrees makes those of the last worker again, with their files. Until
// then nothing may be stored, or they would be dropped as merged.
func (c *checkout) restoreWorktrees(p *app.Project) error {
	for _, name := range slices.Sorted(maps.Keys(c.worktrees)) {
		g, course := c.view(worktreeFolder(name)), c.worktrees[name]
		fill := func(tree string) error {
			_, err := c.addAll(g)
			if err == nil {
				_, err = g.Run(c.ctx, "read-tree", "--reset", "-u", tree)
			}
			return err
		}
		made, err := c.madeIn(course)
		if err == nil {
			err = p.RemakeWorktree(c.ctx, app.LostWorktree{
				Folder: name, Made: made,
				ToStart: func() error { return fill(course.Start) }, ToLatest: func() error { return fill(course.Latest) },
			})
		}
		if err != nil {
			return fmt.Errorf("cannot restore the worktree %s: %w", name, err)
		}
	}
	return nil
}

// setAsideWorktrees keeps the changes of those that were stored, in a run that ends before they are made again.
func (c *checkout) setAsideWorktrees() (err error) {
	for folder, course := range c.worktrees {
		name, _ := worktree.IsolatedIn(folder)
		patch, err := c.record.Run(c.ctx, "diff-tree", "--patch", "--binary", course.Start, course.Latest)
		if err == nil && patch != "" {
			err = c.stageText(unmergedFolder+"/"+name+".patch", patch)
		}
		if err != nil {
			return err
		}
	}
	c.tree, err = c.record.Line(c.ctx, "write-tree")
	return err
}

// withoutUnstored makes an earlier worker's log true on this one. A step that waited to be merged from a
// worktree that was not stored is done again, and so is all of a delivery that began at a commit of the run's own.
func (c *checkout) withoutUnstored(entries []event.Event) []event.Event {
	stored := map[string]bool{}
	for folder := range c.worktrees {
		name, _ := worktree.IsolatedIn(folder)
		stored[name] = true
	}
	deliveryLost := false
	for i, e := range entries {
		if verdict, ok := verdictIn(e.Body); ok {
			deliveryLost = verdict.Base != c.base || !stored[verdict.Worktree]
		}
		var lost bool
		switch b := e.Body.(type) {
		case event.StepHeld:
			lost = !stored[b.Hold]
		case event.StepStarted, event.StepEnded:
			lost = deliveryLost
		}
		if lost {
			entries[i].Body = event.Notef("a step's worktree was lost with its worker")
			entries[i].Kind = entries[i].Body.Kind()
		}
	}
	return entries
}
