package shell

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"belay/internal/tool"
)

type jobArgs struct {
	ID int `json:"id"`
}

type waitArgs struct {
	ID      int     `json:"id"`
	Until   string  `json:"until,omitempty" jsonschema:"return as soon as the job prints this text"`
	Timeout float64 `json:"timeout_s,omitempty" jsonschema:"default 120; the job goes on"`
}

func (s *Shell) jobTools() []tool.Tool {
	return []tool.Tool{
		tool.Simple("list_jobs", "List the shell's background jobs and their state.", 0, s.listJobs),
		tool.New("read_job", "Read what a background job has printed since it was last read.", 0, s.readJob),
		tool.New("wait_job", "Wait for a background job to end or to print some text, and read its new output.", 0, s.waitJob),
		tool.New("stop_job", "Stop (kill) a background job and its child processes.", 0, s.stopJob),
	}
}

func (s *Shell) listJobs(context.Context, tool.Call, struct{}) (tool.Result, error) {
	var list strings.Builder
	for _, j := range s.Jobs() {
		fmt.Fprintln(&list, j)
	}
	return tool.Result{Text: cmp.Or(list.String(), "There are no jobs.")}, nil
}

func (s *Shell) readJob(_ context.Context, args jobArgs) (tool.Action, error) {
	return s.jobAction(args.ID, func(context.Context, *job) error { return nil })
}

func (s *Shell) waitJob(_ context.Context, args waitArgs) (tool.Action, error) {
	action, err := s.jobAction(args.ID, func(ctx context.Context, j *job) error {
		ctx, cancel := context.WithTimeout(ctx, cmp.Or(Seconds(args.Timeout), defaultTimeout))
		defer cancel()
		j.await(ctx, args.Until)
		return nil
	})
	action.Effects.Waits = true
	return action, err
}

func (s *Shell) stopJob(_ context.Context, args jobArgs) (tool.Action, error) {
	return s.jobAction(args.ID, func(_ context.Context, j *job) error { return s.Stop(j.id) })
}

// jobAction does something to a job, then reports on it. It runs alone, so
// that the calls after it see what the job did.
func (s *Shell) jobAction(id int, do func(context.Context, *job) error) (tool.Action, error) {
	j, err := s.job(id)
	if err != nil {
		return tool.Action{}, err
	}
	return tool.Action{
		Summary: j.command,
		Effects: tool.Effects{Alone: true},
		Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
			err := do(ctx, j)
			return j.report(), err
		},
	}, nil
}
