// Package efforts lets a model read the trail and keep its effort file. The
// tools need no permission, for they can change nothing but that file.
package efforts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"belay/internal/secret"
	"belay/internal/tool"
	"belay/internal/trail"
)

// Tools returns trail_read, trail_log and effort_update. They ask for the trail only when called.
func Tools(open func() *trail.Trail) []tool.Tool {
	return tool.InFamily("trail", []tool.Tool{read(open), search(open), update(open)})
}

// ForOthers returns the tools for people whose trail it is not, who need write access to change it.
func ForOthers(open func() *trail.Trail) []tool.Tool {
	guarded := update(open)
	guarded.Needs = tool.Write
	return []tool.Tool{read(open), search(open), guarded}
}

func read(open func() *trail.Trail) tool.Tool {
	return tool.Simple("trail_read", "Read this branch's effort file and the user's private notes, in full.", 0,
		func(ctx context.Context, _ tool.Call, _ struct{}) (tool.Result, error) {
			briefing, err := open().Brief(ctx, trail.Reader{Budget: math.MaxInt})
			return tool.Result{Text: cmp.Or(briefing.Text, "There is no effort file and there are no notes."), Failed: err != nil}, nil
		})
}

type searchArgs struct {
	trail.Query
	ID string `json:"id,omitempty" jsonschema:"one entry to show in full"`
}

func search(open func() *trail.Trail) tool.Tool {
	return tool.New("trail_log", "Search the log of past decisions, dead ends and progress in this repository, newest first.", 0,
		func(_ context.Context, args searchArgs) (tool.Action, error) {
			return tool.Action{Summary: cmp.Or(args.ID, args.Grep, args.Path), Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
				if args.ID != "" {
					entry, err := open().Entry(ctx, args.ID)
					return tool.Result{Text: entry.Full()}, err
				}
				entries, err := open().Search(ctx, args.Query)
				lines := make([]string, len(entries))
				for i, entry := range entries {
					lines[i] = entry.Line()
				}
				return tool.Result{Text: cmp.Or(strings.Join(lines, "\n"), "No entry fits.")}, err
			}}, nil
		})
}

func update(open func() *trail.Trail) tool.Tool {
	return tool.New("effort_update", "Start or update this branch's effort file: the goal, plan, progress and decisions that a later session starts from.", 0,
		func(_ context.Context, change trail.Change) (tool.Action, error) {
			switch all := fmt.Sprint(change); {
			case all == fmt.Sprint(trail.Change{}):
				return tool.Action{}, errors.New("give at least one field to change")
			case secret.HasMask(all):
				return tool.Action{}, errors.New("the text holds a masked secret; name the secret instead")
			}
			summary := cmp.Or(change.Decision, change.DeadEnd, change.Progress, change.Goal)
			return tool.Action{Summary: summary, Effects: tool.Effects{Alone: true}, Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
				path, err := open().Update(ctx, change)
				return tool.Textf("Updated %s.", path), err
			}}, nil
		})
}
