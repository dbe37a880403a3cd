package app

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/session"
	"belay/internal/trust"
	"belay/internal/workflow"
)

// Workflows reads the saved workflows as they are now, so an edit needs no restart.
func (p *Project) Workflows() workflow.Catalog {
	return workflow.Discover(p.Home, p.Root(), p.admitFile)
}

func (p *Project) workflowItems() ([]trust.Item, error) {
	return fileItems(workflow.ProjectFiles(p.Root())), nil
}

// LoadWorkflow returns a saved workflow, or the one in a file that the user
// named. What could be a name is never taken for a file of the repository's.
func (p *Project) LoadWorkflow(nameOrFile string) (w *workflow.Workflow, err error) {
	if strings.ContainsAny(nameOrFile, `./\`) {
		w, err = readWorkflow(p.Host.Abs(nameOrFile))
	} else {
		w, err = p.Workflows().Get(nameOrFile)
	}
	if err != nil {
		return nil, UsageError{err}
	}
	return w, nil
}

func readWorkflow(path string) (*workflow.Workflow, error) {
	text, err := disk.ReadBounded(path, workflow.MaxSpecBytes)
	if err != nil {
		return nil, err
	}
	return workflow.Parse(path, text)
}

// reloadWorkflow returns a run's workflow as it now stands, or as the journal has it if its file is gone.
func (p *Project) reloadWorkflow(earlier event.WorkflowStarted) (*workflow.Workflow, error) {
	if filepath.IsAbs(earlier.Source) {
		if _, err := os.Stat(earlier.Source); !errors.Is(err, fs.ErrNotExist) {
			return readWorkflow(earlier.Source)
		}
	}
	for _, entry := range p.Workflows() {
		if entry.Path == earlier.Source {
			return entry.Parse()
		}
	}
	return workflow.Parse(earlier.Source, earlier.Spec)
}

func (p *Project) findRun(name string) (session.Summary, error) {
	found, err := p.WorkflowRuns().Find(name)
	if errors.Is(err, session.ErrNotFound) {
		err = Usagef("%q names no one workflow run of this project (see 'belay workflow status')", name)
	}
	return found, err
}

// WorkflowState returns how a run stands. name is as for [session.Stores.Find].
func (p *Project) WorkflowState(name string) (*workflow.State, error) {
	found, err := p.findRun(name)
	if err != nil {
		return nil, err
	}
	return workflow.ReadState(found)
}
