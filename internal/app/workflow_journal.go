package app

import (
	"errors"
	"fmt"
	"path/filepath"

	"belay/internal/event"
	"belay/internal/session"
)

// WorkflowRuns returns the store of this project's journals.
func (p *Project) WorkflowRuns() session.Store { return runStore(p.Dir) }

func runStore(projectDir string) session.Store {
	return session.Store{Dir: filepath.Join(projectDir, "workflow-runs")}
}

// openJournal settles the run's Workflow and Args, and opens its journal.
func (p *Project) openJournal(run *WorkflowRun, parent string) (journal *session.Session, err error) {
	if !p.Settings.Workflow.Enabled {
		return nil, errWorkflowsOff
	}
	if run.Continue != "" {
		return p.resumeJournal(run)
	}
	if err = p.bind(run); err != nil {
		return nil, UsageError{err}
	}
	if parent != "" {
		if id := run.Workflow.Unfinished(p.WorkflowRuns(), parent, run.Args, p.Masker.Mask); id != "" {
			journal, _, err = p.WorkflowRuns().Resume(id)
			return journal, err
		}
	}
	return p.WorkflowRuns().Create(event.SessionStarted{Workspace: p.Root(), ChildOf: parent, Name: run.Workflow.Name})
}

func (p *Project) bind(run *WorkflowRun) (err error) {
	if run.Args, err = run.Workflow.Bind(run.Args, run.Text); err != nil {
		return err
	}
	return p.settleFolder(run)
}

func (p *Project) resumeJournal(run *WorkflowRun) (*session.Session, error) {
	found, err := p.findRun(run.Continue)
	if err != nil {
		return nil, err
	}
	if found.Store.Busy(found.ID) {
		return nil, fmt.Errorf("run %s is going on in another belay", found.ID)
	}
	journal, _, err := found.Store.Resume(found.ID)
	if err != nil {
		return nil, err
	}
	earlier, _ := session.Latest[event.WorkflowStarted](journal)
	if run.Workflow == nil {
		run.Workflow, err = p.reloadWorkflow(earlier)
	}
	if err == nil {
		run.Args, err = run.Workflow.Rebind(earlier.Args, run.Args, run.Text)
	}
	if err == nil {
		err = p.settleFolder(run)
	}
	if err != nil {
		return nil, errors.Join(UsageError{err}, journal.Close())
	}
	return journal, nil
}
