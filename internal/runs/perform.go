package runs

import (
	"cmp"
	"context"
	_ "embed"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/agent"
	"belay/internal/api"
	"belay/internal/app"
	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/proc"
	"belay/internal/secret"
	"belay/internal/session"
	"belay/internal/tool"
)

// DatabaseVariable names the database where a flag would show its password to others.
const DatabaseVariable = "BELAY_DATABASE_URL"

//go:embed resume.txt
var resumeText string

// runEnv is the worker's environment without what leads to a provider or to the database.
func (w *Worker) runEnv() proc.Env {
	env := w.Host.Env.Without(append(w.Router.KeyVariables(), DatabaseVariable, "BELAY_WORKSPACE")...)
	return slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "PG") })
}

func (w *Worker) masker() *secret.Masker {
	masker := secret.NewMasker()
	masker.AddEnv(w.Host.Env)
	masker.Add(w.Router.Keys()...)
	return masker
}

// history returns the runs of the chat that were done before this one, as many as fit in half a window.
func (a *attempt) history(ctx context.Context, m model.Model) ([]api.Run, error) {
	if a.run.Request.Chat == "" {
		return nil, nil
	}
	earlier, err := a.Store.runs(ctx, wholeRuns+`chat = $1 AND status = 'done'
		AND number < (SELECT number FROM runs WHERE id = $2) ORDER BY number DESC LIMIT 100`, a.run.Request.Chat, a.run.ID)
	const bytesPerToken = 3
	room := m.Info(ctx).Window / 2 * bytesPerToken
	earlier = slices.DeleteFunc(earlier, func(run api.Run) bool {
		room -= len(run.Request.Prompt) + len(run.Output)
		return room < 0 || run.Output == "" || run.Request.Prompt == ""
	})
	slices.Reverse(earlier)
	return earlier, err
}

// answer puts a plain prompt to a model.
func (a *attempt) answer(ctx context.Context, s *session.Session) ending {
	reply, seq := session.Latest[event.Reply](s)
	if seq == 0 {
		ctx, cancel, maxCost := a.limits(ctx, 0)
		defer cancel()
		var err error
		if reply, err = a.ask(ctx, s, &agent.Budget{MaxCost: maxCost}); err != nil {
			if reply.Usage != (event.Usage{}) {
				s.Emit(event.Spent{Purpose: "failed request", Usage: reply.Usage})
			}
			return a.concluded(ctx, event.TurnEnded{Outcome: event.Failed, Reason: err.Error(), Answer: reply.Text}, api.ModelFailed)
		}
		s.Emit(reply)
	}
	end := event.TurnEnded{Outcome: event.Done, Answer: reply.Text}
	switch {
	case reply.Placeholder || reply.Stop == event.StopRefused:
		end.Outcome, end.Reason = event.Failed, "no model gave an answer; reword the prompt or try another model"
	case reply.Stop == event.StopLength:
		end.Outcome, end.Reason = event.Limited, "the model's output limit cut its answer off"
	}
	return a.concluded(ctx, end, api.ModelFailed)
}

func (a *attempt) ask(ctx context.Context, s *session.Session, budget *agent.Budget) (event.Reply, error) {
	m, err := a.Router.Model(ctx, a.run.Request.Model)
	if err != nil {
		return event.Reply{}, err
	}
	earlier, err := a.history(ctx, m)
	if err != nil {
		return event.Reply{}, err
	}
	mask := a.masker().Mask
	s.SetMask(mask)
	if !s.Spoken() {
		s.Emit(event.UserMessage{Text: a.run.Request.Prompt})
	}
	request := model.Request{Effort: cmp.Or(a.run.Request.Effort, a.Effort), CacheKey: a.run.Request.Chat}
	for _, run := range earlier {
		request.Messages = append(request.Messages, &model.Message{Role: model.User, Text: mask(run.Request.Prompt)},
			&model.Message{Role: model.Assistant, Text: run.Output, Reply: &event.Reply{Text: run.Output}})
	}
	request.Messages = append(request.Messages, &model.Message{Role: model.User, Text: mask(a.run.Request.Prompt)})
	return budget.Meter(m).Stream(ctx, request, s.Emit)
}

// concluded turns the end of the work into the end of the run. failed is the code for a failure.
func (a *attempt) concluded(ctx context.Context, turn event.TurnEnded, failed api.Code) (end ending) {
	turn = event.Mask(turn, a.masker().Mask).(event.TurnEnded)
	switch {
	case turn.Outcome == event.Done:
		end.status = api.Done
	case ctx.Err() != nil || turn.Outcome == event.Cancelled:
		end = stopped(ctx)
	case turn.Outcome == event.Limited:
		end = failure(api.LimitReached, "%s", turn.Reason)
	case turn.Outcome == event.Denied:
		end = failure(api.Denied, "%s", turn.Reason)
	default:
		end = failure(failed, "%s", turn.Reason)
	}
	end.Output = turn.Answer
	return end
}

// operate has an agent or a workflow work in a checkout.
func (a *attempt) operate(ctx context.Context, c *checkout, s *session.Session) ending {
	// The last worker may have been lost between the end of the work and its delivery.
	if end, seq := session.Latest[event.TurnEnded](s); seq != 0 {
		return a.concluded(ctx, end, api.RunFailed)
	}
	c.stranded = len(c.worktrees) > 0
	p, err := a.openProject(c, s)
	if err != nil {
		return a.concluded(ctx, event.TurnEnded{Reason: err.Error()}, api.RunFailed)
	}
	defer p.Close()
	ctx, cancel, maxCost := a.limits(ctx, p.Settings.MaxCost)
	defer cancel()
	if ctx.Err() != nil {
		return stopped(ctx)
	}
	p.Settings.MaxCost = maxCost
	var end event.TurnEnded
	if err = c.restoreWorktrees(p); err == nil {
		c.stranded = false
		end, err = a.drive(ctx, p, s)
	}
	if len(c.setAside) > 0 {
		s.Emit(event.Warnf("changes in a submodule are patches among the run's files; apply them with git apply: %s", strings.Join(c.setAside, ", ")))
	}
	if err != nil {
		end.Outcome, end.Reason = event.Failed, err.Error()
	}
	return a.concluded(ctx, end, api.RunFailed)
}

func (a *attempt) openProject(c *checkout, s *session.Session) (*app.Project, error) {
	request := a.run.Request
	options := a.Flags
	options.Workspace, options.Interactive, options.Guest = c.root(), request.Ask, !a.key.Owner
	options.Disposable = true
	if a.key.Owner && filepath.IsAbs(a.source) {
		options.CopyOf = a.source
	}
	options.Flags.Effort, options.Flags.Mode = cmp.Or(request.Effort, options.Flags.Effort), request.Mode
	for permission, power := range map[api.Permission]tool.Access{api.Write: tool.Write, api.Shell: tool.Shell, api.Network: tool.Network} {
		if slices.Contains(request.Allow, permission) {
			options.Access |= power
		}
	}
	host := a.Host
	host.Env, host.Dir = a.runEnv(), c.root()
	p, err := app.Open(host, options)
	if err != nil {
		return nil, err
	}
	p.Host.Env = p.Host.Env.Without(p.Router.KeyVariables()...) // a trusted repository can name more than the worker knows
	// With a folder of its own, the run finds no session of another's, and leaves none behind.
	p.Dir, p.Router = filepath.Join(c.dir, "state", "run"), a.Router
	p.Masker.AddEnv(a.Host.Env)
	p.Settings.Sandbox.Hide = slices.Concat(p.Settings.Sandbox.Hide, a.Hide, a.Store.files)
	steps := cmp.Or(request.MaxSteps, p.Settings.MaxSteps)
	for range session.All[event.Reply](s) {
		steps--
	}
	p.Settings.MaxSteps = max(steps, 1)
	return p, nil
}

func (a *attempt) drive(ctx context.Context, p *app.Project, s *session.Session) (end event.TurnEnded, err error) {
	worker, err := p.Start(app.Start{Session: s, OpenChild: a.log.openChild})
	if err != nil {
		return end, err
	}
	defer worker.Close() // all that it could fail to release is removed with the checkout
	// The key's caps hold whatever the worker's settings or an approval would grant.
	for _, permission := range api.Permissions() {
		if !slices.Contains(a.key.Caps.Allow, permission) {
			if err := worker.Gate.Deny(string(permission)); err != nil {
				return end, err
			}
		}
	}
	if err := worker.SetModel(ctx, a.run.Request.Model); err != nil {
		return end, err
	}
	if a.run.Kind == api.WorkflowRun {
		return a.runWorkflow(ctx, worker)
	}
	defer keepWorktrees(context.WithoutCancel(ctx), worker, a.log.checkout.base)
	if s.Spoken() {
		return worker.Resume(ctx, event.UserMessage{Text: strings.TrimSpace(resumeText)})
	}
	if err := a.recount(ctx, worker); err != nil {
		return end, err
	}
	return worker.Turn(ctx, event.UserMessage{Text: a.run.Request.Prompt})
}

// recount tells an agent what was said earlier in its chat.
func (a *attempt) recount(ctx context.Context, worker *app.Agent) error {
	m, err := worker.Model(ctx)
	if err != nil {
		return err
	}
	earlier, err := a.history(ctx, m)
	var exchanges []string
	for _, run := range earlier {
		exchanges = append(exchanges, "User: "+run.Request.Prompt, "You: "+run.Output)
	}
	worker.Tell(event.Context{Source: "earlier-in-this-chat", Text: strings.Join(exchanges, "\n\n")})
	return err
}
