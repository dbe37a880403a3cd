package recall

import (
	"context"
	"encoding/json"

	"belay/internal/memory"
	"belay/internal/tool"
)

type recallArgs struct {
	Request string `json:"request" jsonschema:"what the user asked"`
}

type citeArgs struct {
	Names []string `json:"names"`
}

// TurnTools let another agent do what belay does by itself around each turn.
func TurnTools(s memory.Store) []tool.Tool {
	return []tool.Tool{
		reader("memory_recall", "Get a briefing before starting on a request: the relevant memories and the open tasks.", func(ctx context.Context, args recallArgs) (string, error) {
			briefing, err := memory.Brief(ctx, s, args.Request, "", "")
			return briefing.Text, err
		}),
		reader("memory_mark_cited", "Say which memories an answer drew on, so that they rank higher.", func(ctx context.Context, args citeArgs) (string, error) {
			var ids []string
			for _, name := range args.Names {
				m, err := memory.Get(ctx, s, name)
				if err != nil {
					return "", err
				}
				ids = append(ids, m.ID())
			}
			return "Noted.", s.Cite(ctx, ids)
		}),
	}
}

// BackendName is the name of the tool that [Backend] returns.
const BackendName = "memory_backend"

// Backend returns the tool through which another belay keeps its memories in s.
// That belay's gate approves the changes.
func Backend(s memory.Store) tool.Tool {
	return tool.New(BackendName, "For belay itself. Models use the other memory tools.", 0, func(_ context.Context, request memory.Request) (tool.Action, error) {
		action := tool.Action{Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
			response, err := memory.Answer(ctx, s, request)
			if err != nil {
				return tool.Result{}, err
			}
			data, err := json.Marshal(response)
			return tool.Result{Text: string(data)}, err
		}}
		if request.Changes() {
			action.Effects.Needs = tool.Write
		}
		return action, nil
	})
}
