package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/checkpoint"
	"belay/internal/event"
	"belay/internal/printable"
)

func (c *cli) undoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "undo [PATH...]", Short: "Take back what the last turn changed, or only these paths",
		Args: cobra.ArbitraryArgs,
	}
	var request app.UndoRequest
	flags, asJSON := cmd.Flags(), jsonFlag(cmd)
	list := flags.Bool("list", false, "list the turns that changed files")
	flags.BoolVar(&request.Redo, "redo", false, "bring back what the last undo took away")
	flags.BoolVar(&request.Preview, "preview", false, "show the diff and change nothing")
	flags.IntVar(&request.To, "to", 0, "go back to before this `turn`")
	flags.IntVar(&request.Turn, "turn", 0, "take back this `turn` alone")
	flags.BoolVar(&request.Conversation, "conversation", false, "move the conversation too")
	flags.BoolVar(&request.Force, "force", false, "overwrite what clashes; a copy is kept for the way back")
	cmd.RunE = c.inProject(func(ctx context.Context, p *app.Project, paths []string) error {
		if *list {
			return c.listTurns(ctx, p, *asJSON)
		}
		switch {
		case flags.Changed("to") && request.To < 1 || flags.Changed("turn") && request.Turn < 1:
			return app.Usagef("turns count from 1 (see 'belay undo --list')")
		case request.To > 0 && (request.Turn > 0 || request.Redo):
			return app.Usagef("--to goes with neither --turn nor --redo")
		case request.Conversation && (len(paths) > 0 || request.Turn > 0):
			return app.Usagef("--conversation takes whole turns from the end, so it goes with neither --turn nor paths")
		}
		for _, path := range paths {
			request.Paths = append(request.Paths, undoPath(p, path))
		}
		return c.undo(ctx, p, request, *asJSON)
	})
	return cmd
}

// undoPath names a path as checkpoints do. A link means itself, not its target.
func undoPath(p *app.Project, typed string) string {
	abs := p.Host.Abs(typed)
	if dir, err := p.Workspace.Resolve(filepath.Dir(abs)); err == nil {
		abs = filepath.Join(dir, filepath.Base(abs))
	} else if top, err := p.Workspace.Resolve(abs); err == nil {
		return top
	}
	return filepath.ToSlash(abs)
}

func (c *cli) undo(ctx context.Context, p *app.Project, request app.UndoRequest, asJSON bool) error {
	undo := p.Undo
	if c.agent != nil {
		undo = c.agent.Undo
	}
	report, err := undo(ctx, request)
	if len(report.Turns) == 0 {
		return err
	}
	if !asJSON {
		fmt.Fprint(c.out, report.Text())
	} else if err := printJSON(c, report); err != nil {
		return err
	}
	if err == nil && !request.Preview && !report.Complete() {
		return exit{exitFailed, "some paths were left as they are; --force overwrites a clash and keeps a copy"}
	}
	return err
}

func (c *cli) listTurns(ctx context.Context, p *app.Project, asJSON bool) error {
	turns, err := p.Checkpoints(event.Discard).List(ctx)
	if err != nil {
		return err
	}
	return printList(c, asJSON, turns, "No turn has changed a file here yet.", func(t checkpoint.Recorded) []string {
		return []string{
			strconv.Itoa(t.Number), t.Time.Local().Format("2006-01-02 15:04"), string(t.Status),
			fmt.Sprintf("%d changed", len(t.Files)), printable.Excerpt(t.Prompt, 60),
		}
	})
}
