package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"belay/internal/agent"
	"belay/internal/checkpoint"
	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/route"
	"belay/internal/session"
	"belay/internal/workflow"
)

// A WorkflowRun asks for one attempt at a workflow.
type WorkflowRun struct {
	// Workflow may be nil with Continue, for the run's own as it now stands.
	Workflow *workflow.Workflow
	// Args and Text are as for [workflow.Workflow.Bind]. Without either, a resumed run keeps its own.
	Args map[string]json.RawMessage
	Text string
	// Images go to every step that is an agent. Without any, a resumed run keeps its own.
	Images []event.Image
	// Continue names a run to resume, or is "last".
	Continue string
	// Approve first answers the approval that the resumed run waits for, with Note.
	Approve bool
	Note    string
	// FileReport saves the report as review.md in a folder of [Project.Specs], also after a resume.
	FileReport bool
	// Spent is what earlier runs of the same command have taken of its budget.
	Spent event.Usage

	// Receive is subscribed to the run's journal; see [workflow.State].
	Receive func(event.Event)
	// Watch is subscribed to the session of each step. Calls for different steps overlap.
	Watch    func(step string, e event.Event)
	Controls *workflow.Controls
}

// RunWorkflow is [Agent.RunWorkflow] outside any conversation: the journal is the only session.
func (p *Project) RunWorkflow(ctx context.Context, run WorkflowRun) (workflow.Aggregate, error) {
	journal, err := p.openJournal(&run, "")
	if err != nil {
		return workflow.Aggregate{}, err
	}
	a, err := p.startOn(journal, Start{Receive: run.Receive}, nil)
	if err != nil {
		return workflow.Aggregate{}, err
	}
	aggregate, err := a.attemptWorkflow(ctx, run, journal)
	return aggregate, errors.Join(err, a.Close())
}

// RunWorkflow starts or resumes a run, with its steps as this agent's children,
// and returns when the attempt has ended. A run that this conversation left
// unfinished goes on when the same workflow is given the same arguments. An
// error means that the run could not start or be recorded.
func (a *Agent) RunWorkflow(ctx context.Context, run WorkflowRun) (workflow.Aggregate, error) {
	journal, err := a.openJournal(&run, a.Session.ID)
	if err != nil {
		return workflow.Aggregate{}, err
	}
	journal.SetMask(a.Masker.Mask)
	if run.Receive != nil {
		journal.Subscribe(run.Receive)
	}
	journal.Subscribe(func(e event.Event) {
		if spent, ok := e.Body.(event.Spent); ok {
			a.Session.Emit(spent)
		}
	})
	aggregate, err := a.attemptWorkflow(ctx, run, journal)
	return aggregate, errors.Join(err, journal.Close())
}

// RunOwnWorkflow makes an attempt at a run whose journal is this agent's session; see [Start.Session].
func (a *Agent) RunOwnWorkflow(ctx context.Context, run WorkflowRun) (none workflow.Aggregate, err error) {
	if !a.Settings.Workflow.Enabled {
		return none, errWorkflowsOff
	}
	if err = a.bind(&run); err != nil {
		return none, UsageError{err}
	}
	return a.attemptWorkflow(ctx, run, a.Session)
}

var errWorkflowsOff = Usagef("workflows are switched off by the setting workflow.enabled")

func (a *Agent) attemptWorkflow(ctx context.Context, run WorkflowRun, journal *session.Session) (none workflow.Aggregate, err error) {
	inTurn := agent.BudgetOf(ctx) != nil
	if !inTurn {
		a.budget.Charge(run.Spent)
		ctx = agent.WithBudget(ctx, &a.budget)
	}
	if run.Workflow.Source == deliverSource {
		ctx = context.WithValue(ctx, deliveringKey{}, true)
	}
	engine := a.workflowEngine(journal, run)
	if err := engine.Check(ctx, run.Workflow); err != nil {
		return none, UsageError{err}
	}
	if engine.Captioner, err = a.captioner(ctx); err != nil {
		return none, err
	}
	if run.Approve {
		if err := workflow.Approve(journal, run.Note); err != nil {
			return none, UsageError{err}
		}
	}
	title := strings.TrimSpace("workflow " + run.Workflow.Name + " " + run.Text)
	if !journal.Spoken() || run.Images != nil {
		journal.Emit(event.UserMessage{Text: title, Images: run.Images})
	}
	opening, _ := session.Latest[event.UserMessage](journal)
	engine.Images = opening.Images
	if run.FileReport {
		journal.Emit(event.ReportWanted{Subject: run.Text})
	}
	if !inTurn {
		var end func()
		ctx, end = a.actAsTurn(ctx, title, journal)
		defer end()
	}
	if engine.Undone, err = a.undoneTurns(ctx, journal); err != nil {
		return none, err
	}
	engine.Turn = a.Keeper.Turn().ID()
	result, err := a.inFolder(ctx, run, journal.ID, func() (workflow.Aggregate, error) { return engine.Run(ctx, run.Workflow, run.Args, journal) })
	if wanted, at := session.Latest[event.ReportWanted](journal); err == nil && at > 0 && result.Report != "" {
		err = a.fileReport(ctx, wanted.Subject, result)
	}
	return result, err
}

// captioner returns nil unless the settings name one.
func (a *Agent) captioner(ctx context.Context) (model.Model, error) {
	name := a.Settings.Workflow.ActionSummarizerModel
	if name == "" {
		return nil, nil
	}
	m, _, err := a.Table().Model(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("workflow.actionSummarizerModel: %w", err)
	}
	return agent.BudgetOf(ctx).Meter(m), nil
}

// undoneTurns returns the turns that undo has taken back whole, if the run has an earlier attempt to look for among them.
func (a *Agent) undoneTurns(ctx context.Context, journal *session.Session) (undone map[string]bool, err error) {
	if _, at := session.Latest[event.WorkflowStarted](journal); at == 0 {
		return nil, nil
	}
	turns, err := a.Keeper.List(ctx)
	undone = map[string]bool{}
	for _, turn := range turns {
		if turn.Status == checkpoint.Undone {
			undone[turn.ID()] = true
		}
	}
	return undone, err
}

// actAsTurn gives a run that no turn holds what a turn has: a time limit, and one undo for all of it.
func (a *Agent) actAsTurn(ctx context.Context, title string, journal *session.Session) (_ context.Context, end func()) {
	turn := checkpoint.Turn{Prompt: a.Masker.Mask(title), Attempt: fmt.Sprint(journal.ID, "@", len(journal.Branch()))}
	if a.Session != journal {
		turn.Session = a.Session.ID
		turn.Seq, _ = a.Session.Record(event.Notef("workflow run %s", journal.ID))
	}
	a.Keeper.BeginTurn(turn)
	cancel := func() {}
	if limit := a.Settings.Timeout(); limit > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("the time limit of %s was reached (--timeout)", limit))
	}
	return ctx, func() {
		cancel()
		a.endUndoTurn()
	}
}

func (a *Agent) workflowEngine(journal *session.Session, run WorkflowRun) workflow.Engine {
	host := &workflowHost{Agent: a, journal: journal, casts: map[string]stepCast{}}
	return workflow.Engine{
		Host: host, Judge: host.hear,
		Concurrency: a.Settings.Workflow.Concurrency, Controls: run.Controls, Watch: run.Watch,
		Router: stepRouter{a.Table(), a},
	}
}

// CheckWorkflow finds the mistakes that depend on this agent's roles, tools, skills and tiers. It needs no model.
func (a *Agent) CheckWorkflow(ctx context.Context, w *workflow.Workflow) error {
	return a.workflowEngine(nil, WorkflowRun{}).Check(route.WithoutLaunch(ctx), w)
}
