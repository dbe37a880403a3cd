package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/plainjson"
	"belay/internal/route"
	"belay/internal/session"
)

// An Engine runs workflows.
type Engine struct {
	Host Host
	// Judge does the gates phases.
	Judge Judge
	// Concurrency is the most steps of a fan-out that work at once.
	Concurrency int
	// The rest is optional. Watch sees the events of each step's own session.
	Watch    func(step string, e event.Event)
	Controls *Controls
	// Captioner words what each step is doing.
	Captioner model.Model
	Router    Router
	// Images go with the prompt of every step.
	Images []event.Image
	// Turn names the checkpoint of this attempt, and Undone holds those of earlier ones that undo took back.
	Turn   string
	Undone map[string]bool
}

// Check finds the mistakes that only the host can see, before anything runs.
func (e Engine) Check(ctx context.Context, w *Workflow) error {
	v := validator{Workflow: w}
	for p := range walk(w.Phases, "phases") {
		if p.Step == nil {
			continue
		}
		step := *p.Step
		if len(parseTemplate(step.Model).selectors) > 0 {
			step.Model = ""
		}
		casting, err := e.Host.Cast(ctx, step)
		if setup, is := errors.AsType[*route.SetupError](err); is && step.Model == "" && step.Role == "" {
			return setup // no mistake of the workflow's
		}
		v.require(err == nil, p.key+".step", "%v", err)
		v.require(casting.Writes == "" || p.Kind != Fanout || p.WriteIsolation != nil, p.key,
			`%s can change files, so this fanout needs "writeIsolation": {"worktree": true} or {"paths": [...]}`, casting.Writes)
	}
	return errors.Join(v.problems...)
}

// A run is one attempt at a workflow.
type run struct {
	Engine
	*Workflow
	journal  *session.Session
	earlier  map[string]record
	scope    scope
	narrator *narrator
	// pictures stands for the Images in the keys of steps.
	pictures string
	// rounds holds the round of each repeat around the current phase.
	rounds []int
	// epoch is the last entry at which a finished phase changed files. It is part
	// of every key, so whatever follows a change that was redone is redone too.
	epoch int64
	// writers are those of the round so far, and trials the rounds that a command has judged.
	writers []Writer
	trials  []Trial
	// verdict is the latest result of a gates phase.
	verdict json.RawMessage

	mu      sync.Mutex
	usage   event.Usage
	dropped int
	changed []string
	denial  *event.Denial // the last that was an obstacle
	halt    error         // why nothing more is launched
}

// A halted error ends an attempt with a status of its own.
type halted struct {
	status event.ExecutionStatus
	reason string
}

func (h halted) Error() string { return h.reason }

// Run makes one attempt at a workflow that has passed [Engine.Check], with
// arguments from [Workflow.Bind]. What journal holds of earlier attempts is
// reused. The error is for a journal or an aggregate that cannot be written.
func (e Engine) Run(ctx context.Context, w *Workflow, args map[string]json.RawMessage, journal *session.Session) (Aggregate, error) {
	r := &run{Engine: e, Workflow: w, journal: journal, earlier: recall(journal, e.Undone), scope: scope{args: args}}
	for _, image := range e.Images {
		r.pictures += session.Fingerprint(string(image.Data))
	}
	r.narrator = &narrator{model: e.Captioner, emit: journal.Emit, wake: make(chan struct{}, 1)}
	r.Controls = cmp.Or(r.Controls, &Controls{})
	ctx, stop := r.Controls.beginRun(ctx)
	var narrating sync.WaitGroup
	narrating.Go(func() { r.narrator.serve(ctx) })
	_, err := journal.Record(event.WorkflowStarted{Name: w.Name, Source: w.Source, Spec: w.Text, Args: args, Phases: r.outline(), Turn: e.Turn})
	if err == nil {
		// Steps are given the arguments as the journal holds them, masked, as on a resume.
		started, _ := session.Latest[event.WorkflowStarted](journal)
		r.scope = scope{args: started.Args, phases: map[string]*phaseOutcome{}}
		err = r.phases(ctx, w.Phases)
	}
	end := r.end(ctx, err)
	r.teach(end.Status)
	stop(nil)
	narrating.Wait()
	end.Usage = end.Usage.Add(r.narrator.spent)
	all := r.aggregate(end)
	err = all.store()
	end.FullOutputPath = all.FullOutputPath
	journal.Emit(end)
	return all, errors.Join(err, journal.Sync())
}

// outline lists the phases, with the steps that need no earlier result to be known.
func (r *run) outline() (outlines []event.PhaseOutline) {
	for p := range walk(r.Phases, "") {
		outline := event.PhaseOutline{ID: p.ID, Kind: string(p.Kind), Conditional: p.When != ""}
		if _, dynamic := p.overSelector(); !dynamic && p.Kind != Repeat {
			steps, _ := r.plan(p.Phase) // the phase itself reports a plan that fails
			outline.Steps = outlinesOf(steps)
		}
		outlines = append(outlines, outline)
	}
	return outlines
}

func (r *run) phases(ctx context.Context, phases []Phase) error {
	for i := range phases {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := r.phase(ctx, &phases[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) phase(ctx context.Context, p *Phase) error {
	started := event.PhaseStarted{ID: p.ID}
	if len(r.rounds) > 0 {
		r.scope.index = r.rounds[len(r.rounds)-1]
		started.Round = r.scope.index + 1
	}
	if p.When != "" && !parseTemplate(p.When).value(r.scope).truthy() {
		for skipped := range walk([]Phase{*p}, "") {
			delete(r.scope.phases, skipped.ID)
			r.journal.Emit(event.PhaseStarted{ID: skipped.ID, Round: started.Round, Skipped: true})
		}
		return nil
	}
	if p.Kind == Repeat {
		r.journal.Emit(started)
		return r.repeat(ctx, p)
	}
	steps, err := r.plan(p)
	if err != nil {
		return fmt.Errorf("phase %s: %w", p.ID, err)
	}
	started.Steps = outlinesOf(steps)
	r.journal.Emit(started)
	r.perform(ctx, p, steps)
	r.gather(p, steps)
	r.noteWriters(steps)
	return errors.Join(r.halt, context.Cause(ctx))
}

// gather makes a phase's outcome visible to selectors.
func (r *run) gather(p *Phase, steps []*step) {
	outcome := &phaseOutcome{}
	for _, s := range steps {
		switch {
		case s.end.Failure != nil:
			outcome.failures = append(outcome.failures, value{plainjson.Raw(s.end.Failure), &s.StepOutline})
			r.dropped++
		case s.end.Result != nil:
			outcome.results = append(outcome.results, value{s.end.Result, &s.StepOutline})
		}
		if p.Kind == Gates && s.end.Result != nil {
			r.verdict = s.end.Result
		}
		if s.end.Changed {
			r.epoch = max(r.epoch, s.seq)
		}
	}
	r.scope.phases[p.ID] = outcome
}

// repeatResult is the result of a repeat: how many rounds ran, and whether its condition was met.
type repeatResult struct {
	Rounds int  `json:"rounds"`
	Done   bool `json:"done"`
}

func (r *run) repeat(ctx context.Context, p *Phase) error {
	outer := r.rounds
	defer func() { r.rounds = outer }()
	var result repeatResult
	for ; result.Rounds < p.Max && !result.Done; result.Rounds++ {
		r.rounds = slices.Concat(outer, []int{result.Rounds})
		if err := r.phases(ctx, p.Phases); err != nil {
			return err
		}
		r.scope.index = result.Rounds
		result.Done = parseTemplate(p.Until).value(r.scope).truthy()
		r.noteTrial(p, result.Done)
	}
	r.scope.phases[p.ID] = &phaseOutcome{results: []value{{JSON: plainjson.Raw(result)}}}
	return nil
}
