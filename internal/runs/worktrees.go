package runs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"belay/internal/app"
	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/git"
	"belay/internal/workflow/deliver"
	"belay/internal/worktree"
)

// unmergedFolder is where the patch of a run holds what its workflow could not merge.
const unmergedFolder = "belay-unmerged"

// keepUnmerged saves what dropped steps left in their worktrees among the files of the checkout.
func keepUnmerged(ctx context.Context, p *app.Project) (kept bool, err error) {
	repo, err := p.Worktrees()
	if err != nil {
		return false, err
	}
	patches, err := repo.Unmerged(ctx)
	for name, patch := range patches {
		err = errors.Join(err, setAside(p, name, patch))
	}
	return len(patches) > 0, err
}

func setAside(p *app.Project, name, patch string) error {
	root, err := os.OpenRoot(p.Root())
	if err != nil {
		return err
	}
	defer root.Close()
	return errors.Join(root.MkdirAll(unmergedFolder, disk.DirMode), root.WriteFile(unmergedFolder+"/"+name+".patch", []byte(patch), disk.FileMode))
}

// keepWorktrees saves what an agent's own workflows left in worktrees, which go with the checkout.
func keepWorktrees(ctx context.Context, worker *app.Agent, base string) {
	if _, err := os.Stat(filepath.Join(worker.Root(), worktree.Folder)); err != nil {
		return
	}
	unmerged, err := keepUnmerged(ctx, worker.Project)
	branches, failure := keepBranches(ctx, worker.Project, base)
	if err = errors.Join(err, failure); err != nil {
		worker.Session.Emit(event.Warnf("changes in the run's worktrees may be lost: %v", err))
	} else if unmerged || branches {
		worker.Session.Emit(event.Warnf("the worktrees go with the checkout; the run's patch has their changes in %s", unmergedFolder))
	}
}

func keepBranches(ctx context.Context, p *app.Project, base string) (kept bool, err error) {
	repo, err := p.Worktrees()
	if err != nil {
		return false, err
	}
	trees, err := repo.List()
	for _, tree := range trees {
		patch, failure := repo.Patch(ctx, tree.Path, base)
		err = errors.Join(err, failure)
		if patch != "" {
			kept, err = true, errors.Join(err, setAside(p, tree.Name, patch))
		}
	}
	return kept, err
}

// verdictIn returns the verdict that an entry holds, if it ends a step of a gates phase.
func verdictIn(body event.Body) (deliver.Verdict, bool) {
	ended, _ := body.(event.StepEnded)
	verdict, err := deliver.Read(ended.Result)
	return verdict, err == nil && verdict.Worktree != ""
}

// takeDelivery brings the work of a delivery into the checkout, since its branch
// would be removed with that.
func takeDelivery(ctx context.Context, worker *app.Agent) error {
	var last deliver.Verdict
	for e := range worker.Session.Events(event.StepEnded{}.Kind()) {
		if verdict, ok := verdictIn(e.Body); ok {
			last = verdict
		}
	}
	if last.Worktree == "" {
		return nil
	}
	repo, err := worker.Worktrees()
	if err != nil {
		return err
	}
	tree, err := repo.Find(last.Worktree)
	if err != nil {
		return err
	}
	patch, err := repo.Patch(ctx, tree.Path, last.Base)
	if err != nil || patch == "" {
		return err
	}
	if _, err := git.New(worker.Local, worker.Root()).WithInput(patch).Run(ctx, "apply", "--whitespace=nowarn"); err != nil {
		return errors.Join(fmt.Errorf("%w; the run's patch has it in %s", err, unmergedFolder), setAside(worker.Project, "delivery", patch))
	}
	return nil
}
