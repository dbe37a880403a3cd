package app

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/prompt"
)

// ContextPlan measures the request that the conversation makes as it stands.
func (a *Agent) ContextPlan(ctx context.Context) (prompt.Plan, error) {
	info, err := a.ModelInfo(ctx)
	if err != nil {
		return prompt.Plan{}, err
	}
	if _, err := a.settlePrefix(info); err != nil {
		return prompt.Plan{}, err
	}
	return a.Planner.Plan(info)
}

// Compact replaces the steps so far with a summary, and returns it. No turn may be running.
func (a *Agent) Compact(ctx context.Context, focus string) (string, error) {
	m, err := a.Model(ctx)
	if err != nil {
		return "", err
	}
	return a.Planner.Compact(ctx, a.budget.Meter(m), focus)
}

// afterCompact has retell called after each compaction, following those of earlier steps.
func (a *Agent) afterCompact(retell func(context.Context)) {
	earlier := a.Planner.AfterCompact
	a.Planner.AfterCompact = func(ctx context.Context) {
		if earlier != nil {
			earlier(ctx)
		}
		retell(ctx)
	}
}

// wireContextReport writes a line for each request to the file that the user's
// environment names, if it names one.
func (a *Agent) wireContextReport() error {
	env := a.Host.Env
	if env.Get("BELAY_CONTEXT_REPORT_PATH") == "" {
		return nil
	}
	file, err := os.OpenFile(a.Host.Abs(env.Get("BELAY_CONTEXT_REPORT_PATH")), os.O_WRONLY|os.O_APPEND|os.O_CREATE, disk.FileMode)
	if err != nil {
		return Usagef("BELAY_CONTEXT_REPORT_PATH: %w", err)
	}
	a.onClose(file.Close)
	options := prompt.ReportOptions{Paths: env.Get("BELAY_CONTEXT_REPORT_PATHS") == "1"}
	if env.Get("BELAY_CONTEXT_STALE_CHECK") == "1" {
		options.CheckIn = a.Workspace
	}
	a.Planner.Observe = func(plan prompt.Plan) func() {
		report := plan.Report(options)
		return func() {
			report.Millis = time.Since(report.Time).Milliseconds()
			if err := json.NewEncoder(file).Encode(report); err != nil {
				a.Session.Emit(event.Warnf("the context report is incomplete: %v", err))
			}
		}
	}
	return nil
}
