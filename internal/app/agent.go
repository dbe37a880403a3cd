package app

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"sync/atomic"

	"belay/internal/agent"
	"belay/internal/checkpoint"
	"belay/internal/dispatch"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/hook"
	"belay/internal/mcp"
	"belay/internal/memory"
	"belay/internal/proc"
	"belay/internal/prompt"
	"belay/internal/sandbox"
	"belay/internal/session"
	"belay/internal/tool"
	"belay/internal/tool/shell"
	"belay/internal/trace"
)

// Start says which session an [Agent] works on, and who watches.
type Start struct {
	// Continue names a session to resume, or is "last". Empty starts a new one.
	Continue string
	// Session is one that the caller keeps, in place of those in belay's home.
	Session *session.Session
	// OpenChild likewise keeps the children's. It returns the session with that
	// id, or a new one if it has none. dir is set for a child in a worktree.
	OpenChild func(id string, start event.SessionStarted, dir string) (*session.Session, error)
	// ResultSchema has each turn end with JSON that fits it.
	ResultSchema json.RawMessage
	// Receive is subscribed before the first event; see [session.Session.Subscribe].
	Receive func(event.Event)
}

// An Agent is the loop, wired to a project and a session.
type Agent struct {
	*Project
	agent.Agent
	Gate   *gate.Gate
	Tools  *tool.Registry
	Keeper *checkpoint.Keeper
	// Runner runs project and model-written code.
	Runner    proc.Runner
	Shell     *shell.Shell
	Lifecycle *session.Lifecycle
	Memory    memory.Store
	// MCP holds the connections to servers, whether or not this agent uses them.
	MCP *mcp.Pool

	start    Start
	choice   choice
	budget   agent.Budget
	servers  []*mcp.Server
	policing *policing
	hooks    *hook.Set
	tracer   atomic.Pointer[trace.Tracer]
	sandbox  *sandbox.Sandbox
	// unconfined takes the sandbox's place when the user does without it.
	unconfined *proc.Local
	closers    []func() error
	// child is set in an agent that works for another, and children in one that does not.
	child    *child
	children *children
}

// A wire is one step in making an agent.
type wire struct {
	join  func(*Agent) error
	reach reach
}

// A reach says which agents take a step.
type reach int

const (
	// topOnly is for what belongs to the user's own conversation, and for what
	// children share, which [Agent.startChild] hands down. That includes the gate's checks.
	topOnly reach = iota
	// everyAgent is for what a child needs one of its own of, such as tools. It
	// is repeated thousands of times in a fan-out, so it reads no file.
	everyAgent
)

// wiring lists the steps that make an agent, each in its feature's file. A step
// may use what the earlier ones set, and does no work that can wait for the
// first request.
func wiring() []wire {
	return []wire{
		{(*Agent).wireSecrets, topOnly},
		{(*Agent).wireLifecycle, topOnly},
		{(*Agent).wireUndo, topOnly},
		{(*Agent).wireGate, topOnly},
		{(*Agent).wireSandbox, topOnly},
		{(*Agent).wireDispatcher, everyAgent},
		{(*Agent).wireMending, everyAgent},
		{(*Agent).wireTools, everyAgent},
		{(*Agent).wireProjectTools, everyAgent},
		{(*Agent).wireEvidence, everyAgent},
		{(*Agent).wireWeb, everyAgent},
		{(*Agent).wireMCP, everyAgent},
		{(*Agent).wireBoard, everyAgent},
		{(*Agent).wireMemory, everyAgent},
		{(*Agent).wireChildren, topOnly},
		{(*Agent).wireOpening, everyAgent},
		{(*Agent).wireWorkflowTool, topOnly},
		{(*Agent).wireSpecHint, topOnly},
		{(*Agent).wirePersonal, everyAgent},
		{(*Agent).wireInstructions, everyAgent},
		{(*Agent).wireTrail, topOnly},
		{(*Agent).wireSkills, everyAgent},
		{(*Agent).wireBriefing, topOnly},
		{(*Agent).wirePolicies, everyAgent},
		{(*Agent).wireHooks, everyAgent},
		{(*Agent).wireTrace, everyAgent},
		{(*Agent).wireRouting, topOnly},
		{(*Agent).wireTrust, topOnly},
		{(*Agent).wireContextReport, topOnly},
	}
}

// Start returns an agent that is ready for a turn. The caller closes it.
func (p *Project) Start(start Start) (*Agent, error) {
	s, notices, err := p.openSession(start)
	if err != nil {
		return nil, err
	}
	return p.startOn(s, start, notices)
}

// startOn wires an agent that works for no other. It closes s if it fails.
func (p *Project) startOn(s *session.Session, start Start, notices []event.Notice) (*Agent, error) {
	a := p.newAgent(s, start)
	a.choice.effort, a.choice.maxSteps = p.Settings.Effort, p.Settings.MaxSteps
	a.budget.Parent = &agent.Budget{MaxCost: p.Settings.MaxCost} // it also counts what earlier agents spent
	if err := a.wire(); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	for _, notice := range slices.Concat(p.Notices, notices) {
		s.Emit(notice)
	}
	return a, nil
}

func (p *Project) newAgent(s *session.Session, start Start) *Agent {
	if start.Receive != nil {
		s.Subscribe(start.Receive)
	}
	a := &Agent{Project: p, Tools: &tool.Registry{}, start: start}
	a.Session, a.Planner = s, &prompt.Planner{Session: s, CompactAt: p.Settings.AutoCompactTokens}
	a.onClose(s.Close)
	return a
}

func (a *Agent) wire() error {
	for _, step := range wiring() {
		if a.child != nil && step.reach == topOnly {
			continue
		}
		if err := step.join(a); err != nil {
			return err
		}
	}
	return nil
}

// on joins a feature to every turn.
func (a *Agent) on(hooks agent.Hooks) { a.Hooks = append(a.Hooks, hooks) }

// observe shows a feature every call that ran.
func (a *Agent) observe(observer dispatch.Observer) {
	a.Dispatcher.Observers = append(a.Dispatcher.Observers, observer)
}

// warnOf tells the user of an error that stops no work, if there is one.
func (a *Agent) warnOf(err error) {
	if err != nil {
		a.Session.Emit(event.Warnf("%v", err))
	}
}

// onClose has release called when the agent closes, before those of earlier steps.
func (a *Agent) onClose(release func() error) { a.closers = append(a.closers, release) }

// Close ends the agent's processes and releases its session. The project stays open.
func (a *Agent) Close() (err error) {
	if a.children != nil {
		a.children.close() // first, since they use what every step has made
	}
	for _, release := range slices.Backward(a.closers) {
		err = errors.Join(err, release())
	}
	a.closers = nil
	return err
}

func (a *Agent) wireLifecycle() (err error) {
	if a.Lifecycle, err = session.OpenLifecycle(filepath.Dir(a.Session.Outputs.Dir)); err != nil {
		return err
	}
	a.Session.Subscribe(a.Lifecycle.Note)
	a.onClose(a.Lifecycle.Close)
	return nil
}

func (a *Agent) wireDispatcher() error {
	a.Dispatcher = &dispatch.Dispatcher{
		Tools: a.Tools, Gate: a.Gate, Session: a.Session, Checkpoints: a.Keeper, Masker: a.Masker,
		Ask: a.asker(), ResultLimit: a.resultLimit,
	}
	return nil
}

// asker returns the way to the user, or nil when nobody can answer.
func (a *Agent) asker() session.Asker {
	if !a.Options.Interactive {
		return nil
	}
	return a.Session.Ask
}

// resultLimit keeps one result to about an eighth of a small window.
func (a *Agent) resultLimit(ctx context.Context) int {
	const usual, least = 24_000, 2_000
	if a.Settings.MaxToolResultChars > 0 {
		return a.Settings.MaxToolResultChars
	}
	info, err := a.ModelInfo(ctx)
	if err != nil {
		return usual
	}
	return min(max(info.Window/2, least), usual)
}
