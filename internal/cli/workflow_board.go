package cli

import (
	"context"
	"errors"
	"os"

	"belay/internal/app"
	"belay/internal/event"
	"belay/internal/tui"
	"belay/internal/workflow"
)

// runOnBoard makes an attempt behind the live board, and reports whether the user ended it.
func (c *cli) runOnBoard(ctx context.Context, p *app.Project, run app.WorkflowRun) (result workflow.Aggregate, cancelled bool, err error) {
	failure := tui.Run(ctx, tui.Options{
		In: c.in, Out: c.rawOut.(*os.File), Env: c.host.Env, Bare: true,
		Open: func(ctx context.Context, console *tui.Console) error {
			end := console.ShowWorkflow(&run)
			result, err = p.RunWorkflow(ctx, run)
			end(result)
			if cancelled = result.Status == event.RunAborted && ctx.Err() != nil; cancelled {
				result.Reason = "the run was aborted"
			}
			return context.Canceled // which leaves the interface without a word
		},
	})
	return result, cancelled, errors.Join(err, failure)
}
